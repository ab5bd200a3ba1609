/* Asks a kernel where its arrays lie, and works out their ghosts. */
#include "engine/trial.h"

#include <stdlib.h>

enum { DEFAULT_LANES = 32 };

fmv_box_kind fmv_ghost_kind(const fm_array *array) {
  return array->flags & FM_ARRAY_GHOSTS_GIVEN    ? FMV_GIVEN_GHOSTS
         : array->flags & FM_ARRAY_GHOSTS_FILLED ? FMV_FILLED_GHOSTS
                                                 : FMV_WORK_SPACE;
}

void fmv_trial_drop_boxes(fmv_trial *trial) {
  while (trial->box_count > 0) free(trial->boxes[--trial->box_count].locator.listed);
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
  if (status == FM_OK && trial->box_count == trial->box_room) {
    fmv_box *grown = realloc(trial->boxes, (size_t)(2 * trial->box_room + 8) * sizeof *grown);
    if (grown) trial->boxes = grown;
    if (grown)
      trial->box_room = 2 * trial->box_room + 8;
    else
      status = FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  }
  if (status == FM_OK && box.block)
    trial->boxes[trial->box_count++] = box;
  else
    free(box.locator.listed);
  return status;
}

static fm_status add_box(fmv_trial *trial, int k, const fm_placement *placement, fmv_box_kind kind,
                         bool is_face) {
  fmv_box box = {.array = k, .kind = kind, .is_face = is_face};
  FM_TRY(fmv_locate(&trial->problem.array[k], placement, &box.locator));
  return fmv_trial_add_box(trial, box);
}

/* Cuts each axis of a patch with its ghosts where its own cells or a period begin or end. Every
 * box of ghosts that is left mirrors a box of the array, or lies beyond a fixed edge. */
static fm_status add_ghosts(fmv_trial *trial, int k, fm_placement p, fmv_box_kind kind, int axis,
                            int sides) {
  const fm_geometry *grid = p.grid;
  if (sides > 1 && trial->problem.array[k].flags & FM_ARRAY_ONLY_FACES) return FM_OK;
  if (axis == grid->ndim || axis == FM_MAX_GRID_DIMS)
    return sides ? add_box(trial, k, &p, kind, sides == 1) : FM_OK;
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
    FM_TRY(add_ghosts(trial, k, p, image != at && !grid->periodic[axis] ? FMV_ZERO_GHOSTS : kind,
                      axis + 1, sides + (at != begin)));
  }
  return FM_OK;
}

int fmv_trial_placements(const fmv_trial *trial, int array, bool after) {
  const fm_array *a = &trial->problem.array[array];
  const bool is_gone = a->flags & FM_ARRAY_MOVES && !(a->role & (after ? FM_ROLE_OUT : FM_ROLE_IN));
  if (is_gone || a->flags & FM_ARRAY_STRUCTURE) return 0;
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

static fm_status locate_box(fmv_trial *trial, int k, int number) {
  const fm_array *array = &trial->problem.array[k];
  fm_placement p = fmv_trial_placement(trial, k, number);
  if (p.sparse) return fmv_trial_locate_sparse(trial, k, &p);
  for (int axis = 0; axis < array->ndim; axis++)
    FM_REQUIRE(p.origin[axis] >= 0 && p.extent[axis] >= 0 &&
                   p.origin[axis] + p.extent[axis] <= array->shape[axis],
               "the kernel places a box outside %s on axis %d", array->name, axis);
  FM_TRY(add_box(trial, k, &p, FMV_ELEMENTS, false));
  if (!p.grid || !(array->flags & FMV_GHOST_FLAGS)) return FM_OK;
  FM_TRY(add_ghosts(trial, k, p, fmv_ghost_kind(array), 0, 0));
  if (!p.twin) return FM_OK;
  p.base = p.twin;
  FM_TRY(add_box(trial, k, &p, FMV_WORK_SPACE, false));
  return add_ghosts(trial, k, p, FMV_WORK_SPACE, 0, 0);
}

fm_status fmv_trial_locate(fmv_trial *trial, bool after) {
  fmv_trial_drop_boxes(trial);
  for (int k = 0; k < trial->problem.array_count; k++)
    for (int number = 0; number < fmv_trial_placements(trial, k, after); number++)
      FM_TRY(locate_box(trial, k, number));
  return FM_OK;
}
