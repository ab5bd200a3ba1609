/* Hands a planned launch to the back end, and after it the launch of its tail, if it has one. Each
 * of them first gets room for the partial results of its reductions. */
#include "launch/frames.h"

#include "launch/totals.h"

#include <fieldmark/memory.h>

int fmi_launch_reductions(const fmi_launch *launch) {
  int count = 0;
  FMI_EACH_REDUCTION(launch, slot) count++;
  return count;
}

static int64_t aligned_bytes(int64_t scalars) {
  return fmi_round_up(scalars * (int64_t)sizeof(fm_scalar), FM_ALIGNMENT);
}

/* The partial results of the launch and of its tail, and the scratch in which they are reduced. */
int64_t fmi_launch_work_bytes(const fmi_launch *launch) {
  const int64_t reductions = fmi_launch_reductions(launch), blocks = launch->shape.blocks;
  if (reductions == 0) return 0;
  const int64_t most_tail_blocks = launch->tail;
  const int64_t scratch_bytes = aligned_bytes(blocks + most_tail_blocks + 1);
  return aligned_bytes(reductions * blocks) + aligned_bytes(reductions * most_tail_blocks) +
         scratch_bytes;
}

static fm_status call_back_end(const fmi_launch *l, const void *args) {
  static const char no_args;
  const fmi_call call = {.variant = l->variant,
                         .declared = l->declared,
                         .domain = l->body->domain,
                         .job = &l->job,
                         .args = args ? args : &no_args,
                         .frame = l->cuda ? fmi_frame_of(l, l->frame) : NULL,
                         .shape = l->shape};
  return l->ctx->ops->launch(l->ctx, &call);
}

static void move_slots(fmi_launch *l, int64_t row, int64_t column) {
  for (fm_slot *s = l->job.slot; s < l->job.slot + l->job.slot_count; s++)
    s->data += row * s->row_stride + column * s->column_stride;
}

static fm_status call_for_each_component(fmi_launch *l, const void *args) {
  const int64_t rows = l->job.slot->rows, columns = l->job.slot->columns;
  for (int64_t c = 0; c < rows * columns; c++) {
    const int64_t row = c / columns, column = c % columns;
    move_slots(l, row, column);
    FM_TRY(call_back_end(l, args));
    move_slots(l, -row, -column);
  }
  return FM_OK;
}

/* Takes the next part from the work space, and points each reduction's slot into it. */
static void add_part(fmi_launch *l, fmi_partials *partials) {
  const int64_t blocks = l->shape.blocks;
  fm_scalar *data = (fm_scalar *)partials->free_space;
  partials->free_space += aligned_bytes(fmi_launch_reductions(l) * blocks);
  partials->part[partials->count].data = data;
  partials->part[partials->count].blocks = blocks;
  partials->count++;
  FMI_EACH_REDUCTION(l, slot) {
    l->job.slot[slot].data = (char *)data;
    data += blocks;
  }
}

static fm_status run_frame(fmi_launch *l, const void *args, fmi_partials *partials) {
  if (l->shape.blocks == 0) return FM_OK;
  if (fmi_launch_reductions(l) == 0)
    return l->by_component ? call_for_each_component(l, args) : call_back_end(l, args);
  add_part(l, partials);
  return call_back_end(l, args);
}

/* If the entries are of particles, their ghosts are stale from now on. */
static void note_writes(const fmi_launch *l) {
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++) {
    fm_field *field = (fm_field *)l->operand[slot].field;
    if (field && fm_declared_output(&l->declared->at[slot]))
      field->is_written[fmi_operand_entry(&l->operand[slot])] = true;
  }
}

static fm_status run_tail(const fmi_launch *launch, const void *args, fmi_partials *partials) {
  fmi_launch tail = *launch;
  tail.job.elements.first = launch->job.count;
  tail.job.count = launch->job.count + launch->tail;
  fmi_frame_take(&tail, FM_FRAME_SCALAR, NULL, launch->tail);
  FM_TRY(fmi_frame_cover(&tail, launch->tail));
  return run_frame(&tail, args, partials);
}

fm_status fmi_launch_run(fmi_launch *launch, const void *args, fmi_partials *partials) {
  if (launch->particles) FM_TRY(fmi_launch_ready_particles(launch));
  if (launch->body->domain == FM_OVER_ELEMENTS) note_writes(launch);
  FM_TRY(run_frame(launch, args, partials));
  return launch->tail ? run_tail(launch, args, partials) : FM_OK;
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
  fmi_partials partials = {.free_space = work};
  fm_status status = fmi_launch_run(launch, args, &partials);
  fmi_totals of_this_rank = {0};
  status = fmi_totals_finish(launch, &of_this_rank, status, &partials, results);
  fm_free(launch->ctx, FM_SPACE_DEFAULT, work);
  return status;
}
