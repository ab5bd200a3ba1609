/* Plans the halo exchange of time steps: the ghost gets, and the boundary conditions.
 *
 * Each grid gets one exchange, of only the entries, the depth and the components that the kernel
 * reads. An input that no output replaces is exchanged once in a call. The others are exchanged
 * before every pass, and have four plans: for both orders of the entries, and for single and fused
 * passes. A periodic axis that the frames wrap themselves needs no exchange.
 *
 * In this file, `axis` is one of the grid's own axes, and `at` is the same axis as z, y or x. */
#include "launch/steps.h"

#include "grid/moves.h"
#include "sparse/ghosts.h"

/* Collective. Whether all ranks' frames can wrap a periodic axis of a dense grid, which they do
 * if it lies within one patch. `is_split` says whether any patch is shorter than the axis. */
static fm_status survey_axis(const fmi_geometry *g, const fmi_launch *launch, int axis,
                             bool *is_split, bool *can_wrap) {
  enum { WRAPS, CANNOT_WRAP, IS_SPLIT }; /* from the best case to the worst */
  const int64_t extent = g->info.shape[axis];
  const bool is_last = axis == g->info.ndim - 1;
  int64_t worst = is_last && !fmi_launch_wraps_rows(launch, extent) ? CANNOT_WRAP : WRAPS;
  for (int k = 0; k < g->patches.count; k++) {
    const fm_box owned = g->patches.at[k].owned;
    if (owned.end[axis] - owned.begin[axis] < extent) worst = IS_SPLIT;
  }
  FM_TRY(fmi_comm_max(g->comm, &worst));
  *is_split = worst == IS_SPLIT;
  *can_wrap = worst == WRAPS;
  return FM_OK;
}

/* NULL if the plan has no grid. */
static const fm_decomposition *decomposition_of(const fm_plan *plan) {
  if (plan->geometry) return plan->geometry->decomposition;
  return plan->sparse_count ? plan->sparse[0]->decomposition : NULL;
}

fm_status fmi_axes_find(const fm_plan *plan, const fmi_launch *launch, fmi_axes *axes) {
  const fmi_geometry *dense = plan->geometry;
  const fm_decomposition *d = decomposition_of(plan);
  *axes = (fmi_axes){0};
  for (int axis = 0; d && axis < d->ndim; axis++) {
    const int at = axis + 3 - d->ndim, reach = fmi_launch_reach(launch, at);
    const int64_t extent = d->whole.end[axis];
    if (reach == 0) continue;
    bool is_split = d->ranks > 1, can_wrap = false;
    if (dense) FM_TRY(survey_axis(dense, launch, axis, &is_split, &can_wrap));
    axes->wraps[at] = can_wrap && d->periodic[axis] && reach <= extent;
    const bool is_seamless = !dense && fmi_is_seamless(&plan->sparse[0]->store.view, at);
    const bool period_needs_ghosts = d->periodic[axis] && !axes->wraps[at] && !is_seamless;
    axes->is_exchanged[at] = is_split || period_needs_ghosts;
  }
  return FM_OK;
}

/* Which gets are being planned. */
typedef struct get_request {
  const fm_plan *plan;
  const fmi_launch *launch;
  bool is_swapped;
  bool for_changing_inputs; /* those that outputs replace; or else the constant ones */
  int steps;                /* in the pass that reads the ghosts */
} get_request;

/* What the slot is bound to, in the request's order of the entries. */
static const fmi_bound *bound_to(const get_request *request, int slot) {
  const fm_plan *p = request->plan;
  return &p->bound[request->is_swapped ? fmi_plan_partner(p, slot) : slot];
}

/* A fused pass computes ghost cells too, so it reads the ghosts of inputs without a reach. */
static bool needs_ghosts(const get_request *request, int slot) {
  const fm_declaration *d = &request->plan->declared->at[slot];
  const bool is_grid_input = d->access == FM_ACCESS_READ && !d->is_anywhere;
  const bool changes = fmi_plan_partner(request->plan, slot) != slot;
  const bool is_read_in_ghosts = fm_declared_neighbours(d) || request->steps > 1;
  return is_grid_input && changes == request->for_changing_inputs && is_read_in_ghosts;
}

/* One step of a star stencil reads only faces. Several steps, or a box, also read corners. */
static fm_ghost_reach ghost_reach_of(const fm_plan *p, int steps) {
  bool reads_corners = steps > 1;
  for (int slot = 0; slot < p->count; slot++)
    reads_corners |= p->declared->at[slot].has_corners != 0;
  return reads_corners ? FM_GHOST_ALL : FM_GHOST_FACES;
}

/* Each step after the first deepens the ghosts by the reach of the whole kernel. A mirror boundary
 * changes with the cells, so the get fills it too. */
static void add_dense_needs(const get_request *request, int slot, fmi_ghost_needs *needs) {
  const fm_plan *p = request->plan;
  const fm_declaration *d = &p->declared->at[slot];
  const int ndim = p->geometry->info.ndim;
  for (int axis = 0; axis < ndim; axis++) {
    const int at = axis + 3 - ndim;
    if (!p->stepper->axes.is_exchanged[at]) continue;
    const int for_later_steps = (request->steps - 1) * fmi_launch_reach(request->launch, at);
    needs->depth[axis] = fmi_max(needs->depth[axis], fmi_reach_along(d, at) + for_later_steps);
  }
  const fm_boundaries *boundaries = &p->bound[slot].boundaries;
  if (fmi_faces_have(p->geometry, boundaries, FM_BOUNDARY_MIRROR))
    needs->boundaries[bound_to(request, slot)->entry] = boundaries;
}

/* What one get moves. */
typedef struct get_contents {
  int entries[FM_MAX_SLOTS], entry_count;
  fmi_ghost_needs needs;
  bool has_mirror, has_pulls;
} get_contents;

/* With FM_PULLS, only the components that are read across a face travel. But an entry that two
 * slots read travels whole. */
static void add_slot(const get_request *request, int slot, get_contents *contents) {
  const fm_plan *p = request->plan;
  const int entry = bound_to(request, slot)->entry;
  fmi_ghost_needs *needs = &contents->needs;
  bool is_read_twice = false;
  for (int k = 0; k < contents->entry_count; k++) is_read_twice |= contents->entries[k] == entry;
  contents->entries[contents->entry_count++] = entry;
  needs->pulls[entry] = is_read_twice ? NULL : p->declared->at[slot].pulls;
  if (p->geometry) add_dense_needs(request, slot, needs);
  contents->has_pulls |= needs->pulls[entry] != NULL;
  contents->has_mirror |= needs->boundaries[entry] != NULL;
}

/* Plans the get for the grid in `first_slot`, and marks all the slots of that grid as done. If
 * there is nothing to move, it leaves `get` as it is. */
static fm_status plan_get(const get_request *request, int first_slot, bool *is_done,
                          fm_exchange **get) {
  const fm_plan *p = request->plan;
  const fmi_bound *first = bound_to(request, first_slot);
  get_contents contents = {0};
  for (int slot = first_slot; slot < p->count; slot++) {
    const bool is_same_grid = fmi_bound_field(bound_to(request, slot)) == fmi_bound_field(first);
    if (!is_same_grid || !needs_ghosts(request, slot)) continue;
    add_slot(request, slot, &contents);
    is_done[slot] = true;
  }
  if (!contents.has_mirror && !fmi_axes_are_exchanged(&p->stepper->axes)) return FM_OK;
  const fm_exchange_options options = {.size = sizeof options,
                                       .entries = contents.entries,
                                       .entry_count = contents.entry_count,
                                       .transport = p->options.transport,
                                       .reach = ghost_reach_of(p, request->steps)};
  const char *who = request->launch->who;
  if (first->given.sparse)
    return fmi_sparse_plan_get(who, first->given.sparse, &options,
                               contents.has_pulls ? contents.needs.pulls : NULL, get);
  return fmi_grid_plan_get(who, first->given.grid, &options, &contents.needs, get);
}

static fm_status plan_gets(const get_request *request, fmi_gets *gets) {
  bool is_done[FM_MAX_SLOTS] = {false};
  for (int slot = 0; slot < request->plan->count; slot++) {
    if (is_done[slot] || !needs_ghosts(request, slot)) continue;
    FM_TRY(plan_get(request, slot, is_done, &gets->at[gets->count]));
    if (gets->at[gets->count]) gets->count++;
  }
  return FM_OK;
}

static fmi_grid_entry grid_entry_of(const get_request *request, int slot) {
  const fmi_bound *bound = bound_to(request, slot);
  return (fmi_grid_entry){bound->given.grid, bound->entry};
}

/* Plans how a call fills the ghosts beyond the edges of a dense grid. The entry that an input
 * changes places with gets the same values, since it is the input of every second pass. */
static fm_status plan_faces(const get_request *request, fmi_faces *faces) {
  const fm_plan *p = request->plan;
  const char *who = request->launch->who;
  for (int slot = 0; p->geometry && slot < p->count; slot++) {
    if (!fm_declared_neighbours(&p->declared->at[slot])) continue;
    const int partner = fmi_plan_partner(p, slot);
    const fmi_grid_entry now = grid_entry_of(request, slot), next = grid_entry_of(request, partner);
    const fm_boundaries *boundaries = &p->bound[slot].boundaries;
    FM_TRY(fmi_faces_add(who, faces, now, boundaries, NULL));
    if (partner != slot) FM_TRY(fmi_faces_add(who, faces, next, boundaries, &now));
  }
  return fmi_faces_schedule(p->ctx, faces);
}

/* A launch needs the same cells in all its sparse grids, also in those whose values do not travel.
 * A get of no entries gives a grid its ghost cells. */
static fm_status add_sparse_ghost_cells(const fm_plan *p) {
  if (!fmi_axes_are_exchanged(&p->stepper->axes)) return FM_OK;
  const int no_entries = 0; /* NULL would mean all */
  const fm_exchange_options options = {.size = sizeof options,
                                       .entries = &no_entries,
                                       .transport = p->options.transport,
                                       .reach = ghost_reach_of(p, 1)};
  for (int k = 0; k < p->sparse_count; k++) FM_TRY(fm_sparse_ghost_get(p->sparse[k], &options));
  return FM_OK;
}

static fm_status plan_for_order(const fm_plan *p, const fmi_launch *launch, bool is_swapped) {
  fmi_step_ghosts *ghosts = &p->stepper->ghosts[is_swapped];
  get_request request = {.plan = p,
                         .launch = launch,
                         .is_swapped = is_swapped,
                         .for_changing_inputs = true,
                         .steps = 1};
  FM_TRY(fmi_comm_agree(p->comm, plan_faces(&request, &ghosts->before_call)));
  FM_TRY(plan_gets(&request, &ghosts->before_pass[FMI_SINGLE]));
  request.steps = p->stepper->fusion.most_steps;
  return request.steps > 1 ? plan_gets(&request, &ghosts->before_pass[FMI_FUSED]) : FM_OK;
}

static fm_status plan_all(const fm_plan *p, const fmi_launch *launch) {
  fmi_stepper *s = p->stepper;
  FM_TRY(add_sparse_ghost_cells(p));
  const get_request constants = {.plan = p, .launch = launch, .steps = s->fusion.most_steps};
  FM_TRY(plan_gets(&constants, &s->constants));
  FM_TRY(plan_for_order(p, launch, false));
  return plan_for_order(p, launch, true);
}

/* A grid's version only rises, so this sum changes whenever any of the grids does. */
static uint64_t sparse_versions(const fm_plan *p) {
  uint64_t sum = 0;
  for (int k = 0; k < p->sparse_count; k++) sum += p->sparse[k]->version;
  return sum;
}

fm_status fmi_step_ghosts_renew(const fm_plan *plan, const fmi_launch *launch, bool *are_new) {
  fmi_stepper *s = plan->stepper;
  int64_t is_stale = !s->has_ghosts || s->sparse_versions != sparse_versions(plan);
  if (plan->sparse_count) FM_TRY(fmi_comm_max(plan->comm, &is_stale));
  *are_new = is_stale;
  if (!is_stale) return FM_OK;
  FM_TRY(fmi_context_refuse_capture(launch->who, plan->ctx, FMI_STEP_BEFORE_CAPTURE));
  fmi_step_ghosts_clear(plan);
  FM_TRY(plan_all(plan, launch));
  s->has_ghosts = true;
  s->sparse_versions = sparse_versions(plan);
  return FM_OK;
}

static void clear_gets(fmi_gets *gets) {
  for (int k = 0; k < gets->count; k++) fm_exchange_destroy(gets->at[k]);
  *gets = (fmi_gets){0};
}

void fmi_step_ghosts_clear(const fm_plan *plan) {
  fmi_stepper *s = plan->stepper;
  s->has_ghosts = s->is_prepared = false;
  fmi_replay_clear(plan->ctx, &s->replay);
  clear_gets(&s->constants);
  for (fmi_step_ghosts *ghosts = s->ghosts; ghosts < s->ghosts + 2; ghosts++) {
    clear_gets(&ghosts->before_pass[FMI_SINGLE]);
    clear_gets(&ghosts->before_pass[FMI_FUSED]);
    fmi_faces_clear(plan->ctx, &ghosts->before_call);
  }
}
