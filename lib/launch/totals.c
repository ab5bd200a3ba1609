/* Turns the partial results of a launch into totals, in two stages.
 *
 * First, each rank reduces its own blocks' results. Then the ranks' totals are all-gathered, and
 * every rank combines them in the order of the ranks. An all-reduce would leave that order to the
 * transport, and with it the rounding. With NCCL, both stages are queued on the stream. With any
 * other transport, the host waits for its own total and gathers with MPI.
 *
 * In this file, `number` counts a kernel's reductions from 0, in the order of their slots. */
#include "launch/totals.h"

#include "exchange/transport_choice.h"
#include "launch/total_kernels.h"
#include "reduce/reduce.h"

#include <fieldmark/memory.h>

static fm_view view_on_host(fm_scalar *value, fm_type type) {
  return (fm_view){.data = value, .type = type, .space = FM_SPACE_HOST};
}

/* Reduces this rank's partial results. Without any, the result is that of no terms. */
static fm_status reduce_parts(fm_context *ctx, const fm_declaration *d, int number,
                              const fmi_partials *partials, const fm_view *result) {
  const fm_type type = fm_sum_type(d->type);
  fm_view views[sizeof partials->part / sizeof *partials->part];
  for (int k = 0; k < partials->count; k++) {
    const int64_t blocks = partials->part[k].blocks;
    fm_scalar *first = partials->part[k].data + number * blocks;
    FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEFAULT, first, type, 1, &blocks, NULL, &views[k]));
  }
  const fm_type term_type = partials->count ? type : d->type;
  return fmi_reduce(ctx, result, term_type, views, NULL, partials->count, d->op,
                    partials->free_space);
}

fm_status fmi_total_over_ranks(const fm_comm *comm, fm_status status, const fm_declaration *d,
                               fm_scalar *value) {
  fm_scalar *all = fmi_calloc((size_t)fm_comm_size(comm), sizeof *all);
  if (status == FM_OK && !all) status = FM_ERROR_MEMORY;
  status = fmi_agreed(status, fmi_comm_agree(comm, status));
  if (status == FM_OK) status = fmi_comm_allgather(comm, value, all, sizeof *value);
  for (int rank = 0; status == FM_OK && rank < fm_comm_size(comm); rank++)
    *value = rank == 0 ? *all : fm_scalar_combine(d->op, d->type, *value, all[rank]);
  free(all);
  return status;
}

/* Converts a total into the caller's view. It waits, since the total may lie on the stack. */
static fm_status store_total(fm_context *ctx, fm_view total, const fm_view *result) {
  FM_TRY(fm_view_reshape(total, result->ndim, result->extent, &total));
  FM_TRY(fm_convert(ctx, *result, total));
  return fm_context_sync(ctx);
}

/* A rank that has failed still takes part in each agreement, so that no other waits for it. */
static fm_status finish_on_host(const fmi_launch *l, const fm_comm *comm, fm_status status,
                                const fmi_partials *partials, const fm_view *results) {
  int number = 0;
  FMI_EACH_REDUCTION(l, slot) {
    const fm_declaration *d = &l->declared->at[slot];
    fm_scalar value = {0};
    const fm_view total = view_on_host(&value, fm_sum_type(d->type));
    if (status == FM_OK) status = reduce_parts(l->ctx, d, number++, partials, &total);
    status = fmi_total_over_ranks(comm, status, d, &value);
    if (status == FM_OK) status = store_total(l->ctx, total, &results[slot]);
  }
  return status;
}

static fm_status finish_alone(const fmi_launch *l, const fmi_partials *partials,
                              const fm_view *results) {
  int number = 0;
  FMI_EACH_REDUCTION(l, slot) {
    FM_TRY(reduce_parts(l->ctx, &l->declared->at[slot], number++, partials, &results[slot]));
  }
  return FM_OK;
}

static fmi_nccl_result gather_totals(const fmi_nccl_library *nccl, void *communicator, void *stream,
                                     const void *work) {
  const fmi_totals *totals = work;
  const size_t bytes = (size_t)totals->reductions * sizeof *totals->own;
  return nccl->all_gather(totals->own, totals->all, bytes, FMI_NCCL_BYTE, communicator, stream);
}

static fm_view own_total(const fm_context *ctx, const fmi_totals *totals, int number,
                         const fm_declaration *d) {
  return (fm_view){.data = &totals->own[number],
                   .type = fm_sum_type(d->type),
                   .space = fm_context_space(ctx),
                   .device = ctx->device};
}

/* Combines the gathered totals with a kernel. If that cannot reach the result's memory, it writes
 * over this rank's own total, which is then copied. */
static fm_status combine_ranks(fm_context *ctx, const fmi_totals *totals, int number,
                               const fm_declaration *d, const fm_view *result) {
  const bool is_reachable = fmi_context_reaches(ctx, result);
  const fm_view to = is_reachable ? *result : own_total(ctx, totals, number, d);
  const fmi_rank_totals job = {.totals = totals->all + number,
                               .ranks = totals->comm->size,
                               .pitch = totals->reductions,
                               .result = fm_view_at(&to, NULL),
                               .op = d->op,
                               .type = d->type,
                               .result_type = to.type};
  FM_TRY(fm_launch(ctx, &fmi_combine_ranks, 1, NULL, 0, &job, sizeof job));
  return is_reachable ? FM_OK : store_total(ctx, to, result);
}

static fm_status finish_with_nccl(const fmi_launch *l, fmi_totals *totals,
                                  const fmi_partials *partials, const fm_view *results) {
  int number = 0;
  FMI_EACH_REDUCTION(l, slot) {
    const fm_declaration *d = &l->declared->at[slot];
    const fm_view own = own_total(l->ctx, totals, number, d);
    FM_TRY(reduce_parts(l->ctx, d, number++, partials, &own));
  }
  FM_TRY(fmi_nccl_queue(&totals->nccl, l->ctx->stream, gather_totals, totals));
  number = 0;
  FMI_EACH_REDUCTION(l, slot) {
    FM_TRY(combine_ranks(l->ctx, totals, number++, &l->declared->at[slot], &results[slot]));
  }
  return FM_OK;
}

fm_status fmi_totals_finish(const fmi_launch *launch, fmi_totals *totals, fm_status status,
                            const fmi_partials *partials, const fm_view *results) {
  if (!fmi_totals_are_on_stream(totals))
    return finish_on_host(launch, totals->comm, status, partials, results);
  FM_TRY(status);
  return totals->comm ? finish_with_nccl(launch, totals, partials, results)
                      : finish_alone(launch, partials, results);
}

/* Connecting NCCL runs the gather once, so this rank's totals start as zeros. */
static fm_status allocate_totals(fm_context *ctx, int ranks, fmi_totals *totals) {
  static const fm_scalar zeros[FM_MAX_SLOTS];
  const int64_t bytes = totals->reductions * (int64_t)sizeof *zeros;
  FM_TRY(fmi_upload(ctx, zeros, bytes, (void **)&totals->own));
  return fm_alloc(ctx, FM_SPACE_DEFAULT, ranks * bytes, (void **)&totals->all);
}

static fm_status connect_nccl(fm_context *ctx, const fm_comm *comm, fmi_totals *totals) {
  FM_TRY(fmi_nccl_acquire(ctx, comm, &totals->nccl));
  fmi_side_stream stream = {0};
  fm_status status = allocate_totals(ctx, comm->size, totals);
  if (status == FM_OK) status = ctx->ops->transit->open_stream(ctx, &stream);
  status = fmi_nccl_connect(&totals->nccl, comm, status, &stream, gather_totals, totals);
  ctx->ops->transit->close_stream(ctx, &stream);
  return status;
}

fm_status fmi_totals_plan(const fmi_launch *launch, const fm_comm *comm, fm_transport transport,
                          fmi_totals *totals) {
  fm_transport chosen;
  FM_TRY(fmi_transport_choose(launch->who, comm, FM_OK, transport, &chosen));
  *totals = (fmi_totals){.comm = comm, .reductions = fmi_launch_reductions(launch)};
  if (chosen != FM_TRANSPORT_NCCL) return FM_OK;
  const fm_status status = connect_nccl(launch->ctx, comm, totals);
  if (status == FM_OK) return FM_OK;
  fmi_transport_prefix_error(launch->who, transport, chosen);
  fmi_totals_clear(launch->ctx, totals);
  return status;
}

void fmi_totals_clear(fm_context *ctx, fmi_totals *totals) {
  if (totals->own) ctx->ops->sync(ctx);
  fmi_nccl_release(&totals->nccl);
  fm_free(ctx, FM_SPACE_DEFAULT, totals->own);
  fm_free(ctx, FM_SPACE_DEFAULT, totals->all);
  *totals = (fmi_totals){0};
}
