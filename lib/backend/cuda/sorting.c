/* The CUDA back end's scans, sorts and compaction. */
#include "backend/cuda/device.h"
#include "backend/cuda/launchers.h"

#include <fieldmark/memory.h>

/* One of the jobs is given. */
static fm_status call_cub(fm_context *ctx, void *work, size_t *bytes, const fmi_scan_job *scan,
                          const fmi_sort_job *sort) {
  int previous = enter(ctx);
  if (scan) return leave(ctx, previous, "scan", fmi_cuda_scan(work, bytes, scan, ctx->stream));
  return leave(ctx, previous, "sort", fmi_cuda_sort(work, bytes, sort, ctx->stream));
}

/* CUB is called once to measure its work space, and then with it. */
static fm_status run_cub(fm_context *ctx, const fmi_scan_job *scan, const fmi_sort_job *sort) {
  size_t bytes = 0;
  void *work;
  FM_TRY(call_cub(ctx, NULL, &bytes, scan, sort));
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEVICE, (int64_t)bytes + 1, &work));
  const fm_status status = call_cub(ctx, work, &bytes, scan, sort);
  fm_free(ctx, FM_SPACE_DEVICE, work);
  return status;
}

static fm_status scan(fm_context *ctx, const fmi_scan_job *job) {
  return run_cub(ctx, job, NULL);
}

static fm_status sort(fm_context *ctx, const fmi_sort_job *job) {
  return run_cub(ctx, NULL, job);
}

static fm_status count_flags(fm_context *ctx, const fmi_flag_job *job) {
  int previous = enter(ctx);
  return leave(ctx, previous, "count flags", fmi_cuda_count_flags(job, ctx->stream));
}

static fm_status list_flags(fm_context *ctx, const fmi_flag_job *job) {
  int previous = enter(ctx);
  return leave(ctx, previous, "list flags", fmi_cuda_list_flags(job, ctx->stream));
}

static fm_status bin_particles(fm_context *ctx, const fmi_bin_job *job) {
  int previous = enter(ctx);
  return leave(ctx, previous, "count particles", fmi_cuda_bin(job, ctx->stream));
}

const fmi_sorting fmi_cuda_sorting = {
    .scan = scan,
    .sort = sort,
    .count_flags = count_flags,
    .list_flags = list_flags,
    .bin_particles = bin_particles,
};
