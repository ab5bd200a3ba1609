/* The host back end's table of operations. Its work is done when a call returns. */
#include "backend/host/host.h"

#include "core/context.h"
#include "core/list.h"

#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

typedef struct state {
  fm_fault fault;
  int32_t claim;
} state;

static fm_status open_context(fm_context *ctx) {
  state *own = ctx->state = fmi_calloc(1, sizeof *own);
  if (!own) return FM_ERROR_MEMORY;
  ctx->faults = (fm_fault_line){&own->fault, &own->claim};
  ctx->tuning = fmi_host_tuning;
  return FM_OK;
}

static void close_context(fm_context *ctx) {
  free(ctx->state);
}

static fm_status nothing_queued(fm_context *ctx) {
  (void)ctx;
  return FM_OK;
}

static fm_status no_mark(fm_context *ctx, int mark) {
  (void)mark;
  return nothing_queued(ctx);
}

static void *allocate(fm_context *ctx, fm_space space, size_t bytes) {
  (void)ctx, (void)space;
  void *data;
  bool large = bytes >= 4 * (size_t)HUGE_PAGE;
  if (posix_memalign(&data, large ? HUGE_PAGE : FM_ALIGNMENT, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  if (large) madvise(data, bytes, MADV_HUGEPAGE);
#endif
  return data;
}

static void release(fm_context *ctx, fm_space space, void *data) {
  (void)ctx, (void)space;
  free(data);
}

static fm_status copy_bytes(fm_context *ctx, void *dst, const void *src, size_t bytes) {
#pragma omp parallel for schedule(static) if (bytes > HUGE_PAGE)
  for (size_t at = 0; at < bytes; at += HUGE_PAGE)
    memcpy((char *)dst + at, (const char *)src + at,
           bytes - at < HUGE_PAGE ? bytes - at : HUGE_PAGE);
  return nothing_queued(ctx);
}

static fm_status copy(fm_context *ctx, const fmi_step *step) {
  if (step->strategy == FMI_BRICKS) return fmi_host_bricks(step);
  if (step->strategy == FMI_RECORDS) return fmi_host_records(step);
  fmi_host_direct(step);
  return nothing_queued(ctx);
}

static fm_status copy_rows(fm_context *ctx, const fm_rows_view *dst, const fm_rows_view *src) {
  const size_t size = (size_t)fm_type_size(dst->type);
#pragma omp parallel for schedule(guided) if (dst->scalars * (int64_t)size > FMI_PARALLEL_BYTES)
  for (int64_t i = 0; i < dst->count; i++) {
    int64_t width = fm_row_width(*dst, i),
            kept = i < src->count ? fmi_min(width, fm_row_width(*src, i)) : 0;
    if (kept)
      memcpy(fm_row_at(*dst, i, 0, size, true), fm_row_at(*src, i, 0, size, false),
             (size_t)kept * size);
    if (kept < width)
      memset(fm_row_at(*dst, i, kept, size, true), 0, (size_t)(width - kept) * size);
  }
  return nothing_queued(ctx);
}

static const fmi_sorting sorting = {
    .scan = fmi_host_scan,
    .sort = fmi_host_sort,
    .count_flags = fmi_host_count_flags,
    .list_flags = fmi_host_list_flags,
    .bin_particles = fmi_host_bin,
};

const fmi_backend fmi_host_backend = {
    .open = open_context,
    .close = close_context,
    .sync = nothing_queued,
    .trim = nothing_queued,
    .allocate = allocate,
    .release = release,
    .copy_bytes = copy_bytes,
    .put_bytes = copy_bytes,
    .mark = no_mark,
    .wait = no_mark,
    .copy = copy,
    .gather = fmi_host_gather,
    .reduce = fmi_host_reduce,
    .launch = fmi_host_launch,
    .reduce_rows = fmi_host_reduce_rows,
    .copy_rows = copy_rows,
    .sorting = &sorting,
    .transit = &fmi_host_transit,
};
