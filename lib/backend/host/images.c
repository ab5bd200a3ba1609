/* Runs tile and record steps on the host. Each thread keeps a block's two images in its cache, so
 * that memory sees only long runs. */
#include "backend/host/host.h"

#include "core/list.h"

#include <omp.h>
#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { LINE = 64 };

static void transpose_quad(int64_t width, char *dst, int64_t dst_pitch, const char *src,
                           int64_t src_pitch) {
#ifdef __SSE2__
  if (width == 4) {
    __m128i r[4];
    for (int k = 0; k < 4; k++) r[k] = _mm_load_si128((const __m128i *)(src + k * src_pitch));
    __m128i low01 = _mm_unpacklo_epi32(r[0], r[1]), low23 = _mm_unpacklo_epi32(r[2], r[3]);
    __m128i high01 = _mm_unpackhi_epi32(r[0], r[1]), high23 = _mm_unpackhi_epi32(r[2], r[3]);
    _mm_store_si128((__m128i *)dst, _mm_unpacklo_epi64(low01, low23));
    _mm_store_si128((__m128i *)(dst + dst_pitch), _mm_unpackhi_epi64(low01, low23));
    _mm_store_si128((__m128i *)(dst + 2 * dst_pitch), _mm_unpacklo_epi64(high01, high23));
    _mm_store_si128((__m128i *)(dst + 3 * dst_pitch), _mm_unpackhi_epi64(high01, high23));
    return;
  }
#endif
  for (int row = 0; row < 4; row++)
    for (int column = 0; column < 4; column++)
      memcpy(dst + column * dst_pitch + row * width, src + row * src_pitch + column * width,
             (size_t)width);
}

static void shuffle_tile(const fmi_tiles *tiles, char *dst_image, const char *src_image) {
  const fmi_sweep *sweep = &tiles->shuffle;
  for (uint32_t item = 0; item < sweep->items; item++) {
    fmi_sweep_item at = fmi_sweep_decode(sweep, item);
    char *dst = dst_image + at.far;
    const char *src = src_image + tiles->src_origin + at.near;
    if (!tiles->quad)
      fmi_host_move(tiles->unit, dst, sweep->far_step, src, sweep->near_step, at.trips);
    for (int64_t k = 0; tiles->quad && k < at.trips; k++)
      transpose_quad(tiles->unit.dst_size, dst + k * sweep->far_step, tiles->quad_dst,
                     src + k * sweep->near_step, tiles->quad_src);
  }
}

/* Loads or stores one side, whose first byte is at `memory` and at `image`. */
static void move_side(const fmi_tile_side *side, char *memory, char *image, fmi_trim trim,
                      bool stores, bool streams) {
  const fmi_sweep *sweep = &side->sweep;
  for (uint32_t item = 0; item < sweep->items; item++) {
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
      if (bytes > 0)
        fmi_host_write((stores ? far : near) + begin, (stores ? near : far) + begin, bytes,
                       streams);
    }
  }
}

static void run_tile(const fmi_tiles *tiles, uint32_t block, char *image, bool streams) {
  fmi_offsets origin = fmi_tile_origin(tiles, block);
  char *dst = tiles->dst + origin.dst, *src = (char *)tiles->src + origin.src;
  char *src_image = image + tiles->in.start + fmi_address(src) % FMI_SLOT;
  char *dst_image = image + tiles->out.start + fmi_address(dst) % FMI_SLOT;
  move_side(&tiles->in, src, src_image, (fmi_trim){0, 0}, false, false);
  shuffle_tile(tiles, dst_image, src_image);
  move_side(&tiles->out, dst, dst_image, fmi_tile_trim(tiles, block), true, streams);
}

/* Elements from i on that one side holds at a constant stride. */
static int32_t linear_from(fmi_column_side side, int32_t i) {
  return side.jump ? (1 << side.shift) - ((side.first + i) & ((1 << side.shift) - 1)) : INT32_MAX;
}

static void shuffle_column(const fmi_column *column, int32_t chunk, char *image) {
  for (int32_t i = 0, count; i < chunk; i += count) {
    count = (int32_t)fmi_min(chunk - i,
                             fmi_min(linear_from(column->dst, i), linear_from(column->src, i)));
    char *dst = image + fmi_column_at(column->dst, i), *src = image + fmi_column_at(column->src, i);
    for (int64_t k = 0; k < column->count; k++)
      fmi_host_move(column->unit, dst + k * column->dst.pitch, column->dst.stride,
                    src + k * column->src.pitch, column->src.stride, count);
  }
}

static void run_records(const fmi_records *records, uint32_t block, char *image, bool streams) {
  const fmi_span *loads = fmi_records_spans(records), *stores = loads + records->loads;
  uint32_t first = block * (uint32_t)records->repeat;
  for (const fmi_span *span = loads; span < stores; span++)
    for (int64_t k = 0; k < span->count; k++)
      memcpy(image + span->image + k * span->image_pitch,
             fmi_span_at(span, first) + k * span->pitch, (size_t)span->bytes);
  for (int k = 0; k < records->columns; k++)
    shuffle_column(&fmi_records_columns(records)[k], records->chunk, image);
  for (uint32_t chunk = first; chunk < first + (uint32_t)records->repeat && chunk < records->chunks;
       chunk++)
    for (const fmi_span *span = stores; span < stores + records->stores; span++)
      for (int64_t k = 0; k < span->count; k++)
        fmi_host_write(fmi_span_at(span, chunk) + k * span->pitch,
                       image + span->image + k * span->image_pitch, span->bytes, streams);
}

fm_status fmi_host_images(const fmi_step *step) {
  int threads = step->bytes > FMI_PARALLEL_BYTES ? omp_get_max_threads() : 1;
  int64_t pitch = fmi_round_up(step->image_bytes, LINE) + LINE;
  char *images = fmi_calloc((size_t)threads, (size_t)pitch); /* zeroed, for padding */
  if (!images) return FM_ERROR_MEMORY;
#pragma omp parallel num_threads(threads)
  {
    char *image = images + (-fmi_address(images) & (LINE - 1)) + pitch * omp_get_thread_num();
    bool streams = step->bytes > FMI_STREAM_BYTES;
#pragma omp for schedule(static) nowait
    for (uint32_t block = 0; block < step->blocks; block++) {
      if (step->strategy == FMI_TILES)
        run_tile(step->table, block, image, streams);
      else
        run_records(step->table, block, image, streams);
    }
    fmi_host_fence();
  }
  free(images);
  return FM_OK;
}
