/* Decides how many time steps a pass takes (temporal blocking).
 *
 * The kernel, the boundaries, the frame and the width of the ghosts each set a limit, and all ranks
 * take the lowest. But a fused pass computes its halo redundantly, so it is not always the faster.
 * Unless the options give a number, the plan therefore tunes itself. It times the caller's first
 * steps in turns, alternately fused and single, and keeps the faster kind. */
#include "launch/steps.h"

#include "comm/comm.h"

#include <stdio.h>

enum {
  TURNS = 6,              /* three of each kind, since the first of each also loads its code */
  LEAST_GAIN_PERCENT = 4, /* a smaller gain may be the clock's noise */
  LEAST_FUSED_STEPS = 2
};

/* A turn's time includes a launch and a wait, which would hide what a short pass gains. So after
 * the first pair, turns take several passes each, up to this long. */
enum { LONG_TURN_NANOSECONDS = 500000, MOST_TURN_PASSES = 8 };

static const char *obstacle_in_kernel(const fmi_launch *l) {
  bool advances = false, reads_neighbours = false;
  for (int slot = 0; slot < l->job.slot_count; slot++) {
    const fm_declaration *d = &l->declared->at[slot];
    if (fm_declared_output(d) && !fm_declared_successor(d))
      return "an output is not an FM_WRITES with FM_BECOMES";
    if (d->pulls) return "the kernel pulls its components";
    advances |= fm_declared_successor(d);
    reads_neighbours |= fm_declared_neighbours(d);
  }
  return advances && reads_neighbours ? NULL : "the kernel advances no stencil";
}

/* A fused pass computes ghost cells for its later steps. Those read the ghosts where a face of the
 * grid meets another patch. No exchange fills these, so the boundary condition must. */
static const char *obstacle_in_faces(const fm_plan *p, const fmi_axes *axes) {
  const bool is_exchanged = fmi_axes_are_exchanged(axes);
  for (int slot = 0; slot < p->count; slot++) {
    const fm_boundaries *boundaries = &p->bound[slot].boundaries;
    if (!fm_declared_neighbours(&p->declared->at[slot])) continue;
    if (fmi_faces_have(p->geometry, boundaries, FM_BOUNDARY_MIRROR))
      return "a mirror changes with every step";
    if (is_exchanged && fmi_faces_have(p->geometry, boundaries, FM_BOUNDARY_KEPT))
      return "between patches, faces must be constant or preset";
  }
  return NULL;
}

/* Lowers the steps in a pass to `most_steps`, unless they are that few already. */
static void limit_steps(fmi_fusion *fusion, int64_t most_steps, const char *reason) {
  if (most_steps >= fusion->most_steps) return;
  fusion->most_steps = (int)fmi_max(most_steps, 1);
  fusion->reason = reason;
}

/* A pass of n steps reads n times as far as one step does. */
static void limit_by_grid(fmi_fusion *fusion, const fm_geometry *grid, const fmi_launch *l,
                          const fmi_axes *axes) {
  for (int axis = 0; axis < grid->ndim; axis++) {
    const int at = axis + 3 - grid->ndim; /* the same axis as z, y or x */
    const int reach = fmi_launch_reach(l, at);
    if (reach == 0) continue;
    if (axes->is_exchanged[at])
      limit_steps(fusion, grid->ghost[axis] / reach,
                  "the ghosts are only as wide as one step reaches");
    if (grid->periodic[axis])
      limit_steps(fusion, grid->shape[axis] / reach, "the period is too short");
  }
}

/* Why the plan cannot fuse steps in any frame, or NULL. */
static const char *obstacle_in_plan(const fm_plan *p, const fmi_launch *l, const fmi_axes *axes) {
  if (p->options.fuse == 1 || p->options.is_plain) return "the options ask for them";
  if (!p->geometry) return "only a dense grid fuses";
  const char *obstacle = obstacle_in_kernel(l);
  return obstacle ? obstacle : obstacle_in_faces(p, axes);
}

static fm_status plan_on_this_rank(const fm_plan *p, fmi_launch *l, const fmi_axes *axes,
                                   fmi_fusion *fusion) {
  fusion->most_steps = 1;
  fusion->reason = obstacle_in_plan(p, l, axes);
  if (fusion->reason) return FM_OK;
  FM_TRY(fmi_launch_most_steps(l, p->geometry, &fusion->most_steps, &fusion->reason));
  limit_by_grid(fusion, &p->geometry->info, l, axes);
  if (p->options.fuse) limit_steps(fusion, p->options.fuse, NULL);
  return FM_OK;
}

/* Collective. The least of the ranks' limits is the greatest of their negatives. */
static fm_status limit_by_other_ranks(fmi_fusion *fusion, const fm_comm *comm) {
  int64_t negated = -fusion->most_steps;
  FM_TRY(fmi_comm_max(comm, &negated));
  limit_steps(fusion, -negated, "another rank cannot fuse");
  return FM_OK;
}

fm_status fmi_fusion_plan(const fm_plan *plan, fmi_launch *launch, const fmi_axes *axes,
                          fmi_fusion *fusion) {
  *fusion = (fmi_fusion){
      .least_steps = LEAST_FUSED_STEPS, .turn_passes = 1, .nanoseconds = {INT64_MAX, INT64_MAX}};
  FM_TRY(fmi_comm_agree(plan->comm, plan_on_this_rank(plan, launch, axes, fusion)));
  FM_TRY(limit_by_other_ranks(fusion, plan->comm));
  if (fusion->most_steps > 1 && plan->options.fuse == 0) fusion->turns_left = TURNS;
  return FM_OK;
}

/* A fused turn and the single one after it are a pair, and take the same number of steps. */
int fmi_fusion_begin_turn(fmi_fusion *fusion, int64_t steps_left) {
  const bool begins_later_pair = fusion->turns_left < TURNS && fmi_fusion_turn_is_fused(fusion);
  if (begins_later_pair) {
    const int64_t best_time =
        fmi_min(fusion->nanoseconds[FMI_SINGLE], fusion->nanoseconds[FMI_FUSED]);
    const int64_t in_long_turn = LONG_TURN_NANOSECONDS / fmi_max(best_time, 1);
    const int64_t wanted = fmi_min(in_long_turn, MOST_TURN_PASSES);
    const int64_t in_half_the_call = steps_left / 2 / fusion->most_steps;
    fusion->turn_passes = (int)fmi_max(fmi_min(wanted, in_half_the_call), 1);
  }
  return fusion->turn_passes * fusion->most_steps;
}

/* Finds the fewest single steps that take longer than a fused pass. A pass of fewer steps is
 * assumed to cost as much as the full one that was timed. */
static void choose_by_times(fmi_fusion *fusion) {
  const int64_t step_time = fmi_max(fusion->nanoseconds[FMI_SINGLE] / fusion->most_steps, 1);
  const int64_t pass_time = fusion->nanoseconds[FMI_FUSED] * (100 + LEAST_GAIN_PERCENT) / 100;
  const int64_t least_steps = fmi_max(pass_time / step_time + 1, LEAST_FUSED_STEPS);
  if (least_steps > fusion->most_steps)
    limit_steps(fusion, 1, "they were timed as the faster");
  else
    fusion->least_steps = (int)least_steps;
}

/* The slowest rank's time counts, so all ranks make the same choice. */
fm_status fmi_fusion_record(fmi_fusion *fusion, const fm_comm *comm, int64_t nanoseconds) {
  const int kind = fmi_fusion_turn_is_fused(fusion) ? FMI_FUSED : FMI_SINGLE;
  FM_TRY(fmi_comm_max(comm, &nanoseconds));
  fusion->nanoseconds[kind] = fmi_min(fusion->nanoseconds[kind], nanoseconds / fusion->turn_passes);
  fusion->turns_left--;
  if (fusion->turns_left == 0) choose_by_times(fusion);
  return FM_OK;
}

void fmi_fusion_describe(const fmi_fusion *fusion, char *text, size_t size) {
  if (fusion->most_steps == 1)
    snprintf(text, size, "; single steps: %s", fusion->reason);
  else
    snprintf(text, size, "; up to %d steps fused%s", fusion->most_steps,
             fusion->turns_left ? ", if that is timed as the faster" : "");
}
