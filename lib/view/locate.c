/* Where one view lies in another. */
#include "view/solve.h"
#include "view/view.h"

#include <string.h>

/* The index in `parent` of the element at `address`, with no axis above `most`. */
static bool find(const fm_view *parent, const void *address, const int64_t *most, int64_t *index) {
  const fm_tile *tile = &parent->tile;
  fmi_sum sum = {0};
  for (int axis = 0; axis < parent->ndim; axis++) {
    if (most[axis] < 0) return false;
    fmi_sum_add(&sum, parent->stride[axis],
                fmi_view_is_tiled(parent, axis) ? tile->lanes - 1 : most[axis]);
  }
  int64_t first_tile = 0;
  if (tile->lanes) {
    int64_t last = fmi_max(tile->first + most[tile->axis] * tile->step, 0);
    first_tile = fmi_min(tile->first, last) / tile->lanes;
    fmi_sum_add(&sum, tile->stride, fmi_max(tile->first, last) / tile->lanes - first_tile);
  }
  int64_t x[FMI_MAX_TERMS];
  int64_t distance = fmi_address(address) - fmi_address(parent->data) - first_tile * tile->stride;
  if (fmi_solve(&sum, distance, distance, x) != FMI_YES) return false;
  if (tile->lanes) {
    int64_t steps = (first_tile + x[parent->ndim]) * tile->lanes + x[tile->axis] - tile->first;
    x[tile->axis] = steps / tile->step;
    if (steps % tile->step != 0 || x[tile->axis] < 0 || x[tile->axis] > most[tile->axis])
      return false;
  }
  memcpy(index, x, (size_t)parent->ndim * sizeof *index);
  return true;
}

/* Whether the view's axes are the parent's own, so that its extents count in the parent's steps. */
static bool is_window(const fm_view *view, const fm_view *parent) {
  bool same = view->ndim == parent->ndim && view->tile.lanes == parent->tile.lanes &&
              (!view->tile.lanes ||
               (view->tile.axis == parent->tile.axis && view->tile.step == parent->tile.step));
  for (int axis = 0; same && axis < view->ndim; axis++)
    same = view->stride[axis] == parent->stride[axis];
  return same;
}

/* A window must fit whole. Of any other view, the second and last element of each axis are tried.
 */
static bool lies_in(const fm_view *view, const fm_view *parent, int64_t *offset) {
  int64_t most[FM_MAX_DIMS], index[FM_MAX_DIMS] = {0}, ignored[FM_MAX_DIMS];
  bool window = is_window(view, parent), empty = fm_view_count(view) == 0;
  if (!view->data || !parent->data) return empty && view->data == parent->data;
  for (int axis = 0; axis < parent->ndim; axis++)
    most[axis] = parent->extent[axis] - (window ? view->extent[axis] : 1);
  if (!find(parent, fm_view_at(view, NULL), most, offset)) return false;
  for (int k = 0; !window && !empty && k < 2 * view->ndim; k++) {
    int64_t last = view->extent[k / 2] - 1;
    index[k / 2] = k % 2 ? last : fmi_min(last, 1);
    if (!find(parent, fm_view_at(view, index), most, ignored)) return false;
  }
  return true;
}

fm_status fm_view_offsets(fm_view view, fm_view parent, int64_t *offset) {
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  FM_TRY(fmi_view_check(__func__, "parent", &parent));
  FM_REQUIRE(offset || parent.ndim == 0, "fm_view_offsets: offset is NULL");
  int64_t found[FM_MAX_DIMS] = {0};
  FM_REQUIRE(view.type == parent.type && view.space == parent.space &&
                 lies_in(&view, &parent, found),
             "fm_view_offsets: %s at %p does not lie in %s at %p", fmi_view_text(&view).text,
             view.data, fmi_view_text(&parent).text, parent.data);
  for (int axis = 0; axis < parent.ndim; axis++) offset[axis] = found[axis];
  return FM_OK;
}
