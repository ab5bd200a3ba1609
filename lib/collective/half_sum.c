#include "collective/collective.h"

#include <fieldmark/copy.h>
#include <fieldmark/memory.h>

static fm_status allocate(fm_collective *plan, int64_t share_bytes) {
  fm_context *ctx = plan->ctx;
  fmi_half_sum *sum = &plan->half_sum;
  const int64_t all_bytes = share_bytes * plan->comm->size;
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, all_bytes, &sum->shares));
  if (plan->op == FM_ALL_REDUCE) FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, share_bytes, &sum->sums));
  if (all_bytes == plan->src_bytes) return FM_OK;
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, all_bytes, &sum->padded));
  fm_view padded;
  FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEFAULT, sum->padded, FM_U8, 1, &all_bytes, NULL, &padded));
  return fm_fill_bytes(ctx, padded, 0);
}

fm_status fmi_half_sum_open(fm_collective *plan, fm_transport asked, fm_transport wish) {
  fmi_half_sum *sum = &plan->half_sum;
  const bool gathers = plan->op == FM_ALL_REDUCE;
  const int64_t share = gathers ? fmi_ceil_div(plan->count, plan->comm->size) : plan->count;
  FM_TRY(fmi_collective_open_stage(plan, FM_ALL_TO_ALL, share, asked, wish, &sum->deal));
  if (gathers)
    FM_TRY(fmi_collective_open_stage(plan, FM_ALL_GATHER, share, asked, wish, &sum->gather));
  plan->transport = sum->deal->transport;
  return allocate(plan, share * fm_type_size(plan->type));
}

fm_status fmi_half_sum_run(const fm_collective *plan, void *dst, const void *src) {
  fm_context *ctx = plan->ctx;
  const fmi_half_sum *sum = &plan->half_sum;
  if (sum->padded) FM_TRY(fm_copy_bytes(ctx, sum->padded, src, plan->src_bytes));
  FM_TRY(fm_collective_run(sum->deal, sum->shares, sum->padded ? sum->padded : src));

  const fmi_share_sum job = {.sums = sum->gather ? sum->sums : dst,
                             .shares = sum->shares,
                             .share_scalars = sum->deal->count,
                             .ranks = plan->comm->size,
                             .type = plan->type};
  FM_TRY(fm_launch(ctx, &fmi_add_shares, job.share_scalars, NULL, 0, &job, sizeof job));
  if (!sum->gather) return FM_OK;

  FM_TRY(fm_collective_run(sum->gather, sum->padded ? sum->padded : dst, sum->sums));
  return sum->padded ? fm_copy_bytes(ctx, dst, sum->padded, plan->dst_bytes) : FM_OK;
}

void fmi_half_sum_close(fm_collective *plan) {
  const fmi_half_sum *sum = &plan->half_sum;
  fm_collective_destroy(sum->deal);
  fm_collective_destroy(sum->gather);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, sum->shares);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, sum->sums);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, sum->padded);
}
