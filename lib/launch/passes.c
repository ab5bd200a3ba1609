/* A pass takes one step, or several fused, and overlaps communication with computation. It begins
 * the ghost gets, computes the interior while they travel, and then computes the rim. If no ghost
 * comes from another rank, one launch takes all the cells. */
#include "launch/steps.h"

#include "exchange/exchange.h"

#include <string.h>

static const fmi_gets *gets_before_pass(const fmi_stepper *stepper, bool is_swapped, int steps) {
  return &stepper->ghosts[is_swapped].before_pass[steps > 1 ? FMI_FUSED : FMI_SINGLE];
}

static const char *obstacle_to_capture(const fmi_gets *gets) {
  const char *obstacle = NULL;
  for (int k = 0; k < gets->count && !obstacle; k++)
    obstacle = fmi_exchange_capture_obstacle(gets->at[k]);
  return obstacle;
}

/* Fused passes, and those in the other order, have the same transport as these. */
const char *fmi_passes_obstacle(const fmi_stepper *stepper) {
  const char *obstacle = obstacle_to_capture(gets_before_pass(stepper, false, 1));
  return obstacle ? obstacle : obstacle_to_capture(&stepper->constants);
}

bool fmi_passes_are_collective(const fm_plan *plan) {
  return fm_comm_size(plan->comm) > 1 && gets_before_pass(plan->stepper, false, 1)->count > 0;
}

static fm_status each_get(const fmi_gets *gets, fm_status (*call)(fm_exchange *)) {
  for (int k = 0; k < gets->count; k++) FM_TRY(call(gets->at[k]));
  return FM_OK;
}

/* Whether the interior and the rim get a launch each. */
static bool computes_rim_apart(const fm_plan *p, const fmi_gets *gets) {
  if (p->options.forgoes_overlap) return false;
  for (int k = 0; k < gets->count; k++)
    if (fm_exchange_neighbours(gets->at[k], FM_TRANSPORT_AUTO) > 0) return true;
  return false;
}

static fm_status plan_launch(fmi_step_call *call, bool is_swapped, int steps, fm_cells cells) {
  fmi_pass pass = {.cells.cells = cells, .steps = steps};
  memcpy(pass.wraps, call->plan->stepper->axes.wraps, sizeof pass.wraps);
  FM_TRY(fmi_plan_bind(FMI_STEP, call->plan, is_swapped, &call->launch));
  return fmi_plan_shape(call->plan, &pass, &call->launch);
}

/* Planning the pass's launches makes their tables of bricks, which the plan keeps. */
static fm_status prepare_pass(fmi_step_call *call, bool is_swapped, int steps) {
  fm_plan *p = call->plan;
  const bool has_rim = computes_rim_apart(p, gets_before_pass(p->stepper, is_swapped, steps));
  FM_TRY(plan_launch(call, is_swapped, steps, has_rim ? FM_CELLS_INTERIOR : FM_CELLS_OWNED));
  int64_t bytes = fmi_launch_work_bytes(&call->launch);
  if (has_rim) {
    FM_TRY(plan_launch(call, is_swapped, steps, FM_CELLS_RIM));
    bytes += fmi_launch_work_bytes(&call->launch);
  }
  return fmi_plan_reserve(FMI_STEP, p, bytes);
}

fm_status fmi_passes_prepare(fmi_step_call *call) {
  fmi_stepper *s = call->plan->stepper;
  for (int steps = 1; steps <= s->fusion.most_steps; steps++)
    for (int is_swapped = 0; is_swapped < 2; is_swapped++)
      FM_TRY(prepare_pass(call, is_swapped, steps));
  s->elements = call->launch.job.count + call->launch.tail;
  return FM_OK;
}

fm_status fmi_passes_begin(fmi_step_call *call) {
  const fmi_stepper *s = call->plan->stepper;
  FM_TRY(fmi_faces_run(call->plan->ctx, &s->ghosts[call->is_swapped].before_call));
  return each_get(&s->constants, fm_exchange_run);
}

static fm_status compute(fmi_step_call *call, int steps, fm_cells cells, bool starts_early,
                         fmi_partials *partials) {
  FM_TRY(plan_launch(call, call->is_swapped, steps, cells));
  call->launch.shape.starts_early = starts_early;
  return fmi_launch_run(&call->launch, call->args, partials);
}

fm_status fmi_pass_take(fmi_step_call *call, int steps, fmi_partials *partials) {
  const fmi_gets *gets = gets_before_pass(call->plan->stepper, call->is_swapped, steps);
  const bool has_rim = computes_rim_apart(call->plan, gets);
  /* Programmatic dependent launch needs two kernels with nothing queued between them. */
  const bool starts_early = call->follows_pass && gets->count == 0;
  *partials = fmi_plan_partials(call->plan);
  FM_TRY(each_get(gets, fm_exchange_begin));
  if (has_rim) FM_TRY(compute(call, steps, FM_CELLS_INTERIOR, false, partials));
  FM_TRY(each_get(gets, fm_exchange_end));
  FM_TRY(compute(call, steps, has_rim ? FM_CELLS_RIM : FM_CELLS_OWNED, starts_early, partials));
  call->is_swapped = !call->is_swapped;
  return FM_OK;
}

fm_status fmi_passes_take(fmi_passes passes) {
  fmi_step_call *call = passes.call;
  fm_status status = FM_OK;
  int steps_left = passes.steps;
  while (status == FM_OK && steps_left > 0) {
    const bool is_worth_fusing = steps_left >= passes.least_steps;
    const int steps = is_worth_fusing ? (int)fmi_min(steps_left, passes.most_steps) : 1;
    fmi_partials dropped;
    status = fmi_pass_take(call, steps, &dropped);
    steps_left -= steps;
    call->follows_pass = true;
  }
  call->follows_pass = false;
  return status;
}
