/* Runs tile and record steps on the host. Each thread keeps a block's two images in its cache, so
 * that memory sees only long runs. In a large step, it loads a block while it stores the last. */
#include "backend/host/host.h"

#include "core/list.h"

#include <omp.h>

typedef struct worker {
  const fmi_step *step;
  char *image;
  fmi_load *list;
  int64_t room;
  fmi_loads loads;
  bool streams, is_listed; /* whether the list holds all of a block's source */
} worker;

typedef enum action { LOAD, LIST, STORE } action;

static void list_run(worker *w, char *image, const char *memory, int64_t bytes) {
  const int64_t count = fmi_ceil_div(bytes, FMI_LINE);
  fmi_load *load = w->loads.end;
  w->is_listed &= bytes >= FMI_LINE && count <= w->list + w->room - load;
  if (!w->is_listed) return;
  for (int64_t k = 0; k < count - 1; k++)
    load[k] = (fmi_load){image + k * FMI_LINE, memory + k * FMI_LINE};
  load[count - 1] = (fmi_load){image + bytes - FMI_LINE, memory + bytes - FMI_LINE};
  w->loads.end += count;
}

static void move_run(worker *w, action what, char *memory, char *image, int64_t bytes) {
  if (what == LOAD)
    memcpy(image, memory, (size_t)bytes);
  else if (what == LIST)
    list_run(w, image, memory, bytes);
  else if (w->streams)
    fmi_host_write_and_load(memory, image, bytes, &w->loads);
  else
    memcpy(memory, image, (size_t)bytes);
}

static char *image_of(const worker *w, const fmi_tile_side *side, const char *memory) {
  return w->image + side->start + fmi_address(memory) % FMI_SLOT;
}

static void move_tile(worker *w, action what, uint32_t block) {
  const fmi_tiles *tiles = w->step->table;
  const fmi_tile_side *side = what == STORE ? &tiles->out : &tiles->in;
  const fmi_sweep *sweep = &side->sweep;
  const fmi_tile_place place = fmi_tile_place_of(tiles, block);
  const fmi_offsets origin = place.origin;
  const fmi_trim trim = what == STORE ? place.trim : (fmi_trim){0, 0};
  char *memory = what == STORE ? tiles->dst + origin.dst : (char *)tiles->src + origin.src,
       *image = image_of(w, side, memory);
  for (uint32_t item = 0; place.exists && item < sweep->items; item++) {
    fmi_sweep_item at = fmi_sweep_decode(sweep, item);
    for (int64_t k = 0; k < at.trips; k++) {
      char *far = memory + at.far + k * sweep->far_step,
           *near = image + at.near + k * sweep->near_step;
      int64_t into_run = (int64_t)at.first * side->slot_bytes + k * side->slot_step,
              phase = fmi_address(near) % FMI_SLOT;
      int64_t start = fmi_address(far) - into_run, head = -start & trim.head,
              tail = (start + side->run) & trim.tail;
      int64_t begin = fmi_max(-phase, head - into_run),
              bytes = fmi_min(side->slot_bytes - phase, side->run - tail - into_run) - begin;
      if (bytes > 0) move_run(w, what, far + begin, near + begin, bytes);
    }
  }
}

static void move_records(worker *w, action what, uint32_t block) {
  const fmi_records *records = w->step->table;
  const fmi_span *spans = fmi_records_spans(records) + (what == STORE ? records->loads : 0),
                 *end = spans + (what == STORE ? records->stores : records->loads);
  const int64_t first = (int64_t)block * records->repeat,
                last = fmi_min(first + (what == STORE ? records->repeat : 1), records->chunks);
  for (int64_t chunk = first; chunk < last; chunk++)
    for (const fmi_span *span = spans; span < end; span++)
      for (int64_t k = 0; k < span->count; k++)
        move_run(w, what, fmi_span_at(span, (uint32_t)chunk) + k * span->pitch,
                 w->image + span->image + k * span->image_pitch, span->bytes);
}

static void move_block(worker *w, action what, uint32_t block) {
  (w->step->strategy == FMI_TILES ? move_tile : move_records)(w, what, block);
}

static void shuffle_block(const worker *w, uint32_t block) {
  if (w->step->strategy == FMI_RECORDS) {
    fmi_host_shuffle_records(w->step->table, w->image);
    return;
  }
  const fmi_tiles *tiles = w->step->table;
  const fmi_offsets origin = fmi_tile_place_of(tiles, block).origin;
  fmi_host_shuffle_tile(tiles, image_of(w, &tiles->out, tiles->dst + origin.dst),
                        image_of(w, &tiles->in, tiles->src + origin.src));
}

static void run_blocks(worker *w, uint32_t begin, uint32_t end) {
  for (uint32_t block = begin; block < end; block++) {
    if (!w->is_listed) move_block(w, LOAD, block);
    w->loads = (fmi_loads){w->list, w->list};
    w->is_listed = w->streams && block + 1 < end;
    if (w->is_listed) move_block(w, LIST, block + 1);
    for (int k = 0; w->is_listed && k < FMI_FETCH_LINES; k++)
      __builtin_prefetch(w->list[k].src, 0, 2);
    shuffle_block(w, block);
    move_block(w, STORE, block);
    while (w->loads.next != w->loads.end) fmi_host_load_next(&w->loads);
  }
  fmi_host_fence();
}

fm_status fmi_host_images(const fmi_step *step) {
  const int threads = step->bytes > FMI_PARALLEL_BYTES ? omp_get_max_threads() : 1;
  const bool streams = step->bytes > FMI_STREAM_BYTES;
  const int64_t image_bytes = fmi_round_up(step->image_bytes, FMI_LINE),
                room = streams ? image_bytes / FMI_LINE : 0,
                list_bytes = (room + FMI_FETCH_LINES) * (int64_t)sizeof(fmi_load),
                pitch = image_bytes + fmi_round_up(list_bytes, FMI_LINE) + FMI_LINE;
  char *images = fmi_calloc((size_t)threads, (size_t)pitch); /* zeroed, for padding */
  if (!images) return FM_ERROR_MEMORY;
#pragma omp parallel num_threads(threads)
  {
    const int64_t own = omp_get_thread_num(), all = omp_get_num_threads();
    char *image = images + (-fmi_address(images) & (FMI_LINE - 1)) + pitch * own;
    worker w = {step, image, (fmi_load *)(image + image_bytes), room, .streams = streams};
    run_blocks(&w, (uint32_t)(step->blocks * own / all),
               (uint32_t)(step->blocks * (own + 1) / all));
  }
  free(images);
  return FM_OK;
}
