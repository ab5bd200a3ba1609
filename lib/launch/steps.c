/* Time steps. A pass takes one step, or several fused. It begins the ghost gets, computes the
 * interior while they travel, and then the rim. */
#include "launch/steps.h"

#include "core/clock.h"
#include "core/hash.h"
#include "sparse/sparse.h"
#include "view/view.h"

#include <string.h>

#define WHO "fm_plan_step"

FM_DECLARE_ELEMENT_KERNEL(fmi_swap_elements);

/* One call of fm_plan_step. */
typedef struct run {
  fm_plan *plan;
  const void *args;
  bool is_swapped;
  fmi_launch launch;
} run;

static const char *background_of(const fmi_bound *bound) {
  return bound->given.sparse->background + bound->given.sparse->entry_offset[bound->entry];
}

/* An output's own would be ignored. */
static bool has_other_boundaries(const fmi_bound *output, const fmi_bound *input) {
  bool differs = false;
  for (int face = 0; face < 2 * FM_MAX_GRID_DIMS; face++) {
    const fm_boundary own = output->boundaries.face[face / 2][face % 2];
    const fm_boundary used = input->boundaries.face[face / 2][face % 2];
    differs |= own.kind != FM_BOUNDARY_KEPT && (own.kind != used.kind || own.value != used.value);
  }
  return differs;
}

static fm_status check_steps(const fm_plan *p) {
  FM_REQUIRE(p->declared, WHO ": %s declares nothing, so its ghosts and swaps are unknown",
             p->body->name);
  FM_REQUIRE(!p->options.box && p->options.cells == FM_CELLS_OWNED,
             WHO ": steps take all owned cells, but the options choose others");
  for (int slot = 0; slot < p->count; slot++) {
    const int input = p->declared->at[slot].becomes - 1;
    FM_REQUIRE(input < 0 || !has_other_boundaries(&p->bound[slot], &p->bound[input]),
               WHO ": slot %d is an output; give its boundaries to the input in slot %d", slot,
               input);
  }
  for (int slot = 0; slot < p->count && p->sparse_count; slot++) {
    const fmi_bound *own = &p->bound[slot], *partner = &p->bound[fmi_plan_partner(p, slot)];
    if (own == partner) continue;
    const size_t bytes = (size_t)fmi_entry_bytes(&fmi_bound_field(own)->layout.entry[own->entry]);
    FM_REQUIRE(!memcmp(background_of(own), background_of(partner), bytes),
               WHO ": slot %d changes places with an entry that has another background", slot);
  }
  return FM_OK;
}

static fm_status create_stepper(run *r) {
  fm_plan *p = r->plan;
  const int facts[] = {p->count, p->options.fuse, p->options.is_plain};
  fmi_stepper *s = p->stepper = fmi_calloc(1, sizeof *s);
  fm_status status = s ? check_steps(p) : FM_ERROR_MEMORY;
  if (status == FM_OK) status = fmi_plan_bind(WHO, p, false, &r->launch);
  status = fmi_agreed(
      status, fmi_comm_require_same(WHO, p->comm, status, fmi_hash(0, facts, sizeof facts)));
  if (status == FM_OK) status = fmi_axes_find(p, &r->launch, &s->axes);
  if (status == FM_OK) status = fmi_fusion_plan(p, &r->launch, &s->axes, &s->fusion);
  if (status != FM_OK) fmi_stepper_destroy(p);
  return status;
}

void fmi_stepper_destroy(fm_plan *plan) {
  if (plan->stepper) fmi_step_ghosts_clear(plan);
  free(plan->stepper);
  plan->stepper = NULL;
}

static fm_status each_get(const fmi_gets *gets, fm_status (*call)(fm_exchange *)) {
  for (int k = 0; k < gets->count; k++) FM_TRY(call(gets->at[k]));
  return FM_OK;
}

static bool has_messages(const fmi_gets *gets) {
  for (int k = 0; k < gets->count; k++)
    if (fm_exchange_neighbours(gets->at[k], FM_TRANSPORT_AUTO) > 0) return true;
  return false;
}

static fm_status compute(run *r, int steps, fm_cells cells, fmi_partials *partials) {
  fmi_pass pass = {.cells.cells = cells, .steps = steps};
  memcpy(pass.wraps, r->plan->stepper->axes.wraps, sizeof pass.wraps);
  FM_TRY(fmi_plan_bind(WHO, r->plan, r->is_swapped, &r->launch));
  FM_TRY(fmi_plan_shape(r->plan, &pass, &r->launch));
  return fmi_launch_run(&r->launch, r->args, partials);
}

static fm_status take_pass(run *r, int steps, fmi_partials *partials) {
  const fmi_gets *gets = &r->plan->stepper->ghosts[r->is_swapped].before_pass[steps > 1];
  const bool overlaps = !r->plan->options.forgoes_overlap && has_messages(gets);
  FM_TRY(each_get(gets, fm_exchange_begin));
  if (overlaps) FM_TRY(compute(r, steps, FM_CELLS_INTERIOR, partials));
  FM_TRY(each_get(gets, fm_exchange_end));
  FM_TRY(compute(r, steps, overlaps ? FM_CELLS_RIM : FM_CELLS_OWNED, partials));
  r->is_swapped = !r->is_swapped;
  return FM_OK;
}

/* The steps of a full pass, fused or singly, between two waits for the device. */
static fm_status take_timed_turn(run *r, fmi_fusion *fusion) {
  const int steps = fusion->most, in_pass = fmi_fusion_turn_is_fused(fusion) ? steps : 1;
  FM_TRY(fm_context_sync(r->plan->ctx));
  const double start = fmi_seconds();
  for (int taken = 0; taken < steps; taken += in_pass) FM_TRY(take_pass(r, in_pass, NULL));
  FM_TRY(fm_context_sync(r->plan->ctx));
  return fmi_fusion_record(fusion, r->plan->comm, (int64_t)((fmi_seconds() - start) * 1e9));
}

static fm_status take_steps(run *r, int64_t left) {
  fmi_fusion *fusion = &r->plan->stepper->fusion;
  while (left > 0) {
    int steps = (int)fmi_min(left, fusion->most);
    const bool is_timed = fusion->turns_left > 0 && steps == fusion->most;
    if (!is_timed && (fusion->turns_left > 0 || steps < fusion->least)) steps = 1;
    FM_TRY(is_timed ? take_timed_turn(r, fusion) : take_pass(r, steps, NULL));
    left -= steps;
  }
  return FM_OK;
}

static bool has_reductions(const fm_plan *p) {
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++)
    if (p->declared->at[slot].access == FM_ACCESS_REDUCE) return true;
  return false;
}

/* A step that reduces is taken alone, so that its sums do not depend on what was fused. */
static fm_status advance(run *r, int64_t steps) {
  const fmi_stepper *s = r->plan->stepper;
  FM_TRY(fmi_faces_run(r->plan->ctx, &s->ghosts[r->is_swapped].before_call));
  FM_TRY(each_get(&s->constants, fm_exchange_run));
  if (!has_reductions(r->plan)) return take_steps(r, steps);
  FM_TRY(take_steps(r, steps - 1));
  fmi_partials partials = {0};
  const fm_status status = take_pass(r, 1, &partials);
  return fmi_plan_reduce(r->plan, &r->launch, status, &partials);
}

/* Brings the state back into the entries that are bound as the inputs. */
static fm_status settle(run *r) {
  const fm_plan *p = r->plan;
  const fmi_launch *l = &r->launch;
  const int64_t launched = l->job.count + l->tail;
  FM_TRY(fmi_plan_bind(WHO, p, false, &r->launch));
  for (int slot = 0; slot < p->count; slot++) {
    const fm_declaration *d = &p->declared->at[slot];
    if (!d->becomes) continue;
    const int64_t count = p->domain < FM_OVER_CELLS ? launched : l->job.slot[slot].count;
    fm_view pair[] = {*l->operand[d->becomes - 1].view, *l->operand[slot].view};
    for (int k = 0; k < 2; k++)
      if (pair[k].ndim > 0) pair[k] = fmi_view_slice(pair[k], 0, 0, count);
    FM_TRY(fm_declared_successor(d)
               ? fm_copy(p->ctx, pair[0], pair[1])
               : fm_launch(p->ctx, &fmi_swap_elements, count, pair, 2, NULL, 0));
  }
  return FM_OK;
}

fm_status fm_plan_step(fm_plan *plan, int64_t steps, const void *args, size_t args_bytes,
                       bool *is_swapped) {
  FM_TRY(fmi_plan_args(WHO, plan, &args, args_bytes));
  FM_REQUIRE(steps >= 0, WHO ": steps is %" PRId64 "; it must not be negative", steps);
  run r = {plan, args, is_swapped && *is_swapped, {0}};
  if (!plan->stepper) FM_TRY(create_stepper(&r));
  FM_TRY(fmi_plan_bind(WHO, plan, false, &r.launch));
  FM_TRY(fmi_step_ghosts_renew(plan, &r.launch));
  if (steps == 0) return FM_OK;
  const fm_status status = advance(&r, steps);
  if (is_swapped) *is_swapped = r.is_swapped;
  return status == FM_OK && !is_swapped && r.is_swapped ? settle(&r) : status;
}

fm_status fm_step(fm_context *ctx, const fm_body *kernel, const fm_binding *bindings,
                  int binding_count, const fm_plan_options *options, int64_t steps,
                  const void *args, size_t args_bytes) {
  fm_plan *plan = NULL;
  FM_TRY(fmi_plan_create(__func__, ctx, kernel, bindings, binding_count, options, NULL, &plan));
  fm_status status = fm_plan_step(plan, fmi_min(steps, 0), args, args_bytes, NULL); /* plans */
  if (status == FM_OK) {
    status = fm_plan_step(plan, steps, args, args_bytes, NULL);
    /* The others may be waiting for this rank's ghosts, and would never join in destroying. */
    if (status != FM_OK && fm_comm_size(plan->comm) > 1) return status;
  }
  fm_plan_destroy(plan);
  return status;
}
