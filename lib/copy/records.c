/* Plans pairs that are the entries of interleaved records as one pass over memory.
 *
 * Every pair's first axis counts the same elements, and each of its scalar components is a column.
 * For a chunk of elements, the columns of one side that interleave form a span: one for an array of
 * structs, one for each column of a struct of arrays. */
#include "copy/strategy.h"

#include "view/view.h"

enum {
  MOST_COLUMNS = 1536,
  LEAST_CHUNK = FMI_WARP,
  SHORT_CHUNK = 128,
  MOST_CHUNK = 4096,
  LEAST_BYTES = 16 << 10,
  WARP_BYTES = 512 /* what a warp moves in one access */
};

/* One column on one side. [begin, end) are its addresses in the first chunk. */
typedef struct strand {
  char *begin, *end;
  int column, size;
  int64_t stride, lanes, tile_stride, lane; /* `lane` is that of the first element */
} strand;

typedef FMI_LIST(fmi_span) span_list;

typedef struct planner {
  const fm_copy_pair *pairs;
  int count, columns;
  const fm_copy_options *options;
  int64_t chunk, head, chunks;
  fmi_column *column;
  strand *strands;
  span_list spans;
  int64_t image_bytes;
  bool suits, interleaves, clear;
} planner;

static bool view_suits(const fm_view *view, bool source) {
  return view->ndim > 0 && view->stride[0] >= !source && fmi_view_is_aligned(view) &&
         (!view->tile.lanes || (view->tile.axis == 0 && view->tile.step == 1 &&
                                view->tile.stride >= view->tile.lanes * view->stride[0]));
}

static int64_t offset_in_chunk(const strand *s, int64_t i) {
  int64_t tiles = s->lanes ? (s->lane + i) / s->lanes : 0;
  return i * s->stride + tiles * (s->tile_stride - s->lanes * s->stride);
}

static int by_begin(const void *a, const void *b) {
  return fmi_compare(fmi_address(((const strand *)a)->begin),
                     fmi_address(((const strand *)b)->begin));
}

static void list_strands(planner *p, bool source) {
  int column = 0;
  for (int k = 0; k < p->count; k++) {
    const fm_view *view = source ? &p->pairs[k].src : &p->pairs[k].dst;
    int64_t index[FM_MAX_DIMS] = {p->head}, lanes = view->tile.lanes;
    for (int64_t left = fm_view_count(view) / view->extent[0]; left > 0; left--, column++) {
      strand *s = &p->strands[column];
      *s = (strand){fm_view_at(view, index),
                    NULL,
                    column,
                    fm_type_size(view->type),
                    view->stride[0],
                    lanes,
                    view->tile.stride,
                    lanes ? (view->tile.first + p->head) % lanes : 0};
      s->end = s->begin + offset_in_chunk(s, p->chunk - 1) + s->size;
      if (lanes > p->chunk && s->lane % p->chunk != 0) p->suits = false;
      for (int axis = view->ndim - 1; axis > 0 && ++index[axis] == view->extent[axis]; axis--)
        index[axis] = 0;
    }
  }
  qsort(p->strands, (size_t)p->columns, sizeof *p->strands, by_begin);
}

/* A span that moves from chunk to chunk as the strand does. */
static fmi_span span_of(const planner *p, const strand *s) {
  if (s->lanes <= p->chunk)
    return (fmi_span){.base = s->begin, .step = offset_in_chunk(s, p->chunk)};
  return (fmi_span){.base = s->begin - s->lane * s->stride,
                    .step = p->chunk * s->stride,
                    .jump = s->tile_stride - s->lanes * s->stride,
                    .first = (int32_t)(s->lane / p->chunk),
                    .shift = fmi_log2(s->lanes / p->chunk)};
}

/* Whether the gaps of a span are the caller's padding, and free of other spans' elements. */
static bool gaps_are_padding(const planner *p, const fmi_span *span, int first, int last) {
  int64_t begin = fmi_address(fmi_span_at(span, 0));
  int64_t end = fmi_address(fmi_span_at(span, (uint32_t)p->chunks - 1)) + span->step;
  int64_t padding = fmi_address(p->options->padding);
  bool clear = !span->jump && begin >= padding && end <= padding + p->options->padding_bytes;
  for (int k = 0; clear && k < p->columns; k++) {
    const strand *s = &p->strands[k];
    int64_t reach = offset_in_chunk(s, p->chunks * p->chunk - 1) + s->size;
    clear = (k >= first && k < last) || fmi_address(s->begin) >= end ||
            fmi_address(s->begin) + reach <= begin;
  }
  return clear;
}

static void place_columns(planner *p, int first, int last, int32_t image, bool source) {
  for (const strand *s = &p->strands[first]; s < &p->strands[last]; s++) {
    bool tiled = s->lanes && s->lanes <= p->chunk;
    int64_t lane = tiled ? s->lane : 0;
    *(source ? &p->column[s->column].src : &p->column[s->column].dst) = (fmi_column_side){
        .offset = (int32_t)(image + (s->begin - p->strands[first].begin) - lane * s->stride),
        .stride = (int32_t)s->stride,
        .jump = tiled ? (int32_t)(s->tile_stride - s->lanes * s->stride) : 0,
        .step = (int32_t)(tiled && s->lanes <= FMI_WARP ? offset_in_chunk(s, FMI_WARP)
                                                        : FMI_WARP * s->stride),
        .first = (int16_t)lane,
        .shift = (int16_t)(tiled ? fmi_log2(s->lanes) : 0)};
  }
}

/* Cuts a span at vector boundaries, so that all of a block's warps get a share. */
static fm_status add_span(planner *p, fmi_span span, int64_t bytes, int64_t share) {
  if (fmi_is_power_of_two(bytes))
    share = (INT64_C(1) << fmi_log2(share + 1)) / 2; /* equal parts join into one run */
  for (int64_t left = bytes; left > 0; left -= span.bytes) {
    span.base += span.bytes;
    span.image += span.bytes;
    int64_t cut = share - span.image % FMI_VECTOR;
    span.bytes = (int32_t)(left < cut + FMI_VECTOR ? left : cut);
    FM_TRY(FMI_APPEND(&p->spans, &span));
  }
  return FM_OK;
}

static fm_status plan_side(planner *p, const fmi_tuning *tuning, bool source) {
  list_strands(p, source);
  int64_t total = 0;
  for (int k = 0; k < p->columns; k++) total += p->strands[k].size * p->chunk;
  int64_t share = tuning->warp_threads
                      ? fmi_round_up(total / (FMI_THREADS / tuning->warp_threads), WARP_BYTES)
                      : INT32_MAX / 2;

  for (int first = 0, last; p->suits && first < p->columns; first = last) {
    const strand *lead = &p->strands[first];
    fmi_span span = span_of(p, lead);
    int64_t bytes = 0, used = 0;
    /* Components of a constant source lie side by side without interleaving. */
    for (last = first; last < p->columns; last++) {
      const strand *s = &p->strands[last];
      fmi_span own = span_of(p, s);
      int64_t at = fmi_address(s->begin) - fmi_address(lead->begin);
      if (at >= bytes + (last == first || span.step == 0) || !fmi_spans_move_alike(&span, &own))
        break;
      bytes = fmi_max(bytes, at + (s->end - s->begin));
      used += s->size * p->chunk;
    }
    p->interleaves |= last - first > 1 || (!source && used < bytes);
    if (!source && used != bytes) {
      p->suits = bytes <= span.step && gaps_are_padding(p, &span, first, last);
      p->clear = true;
      bytes = span.step;
    }
    p->suits &= (span.step | span.jump) % FMI_VECTOR == 0 && bytes <= 8 * used;
    int64_t image = p->image_bytes + fmi_address(lead->begin) % FMI_VECTOR;
    p->image_bytes = fmi_round_up(image + bytes, FMI_VECTOR) + tuning->image_gap;
    if (!p->suits || p->image_bytes > tuning->image_most) return FM_OK;
    span.image = (int32_t)image;
    place_columns(p, first, last, span.image, source);
    FM_TRY(add_span(p, span, bytes, share));
  }
  p->image_bytes = fmi_round_up(p->image_bytes, 128);
  return FM_OK;
}

/* The elements before the first tile boundary, of a destination if one has tiles. */
static int64_t head_of(const planner *p) {
  const fm_tile *tile = p->pairs[0].dst.tile.lanes ? &p->pairs[0].dst.tile : &p->pairs[0].src.tile;
  int64_t period = fmi_min(tile->lanes, p->chunk);
  return period ? (period - tile->first % period) % period : 0;
}

/* Short chunks pay more for each column than fewer blocks would cost, so they may pass the goal by
 * far. */
static int64_t most_image(const fmi_tuning *tuning, int64_t chunk) {
  const int64_t goal = tuning->image_goal;
  return fmi_min(chunk == LEAST_CHUNK   ? tuning->image_most
                 : chunk <= SHORT_CHUNK ? goal * 11 / 6
                                        : tuning->records_goal,
                 tuning->image_most);
}

/* Takes the largest chunk whose images fit. */
static fm_status plan_chunks(planner *p, const fmi_tuning *tuning, int64_t record_bytes,
                             fmi_step *step) {
  for (p->chunk = MOST_CHUNK; p->chunk >= LEAST_CHUNK; p->chunk /= 2) {
    const int64_t most = most_image(tuning, p->chunk);
    p->head = head_of(p);
    p->chunks = (p->pairs[0].dst.extent[0] - p->head) / p->chunk;
    if (p->chunk * record_bytes > most || p->chunks < 1 || p->chunks > INT32_MAX) continue;
    p->spans.count = 0;
    p->image_bytes = 0;
    p->suits = true;
    p->interleaves = p->clear = false;
    FM_TRY(plan_side(p, tuning, true));
    fmi_records records = {.loads = p->spans.count, .dst_image = (int32_t)p->image_bytes};
    if (p->suits && p->image_bytes <= most) FM_TRY(plan_side(p, tuning, false));
    if (!p->suits) break;
    if (p->image_bytes <= most) {
      records.chunk = (int32_t)p->chunk;
      records.chunks = (uint32_t)p->chunks;
      records.stores = p->spans.count - records.loads;
      records.columns = p->columns;
      records.clear = p->clear;
      records.image_bytes = (int32_t)p->image_bytes;
      return p->interleaves ? fmi_records_write(records, p->spans.at, p->column, step) : FM_OK;
    }
  }
  return FM_OK;
}

fm_status fmi_records_plan(const fmi_tuning *tuning, const fm_copy_pair *pairs, int count,
                           const fm_copy_options *options, fmi_step *step, int64_t *begin,
                           int64_t *end) {
  planner p = {.pairs = pairs, .count = count, .options = options};
  int64_t record_bytes = 0, bytes = 0;
  *step = (fmi_step){0};
  for (int k = 0; k < count; k++) {
    const fm_view *dst = &pairs[k].dst, *src = &pairs[k].src;
    if (!view_suits(dst, false) || !view_suits(src, true) ||
        dst->extent[0] != pairs[0].dst.extent[0])
      return FM_OK;
    int64_t components = fm_view_count(dst) / dst->extent[0];
    if (components > MOST_COLUMNS - p.columns) return FM_OK;
    p.columns += (int)components;
    record_bytes +=
        components * (fm_type_size(dst->type) + (src->stride[0] ? fm_type_size(src->type) : 0));
    bytes += fm_view_count(dst) * fm_type_size(dst->type);
  }
  if (bytes < LEAST_BYTES) return FM_OK;

  p.column = fmi_calloc((size_t)p.columns, sizeof *p.column);
  p.strands = fmi_calloc((size_t)p.columns, sizeof *p.strands);
  fm_status status = p.column && p.strands ? FM_OK : FM_ERROR_MEMORY;
  for (int k = 0, column = 0; status == FM_OK && k < count; k++) {
    fm_type to = pairs[k].dst.type, from = pairs[k].src.type;
    for (int64_t left = fm_view_count(&pairs[k].dst) / pairs[k].dst.extent[0]; left > 0; left--)
      p.column[column++].unit = (fmi_unit){to, from, fm_type_size(to), fm_type_size(from)};
  }
  if (status == FM_OK) status = plan_chunks(&p, tuning, record_bytes, step);
  *begin = p.head;
  *end = p.head + p.chunks * p.chunk;
  free(p.column);
  free(p.strands);
  free(p.spans.at);
  return status;
}
