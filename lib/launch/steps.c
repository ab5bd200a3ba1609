/* fm_plan_step, which takes time steps with two buffers that change places after each pass.
 *
 * The first call decides how many steps a pass fuses (fusion.c), and plans the halo exchange
 * (ghosts.c). Later calls plan again only if a slot or a sparse grid has changed. A call then fills
 * the ghosts that stay constant, and takes its passes (passes.c), from CUDA graphs where it can
 * (replay.c). If the state ends in the other buffer, swap_back.c brings it back. */
#include "launch/steps.h"

#include "core/hash.h"
#include "sparse/sparse.h"

#include <string.h>

static const void *background_of(const fmi_bound *bound) {
  return fmi_sparse_background(bound->given.sparse, bound->entry);
}

/* Only an input's boundaries are used, so other ones on its output must be a mistake. */
static bool has_other_boundaries(const fmi_bound *output, const fmi_bound *input) {
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    for (int side = 0; side < 2; side++) {
      const fm_boundary own = output->boundaries.face[axis][side];
      const fm_boundary used = input->boundaries.face[axis][side];
      const bool is_given = own.kind != FM_BOUNDARY_KEPT;
      if (is_given && (own.kind != used.kind || own.value != used.value)) return true;
    }
  return false;
}

static fm_status check_steps(const fm_plan *p) {
  FM_REQUIRE(p->declared, FMI_STEP ": %s declares nothing, so its ghosts and swaps are unknown",
             p->body->name);
  FM_REQUIRE(!fmi_body_takes_particles(p->body),
             FMI_STEP ": %s is a particle kernel; launch it, and migrate between the launches",
             p->body->name);
  FM_REQUIRE(!p->options.box && p->options.cells == FM_CELLS_OWNED,
             FMI_STEP ": steps take all owned cells, but the options choose others");
  for (int slot = 0; slot < p->count; slot++) {
    const int input = fmi_slot_it_becomes(&p->declared->at[slot]);
    FM_REQUIRE(input == FMI_NO_SLOT || !has_other_boundaries(&p->bound[slot], &p->bound[input]),
               FMI_STEP ": slot %d is an output; give its boundaries to the input in slot %d", slot,
               input);
  }
  for (int slot = 0; slot < p->count && p->sparse_count; slot++) {
    const fmi_bound *own = &p->bound[slot], *partner = &p->bound[fmi_plan_partner(p, slot)];
    if (own == partner) continue;
    const size_t bytes = (size_t)fmi_entry_bytes(&fmi_bound_field(own)->layout.entry[own->entry]);
    FM_REQUIRE(!memcmp(background_of(own), background_of(partner), bytes),
               FMI_STEP ": slot %d changes places with an entry that has another background", slot);
  }
  return FM_OK;
}

/* Collective. It refuses plans that differ between the ranks. */
static fm_status create_stepper(fmi_step_call *call) {
  fm_plan *p = call->plan;
  const int settings[] = {p->count, p->options.fuse, p->options.is_plain};
  FM_TRY(fmi_context_refuse_capture(FMI_STEP, p->ctx, FMI_STEP_BEFORE_CAPTURE));
  fmi_stepper *s = p->stepper = fmi_calloc(1, sizeof *s);
  fm_status status = s ? check_steps(p) : FM_ERROR_MEMORY;
  if (status == FM_OK) status = fmi_plan_bind(FMI_STEP, p, false, &call->launch);
  const uint64_t hash = fmi_hash(0, settings, sizeof settings);
  status = fmi_agreed(status, fmi_comm_require_same(FMI_STEP, p->comm, status, hash));
  if (status == FM_OK) status = fmi_axes_find(p, &call->launch, &s->axes);
  if (status == FM_OK) status = fmi_fusion_plan(p, &call->launch, &s->axes, &s->fusion);
  if (status == FM_OK)
    s->replay.reason = "no step has been taken yet";
  else
    fmi_stepper_destroy(p);
  return status;
}

void fmi_stepper_destroy(fm_plan *plan) {
  if (!plan->stepper) return;
  fmi_step_ghosts_clear(plan);
  fmi_swap_back_clear(plan->stepper);
  free(plan->stepper);
  plan->stepper = NULL;
}

/* Prepares the passes and the copies back, unless the slots are as they were in the last call. A
 * field may have grown or moved since then. */
static fm_status prepare(fmi_step_call *call) {
  fm_plan *p = call->plan;
  fmi_stepper *s = p->stepper;
  FM_TRY(fmi_plan_bind(FMI_STEP, p, false, &call->launch));
  const fm_slot *slots = call->launch.job.slot;
  const size_t bytes = (size_t)p->count * sizeof *slots;
  if (s->is_prepared && memcmp(s->prepared_for, slots, bytes) == 0) return FM_OK;
  FM_TRY(fmi_context_refuse_capture(FMI_STEP, p->ctx, FMI_STEP_BEFORE_CAPTURE));
  memcpy(s->prepared_for, slots, bytes);
  s->is_prepared = false;
  s->replay.is_stale = true;
  FM_TRY(fmi_passes_prepare(call));
  FM_TRY(fmi_swap_back_prepare(call));
  s->is_prepared = true;
  return FM_OK;
}

/* Whatever a capture rules out is refused here, before any work is queued. */
static fm_status plan_steps(fmi_step_call *call) {
  fm_plan *p = call->plan;
  bool has_new_ghosts;
  if (!p->stepper) FM_TRY(create_stepper(call));
  FM_TRY(fmi_plan_bind(FMI_STEP, p, false, &call->launch));
  FM_TRY(fmi_step_ghosts_renew(p, &call->launch, &has_new_ghosts));
  FM_TRY(has_new_ghosts ? fmi_comm_agree(p->comm, prepare(call)) : prepare(call));
  FM_TRY(fmi_plan_ready_totals(p, &call->launch));
  const char *obstacle = call->is_captured ? fmi_passes_obstacle(p->stepper) : NULL;
  return obstacle ? fmi_context_refuse_capture(FMI_STEP, p->ctx, obstacle) : FM_OK;
}

/* Only the last step's reductions are kept. That step is a pass of its own, so that its sums do not
 * depend on what was fused. */
static fm_status advance(fmi_step_call *call, int64_t steps) {
  const bool reduces = fmi_launch_reductions(&call->launch) > 0;
  FM_TRY(fmi_passes_begin(call));
  FM_TRY(fmi_replay_steps(call, reduces ? steps - 1 : steps));
  if (!reduces) return FM_OK;
  fmi_partials partials;
  const fm_status status = fmi_pass_take(call, 1, &partials);
  return fmi_plan_reduce(call->plan, &call->launch, status, &partials);
}

/* A caller's graph must end with the entries in the order that it began with, or a second replay
 * would start from the wrong ones. */
fm_status fm_plan_step(fm_plan *plan, int64_t steps, const void *args, size_t args_bytes,
                       bool *is_swapped) {
  FM_TRY(fmi_plan_args(FMI_STEP, plan, &args, args_bytes));
  FM_REQUIRE(steps >= 0, FMI_STEP ": steps is %" PRId64 "; it must not be negative", steps);
  const bool was_swapped = is_swapped && *is_swapped;
  fmi_step_call call = {.plan = plan,
                        .args = args,
                        .is_swapped = was_swapped,
                        .is_captured = fmi_context_is_capturing(plan->ctx)};
  FM_TRY(plan_steps(&call));
  if (steps == 0) return FM_OK;
  fm_status status = advance(&call, steps);
  const bool must_keep_order = !is_swapped || call.is_captured;
  if (status == FM_OK && must_keep_order && call.is_swapped != was_swapped)
    status = fmi_swap_back(&call);
  if (is_swapped) *is_swapped = call.is_swapped;
  return status;
}
