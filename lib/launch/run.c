/* Runs a launch, and finishes its reductions. Each block leaves a partial result. Those are reduced
 * in a fixed order, and then the ranks' totals are, so every run gives the same bits. */
#include "launch/frames.h"

#include "exchange/comm.h"
#include "view/reduce.h"

#include <fieldmark/memory.h>

#define EACH_REDUCTION(launch, slot)                                                               \
  for (int(slot) = 0; (launch)->declared && (slot) < FM_MAX_SLOTS; (slot)++)                       \
    if ((launch)->declared->at[slot].access == FM_ACCESS_REDUCE)

static int count_reductions(const fmi_launch *l) {
  int count = 0;
  EACH_REDUCTION(l, slot) count++;
  return count;
}

static fm_status call(const fmi_launch *l, const void *args) {
  static const char no_args;
  const fmi_call one = {.variant = l->variant,
                        .declared = l->declared,
                        .domain = l->body->domain,
                        .job = &l->job,
                        .args = args ? args : &no_args,
                        .frame = l->cuda ? fmi_frame_of(l, l->frame) : NULL,
                        .shape = l->shape};
  return l->ctx->ops->launch(l->ctx, &one);
}

static void move_slots(fmi_launch *l, int64_t row, int64_t column) {
  for (fm_slot *s = l->job.slot; s < l->job.slot + l->job.slot_count; s++)
    s->data += row * s->row_stride + column * s->column_stride;
}

static fm_status call_for_each_component(fmi_launch *l, const void *args) {
  const int64_t rows = l->job.slot->rows, columns = l->job.slot->columns;
  for (int64_t c = 0; c < rows * columns; c++) {
    move_slots(l, c / columns, c % columns);
    FM_TRY(call(l, args));
    move_slots(l, -(c / columns), -(c % columns));
  }
  return FM_OK;
}

static fm_status run_frame(fmi_launch *l, const void *args, fmi_partials *partials) {
  const int64_t blocks = l->shape.blocks, reductions = count_reductions(l);
  if (blocks == 0) return FM_OK;
  if (reductions == 0) return l->by_component ? call_for_each_component(l, args) : call(l, args);
  fm_scalar *data;
  FM_TRY(fm_alloc(l->ctx, FM_SPACE_DEFAULT, reductions * blocks * (int64_t)sizeof *data,
                  (void **)&data));
  int64_t number = 0;
  EACH_REDUCTION(l, slot) l->job.slot[slot].data = (char *)(data + blocks * number++);
  const fm_status status = call(l, args);
  if (partials) {
    partials->part[partials->count].data = data;
    partials->part[partials->count++].blocks = blocks;
  } else {
    fm_free(l->ctx, FM_SPACE_DEFAULT, data);
  }
  return status;
}

fm_status fmi_launch_run(fmi_launch *launch, const void *args, fmi_partials *partials) {
  FM_TRY(run_frame(launch, args, partials));
  if (launch->tail == 0) return FM_OK;
  fmi_launch tail = *launch;
  tail.job.first_element = tail.job.count;
  tail.job.count += tail.tail;
  fmi_frame_take(&tail, FM_FRAME_SCALAR, NULL, tail.tail);
  FM_TRY(fmi_frame_cover(&tail, tail.tail));
  return run_frame(&tail, args, partials);
}

static fm_view on_host(fm_scalar *value, fm_type type) {
  return (fm_view){.data = value, .type = type, .space = FM_SPACE_HOST};
}

static fm_status reduce_parts(fm_context *ctx, const fm_declaration *d, int number,
                              const fmi_partials *partials, const fm_view *result) {
  const fm_type type = fm_sum_type(d->type);
  fm_view views[sizeof partials->part / sizeof *partials->part];
  for (int k = 0; k < partials->count; k++) {
    const int64_t blocks = partials->part[k].blocks;
    FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEFAULT, partials->part[k].data + number * blocks, type, 1,
                        &blocks, NULL, &views[k]));
  }
  return fmi_reduce(ctx, result, partials->count ? type : d->type, views, NULL, partials->count,
                    d->op);
}

fm_status fmi_total_over_ranks(const fm_comm *comm, fm_status status, const fm_declaration *d,
                               fm_scalar *value) {
  fm_scalar *all = fmi_calloc((size_t)fm_comm_size(comm), sizeof *all);
  if (status == FM_OK && !all) status = FM_ERROR_MEMORY;
  status = fmi_agreed(status, fmi_comm_agree(comm, status));
  if (status == FM_OK) status = fmi_comm_gather(comm, value, all, sizeof *value);
  for (int rank = 0; status == FM_OK && rank < fm_comm_size(comm); rank++)
    *value = rank == 0 ? *all : fm_scalar_combine(d->op, d->type, *value, all[rank]);
  free(all);
  return status;
}

/* Blocks, since the total lies on the stack. */
static fm_status store_total(fm_context *ctx, fm_view total, const fm_view *result) {
  FM_TRY(fm_view_reshape(total, result->ndim, result->extent, &total));
  FM_TRY(fm_convert(ctx, *result, total));
  return fm_context_sync(ctx);
}

static fm_status finish_on_ranks(const fmi_launch *l, const fm_comm *comm, fm_status status,
                                 const fmi_partials *partials, const fm_view *results) {
  int number = 0;
  EACH_REDUCTION(l, slot) {
    const fm_declaration *d = &l->declared->at[slot];
    fm_scalar value = {0};
    const fm_view total = on_host(&value, fm_sum_type(d->type));
    if (status == FM_OK) status = reduce_parts(l->ctx, d, number++, partials, &total);
    status = fmi_total_over_ranks(comm, status, d, &value);
    if (status == FM_OK) status = store_total(l->ctx, total, &results[slot]);
  }
  return status;
}

static fm_status finish_alone(const fmi_launch *l, const fmi_partials *partials,
                              const fm_view *results) {
  int number = 0;
  EACH_REDUCTION(l, slot)
  FM_TRY(reduce_parts(l->ctx, &l->declared->at[slot], number++, partials, &results[slot]));
  return FM_OK;
}

fm_status fmi_partials_finish(const fmi_launch *launch, const fm_comm *comm, fm_status status,
                              fmi_partials *partials, const fm_view *results) {
  if (fm_comm_size(comm) > 1 && count_reductions(launch) > 0)
    status = finish_on_ranks(launch, comm, status, partials, results);
  else if (status == FM_OK)
    status = finish_alone(launch, partials, results);
  while (partials->count > 0)
    fm_free(launch->ctx, FM_SPACE_DEFAULT, partials->part[--partials->count].data);
  return status;
}

fm_status fmi_launch_run_alone(fmi_launch *launch, const void *args) {
  fm_view results[FM_MAX_SLOTS];
  EACH_REDUCTION(launch, slot) {
    FM_REQUIRE(launch->operand[slot].view,
               "%s: slot %d of %s is a reduction, and has no view for its result; make a plan",
               launch->who, slot, launch->body->name);
    results[slot] = *launch->operand[slot].view;
  }
  fmi_partials partials = {0};
  const fm_status status = fmi_launch_run(launch, args, &partials);
  return fmi_partials_finish(launch, NULL, status, &partials, results);
}
