/* Runs a tiled transpose (copy/brick_table.h) on the host. A thread keeps a brick's two buffers in
 * its L2 cache, so that memory sees only long runs.
 *
 * A large copy is software-pipelined. Once a brick is rearranged, its source's buffer is free. So
 * the thread loads a line of the next brick with each line that it stores, and memory reads and
 * writes at the same time. */
#include "backend/host/host.h"

#include "core/list.h"

/* How many runs ahead the partial lines of the destination are prefetched. 2 to 6 do as well. */
enum { RUNS_AHEAD = 4 };

typedef struct job {
  const fmi_bricks *bricks;
  fmi_offsets *lines; /* the lines of any brick's source, if the copy is pipelined */
  int64_t line_count;
  bool streams; /* whether its stores are non-temporal */
} job;

/* The source or the destination of one brick. */
typedef struct placed_side {
  const fmi_brick_side *side;
  char *memory, *buffer;
  fmi_trim trim;
} placed_side;

static placed_side source_of(const fmi_bricks *bricks, fmi_brick_place place, char *buffers) {
  const char *memory = bricks->src + place.origin.src;
  char *buffer = fmi_brick_buffer(&bricks->load, buffers, memory);
  return (placed_side){&bricks->load, (char *)memory, buffer, {0, 0}};
}

static placed_side destination_of(const fmi_bricks *bricks, fmi_brick_place place, char *buffers) {
  char *memory = bricks->dst + place.origin.dst;
  char *buffer = fmi_brick_buffer(&bricks->store, buffers, memory);
  return (placed_side){&bricks->store, memory, buffer, place.trim};
}

/* Covers each of the source's runs with lines, of which the last moves back to end with the run.
 * It lists none if runs are shorter than a line, or if the table is a GPU's. */
static fm_status list_lines(job *j) {
  const fmi_brick_side *in = &j->bricks->load;
  const fmi_thread_map *map = &in->map;
  if (in->run < FMI_LINE || in->vector_bytes < in->run) return FM_OK;
  const int64_t most_runs = (int64_t)map->items * (map->trips + map->extra_trips);
  const int64_t most_lines = fmi_ceil_div(in->run, FMI_LINE) * most_runs;
  j->lines = fmi_calloc((size_t)most_lines + FMI_FETCH_LINES, sizeof *j->lines);
  if (!j->lines) return FM_ERROR_MEMORY;
  for (uint32_t item = 0; item < map->items; item++) {
    fmi_map_item at = fmi_map_item_of(map, item);
    for (; at.trips > 0; at.trips--, at.memory += map->memory_step, at.buffer += map->buffer_step)
      for (int64_t line = 0; line < in->run; line += FMI_LINE) {
        const int64_t into_run = fmi_min(line, in->run - FMI_LINE);
        j->lines[j->line_count++] = (fmi_offsets){at.buffer + into_run, at.memory + into_run};
      }
  }
  return FM_OK;
}

/* Bytes that are contiguous both in memory and in a buffer. */
typedef struct stretch {
  char *memory, *buffer;
  int64_t bytes;
} stretch;

/* What one trip of an item moves: the part of its vector that lies within the trimmed run. In the
 * host's own tables, that is a whole run. */
FM_INLINE stretch stretch_of(const placed_side *p, const fmi_brick_side *side, fmi_map_item item,
                             int64_t trip) {
  char *memory = p->memory + item.memory + trip * side->map.memory_step;
  char *buffer = p->buffer + item.buffer + trip * side->map.buffer_step;
  const int64_t into_run = (int64_t)item.first_index * side->vector_bytes + trip * side->run_step;
  const int64_t into_vector = fmi_address(buffer) % FMI_VECTOR;
  const int64_t run_start = fmi_address(memory) - into_run;
  const int64_t trimmed_head = -run_start & p->trim.head;
  const int64_t trimmed_tail = (run_start + side->run) & p->trim.tail;
  const int64_t begin = fmi_max(-into_vector, trimmed_head - into_run);
  const int64_t end =
      fmi_min(side->vector_bytes - into_vector, side->run - trimmed_tail - into_run);
  return (stretch){memory + begin, buffer + begin, end - begin};
}

static void load_brick(placed_side in) {
  const fmi_brick_side side = *in.side;
  for (uint32_t number = 0; number < side.map.items; number++) {
    const fmi_map_item item = fmi_map_item_of(&side.map, number);
    for (int64_t trip = 0; trip < item.trips; trip++) {
      const stretch s = stretch_of(&in, &side, item, trip);
      if (s.bytes > 0) memcpy(s.buffer, s.memory, (size_t)s.bytes);
    }
  }
}

/* Part of a line cannot bypass the cache. Its store must read the line first, and all later stores
 * would wait for that. */
FM_INLINE void prefetch_partial_lines(const char *begin, int64_t bytes) {
  if (fmi_address(begin) % FMI_LINE != 0) __builtin_prefetch(begin, 1);
  if (fmi_address(begin + bytes) % FMI_LINE != 0) __builtin_prefetch(begin + bytes, 1);
}

/* With `loads`, the stores are non-temporal, and work that queue off. */
static void store_brick(placed_side out, fmi_loads *loads) {
  const fmi_brick_side side = *out.side;
  for (uint32_t number = 0; number < side.map.items; number++) {
    const fmi_map_item item = fmi_map_item_of(&side.map, number);
    for (int64_t trip = 0; trip < item.trips; trip++) {
      const stretch s = stretch_of(&out, &side, item, trip);
      if (s.bytes <= 0) continue;
      if (!loads) {
        memcpy(s.memory, s.buffer, (size_t)s.bytes);
        continue;
      }
      if (trip + RUNS_AHEAD < item.trips)
        prefetch_partial_lines(s.memory + RUNS_AHEAD * side.map.memory_step, s.bytes);
      fmi_host_write_and_load(s.memory, s.buffer, s.bytes, loads);
    }
  }
}

/* Queues the loads of a brick, and starts to prefetch them. */
static fmi_loads queue_loads(const job *j, placed_side in) {
  for (int k = 0; k < FMI_FETCH_LINES; k++)
    __builtin_prefetch(in.memory + j->lines[k].src, 0, FMI_INTO_L2);
  return (fmi_loads){in.buffer, in.memory, j->lines, j->lines + j->line_count};
}

static void run_bricks(const void *user, char *buffers, uint32_t begin, uint32_t end) {
  const job *j = user;
  const fmi_bricks *bricks = j->bricks;
  bool is_loaded = false; /* during the stores of the brick before */
  for (uint32_t block = begin; block < end; block++) {
    const fmi_brick_place place = fmi_brick_place_of(bricks, block);
    if (!place.exists) continue;
    const placed_side in = source_of(bricks, place, buffers);
    const placed_side out = destination_of(bricks, place, buffers);
    if (!is_loaded) load_brick(in);

    fmi_brick_place next = {.exists = false};
    if (j->lines && block + 1 < end) next = fmi_brick_place_of(bricks, block + 1);
    fmi_loads loads = {0};
    if (next.exists) loads = queue_loads(j, source_of(bricks, next, buffers));
    is_loaded = next.exists;

    fmi_host_rearrange_brick(bricks, out.buffer, in.buffer);
    store_brick(out, j->streams ? &loads : NULL);
    while (loads.next != loads.end) fmi_host_load_next(&loads);
  }
}

fm_status fmi_host_bricks(const fmi_step *step) {
  job j = {.bricks = step->table, .streams = step->bytes > FMI_STREAM_BYTES};
  if (j.streams) FM_TRY(list_lines(&j));
  const fm_status status =
      fmi_host_share(step->bytes, step->blocks, step->buffer_bytes, run_bricks, &j);
  free(j.lines);
  return status;
}
