/* fm_step: time steps through a plan that lasts for one call. */
#include "launch/plan_create.h"

fm_status fm_step(fm_context *ctx, const fm_body *kernel, const fm_binding *bindings,
                  int binding_count, const fm_plan_options *options, int64_t steps,
                  const void *args, size_t args_bytes) {
  fm_plan *plan = NULL;
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_TRY(fmi_context_refuse_capture(
      __func__, ctx,
      "the graph would outlive this call's plan; keep a plan, and use fm_plan_step"));
  FM_TRY(fmi_plan_create(__func__, ctx, kernel, bindings, binding_count, options, NULL, &plan));
  /* A call for no steps only plans, and the ranks agree on its status. It also refuses a negative
   * number of steps. */
  fm_status status = fm_plan_step(plan, fmi_min(steps, 0), args, args_bytes, NULL);
  if (status == FM_OK) {
    status = fm_plan_step(plan, steps, args, args_bytes, NULL);
    /* Destroying the plan is collective. But the other ranks may be waiting for this rank's ghosts,
     * and would never take part, so the plan is left as it is. */
    if (status != FM_OK && fm_comm_size(plan->comm) > 1) return status;
  }
  fm_plan_destroy(plan);
  return status;
}
