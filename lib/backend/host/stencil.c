/* Stencils on the host. Adjacent cells are summed several taps to a pass, through a short buffer.
 * The last pass writes a large result past the cache a line at a time, and prefetches one with
 * each, which keeps the arithmetic, the reads and the writes all under way at once. */
#include "backend/host/host.h"

enum { BUFFER_BYTES = 4096, MOST_TAPS = 9 };

typedef struct pass {
  char *sums, *dst;  /* the last pass streams to `dst`, if there is one */
  const char *ahead; /* what will next be read from memory */
  const char *const *from;
  const double *weight;
  int count;
} pass;

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SUM_CELLS(T, out, first, cells)                                                            \
  _Pragma("omp simd") for (int64_t x = 0; x < (cells); x++) {                                      \
    T sum = is_first ? (T)-0.0 : ((const T *)p.sums)[(first) + x];                                 \
    _Pragma("GCC unroll 9") for (int k = 0; k < taps; k++) sum =                                   \
        fm_fma(w[k], from[k][(first) + x], sum);                                                   \
    (out)[x] = sum;                                                                                \
  }

#define ADD_TAPS(T)                                                                                \
  enum { CELLS = FMI_LINE / sizeof(T) };                                                           \
  T w[MOST_TAPS];                                                                                  \
  const T *from[MOST_TAPS];                                                                        \
  for (int k = 0; k < taps; k++) w[k] = (T)p.weight[k], from[k] = (const T *)p.from[k];            \
  if (!p.dst) SUM_CELLS(T, (T *)p.sums, 0, p.count)                                                \
  for (int64_t at = 0; p.dst && at < p.count; at += CELLS) {                                       \
    _Alignas(FMI_LINE) T line[CELLS];                                                              \
    __builtin_prefetch((const T *)p.ahead + at, 0, 3);                                             \
    SUM_CELLS(T, line, at, CELLS)                                                                  \
    fmi_host_stream_line((T *)p.dst + at, line);                                                   \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

FM_INLINE int add_taps(fm_type type, int taps, int left, bool is_first, pass p) {
  if (taps < left) p.dst = NULL;
  if (type == FM_F32) {
    ADD_TAPS(float)
  } else {
    ADD_TAPS(double)
  }
  return taps;
}

/* Takes as many of the taps that are `left` as one of its loops has, and returns that number. */
FM_INLINE int add_some(fm_type type, int left, bool is_first, pass p) {
  if (left >= 9) return add_taps(type, 9, left, is_first, p);
  if (left >= 7) return add_taps(type, 7, left, is_first, p);
  if (left >= 5) return add_taps(type, 5, left, is_first, p);
  if (left >= 3) return add_taps(type, 3, left, is_first, p);
  return left > 0 ? add_taps(type, 1, left, is_first, p) : add_taps(type, 0, left, is_first, p);
}

FM_INLINE void sum_row(const fmi_stencil *job, const fmi_taps *taps, const int64_t *offsets,
                       int64_t element, int64_t cells, const char *ahead) {
  _Alignas(FMI_LINE) char sums[BUFFER_BYTES];
  const char *from[FM_MAX_STENCIL_POINTS];
  const fm_type type = job->src.type;
  const int size = fm_type_size(type);
  const bool is_large = job->tiling.cells * size > FMI_STREAM_BYTES;
  char *row = job->dst.data + element * size;
  for (int64_t at = 0, bytes; at < cells * size; at += bytes) {
    const int64_t head = is_large ? -fmi_address(row + at) & (FMI_LINE - 1) : 0;
    bytes = fmi_min(head ? head : BUFFER_BYTES, cells * size - at);
    const bool streams = is_large && bytes >= FMI_LINE;
    if (streams) bytes -= bytes % FMI_LINE;
    for (int k = 0; k < taps->count; k++)
      from[k] = job->src.data + (element + offsets[k]) * size + at;
    pass p = {sums, streams ? row + at : NULL, ahead + at, from, taps->weight, (int)(bytes / size)};
    for (int k = add_some(type, taps->count, true, p); k < taps->count;) {
      p.from = from + k;
      p.weight = taps->weight + k;
      k += add_some(type, taps->count - k, false, p);
    }
    if (!streams) memcpy(row + at, sums, (size_t)bytes);
  }
}

FM_HOST_CLONES static void run_tile(const fmi_stencil *job, const fmi_taps *taps, uint32_t number) {
  const fm_cell_box box = fm_tiling_cells(&job->tiling, fm_tiling_at(&job->tiling, number));
  const int size = fm_type_size(job->src.type);
  const bool is_dense = job->src.stride == size && job->dst.stride == size && !job->src.tile_jump &&
                        !job->dst.tile_jump;
  int64_t offsets[FM_MAX_STENCIL_POINTS] = {0}, lead = 0;
  for (int k = 0; k < taps->count; k++) {
    const int16_t *to = taps->offset[k];
    lead = fmi_max(lead, offsets[k] = to[0] * box.plane + to[1] * box.row + to[2]);
  }
  for (int32_t z = box.begin[0]; z < box.end[0]; z++)
    for (int32_t y = box.begin[1]; y < box.end[1]; y++) {
      const bool is_last = y + 1 == box.end[1];
      const int64_t element = fm_cell_element(&box, z, y, box.begin[2]),
                    next = fm_cell_element(&box, z + is_last, is_last ? box.begin[1] : y + 1,
                                           box.begin[2]),
                    cells = box.end[2] - box.begin[2];
      if (is_dense)
        sum_row(job, taps, offsets, element, cells, job->src.data + (next + lead) * size);
      for (int64_t x = 0; !is_dense && x < cells; x++)
        fmi_stencil_cell(job, taps, &box, element + x);
    }
  fmi_host_fence();
}

fm_status fmi_host_stencil(fm_context *ctx, const fmi_stencil *job, const fmi_taps *taps) {
  (void)ctx;
#pragma omp parallel for schedule(static) if (job->tiling.cells * taps->count > FMI_PARALLEL_BYTES)
  for (uint32_t tile = 0; tile < job->tiling.tiles; tile++) run_tile(job, taps, tile);
  return FM_OK;
}
