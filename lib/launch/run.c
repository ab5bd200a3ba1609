/* Runs a launch. */
#include "launch/frames.h"

#include "launch/totals.h"

#include <fieldmark/memory.h>

int fmi_launch_reductions(const fmi_launch *launch) {
  int count = 0;
  FMI_EACH_REDUCTION(launch, slot) count++;
  return count;
}

static int64_t room_for(int64_t scalars) {
  return fmi_round_up(scalars * (int64_t)sizeof(fm_scalar), FM_ALIGNMENT);
}

/* The partial results of the launch and of its tail, and the scratch in which they are reduced. */
int64_t fmi_launch_work_bytes(const fmi_launch *launch) {
  const int64_t reductions = fmi_launch_reductions(launch), blocks = launch->shape.blocks;
  if (reductions == 0) return 0;
  return room_for(reductions * blocks) + room_for(reductions * launch->tail) +
         room_for(blocks + launch->tail + 1);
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
  const int64_t blocks = l->shape.blocks, reductions = fmi_launch_reductions(l);
  if (blocks == 0) return FM_OK;
  if (reductions == 0) return l->by_component ? call_for_each_component(l, args) : call(l, args);
  fm_scalar *data = (fm_scalar *)partials->room;
  partials->room += room_for(reductions * blocks);
  partials->part[partials->count].data = data;
  partials->part[partials->count++].blocks = blocks;
  int64_t number = 0;
  FMI_EACH_REDUCTION(l, slot) l->job.slot[slot].data = (char *)(data + blocks * number++);
  return call(l, args);
}

static void note_writes(const fmi_launch *l) {
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++) {
    fm_field *field = (fm_field *)l->operand[slot].field;
    if (field && fm_declared_output(&l->declared->at[slot]))
      field->is_written[l->operand[slot].view - field->views] = true;
  }
}

fm_status fmi_launch_run(fmi_launch *launch, const void *args, fmi_partials *partials) {
  if (launch->particles) FM_TRY(fmi_launch_ready_particles(launch));
  if (launch->body->domain == FM_OVER_ELEMENTS) note_writes(launch);
  FM_TRY(run_frame(launch, args, partials));
  if (launch->tail == 0) return FM_OK;
  fmi_launch tail = *launch;
  tail.job.elements.first = tail.job.count;
  tail.job.count += tail.tail;
  fmi_frame_take(&tail, FM_FRAME_SCALAR, NULL, tail.tail);
  FM_TRY(fmi_frame_cover(&tail, tail.tail));
  return run_frame(&tail, args, partials);
}

fm_status fmi_launch_run_alone(fmi_launch *launch, const void *args) {
  fm_view results[FM_MAX_SLOTS];
  FMI_EACH_REDUCTION(launch, slot) {
    FM_REQUIRE(launch->operand[slot].view,
               "%s: slot %d of %s is a reduction, and has no view for its result; make a plan",
               launch->who, slot, launch->body->name);
    results[slot] = *launch->operand[slot].view;
  }
  void *work = NULL;
  const int64_t bytes = fmi_launch_work_bytes(launch);
  if (bytes) FM_TRY(fm_alloc(launch->ctx, FM_SPACE_DEFAULT, bytes, &work));
  fmi_partials partials = {.room = work};
  fm_status status = fmi_launch_run(launch, args, &partials);
  status = fmi_totals_finish(launch, &(fmi_totals){0}, status, &partials, results);
  fm_free(launch->ctx, FM_SPACE_DEFAULT, work);
  return status;
}
