/* After an odd number of passes, brings the state back into the entries that it started in. A
 * successor is copied into its input, and an updated entry changes contents with its own. */
#include "launch/steps.h"

#include "view/view.h"

FM_DECLARE_ELEMENT_KERNEL(fmi_swap_elements);

/* Gives an output's input and then the output, as the launch binds them, and their elements. */
static int64_t pair_of(const fmi_step_call *call, int slot, fm_view *pair) {
  const fm_plan *p = call->plan;
  const fmi_launch *l = &call->launch;
  const int64_t count = p->domain < FM_OVER_CELLS ? p->stepper->elements : l->job.slot[slot].count;
  pair[0] = *l->operand[p->declared->at[slot].becomes - 1].view;
  pair[1] = *l->operand[slot].view;
  for (int k = 0; k < 2; k++)
    if (pair[k].ndim > 0) pair[k] = fmi_view_slice(pair[k], 0, 0, count);
  return count;
}

void fmi_settle_clear(fmi_stepper *stepper) {
  for (int order = 0; order < 2; order++)
    for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
      fm_copy_plan_destroy(stepper->copy_back[order][slot]);
      stepper->copy_back[order][slot] = NULL;
    }
}

fm_status fmi_settle_prepare(fmi_step_call *call) {
  fm_plan *p = call->plan;
  fmi_settle_clear(p->stepper);
  for (int order = 0; order < 2; order++) {
    FM_TRY(fmi_plan_bind(FMI_STEP, p, order, &call->launch));
    for (int slot = 0; slot < p->count; slot++) {
      if (!fm_declared_successor(&p->declared->at[slot])) continue;
      fm_view pair[2];
      pair_of(call, slot, pair);
      FM_TRY(fm_copy_plan_create(p->ctx, &(fm_copy_pair){pair[0], pair[1]}, 1, NULL,
                                 &p->stepper->copy_back[order][slot]));
    }
  }
  return FM_OK;
}

fm_status fmi_settle(fmi_step_call *call) {
  fm_plan *p = call->plan;
  const bool order = !call->is_swapped;
  FM_TRY(fmi_plan_bind(FMI_STEP, p, order, &call->launch));
  for (int slot = 0; slot < p->count; slot++) {
    if (!p->declared->at[slot].becomes) continue;
    fm_copy_plan *copy = p->stepper->copy_back[order][slot];
    fm_view pair[2];
    const int64_t count = pair_of(call, slot, pair);
    FM_TRY(copy ? fm_copy_plan_run(copy)
                : fm_launch(p->ctx, &fmi_swap_elements, count, pair, 2, NULL, 0));
  }
  call->is_swapped = order;
  return FM_OK;
}
