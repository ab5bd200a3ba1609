/* Creates a plan from the caller's bindings and options, and copies what they point to.
 *
 * The bindings decide the domain: the cells of dense grids or of sparse ones, the rows of tables,
 * or else elements. A launch is then planned but not run. That finds any error now, and allocates
 * what launches need, so that a caller can capture the first one in a graph. */
#include "launch/plan_create.h"

#include "core/options.h"
#include "launch/steps.h"
#include "particles/particles.h"
#include "sparse/sparse.h"

#include <string.h>

static void add_sparse_grid_once(fm_plan *p, fm_sparse *grid) {
  for (int k = 0; k < p->sparse_count; k++)
    if (p->sparse[k] == grid) return;
  p->sparse[p->sparse_count++] = grid;
}

/* A grid gives the plan its domain and its communicator. */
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
    add_sparse_grid_once(p, given->sparse);
    p->comm = given->sparse->comm;
    p->domain = FM_OVER_ACTIVE_CELLS;
  }
  FM_REQUIRE(!p->geometry || !p->sparse_count, "%s: it takes dense grids or sparse ones, not both",
             who);
  return FM_OK;
}

static fm_status add_binding(const char *who, fm_plan *p, int slot, const fm_binding *given) {
  fmi_bound *bound = &p->bound[slot];
  const int kinds = !!given->grid + !!given->sparse + !!given->particles + !!given->field +
                    (given->view.type != 0);
  FM_REQUIRE(
      kinds <= 1,
      "%s: slot %d has more than one of a grid, a sparse grid, particles, a field and a view", who,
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
  if (given->particles) p->comm = given->particles->geometry->comm;
  return p->is_over_particles ? FM_OK : add_grid(who, p, given);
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
  /* A wrong count of tables is refused later, when they are bound. */
  if (options->tables && options->table_count > 0 && options->table_count <= FM_MAX_TABLES) {
    memcpy(p->tables, options->tables, (size_t)options->table_count * sizeof *p->tables);
    options->tables = p->tables;
  }
  if (options->tables || options->table_count) p->domain = FM_OVER_ROWS;
  return FM_OK;
}

/* Sparse grids need not have the same ghost cells yet, since the first time step makes them so.
 * Until they do, the launch is only checked. */
static fm_status prepare_sparse_launch(fm_plan *p, fmi_launch *launch) {
  FM_TRY(fmi_launch_check_sparse(launch, p->sparse, p->sparse_count));
  bool are_alike;
  FM_TRY(fmi_sparse_cells_are_alike(p->sparse, p->sparse_count, &are_alike));
  return are_alike ? fmi_plan_prepare(p, launch) : FM_OK;
}

static fm_status init(const char *who, fm_plan *p, const fm_binding *bindings,
                      const fm_plan_options *options) {
  FM_REQUIRE(p->count >= 0 && p->count <= FM_MAX_SLOTS, "%s: %d bindings; a plan takes 0 to %d",
             who, p->count, FM_MAX_SLOTS);
  FM_REQUIRE(bindings || p->count == 0, "%s: bindings is NULL", who);
  FM_TRY(read_options(who, p, options));
  FM_TRY(fmi_body_check(who, p->body));
  p->is_over_particles = fmi_body_takes_particles(p->body);
  FM_REQUIRE(!p->is_over_particles || (!p->options.count && !p->options.box),
             "%s: %s takes all the particles, but the options give a count or a box", who,
             p->body->name);
  for (int slot = 0; slot < p->count; slot++) FM_TRY(add_binding(who, p, slot, &bindings[slot]));
  fmi_launch launch;
  FM_TRY(fmi_plan_bind(who, p, false, &launch));
  p->declared = launch.declared;
  if (p->operation.table) FM_TRY(fmi_context_refuse_capture(who, p->ctx, FMI_PLAN_BEFORE_CAPTURE));
  FM_TRY(p->sparse_count ? prepare_sparse_launch(p, &launch) : fmi_plan_prepare(p, &launch));
  return fmi_plan_add_results(who, p);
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
  fmi_plan_clear_reductions(plan);
  fmi_cuts_clear(plan->ctx, &plan->cuts);
  fm_free(plan->ctx, FM_SPACE_DEFAULT, plan->operation.table);
  free(plan);
}
