/* After an odd number of passes, brings the state back into the entries that it started in.
 *
 * An FM_WRITES output is copied into the input that it becomes, whose values are no longer needed.
 * An FM_UPDATES output and its input both hold state, so those two exchange their contents. */
#include "launch/steps.h"

#include "view/view.h"

FM_DECLARE_ELEMENT_KERNEL(fmi_swap_elements);

enum { INPUT, OUTPUT };

/* Gives the views of an output and of the input that it becomes, as the call's launch binds them.
 * Returns the number of their elements. */
static int64_t find_pair(const fmi_step_call *call, int slot, fm_view pair[2]) {
  const fm_plan *p = call->plan;
  const fmi_launch *l = &call->launch;
  const int64_t count =
      fmi_domain_is_grid(p->domain) ? l->job.slot[slot].count : p->stepper->elements;
  pair[INPUT] = *l->operand[fmi_slot_it_becomes(&p->declared->at[slot])].view;
  pair[OUTPUT] = *l->operand[slot].view;
  for (int k = 0; k < 2; k++)
    if (pair[k].ndim > 0) pair[k] = fmi_view_slice(pair[k], 0, 0, count);
  return count;
}

void fmi_swap_back_clear(fmi_stepper *stepper) {
  for (int is_swapped = 0; is_swapped < 2; is_swapped++)
    for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
      fm_copy_plan_destroy(stepper->copy_back[is_swapped][slot]);
      stepper->copy_back[is_swapped][slot] = NULL;
    }
}

fm_status fmi_swap_back_prepare(fmi_step_call *call) {
  fm_plan *p = call->plan;
  fmi_swap_back_clear(p->stepper);
  for (int is_swapped = 0; is_swapped < 2; is_swapped++) {
    FM_TRY(fmi_plan_bind(FMI_STEP, p, is_swapped, &call->launch));
    for (int slot = 0; slot < p->count; slot++) {
      if (!fm_declared_successor(&p->declared->at[slot])) continue;
      fm_view pair[2];
      find_pair(call, slot, pair);
      const fm_copy_pair copy = {.dst = pair[INPUT], .src = pair[OUTPUT]};
      FM_TRY(fm_copy_plan_create(p->ctx, &copy, 1, NULL, &p->stepper->copy_back[is_swapped][slot]));
    }
  }
  return FM_OK;
}

fm_status fmi_swap_back(fmi_step_call *call) {
  fm_plan *p = call->plan;
  const bool was_swapped = !call->is_swapped; /* before the last pass */
  FM_TRY(fmi_plan_bind(FMI_STEP, p, was_swapped, &call->launch));
  for (int slot = 0; slot < p->count; slot++) {
    if (!p->declared->at[slot].becomes) continue;
    fm_copy_plan *copy = p->stepper->copy_back[was_swapped][slot];
    fm_view pair[2];
    const int64_t count = find_pair(call, slot, pair);
    FM_TRY(copy ? fm_copy_plan_run(copy)
                : fm_launch(p->ctx, &fmi_swap_elements, count, pair, 2, NULL, 0));
  }
  call->is_swapped = was_swapped;
  return FM_OK;
}
