/* Views of some of another view's elements. */
#include "view/view.h"

static fm_status check_axis(const char *who, const fm_view *view, int axis, const fm_view *out) {
  FM_TRY(fmi_view_check(who, "the view", view));
  FM_REQUIRE(out, "%s: out is NULL", who);
  FM_REQUIRE(axis >= 0 && axis < view->ndim, "%s: no axis %d in a view of %d dimensions", who, axis,
             view->ndim);
  return FM_OK;
}

/* Makes index `begin` of an axis its index 0. */
static void advance(fm_view *view, int axis, int64_t begin) {
  if (fmi_view_is_tiled(view, axis))
    view->tile.first = fmi_max(view->tile.first + begin * view->tile.step, 0);
  else if (view->data)
    view->data = (char *)view->data + begin * view->stride[axis];
}

fm_view fmi_view_slice(fm_view view, int axis, int64_t begin, int64_t end) {
  advance(&view, axis, begin);
  view.extent[axis] = end - begin;
  return view;
}

fm_status fm_view_slice(fm_view view, int axis, int64_t begin, int64_t end, fm_view *out) {
  FM_TRY(check_axis(__func__, &view, axis, out));
  FM_REQUIRE(begin >= 0 && begin <= end,
             "fm_view_slice: range [%" PRId64 ", %" PRId64 ") of axis %d %s", begin, end, axis,
             begin < 0 ? "starts below 0" : "ends before it starts");
  FM_REQUIRE(end <= view.extent[axis],
             "fm_view_slice: range [%" PRId64 ", %" PRId64 ") exceeds extent %" PRId64
             " of axis %d",
             begin, end, view.extent[axis], axis);
  *out = fmi_view_slice(view, axis, begin, end);
  return FM_OK;
}

fm_status fm_view_window(fm_view view, const int64_t *offset, const int64_t *extent, fm_view *out) {
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  FM_REQUIRE(out && (view.ndim == 0 || (offset && extent)), "fm_view_window: %s is NULL",
             !out     ? "out"
             : offset ? "extent"
                      : "offset");
  for (int axis = 0; axis < view.ndim; axis++) {
    FM_REQUIRE(offset[axis] >= 0 && extent[axis] >= 0 &&
                   extent[axis] <= view.extent[axis] - offset[axis],
               "fm_view_window: offset %" PRId64 " and extent %" PRId64
               " do not lie within extent %" PRId64 " of axis %d",
               offset[axis], extent[axis], view.extent[axis], axis);
    view = fmi_view_slice(view, axis, offset[axis], offset[axis] + extent[axis]);
  }
  *out = view;
  return FM_OK;
}

fm_status fm_view_step(fm_view view, int axis, int64_t step, fm_view *out) {
  FM_TRY(check_axis(__func__, &view, axis, out));
  FM_REQUIRE(step != 0, "fm_view_step: the step of axis %d is 0; use fm_view_broadcast to repeat",
             axis);
  int64_t last = view.extent[axis] - 1;
  if (last > 0) {
    if (step < 0) advance(&view, axis, last);
    view.extent[axis] = fmi_abs(last / step) + 1;
    if (view.extent[axis] > 1)
      *(fmi_view_is_tiled(&view, axis) ? &view.tile.step : &view.stride[axis]) *= step;
  }
  *out = view;
  return FM_OK;
}

fm_view fmi_view_index(fm_view view, int axis, int64_t index) {
  if (view.data) view.data = (char *)view.data + fm_view_axis_offset(&view, axis, index);
  if (fmi_view_is_tiled(&view, axis)) view.tile = (fm_tile){0};
  if (view.tile.lanes && view.tile.axis > axis) view.tile.axis--;
  view.ndim--;
  for (int k = axis; k < view.ndim; k++) {
    view.extent[k] = view.extent[k + 1];
    view.stride[k] = view.stride[k + 1];
  }
  view.extent[view.ndim] = view.stride[view.ndim] = 0;
  return view;
}

fm_status fm_view_index(fm_view view, int axis, int64_t index, fm_view *out) {
  FM_TRY(check_axis(__func__, &view, axis, out));
  FM_REQUIRE(index >= 0 && index < view.extent[axis],
             "fm_view_index: index %" PRId64 " is outside [0, %" PRId64 ") on axis %d", index,
             view.extent[axis], axis);
  *out = fmi_view_index(view, axis, index);
  return FM_OK;
}
