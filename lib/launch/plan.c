/* Creating a plan, and launching it once. */
#include "launch/plan.h"

#include "core/options.h"
#include "launch/frames.h"
#include "launch/steps.h"
#include "sparse/sparse.h"

#include <string.h>

const fm_field *fmi_bound_field(const fmi_bound *bound) {
  const fm_binding *given = &bound->given;
  return given->grid     ? given->grid->field
         : given->sparse ? given->sparse->store.field
                         : given->field;
}

static fm_status add_grid(const char *who, fm_plan *p, const fm_binding *given) {
  if (given->grid) {
    FM_REQUIRE(!p->geometry || p->geometry == given->grid->geometry,
               "%s: the grids are not on the same patches; make one from the other with "
               "fm_grid_create_like",
               who);
    p->geometry = given->grid->geometry;
    p->comm = p->geometry->comm;
    p->domain = FM_OVER_CELLS;
  }
  if (given->sparse) {
    int k = 0;
    while (k < p->sparse_count && p->sparse[k] != given->sparse) k++;
    if (k == p->sparse_count) p->sparse[p->sparse_count++] = given->sparse;
    p->comm = given->sparse->comm;
    p->domain = FM_OVER_ACTIVE_CELLS;
  }
  FM_REQUIRE(!p->geometry || !p->sparse_count, "%s: it takes dense grids or sparse ones, not both",
             who);
  return FM_OK;
}

static fm_status add_binding(const char *who, fm_plan *p, int slot, const fm_binding *given) {
  fmi_bound *bound = &p->bound[slot];
  const int kinds = !!given->grid + !!given->sparse + !!given->field + (given->view.type != 0);
  FM_REQUIRE(kinds <= 1,
             "%s: slot %d has more than one of a grid, a sparse grid, a field and a view", who,
             slot);
  FM_REQUIRE(!given->boundaries || given->grid,
             "%s: slot %d has boundaries, which only a dense grid takes", who, slot);
  bound->given = *given;
  bound->given.entry = NULL;
  bound->given.boundaries = NULL;
  if (given->boundaries) bound->boundaries = *given->boundaries;
  const fm_field *field = fmi_bound_field(bound);
  FM_REQUIRE(field || !given->entry, "%s: slot %d names the entry '%s', but no grid or field", who,
             slot, given->entry);
  if (!field) return FM_OK;
  FM_REQUIRE(field->ctx == p->ctx, "%s: slot %d belongs to another context", who, slot);
  if (fmi_layout_find(who, &field->layout, given->entry, &bound->entry) != FM_OK)
    return FM_FAIL(FM_ERROR_ARGUMENT, "%s (slot %d)", fm_error_message(), slot);
  return add_grid(who, p, given);
}

static fm_status read_options(const char *who, fm_plan *p, const fm_plan_options *given) {
  fm_plan_options *options = &p->options;
  FM_TRY(fmi_options_read(who, given, options, sizeof *options));
  FM_REQUIRE(options->fuse >= 0, "%s: fuse is %d; it must not be negative", who, options->fuse);
  p->comm = options->comm;
  if (options->box) {
    p->box = *options->box;
    options->box = &p->box;
  }
  if (options->tables && options->table_count > 0 && options->table_count <= FM_MAX_TABLES)
    options->tables =
        memcpy(p->tables, options->tables, (size_t)options->table_count * sizeof *p->tables);
  if (options->tables || options->table_count) p->domain = FM_OVER_ROWS;
  return FM_OK;
}

int fmi_plan_partner(const fm_plan *plan, int slot) {
  const fm_declaration *all = plan->declared->at;
  for (int other = 0; other < plan->count; other++)
    if (all[other].becomes == slot + 1) return other;
  return all[slot].becomes ? all[slot].becomes - 1 : slot;
}

/* To a cell kernel, a field is a view like any other. */
static fm_status bind_slot(const fm_plan *p, int slot, const fmi_bound *bound, fmi_launch *l) {
  const fm_field *field = fmi_bound_field(bound);
  if (!field)
    return bound->given.view.type ? fmi_launch_bind_view(l, slot, &bound->given.view) : FM_OK;
  fmi_launch_bind_entry(l, slot, field, bound->entry);
  if (bound->given.field && p->domain >= FM_OVER_CELLS) l->operand[slot].field = NULL;
  return FM_OK;
}

fm_status fmi_plan_bind(const char *who, const fm_plan *plan, bool is_swapped, fmi_launch *launch) {
  FM_TRY(fmi_launch_begin(who, plan->ctx, plan->body, plan->domain, launch));
  launch->is_plain = plan->options.is_plain;
  launch->by_component = plan->is_operation;
  for (int slot = 0; slot < plan->count; slot++) {
    const int holder = is_swapped ? fmi_plan_partner(plan, slot) : slot;
    FM_TRY(bind_slot(plan, slot, &plan->bound[holder], launch));
  }
  if (plan->domain == FM_OVER_ROWS)
    FM_TRY(fmi_launch_bind_tables(launch, plan->options.tables, plan->options.table_count));
  return fmi_launch_check(launch, plan->is_operation ? &plan->operation.narrowed : NULL);
}

static int64_t count_of(const fm_plan *p, const fmi_launch *l) {
  if (p->options.count) return p->options.count;
  if (p->domain == FM_OVER_ROWS) return p->tables->count;
  for (int slot = 0; slot < p->count; slot++)
    if (l->operand[slot].view && (!l->declared || fmi_is_per_element(&l->declared->at[slot])))
      return l->job.slot[slot].count;
  return 0;
}

fm_status fmi_plan_shape(const fm_plan *plan, const fmi_pass *pass, fmi_launch *launch) {
  if (plan->geometry) return fmi_launch_over_grid(launch, plan->geometry, pass);
  if (plan->sparse_count)
    return fmi_launch_over_sparse(launch, plan->sparse, plan->sparse_count, &pass->cells);
  return fmi_launch_over_elements(launch, count_of(plan, launch));
}

fmi_pass fmi_plan_pass(const fm_plan *plan) {
  fmi_pass pass = {.cells = {.box = plan->options.box, .cells = plan->options.cells}};
  memcpy(pass.cells.block, plan->options.block, sizeof pass.cells.block);
  return pass;
}

static bool is_fetched(const fm_plan *p, int slot) {
  return p->declared && p->declared->at[slot].access == FM_ACCESS_REDUCE &&
         p->bound[slot].given.view.type == 0;
}

/* If no view waits for a total, the ranks need not meet before a fetch. */
static bool reduces_into_view(const fm_plan *p) {
  for (int slot = 0; p->declared && slot < FM_MAX_SLOTS; slot++)
    if (p->declared->at[slot].access == FM_ACCESS_REDUCE && !is_fetched(p, slot)) return true;
  return false;
}

static fm_status add_results(fm_plan *p) {
  const fmi_transit *transit = p->ctx->ops->transit;
  for (int slot = 0; slot < FM_MAX_SLOTS && !p->results; slot++) {
    if (!is_fetched(p, slot)) continue;
    FM_TRY(fm_alloc(p->ctx, FM_SPACE_PINNED, FM_MAX_SLOTS * (int64_t)sizeof *p->results,
                    (void **)&p->results));
    if (transit->open_stream) FM_TRY(transit->open_stream(p->ctx, &p->waiter));
  }
  return FM_OK;
}

/* Sparse grids need not have the same ghosts yet, since a first step makes them so. */
static fm_status init(const char *who, fm_plan *p, const fm_binding *bindings,
                      const fm_plan_options *options) {
  FM_REQUIRE(p->count >= 0 && p->count <= FM_MAX_SLOTS, "%s: %d bindings; a plan takes 0 to %d",
             who, p->count, FM_MAX_SLOTS);
  FM_REQUIRE(bindings || p->count == 0, "%s: bindings is NULL", who);
  FM_TRY(read_options(who, p, options));
  for (int slot = 0; slot < p->count; slot++) FM_TRY(add_binding(who, p, slot, &bindings[slot]));
  fmi_launch launch;
  FM_TRY(fmi_plan_bind(who, p, false, &launch));
  p->declared = launch.declared;
  const fmi_pass pass = fmi_plan_pass(p);
  FM_TRY(p->sparse_count ? fmi_launch_check_sparse(&launch, p->sparse, p->sparse_count)
                         : fmi_plan_shape(p, &pass, &launch));
  return add_results(p);
}

fm_status fmi_plan_create(const char *who, fm_context *ctx, const fm_body *kernel,
                          const fm_binding *bindings, int binding_count,
                          const fm_plan_options *options, const fmi_operation *operation,
                          fm_plan **plan) {
  fm_plan *made = fmi_calloc(1, sizeof *made);
  if (!made) {
    if (operation) fm_free(ctx, FM_SPACE_DEFAULT, operation->table);
    return FM_ERROR_MEMORY;
  }
  made->ctx = ctx;
  made->body = kernel;
  made->count = binding_count;
  made->is_operation = operation != NULL;
  if (operation) made->operation = *operation;
  fm_status status = fmi_context_ready(who, ctx);
  if (status == FM_OK && !plan) status = FM_FAIL(FM_ERROR_ARGUMENT, "%s: plan is NULL", who);
  if (status == FM_OK) status = init(who, made, bindings, options);
  if (status == FM_OK && plan)
    *plan = made;
  else
    fm_plan_destroy(made);
  return status;
}

fm_status fm_plan_create(fm_context *ctx, const fm_body *kernel, const fm_binding *bindings,
                         int binding_count, const fm_plan_options *options, fm_plan **plan) {
  return fmi_plan_create(__func__, ctx, kernel, bindings, binding_count, options, NULL, plan);
}

void fm_plan_destroy(fm_plan *plan) {
  if (!plan) return;
  fmi_stepper_destroy(plan);
  fm_free(plan->ctx, FM_SPACE_PINNED, plan->results);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, plan->operation.table);
  if (plan->waiter.handle) plan->ctx->ops->transit->close_stream(plan->ctx, &plan->waiter);
  free(plan);
}

fm_status fmi_plan_args(const char *who, const fm_plan *plan, const void **args,
                        size_t args_bytes) {
  FM_REQUIRE(plan, "%s: plan is NULL", who);
  if (!plan->is_operation) return fmi_launch_check_args(who, plan->body, *args, args_bytes);
  FM_REQUIRE(args_bytes == 0, "%s: args_bytes is %zu, but this plan has its arguments", who,
             args_bytes);
  *args = plan->operation.args;
  return FM_OK;
}

fm_status fmi_plan_reduce(fm_plan *plan, const fmi_launch *launch, fm_status status,
                          fmi_partials *partials) {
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
  const fm_comm *comm = reduces_into_view(plan) ? plan->comm : NULL;
  plan->has_results = false;
  FM_TRY(fmi_partials_finish(launch, comm, status, partials, results));
  plan->has_results = true;
  return plan->waiter.handle ? plan->ctx->ops->transit->fork(plan->ctx, &plan->waiter) : FM_OK;
}

fm_status fm_plan_launch(fm_plan *plan, const void *args, size_t args_bytes) {
  FM_TRY(fmi_plan_args(__func__, plan, &args, args_bytes));
  const fmi_pass pass = fmi_plan_pass(plan);
  fmi_launch launch;
  fmi_partials partials = {0};
  FM_TRY(fmi_plan_bind(__func__, plan, false, &launch));
  fm_status status = fmi_plan_shape(plan, &pass, &launch);
  if (status == FM_OK) status = fmi_launch_run(&launch, args, &partials);
  return fmi_plan_reduce(plan, &launch, status, &partials);
}

static fm_status fetch_own(fm_plan *plan, int slot, fm_scalar *result) {
  FM_REQUIRE(plan->has_results, "fm_plan_fetch: the plan has not run yet, or its last run failed");
  if (plan->waiter.handle) FM_TRY(plan->ctx->ops->transit->drain(plan->ctx, &plan->waiter));
  FM_TRY(fmi_context_ready("fm_plan_fetch", plan->ctx));
  *result = plan->results[slot];
  return FM_OK;
}

fm_status fm_plan_fetch(fm_plan *plan, int slot, fm_scalar *result) {
  FM_REQUIRE(plan && result, "fm_plan_fetch: %s is NULL", plan ? "result" : "plan");
  FM_REQUIRE(slot >= 0 && slot < FM_MAX_SLOTS && is_fetched(plan, slot),
             "fm_plan_fetch: slot %d of %s is no reduction, or is bound to a view", slot,
             plan->body->name);
  const fm_status status = fetch_own(plan, slot, result);
  if (reduces_into_view(plan)) return status;
  return fmi_total_over_ranks(plan->comm, status, &plan->declared->at[slot], result);
}

const char *fm_plan_summary(fm_plan *plan) {
  if (!plan) return "";
  const fmi_pass pass = fmi_plan_pass(plan);
  fmi_launch launch;
  if (fmi_plan_bind(__func__, plan, false, &launch) != FM_OK ||
      fmi_plan_shape(plan, &pass, &launch) != FM_OK)
    return fm_error_message();
  fmi_frame_describe(&launch, plan->summary, sizeof plan->summary);
  const size_t used = strlen(plan->summary);
  if (plan->stepper)
    fmi_fusion_describe(&plan->stepper->fusion, plan->summary + used, sizeof plan->summary - used);
  return plan->summary;
}
