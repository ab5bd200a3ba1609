/* Makes a launch from what a plan has bound, and runs it once. */
#include "launch/plan.h"

#include "particles/particles.h"
#include "sparse/sparse.h"

#include <string.h>

const fm_field *fmi_bound_field(const fmi_bound *bound) {
  const fm_binding *given = &bound->given;
  if (given->grid) return given->grid->field;
  if (given->sparse) return given->sparse->store.field;
  return given->particles ? given->particles->field : given->field;
}

int fmi_plan_partner(const fm_plan *plan, int slot) {
  const fm_declaration *all = plan->declared->at;
  for (int other = 0; other < plan->count; other++)
    if (fmi_slot_it_becomes(&all[other]) == slot) return other;
  return all[slot].becomes ? fmi_slot_it_becomes(&all[slot]) : slot;
}

static fm_status bind_slot(const fm_plan *p, int slot, const fmi_bound *bound, fmi_launch *l) {
  const fm_binding *given = &bound->given;
  const fm_field *field = fmi_bound_field(bound);
  if (!field) return given->view.type ? fmi_launch_bind_view(l, slot, &given->view) : FM_OK;
  fmi_launch_bind_entry(l, slot, field, bound->entry);
  fmi_operand *operand = &l->operand[slot];
  operand->particles = given->particles;
  operand->geometry = given->grid ? given->grid->geometry : NULL;
  /* To a cell kernel, a field that is no grid is a view like any other. */
  if (!given->grid && !given->sparse && fmi_domain_is_grid(p->domain)) operand->field = NULL;
  return FM_OK;
}

fm_status fmi_plan_bind(const char *who, fm_plan *plan, bool is_swapped, fmi_launch *launch) {
  FM_TRY(fmi_launch_begin(who, plan->ctx, plan->body, plan->domain, launch));
  launch->is_plain = plan->options.is_plain;
  launch->by_component = plan->is_operation;
  launch->held_cuts = &plan->cuts;
  for (int slot = 0; slot < plan->count; slot++) {
    const int holder = is_swapped ? fmi_plan_partner(plan, slot) : slot;
    FM_TRY(bind_slot(plan, slot, &plan->bound[holder], launch));
  }
  if (plan->domain == FM_OVER_ROWS)
    FM_TRY(fmi_launch_bind_tables(launch, plan->options.tables, plan->options.table_count));
  return fmi_launch_check(launch, plan->is_operation ? &plan->operation.narrowed : NULL);
}

/* If nothing else gives the count, it is that of the first slot that is taken at each element. */
static int64_t element_count(const fm_plan *p, const fmi_launch *l) {
  if (l->particles) return l->particles->field->count;
  if (p->options.count) return p->options.count;
  if (p->domain == FM_OVER_ROWS) return p->tables->count;
  for (int slot = 0; slot < p->count; slot++) {
    const bool is_per_element = !l->declared || fm_declared_per_element(&l->declared->at[slot]);
    if (l->operand[slot].view && is_per_element) return l->job.slot[slot].count;
  }
  return 0;
}

fm_status fmi_plan_shape(const fm_plan *plan, const fmi_pass *pass, fmi_launch *launch) {
  if (plan->geometry) return fmi_launch_over_grid(launch, plan->geometry, pass);
  if (plan->sparse_count)
    return fmi_launch_over_sparse(launch, plan->sparse, plan->sparse_count, &pass->cells);
  return fmi_launch_over_elements(launch, element_count(plan, launch));
}

fmi_pass fmi_plan_pass(const fm_plan *plan) {
  fmi_pass pass = {.cells = {.box = plan->options.box, .cells = plan->options.cells}};
  memcpy(pass.cells.block, plan->options.block, sizeof pass.cells.block);
  return pass;
}

fm_status fmi_plan_prepare(fm_plan *plan, fmi_launch *launch) {
  const fmi_pass pass = fmi_plan_pass(plan);
  FM_TRY(fmi_plan_shape(plan, &pass, launch));
  return fmi_plan_reserve(launch->who, plan, fmi_launch_work_bytes(launch));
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

fm_status fm_plan_launch(fm_plan *plan, const void *args, size_t args_bytes) {
  FM_TRY(fmi_plan_args(__func__, plan, &args, args_bytes));
  fmi_launch launch;
  FM_TRY(fmi_plan_bind(__func__, plan, false, &launch));
  FM_TRY(fmi_plan_ready_totals(plan, &launch));
  fm_status status = fmi_plan_prepare(plan, &launch);
  fmi_partials partials = fmi_plan_partials(plan);
  if (status == FM_OK) status = fmi_launch_run(&launch, args, &partials);
  return fmi_plan_reduce(plan, &launch, status, &partials);
}
