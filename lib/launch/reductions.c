/* A plan's reductions: their work space, and their results.
 *
 * A reduction's total goes to the view that is bound to its slot. Without a view, it goes to pinned
 * memory of the plan, where fm_plan_fetch reads it. If any reduction has a view, each launch
 * combines the ranks' totals. Otherwise that is left to fm_plan_fetch, so that a launch whose
 * results nobody asks for sends no message. */
#include "launch/plan.h"

#include <fieldmark/memory.h>

static bool is_fetched(const fm_plan *p, int slot) {
  return p->declared && p->declared->at[slot].access == FM_ACCESS_REDUCE &&
         p->bound[slot].given.view.type == 0;
}

static bool reduces_into_view(const fm_plan *p) {
  for (int slot = 0; p->declared && slot < FM_MAX_SLOTS; slot++)
    if (p->declared->at[slot].access == FM_ACCESS_REDUCE && !is_fetched(p, slot)) return true;
  return false;
}

fm_status fmi_plan_reserve(const char *who, fm_plan *plan, int64_t bytes) {
  if (bytes <= plan->work_bytes) return FM_OK;
  FM_TRY(fmi_context_refuse_capture(
      who, plan->ctx,
      "the plan's reductions need more work space; launch or step once before the capture"));
  bytes = fmi_max(bytes, 2 * plan->work_bytes);
  char *larger;
  FM_TRY(fm_alloc(plan->ctx, FM_SPACE_DEFAULT, bytes, (void **)&larger));
  const fm_status status = FMI_APPEND(&plan->work_spaces, &larger);
  if (status == FM_OK)
    plan->work_bytes = bytes;
  else
    fm_free(plan->ctx, FM_SPACE_DEFAULT, larger);
  return status;
}

fmi_partials fmi_plan_partials(const fm_plan *plan) {
  const int count = plan->work_spaces.count;
  return (fmi_partials){.free_space = count ? plan->work_spaces.at[count - 1] : NULL};
}

static bool has_fetched_slot(const fm_plan *p) {
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++)
    if (is_fetched(p, slot)) return true;
  return false;
}

fm_status fmi_plan_add_results(const char *who, fm_plan *plan) {
  if (!has_fetched_slot(plan)) return FM_OK;
  FM_TRY(fmi_context_refuse_capture(who, plan->ctx, FMI_PLAN_BEFORE_CAPTURE));
  const int64_t bytes = FM_MAX_SLOTS * (int64_t)sizeof *plan->results;
  FM_TRY(fm_alloc(plan->ctx, FM_SPACE_PINNED, bytes, (void **)&plan->results));
  const fmi_transit *transit = plan->ctx->ops->transit;
  return transit->open_stream ? transit->open_stream(plan->ctx, &plan->results_stream) : FM_OK;
}

void fmi_plan_clear_reductions(fm_plan *plan) {
  fmi_totals_clear(plan->ctx, &plan->totals);
  for (int k = 0; k < plan->work_spaces.count; k++)
    fm_free(plan->ctx, FM_SPACE_DEFAULT, plan->work_spaces.at[k]);
  free(plan->work_spaces.at);
  fm_free(plan->ctx, FM_SPACE_PINNED, plan->results);
  if (plan->results_stream.handle)
    plan->ctx->ops->transit->close_stream(plan->ctx, &plan->results_stream);
}

/* Why a graph cannot hold the reductions, or NULL if it can. */
static const char *obstacle_to_capture(const fm_plan *p) {
  if (fm_comm_size(p->comm) > 1 && !p->totals.comm)
    return "the ranks must first plan their reduction; launch or step once before the capture";
  if (!fmi_totals_are_on_stream(&p->totals))
    return "the host combines the ranks' totals, as with every transport but nccl";
  for (int slot = 0; slot < p->count; slot++) {
    const fm_view *view = &p->bound[slot].given.view;
    const bool is_result = p->declared->at[slot].access == FM_ACCESS_REDUCE && view->type;
    if (is_result && !fmi_context_reaches(p->ctx, view))
      return "a reduction's view is in memory that the device cannot reach";
  }
  return NULL;
}

fm_status fmi_plan_ready_totals(fm_plan *plan, const fmi_launch *launch) {
  if (!reduces_into_view(plan)) return FM_OK;
  const char *obstacle = obstacle_to_capture(plan);
  if (obstacle) FM_TRY(fmi_context_refuse_capture(launch->who, plan->ctx, obstacle));
  if (fm_comm_size(plan->comm) == 1 || plan->totals.comm) return FM_OK;
  return fmi_totals_plan(launch, plan->comm, plan->options.transport, &plan->totals);
}

fm_status fmi_plan_reduce(fm_plan *plan, const fmi_launch *launch, fm_status status,
                          const fmi_partials *partials) {
  fm_view results[FM_MAX_SLOTS];
  fm_space pinned = FM_SPACE_PINNED;
  fmi_context_resolve(launch->who, plan->ctx, &pinned);
  for (int slot = 0; plan->declared && slot < FM_MAX_SLOTS; slot++) {
    const fm_declaration *d = &plan->declared->at[slot];
    if (is_fetched(plan, slot))
      results[slot] =
          (fm_view){.data = &plan->results[slot], .type = fm_sum_type(d->type), .space = pinned};
    else if (d->access == FM_ACCESS_REDUCE)
      results[slot] = plan->bound[slot].given.view;
  }
  plan->has_results = false;
  FM_TRY(fmi_totals_finish(launch, &plan->totals, status, partials, results));
  plan->has_results = true;
  if (!plan->results_stream.handle) return FM_OK;
  plan->is_in_graph |= fmi_context_is_capturing(plan->ctx);
  return plan->is_in_graph ? FM_OK
                           : plan->ctx->ops->transit->fork(plan->ctx, &plan->results_stream);
}

/* Only the context's stream knows of a graph's latest replay, so then the wait is for all of it. */
static fm_status wait_for_result(fm_plan *plan, int slot, fm_scalar *result) {
  FM_REQUIRE(plan->has_results, "fm_plan_fetch: the plan has not run yet, or its last run failed");
  FM_TRY(fmi_context_refuse_capture("fm_plan_fetch", plan->ctx, "a fetch waits for the device"));
  if (plan->is_in_graph)
    FM_TRY(fm_context_sync(plan->ctx));
  else if (plan->results_stream.handle)
    FM_TRY(plan->ctx->ops->transit->drain(plan->ctx, &plan->results_stream));
  FM_TRY(fmi_context_ready("fm_plan_fetch", plan->ctx));
  *result = plan->results[slot];
  return FM_OK;
}

fm_status fm_plan_fetch(fm_plan *plan, int slot, fm_scalar *result) {
  FM_REQUIRE(plan && result, "fm_plan_fetch: %s is NULL", plan ? "result" : "plan");
  FM_REQUIRE(slot >= 0 && slot < FM_MAX_SLOTS && is_fetched(plan, slot),
             "fm_plan_fetch: slot %d of %s is no reduction, or is bound to a view", slot,
             plan->body->name);
  const fm_status status = wait_for_result(plan, slot, result);
  if (reduces_into_view(plan)) return status;
  return fmi_total_over_ranks(plan->comm, status, &plan->declared->at[slot], result);
}
