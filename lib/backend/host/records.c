/* Runs a change of layout (copy/record_table.h) on the host, a chunk of records at a time.
 *
 * A thread reads a chunk's columns straight from memory, and gathers them in a buffer that has the
 * destination's layout and fits in the L1 cache. Then it copies that buffer out in long runs. In a
 * large copy those are non-temporal stores, and it prefetches the next chunk between them. */
#include "backend/host/host.h"

#include "core/list.h"

/* Columns that are evenly spaced both in the buffer and in the source's memory. The table places
 * them in a source's buffer, which the host does without: `span` says where they start in memory.
 */
typedef struct column_run {
  fmi_column column;
  fmi_span span;
} column_run;

typedef struct job {
  const fmi_records *records;
  column_run *runs;
  int count;
  bool streams;
} job;

/* Walks the memory of some spans in one chunk. */
typedef struct cursor {
  const fmi_span *span, *end;
  uint32_t chunk;
  int64_t taken, left;
  char *memory;
  int32_t buffer;
} cursor;

/* Records are taken so many at a time, which keeps their lines in the nearest cache. */
enum { STRIP = 64 };

/* The span that starts at a place in the source's buffer. */
static fmi_span span_from(const fmi_records *records, int32_t place) {
  const fmi_span *span = fmi_records_spans(records) + records->loads - 1;
  while (span->in_buffer > place) span--;
  const int32_t k = span->count > 1 ? (place - span->in_buffer) / span->buffer_pitch : 0;
  fmi_span from = *span;
  from.base += k * span->pitch + (place - span->in_buffer - k * span->buffer_pitch);
  return from;
}

/* Whether `next` continues the run's spacing. The second column of a run sets that spacing. */
static bool extends(column_run *run, const fmi_span *next) {
  const int64_t distance = fmi_address(next->base) - fmi_address(run->span.base);
  if (run->column.count == 1) run->span.pitch = distance;
  return fmi_spans_move_alike(&run->span, next) && distance == run->column.count * run->span.pitch;
}

/* Columns that are evenly spaced in the buffer need not be so in memory. */
static fm_status list_runs(job *j) {
  const fmi_column *columns = fmi_records_columns(j->records), *end = columns + j->records->columns;
  size_t most = 0;
  for (const fmi_column *column = columns; column < end; column++) most += (size_t)column->count;
  if (!(j->runs = fmi_calloc(most, sizeof *j->runs))) return FM_ERROR_MEMORY;
  for (const fmi_column *column = columns; column < end; column++) {
    const int32_t first = fmi_column_at(column->src, 0);
    for (int32_t k = 0; k < column->count; k++) {
      column_run own = {*column, span_from(j->records, first + k * column->src.pitch)};
      own.column.src.offset -= first;
      own.column.dst.offset += k * column->dst.pitch;
      own.column.count = 1;
      if (k > 0 && extends(&j->runs[j->count - 1], &own.span))
        j->runs[j->count - 1].column.count++;
      else
        j->runs[j->count++] = own;
    }
  }
  return FM_OK;
}

/* Elements from i on that one side holds at a constant stride. */
static int32_t linear_from(fmi_column_side side, int32_t i) {
  return side.jump ? (1 << side.shift) - ((side.first + i) & ((1 << side.shift) - 1)) : INT32_MAX;
}

/* Between AoS and another layout, a strip is a matrix to transpose: one side is contiguous across
 * the columns, and the other along them. Returns false if it has done nothing. */
static bool transpose_strip(const column_run *run, char *dst, const char *src, int64_t elements) {
  const fmi_column *c = &run->column;
  const int width = c->unit.dst_size;
  if (fmi_unit_converts(c->unit)) return false;
  const bool is_from_aos = run->span.pitch == width && c->dst.stride == width;
  const bool is_to_aos = c->dst.pitch == width && c->src.stride == width;
  if (is_from_aos) {
    const fmi_matrix records = {dst, src, c->dst.pitch, c->src.stride, elements, c->count};
    return fmi_host_transpose(width, records);
  }
  const fmi_matrix columns = {dst, src, c->dst.stride, run->span.pitch, c->count, elements};
  return is_to_aos && fmi_host_transpose(width, columns);
}

/* Between SoA and AoSoA, a call for each column would cost more than its few vectors. */
static bool copy_strip(const column_run *run, char *dst, const char *src, int64_t units) {
  const fmi_column c = run->column;
  const int64_t width = c.unit.dst_size, bytes = units * width, pitch = run->span.pitch;
  if (fmi_unit_converts(c.unit) || c.dst.stride != width || c.src.stride != width ||
      bytes % FMI_VECTOR != 0)
    return false;
  for (int64_t k = 0; k < c.count; k++)
#pragma GCC unroll 4
    for (int64_t at = 0; at < bytes; at += FMI_VECTOR)
      memcpy(dst + k * c.dst.pitch + at, src + k * pitch + at, FMI_VECTOR);
  return true;
}

static void gather_run(const column_run *run, uint32_t chunk, int32_t elements, char *buffer) {
  const fmi_column *c = &run->column;
  const char *memory = fmi_span_at(&run->span, chunk);
  for (int32_t i = 0, units = elements >> c->merged, count; i < units; i += count) {
    count = (int32_t)fmi_min(fmi_min(units - i, STRIP),
                             fmi_min(linear_from(c->dst, i), linear_from(c->src, i)));
    char *dst = buffer + fmi_column_at(c->dst, i);
    const char *src = memory + fmi_column_at(c->src, i);
    if (transpose_strip(run, dst, src, count) || copy_strip(run, dst, src, count)) continue;
    for (int64_t k = 0; k < c->count; k++)
      fmi_host_move(c->unit, dst + k * c->dst.pitch, c->dst.stride, src + k * run->span.pitch,
                    c->src.stride, count);
  }
}

/* Goes on by some bytes, or to the next span if no more are left. False at the end. */
static bool advance(cursor *c, int64_t bytes) {
  if (bytes < c->left) {
    c->memory += bytes;
    c->buffer += (int32_t)bytes;
    c->left -= bytes;
    return true;
  }
  if (c->span == c->end) return false;
  c->memory = fmi_span_at(c->span, c->chunk) + c->taken * c->span->pitch;
  c->buffer = c->span->in_buffer + (int32_t)c->taken * c->span->buffer_pitch;
  c->left = c->span->bytes;
  if (++c->taken == c->span->count) c->span++, c->taken = 0;
  return true;
}

/* Two cursors go on at the same rate: one stores this chunk, and one prefetches the next. */
static void store_chunk(const job *j, uint32_t chunk, bool fetches_next, const char *buffer) {
  const fmi_span *loads = fmi_records_spans(j->records), *stores = loads + j->records->loads;
  cursor out = {.span = stores, .end = stores + j->records->stores, .chunk = chunk},
         in = {.span = loads, .end = stores, .chunk = chunk + 1};
  bool fetches = fetches_next && advance(&in, 0);
  for (int64_t bytes = 0; advance(&out, bytes); fetches = fetches && advance(&in, bytes)) {
    const char *from = buffer + out.buffer;
    const int64_t at = fmi_address(out.memory);
    const int64_t to_end_of_fetch = fmi_round_up(at + in.left, FMI_LINE) - at; /* in whole lines */
    bytes = fetches ? fmi_min(out.left, to_end_of_fetch) : out.left;
    if (j->streams)
      fmi_host_write_and_fetch(out.memory, from, bytes, fetches ? in.memory : from);
    else
      memcpy(out.memory, from, (size_t)bytes);
  }
  for (; fetches; fetches = advance(&in, FMI_LINE)) __builtin_prefetch(in.memory, 0, FMI_INTO_L2);
}

static void run_chunks(const void *user, char *buffer, uint32_t begin, uint32_t end) {
  const job *j = user;
  const bool is_constant = j->records->chunks_per_block > 1; /* a fill, whose chunks are alike */
  for (uint32_t chunk = begin; chunk < end; chunk++) {
    for (int k = 0; k < j->count && (chunk == begin || !is_constant); k++)
      gather_run(&j->runs[k], chunk, j->records->chunk, buffer);
    store_chunk(j, chunk, j->streams && !is_constant && chunk + 1 < end, buffer);
  }
}

fm_status fmi_host_records(const fmi_step *step) {
  job j = {.records = step->table, .streams = step->bytes > FMI_STREAM_BYTES};
  FM_TRY(list_runs(&j));
  const fm_status status =
      fmi_host_share(step->bytes, j.records->chunks, step->buffer_bytes, run_chunks, &j);
  free(j.runs);
  return status;
}
