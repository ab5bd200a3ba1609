/* Turns the spans and columns of a record step into the table that a back end runs. */
#include "copy/strategy.h"

enum {
  CONSTANT_REPEAT = 2,
  MOST_MERGED_BYTES = 8,
  LEAST_STRETCH = 8 * FMI_WARP,
  TASKS = 2 * FMI_THREADS / FMI_WARP
};

/* An image is swizzled if a warp's elements lie a multiple of 32 bytes apart, and its next ones far
 * enough on to be swizzled alike. */
static int32_t swizzle_of(const fmi_column *columns, int count, bool source) {
  int32_t bit = 0;
  for (int k = 0; k < count; k++) {
    fmi_column_side side = source ? columns[k].src : columns[k].dst;
    int32_t pitch = fmi_column_at(side, 1 << side.shift) - fmi_column_at(side, 0);
    if (pitch == 0 || pitch % 32 != 0 || side.shift > 3) return 0;
    if (k == 0) bit = (int32_t)fmi_max(fmi_log2(pitch & -pitch), 7);
    if (side.step % (8 << bit) != 0) return 0;
  }
  return bit;
}

/* Short enough to give every warp work, and to stay within tiles that are wider than a warp. */
static int32_t stretch_of(const fmi_column *columns, int count, int32_t chunk) {
  int64_t stretch = chunk;
  while (stretch > LEAST_STRETCH && chunk / stretch * count < TASKS) stretch /= 2;
  for (int k = 0; k < 2 * count; k++) {
    const fmi_column_side *side = k % 2 ? &columns[k / 2].src : &columns[k / 2].dst;
    if (1 << side->shift > FMI_WARP)
      stretch = side->first ? FMI_WARP : fmi_min(stretch, 1 << side->shift);
  }
  return (int32_t)stretch;
}

static bool merges(const fmi_column_side *side, int32_t size) {
  return side->stride == size && (side->shift > 0 || !side->jump) &&
         (side->offset | side->jump | side->first * size) % (2 * size) == 0;
}

static void merge(fmi_column_side *side) {
  side->stride *= 2;
  side->first /= 2;
  if (side->shift > 0 && --side->shift == 0) {
    side->stride += side->jump;
    side->jump = 0;
  }
  side->step = fmi_column_at(*side, FMI_WARP) - fmi_column_at(*side, 0);
}

/* Where both sides keep a column's elements together, several move as one unit. */
static void merge_elements(fmi_column *column, int32_t stretch) {
  fmi_unit *unit = &column->unit;
  while (!fmi_unit_converts(*unit) && unit->dst_size < MOST_MERGED_BYTES &&
         stretch >> column->merged > FMI_WARP && merges(&column->dst, unit->dst_size) &&
         merges(&column->src, unit->src_size)) {
    merge(&column->dst);
    merge(&column->src);
    unit->src_size = unit->dst_size *= 2;
    column->merged++;
  }
}

/* Runs that warps take whole are kept short, so that the warps get even shares. */
static int32_t share_of(int count) {
  return (int32_t)fmi_ceil_div(count, TASKS);
}

static bool join_span(fmi_span *run, const fmi_span *next) {
  int64_t pitch = run->count > 1 ? run->pitch : fmi_address(next->base) - fmi_address(run->base);
  int32_t image_pitch = run->count > 1 ? run->image_pitch : next->image - run->image;
  if (!fmi_spans_move_alike(run, next) || next->bytes != run->bytes || pitch % FMI_VECTOR != 0 ||
      fmi_address(next->base) != fmi_address(run->base) + run->count * pitch ||
      next->image != run->image + run->count * image_pitch)
    return false;
  run->pitch = pitch;
  run->image_pitch = image_pitch;
  run->count++;
  return true;
}

/* Joins up to `most` spans into each run, and returns how many runs there are. */
static int32_t join_spans(const fmi_span *spans, int count, int32_t most, fmi_span *runs) {
  int32_t kept = 0;
  for (int k = 0; k < count; k++) {
    if (kept && runs[kept - 1].count < most && join_span(&runs[kept - 1], &spans[k])) continue;
    runs[kept] = spans[k];
    runs[kept++].count = 1;
  }
  return kept >= FMI_MANY_RUNS && most > share_of(count)
             ? join_spans(spans, count, share_of(count), runs)
             : kept;
}

static bool continues(fmi_column_side *run, int32_t count, const fmi_column_side *next) {
  if (count == 1) run->pitch = next->offset - run->offset;
  return next->offset == run->offset + count * run->pitch && next->stride == run->stride &&
         next->jump == run->jump && next->first == run->first && next->shift == run->shift;
}

static int by_destination(const void *a, const void *b) {
  return ((const fmi_column *)a)->dst.offset - ((const fmi_column *)b)->dst.offset;
}

static int32_t join_columns(const fmi_column *columns, int count, int32_t most, fmi_column *runs) {
  int32_t kept = 0;
  for (const fmi_column *next = columns; next < columns + count; next++) {
    fmi_column *run = &runs[kept ? kept - 1 : 0];
    if (kept && run->count < most && next->unit.dst_type == run->unit.dst_type &&
        next->unit.src_type == run->unit.src_type && next->merged == run->merged &&
        continues(&run->dst, run->count, &next->dst) &&
        continues(&run->src, run->count, &next->src)) {
      run->count++;
    } else {
      runs[kept] = *next;
      runs[kept++].count = 1;
    }
  }
  return kept >= FMI_MANY_RUNS && most > share_of(count)
             ? join_columns(columns, count, share_of(count), runs)
             : kept;
}

fm_status fmi_records_write(fmi_records records, const fmi_span *spans, fmi_column *columns,
                            fmi_step *step) {
  records.src_swizzle = swizzle_of(columns, records.columns, true);
  records.dst_swizzle = swizzle_of(columns, records.columns, false);
  records.stretch = stretch_of(columns, records.columns, records.chunk);
  records.repeat = CONSTANT_REPEAT;
  for (int k = 0; k < records.loads; k++)
    if (spans[k].step) records.repeat = 1;
  *step = (fmi_step){.strategy = FMI_RECORDS,
                     .blocks = (uint32_t)fmi_ceil_div(records.chunks, records.repeat),
                     .image_bytes = records.image_bytes};
  for (int k = 0; k < records.columns; k++) {
    step->bytes += (int64_t)columns[k].unit.dst_size * records.chunk * records.chunks;
    step->converts |= fmi_unit_converts(columns[k].unit);
    merge_elements(&columns[k], records.stretch);
  }
  qsort(columns, (size_t)records.columns, sizeof *columns, by_destination);
  fmi_records *table = step->table =
      fmi_calloc(1, sizeof records + (size_t)(records.loads + records.stores) * sizeof *spans +
                        (size_t)records.columns * sizeof *columns + FMI_VECTOR);
  if (!table) return FM_ERROR_MEMORY;
  fmi_span *runs = (fmi_span *)(table + 1);
  *table = records;
  table->loads = join_spans(spans, records.loads, INT32_MAX, runs);
  table->stores = join_spans(spans + records.loads, records.stores, INT32_MAX, runs + table->loads);
  fmi_column *column_runs = (fmi_column *)(runs + table->loads + table->stores);
  table->columns = join_columns(columns, records.columns, INT32_MAX, column_runs);
  step->table_bytes =
      fmi_round_up((char *)(column_runs + table->columns) - (char *)table, FMI_VECTOR);
  return FM_OK;
}
