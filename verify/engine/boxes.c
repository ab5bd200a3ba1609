/* Asks a kernel where its arrays lie, and works out their ghosts. */
#include "engine/trial.h"

#include "engine/inputs.h"
#include "engine/particles.h"

#include <stdlib.h>

enum { DEFAULT_LANES = 32 };

fmv_box_kind fmv_ghost_kind(const fm_array *array) {
  return array->flags & FM_ARRAY_GHOSTS_GIVEN    ? FMV_GIVEN_GHOSTS
         : array->flags & FM_ARRAY_GHOSTS_FILLED ? FMV_FILLED_GHOSTS
                                                 : FMV_USED_GHOSTS;
}

void fmv_trial_drop_boxes(fmv_trial *trial) {
  while (trial->boxes.count > 0) free(trial->boxes.at[--trial->boxes.count].locator.segments);
}

static fm_status check_box(const fmv_trial *trial, const fmv_box *box) {
  const char *name = trial->problem.array[box->array].name;
  FM_REQUIRE(box->block, "%s is not in memory from the run's context", name);
  int64_t begin, end, before = box->locator.base - box->block->data;
  fmv_locator_bounds(&box->locator, &begin, &end);
  FM_REQUIRE(before + begin >= 0 && before + end <= box->block->bytes,
             "by the documented layout, %s does not fit in its buffer", name);
  return FM_OK;
}

/* An empty box is kept if it has a buffer, which must stay unchanged too. */
fm_status fmv_trial_add_box(fmv_trial *trial, fmv_box box) {
  box.block = fmv_arena_find(&trial->site->arena, box.locator.base);
  fm_status status = box.locator.count ? check_box(trial, &box) : FM_OK;
  if (status == FM_OK && box.block) status = FMV_APPEND(&trial->boxes, &box);
  if (status != FM_OK || !box.block) free(box.locator.segments);
  return status;
}

/* The boxes of one array, as they are being found. */
typedef struct finding {
  fmv_trial *trial;
  int array;
  fmv_patch_cursor cursor;
} finding;

static fm_status add_box(finding *f, const fm_placement *placement, fmv_box_kind kind,
                         bool is_face) {
  const fm_array *array = &f->trial->problem.array[f->array];
  fmv_box box = {.array = f->array, .kind = kind, .is_face = is_face};
  FM_TRY(fmv_locate(array, placement, &f->cursor, &box.locator));
  FM_TRY(fmv_trial_add_box(f->trial, box));
  if (!(array->flags & FM_ARRAY_OWNS_PADDING)) return FM_OK;
  box.kind = FMV_WORK_SPACE;
  box.locator = fmv_locate_padding(&box.locator);
  return box.locator.count ? fmv_trial_add_box(f->trial, box) : FM_OK;
}

/* Cuts each axis of a patch with its ghosts where its own cells or a period begin or end. Every
 * box of ghosts that is left mirrors a box of the array, or lies beyond a fixed edge. */
static fm_status add_ghosts(finding *f, fm_placement p, fmv_box_kind kind, int axis, int sides) {
  const fm_geometry *grid = p.grid;
  if (sides > 1 && f->trial->problem.array[f->array].flags & FM_ARRAY_ONLY_FACES) return FM_OK;
  if (axis == grid->ndim || axis == FM_MAX_GRID_DIMS)
    return sides ? add_box(f, &p, kind, sides == 1) : FM_OK;
  const fm_box *owned = &p.patches[p.patch].owned;
  int64_t begin = owned->begin[axis], end = owned->end[axis], period = grid->shape[axis];
  for (int64_t at = begin - grid->ghost[axis], next; at < end + grid->ghost[axis]; at = next) {
    int64_t image = (at % period + period) % period, limit = at < begin ? begin
                                                             : at < end ? end
                                                                        : end + grid->ghost[axis];
    next = at + period - image < limit ? at + period - image : limit;
    p.origin[axis] = image;
    p.first[axis] = at - begin;
    p.extent[axis] = next - at;
    FM_TRY(add_ghosts(f, p, image != at && !grid->periodic[axis] ? FMV_ZERO_GHOSTS : kind, axis + 1,
                      sides + (at != begin)));
  }
  return FM_OK;
}

int fmv_trial_placements(const fmv_trial *trial, int array, bool after) {
  const fm_array *a = &trial->problem.array[array];
  const bool is_gone = a->flags & FM_ARRAY_MOVES && !(a->role & (after ? FM_ROLE_OUT : FM_ROLE_IN));
  if (is_gone || a->flags & FM_ARRAY_STRUCTURE || (after && fmv_is_reordered(a))) return 0;
  return a->flags & FM_ARRAY_PLACED ? trial->run.boxes : 1;
}

fm_placement fmv_trial_placement(const fmv_trial *trial, int array, int number) {
  const fm_array *a = &trial->problem.array[array];
  fm_placement p = fmv_placement_of(a);
  p.base = trial->view[array].data;
  if (a->flags & FM_ARRAY_PLACED) trial->run.c->kernel->place(&trial->run, array, number, &p);
  if (p.layout == FM_LAYOUT_AOSOA && p.lanes == 0) p.lanes = DEFAULT_LANES;
  return p;
}

static fm_status locate_box(finding *f, int number) {
  fmv_trial *trial = f->trial;
  const int k = f->array;
  const fm_array *array = &trial->problem.array[k];
  fm_placement p = fmv_trial_placement(trial, k, number);
  if (p.sparse) return fmv_trial_locate_sparse(trial, k, &p);
  for (int axis = 0; axis < array->ndim; axis++)
    FM_REQUIRE(p.origin[axis] >= 0 && p.extent[axis] >= 0 &&
                   p.origin[axis] + p.extent[axis] <= array->shape[axis],
               "the kernel places a box outside %s on axis %d", array->name, axis);
  FM_TRY(add_box(f, &p, FMV_ELEMENTS, false));
  if (!p.grid || !(array->flags & FMV_GHOST_FLAGS)) return FM_OK;
  FM_TRY(add_ghosts(f, p, fmv_ghost_kind(array), 0, 0));
  if (!p.twin) return FM_OK;
  p.base = p.twin;
  FM_TRY(add_box(f, &p, FMV_WORK_SPACE, false));
  return add_ghosts(f, p, FMV_WORK_SPACE, 0, 0);
}

/* All of a grid's storage for an entry. It must follow the other boxes, since comparing it paints
 * over them. */
static fm_status add_grid_padding(finding *f) {
  const fm_placement cells = fmv_trial_placement(f->trial, f->array, 0);
  if (!cells.grid) return FM_OK;
  const fm_entry *entry = &cells.record->entry[cells.entry];
  const fm_array storage = {.type = entry->type,
                            .ndim = 3,
                            .shape = {cells.capacity, entry->rows ? entry->rows : 1,
                                      entry->columns ? entry->columns : 1}};
  const fm_placement whole = fmv_placement_in_field(&storage, &cells);
  fmv_box box = {.array = f->array, .kind = FMV_WORK_SPACE};
  FM_TRY(fmv_locate(&storage, &whole, &f->cursor, &box.locator));
  return fmv_trial_add_box(f->trial, box);
}

fm_status fmv_trial_locate_array(fmv_trial *trial, int array, bool after) {
  finding f = {.trial = trial, .array = array};
  const int placements = fmv_trial_placements(trial, array, after);
  for (int number = 0; number < placements; number++) FM_TRY(locate_box(&f, number));
  const bool owns_padding = trial->problem.array[array].flags & FM_ARRAY_OWNS_PADDING;
  return placements && owns_padding ? add_grid_padding(&f) : FM_OK;
}

fm_status fmv_trial_locate(fmv_trial *trial, bool after) {
  fmv_trial_drop_boxes(trial);
  for (int k = 0; k < trial->problem.array_count; k++)
    FM_TRY(fmv_trial_locate_array(trial, k, after));
  return FM_OK;
}

/* The host reads an input that it has already written faster than it makes it again. */
static fmv_source source_of(const fmv_trial *trial, const fmv_box *box, fm_role side) {
  if (box->kind == FMV_ZERO_GHOSTS) return FMV_ZEROS;
  if (!fmv_box_has_values(box)) return FMV_ANYTHING;
  if (side == FM_ROLE_OUT) return trial->values->is_expected ? FMV_HELD : FMV_ANYTHING;
  if (!trial->values->input[box->array]) return FMV_ZEROS;
  const bool is_at_hand =
      trial->values->is_written[box->array] && box->block->space != FM_SPACE_DEVICE;
  return fmv_input_follows_recipe(trial, box->array) && !is_at_hand ? FMV_RECIPE : FMV_HELD;
}

fmv_job fmv_trial_job(const fmv_trial *trial, const fmv_box *box, char *image, fm_role side) {
  const int k = box->array;
  fmv_job job = {.locator = box->locator,
                 .source = source_of(trial, box, side),
                 .criterion = fmv_values_criterion(trial->values, &trial->problem, k)};
  job.locator.base = image + (box->locator.base - box->block->data);
  if (job.source == FMV_RECIPE) job.recipe = fmv_input_recipe(trial, k);
  if (job.source != FMV_HELD) return job;
  job.held = fmv_ranges_of(&trial->share[k].held);
  job.values = side == FM_ROLE_OUT ? trial->values->expected[k] : fmv_input_held(trial, k);
  return job;
}
