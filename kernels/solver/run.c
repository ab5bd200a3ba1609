/* A solver's grids and plan.
 *
 * On a dense grid, the slots that change places lie in two twin grids, with a pair at the same
 * entry of each. The others lie in a third. On a sparse grid, every slot is an entry of the one
 * grid. */
#include "solver/slots.h"

#include "grid/family.h"
#include "sparse/family.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct state {
  fmk_slots slots;
  fmk_grids twins, others;
  fmk_sparse sparse;
  int entry[FM_MAX_SLOTS];
  char name[FM_MAX_SLOTS][sizeof "slot 31"];
  fm_plan *plan;
  bool is_swapped;
  _Alignas(16) char args[FM_MAX_ARGS_BYTES];
} state;

static state *state_of(const fm_run *run) {
  return *(state **)run->state;
}

static bool has_partner(const state *s, int slot) {
  return s->slots.partner[slot] != slot;
}

static bool is_in_second_twin(const state *s, int slot) {
  return s->slots.info[slot].becomes >= 0;
}

static void add_entry(state *s, int slot, fm_record *record) {
  const fm_slot_info *info = &s->slots.info[slot];
  snprintf(s->name[slot], sizeof *s->name, "slot %u", (unsigned)slot % FM_MAX_SLOTS);
  s->entry[slot] = record->count;
  record->entry[record->count++] =
      (fm_entry){s->name[slot], info->type, info->rows, info->columns, 0};
}

static fm_status create_dense(fm_run *run, state *s) {
  for (int slot = 0; slot < s->slots.count; slot++) {
    if (!fmk_slot_is_entry(&s->slots.info[slot]) || is_in_second_twin(s, slot)) continue;
    add_entry(s, slot, has_partner(s, slot) ? &s->twins.record : &s->others.record);
    s->entry[s->slots.partner[slot]] = s->entry[slot];
  }
  const int64_t width = fmk_slots_width(run->c, &s->slots);
  if (!s->twins.record.count) return fmk_grids_set_up(run, &s->others, width, false);
  FM_TRY(fmk_grids_set_up(run, &s->twins, width, true));
  *s->others.layout = *s->twins.layout;
  s->others.row_alignment = fm_record_row_alignment(&s->twins.record);
  if (!s->others.record.count) return FM_OK;
  return fm_grid_create_like(*s->twins.grid, s->others.record.entry, s->others.record.count, NULL,
                             s->others.grid);
}

static fm_status create_sparse(fm_run *run, state *s) {
  for (int slot = 0; slot < s->slots.count; slot++)
    if (fmk_slot_is_entry(&s->slots.info[slot])) add_entry(s, slot, &s->sparse.record);
  FM_TRY(fmk_sparse_create(run, &s->sparse, s->slots.reach));
  return fmk_sparse_activate(&s->sparse);
}

/* The harness has put zeros beyond the fixed edges of all grids. */
static fm_binding binding_of(const fm_run *run, const state *s, int slot) {
  static const fm_boundary preset = {FM_BOUNDARY_PRESET, 0};
  static fm_boundaries faces;
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    faces.face[axis][0] = faces.face[axis][1] = preset;
  const fm_slot_info *info = &s->slots.info[slot];
  if (info->op) return (fm_binding){.view = run->array[s->slots.array[slot]]};
  if (!fmk_slot_is_entry(info)) return (fm_binding){0};
  if (s->slots.is_sparse) return (fm_binding){.sparse = s->sparse.grid, .entry = s->name[slot]};
  const fmk_grids *grids = has_partner(s, slot) ? &s->twins : &s->others;
  return (fm_binding){.grid = grids->grid[is_in_second_twin(s, slot)],
                      .entry = grids->record.entry[s->entry[slot]].name,
                      .boundaries = &faces};
}

static fm_status take_steps(state *s, int64_t steps) {
  const fm_solver *solver = s->slots.solver;
  return fm_plan_step(s->plan, steps, solver->set_args ? s->args : solver->args,
                      fm_kernel_args_bytes(solver->body), &s->is_swapped);
}

fm_status fm_solver_set_up(fm_run *run) {
  state *s = *(state **)run->state = calloc(1, sizeof *s);
  if (!s) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  FM_TRY(fmk_slots_of(run->c, &s->slots));
  FM_TRY(s->slots.is_sparse ? create_sparse(run, s) : create_dense(run, s));
  const fm_solver *solver = s->slots.solver;
  if (solver->set_args) solver->set_args(run->c, s->args);
  fm_binding bindings[FM_MAX_SLOTS];
  for (int slot = 0; slot < s->slots.count; slot++) bindings[slot] = binding_of(run, s, slot);
  fm_plan_options options = fmk_plan_options(run->c);
  options.fuse = fm_case_is(run->c, "fuse", "auto") ? 0 : (int)fmk_slots_fused(run->c, &s->slots);
  FM_TRY(fm_plan_create(run->ctx, solver->body, bindings, s->slots.count, &options, &s->plan));
  return fmk_sparse_note(&s->sparse, take_steps(s, 0));
}

static void place_slot(const state *s, int slot, int box, fm_placement *placement) {
  const int partner = s->slots.partner[slot];
  const bool has_twin = s->slots.array[partner] < 0; /* a successor, which is work space */
  if (s->slots.is_sparse) {
    fmk_sparse_place_in(&s->sparse, s->entry[s->is_swapped ? partner : slot], FMK_COORDS,
                        placement);
    if (has_twin) placement->twin_entry = s->entry[s->is_swapped ? slot : partner];
    return;
  }
  const fmk_grids *grids = has_partner(s, slot) ? &s->twins : &s->others;
  const int which = has_partner(s, slot) && is_in_second_twin(s, slot) != s->is_swapped;
  fmk_grids_place_patch(grids, which, s->entry[slot], box, placement);
  if (has_twin) placement->twin = fm_field_data(fm_grid_field(grids->grid[!which]));
}

void fm_solver_place(const fm_run *run, int array, int box, fm_placement *placement) {
  const state *s = state_of(run);
  for (int slot = 0; slot < s->slots.count; slot++)
    if (s->slots.array[slot] == array) place_slot(s, slot, box, placement);
}

static fm_status name_share(const fm_run *run, int array, fm_range_visitor visit, void *user) {
  return fmk_sparse_name_share(run, &state_of(run)->sparse, array, visit, user);
}

static void refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                   void *data) {
  (void)seed;
  const state *s = state_of(run);
  if (s->slots.is_sparse) fmk_sparse_write_structure(&s->sparse, array, first, count, data);
  for (int slot = 0; slot < s->slots.count; slot++)
    if (s->slots.array[slot] == array)
      s->slots.solver->slot[slot].refine(run->c, &run->problem->array[array], first, count, data);
}

const fm_sharing fm_solver_sharing = {name_share, refine, fmk_solver_survey};

fm_status fm_solver_reset(fm_run *run) {
  state_of(run)->is_swapped = false;
  return FM_OK;
}

fm_status fm_solver_run(fm_run *run) {
  state *s = state_of(run);
  return take_steps(s, s->slots.has_state ? run->steps : 1);
}

void fm_solver_tear_down(fm_run *run) {
  state *s = state_of(run);
  if (!s) return;
  fm_plan_destroy(s->plan);
  fmk_grids_clear(&s->twins);
  fmk_grids_clear(&s->others);
  fmk_sparse_clear(run->ctx, &s->sparse);
  free(s);
}
