/* Views of all of another view's elements, in another arrangement. */
#include "view/view.h"

fm_status fm_view_permute(fm_view view, const int *order, fm_view *out) {
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  FM_REQUIRE(out && (order || view.ndim == 0), "fm_view_permute: %s is NULL",
             out ? "order" : "out");
  fm_view result = view;
  unsigned seen = 0;
  for (int axis = 0; axis < view.ndim; axis++) {
    int from = order[axis];
    FM_REQUIRE(from >= 0 && from < view.ndim && !(seen >> from & 1),
               "fm_view_permute: order[%d] is %d; each of 0 to %d must appear once", axis, from,
               view.ndim - 1);
    seen |= 1U << from;
    result.extent[axis] = view.extent[from];
    result.stride[axis] = view.stride[from];
    if (fmi_view_is_tiled(&view, from)) result.tile.axis = axis;
  }
  *out = result;
  return FM_OK;
}

/* The view with a new shape, no tile and zero strides. */
static fm_status with_shape(const char *who, const fm_view *view, int ndim, const int64_t *extent,
                            const fm_view *out, fm_view *result) {
  FM_TRY(fmi_view_check(who, "the view", view));
  FM_REQUIRE(out && (extent || ndim == 0), "%s: %s is NULL", who, out ? "extent" : "out");
  fm_view shaped = {.data = result,
                    .type = view->type,
                    .space = view->space,
                    .device = view->device,
                    .read_only = view->read_only,
                    .ndim = ndim};
  for (int axis = 0; axis < ndim && ndim <= FM_MAX_DIMS; axis++) shaped.extent[axis] = extent[axis];
  FM_TRY(fmi_view_check(who, "the new shape", &shaped));
  shaped.data = view->data;
  *result = shaped;
  return FM_OK;
}

fm_status fm_view_broadcast(fm_view view, int ndim, const int64_t *extent, fm_view *out) {
  fm_view result;
  FM_TRY(with_shape(__func__, &view, ndim, extent, out, &result));
  if (view.tile.lanes && view.extent[view.tile.axis] == 1) view = fmi_view_simplify(view);
  int added = ndim - view.ndim;
  for (int axis = 0; axis < view.ndim; axis++) {
    FM_REQUIRE(added >= 0 && (view.extent[axis] == 1 || view.extent[axis] == extent[added + axis]),
               "fm_view_broadcast: cannot repeat %s to %s", fmi_view_text(&view).text,
               fmi_view_text(&result).text);
    if (view.extent[axis] == extent[added + axis]) result.stride[added + axis] = view.stride[axis];
  }
  result.data = view.data;
  result.tile = view.tile;
  if (view.tile.lanes) result.tile.axis += added;
  *out = fm_view_read_only(result);
  return FM_OK;
}

/* Walks both shapes from the last axis. `left` elements of the old axes taken so far, `stride`
 * apart, wait to be handed to new axes; another old axis joins them only if it continues them. */
static fm_status deal_strides(const fm_view *view, fm_view *result) {
  int from = view->ndim;
  int64_t left = 1, stride = fm_type_size(view->type);
  for (int axis = result->ndim - 1; axis >= 0; axis--) {
    int64_t extent = fmi_max(result->extent[axis], 1);
    while (left % extent != 0) {
      if (view->extent[--from] == 1) continue;
      if (fmi_view_is_tiled(view, from)) {
        FM_REQUIRE(left == 1 && extent == view->extent[from],
                   "fm_view_reshape: %s to %s would split or merge the tiled axis %d",
                   fmi_view_text(view).text, fmi_view_text(result).text, from);
        result->tile = view->tile;
        result->tile.axis = axis;
      }
      FM_REQUIRE(left == 1 || view->stride[from] == stride * left,
                 "fm_view_reshape: %s to %s needs a copy: axis %d has stride %" PRId64
                 ", not %" PRId64,
                 fmi_view_text(view).text, fmi_view_text(result).text, from, view->stride[from],
                 stride * left);
      if (left == 1) stride = view->stride[from];
      left *= view->extent[from];
    }
    result->stride[axis] = stride;
    left /= extent;
    stride = left > 1 ? stride * extent : fm_type_size(view->type);
  }
  return FM_OK;
}

fm_status fm_view_reshape(fm_view view, int ndim, const int64_t *extent, fm_view *out) {
  fm_view result;
  FM_TRY(with_shape(__func__, &view, ndim, extent, out, &result));
  FM_REQUIRE(fm_view_count(&view) == fm_view_count(&result),
             "fm_view_reshape: %s and %s differ in size", fmi_view_text(&view).text,
             fmi_view_text(&result).text);
  if (fm_view_count(&view) == 0) {
    fmi_view_pack(&result);
  } else {
    view = fmi_view_simplify(view);
    result.data = view.data;
    FM_TRY(deal_strides(&view, &result));
  }
  *out = result;
  return FM_OK;
}
