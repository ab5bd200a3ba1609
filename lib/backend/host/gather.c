#include "backend/host/host.h"

#include "core/context.h"

enum { PREFETCH_AHEAD = 16 };

static bool in_range(const fmi_indexed *job, int64_t j) {
  return j >= 0 && j < job->picked.extent[0];
}

static void move_element(const fmi_indexed *job, char *listed, char *picked) {
  fmi_unit unit = {FM_U8, FM_U8, job->width, job->width};
  fmi_walk_axis inner = job->ndim ? job->axis[0] : (fmi_walk_axis){.extent.value = 1};
  for (uint32_t row = 0; row * inner.extent.value < job->units; row++) {
    fmi_offsets at = fmi_walk(job->axis, 1, job->ndim, row, -1, NULL);
    fmi_host_move(unit, (job->scatters ? picked : listed) + at.dst, inner.dst,
                  (job->scatters ? listed : picked) + at.src, inner.src, inner.extent.value);
  }
}

fm_status fmi_host_gather(fm_context *ctx, const fmi_indexed *job) {
  int64_t count = job->listed.extent[0];
#pragma omp parallel for schedule(static) if (count * job->units * job->width > FMI_PARALLEL_BYTES)
  for (int64_t i = 0; i < count; i++) {
    const int64_t j = fmi_index_at(&job->index, i);
    const int64_t ahead = fmi_index_at(&job->index, fmi_min(i + PREFETCH_AHEAD, count - 1));
    if (in_range(job, ahead)) __builtin_prefetch(fmi_element_at(&job->picked, ahead));
    if (in_range(job, j))
      move_element(job, fmi_element_at(&job->listed, i), fmi_element_at(&job->picked, j));
    else
      fm_fault_raise(ctx->faults, FM_FAULT_LIST, 0, j, job->picked.extent[0]);
  }
  return FM_OK;
}
