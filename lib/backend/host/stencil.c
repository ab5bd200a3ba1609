/* Stencils on the host. Adjacent cells are summed in passes, through a short buffer. */
#include "backend/host/taps.h"

enum { BUFFER_BYTES = 4096 };

FM_INLINE void sum_row(const fmi_stencil *job, const fmi_taps *taps, const int64_t *offsets,
                       int64_t element, int64_t cells, const char *ahead) {
  _Alignas(FMI_LINE) char sums[BUFFER_BYTES];
  const fm_type type = job->src.type;
  const int size = fm_type_size(type);
  const bool is_large = job->tiling.cells * size > FMI_STREAM_BYTES;
  char *row = job->dst.data + element * size;
  for (int64_t at = 0, bytes; at < cells * size; at += bytes) {
    const int64_t head = is_large ? -fmi_address(row + at) & (FMI_LINE - 1) : 0;
    bytes = fmi_min(head ? head : BUFFER_BYTES, cells * size - at);
    const bool streams = is_large && bytes >= FMI_LINE;
    if (streams) bytes -= bytes % FMI_LINE;
    fmi_pass p = {.sums = sums,
                  .dst = row + at,
                  .src = job->src.data + element * size + at,
                  .ahead = ahead + at,
                  .offset = offsets,
                  .weight = taps->weight,
                  .cells = bytes / size,
                  .type = type,
                  .is_first = true};
    for (int left = taps->count; p.is_first || left; p.is_first = false) {
      p.taps = fmi_host_pass_taps(left);
      left -= p.taps;
      (streams && !left ? fmi_host_pass_stream : fmi_host_pass_add)(&p);
      p.offset += p.taps;
      p.weight += p.taps;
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
