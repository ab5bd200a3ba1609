/* Making and checking views. */
#include "view/view.h"

#include "core/context.h"

#include <stdio.h>

fmi_shape_text fmi_view_text(const fm_view *view) {
  fmi_shape_text shape;
  char *at = shape.text + sprintf(shape.text, "%s (", fm_type_name(view->type));
  for (int axis = 0; axis < view->ndim; axis++)
    at += sprintf(at, "%s%" PRId64, axis ? ", " : "", view->extent[axis]);
  sprintf(at, ")");
  return shape;
}

/* Adds count * |stride| to a span, and says whether it stays within bounds. */
static bool extend(int64_t *span, int64_t count, int64_t stride) {
  int64_t bytes;
  if (stride < -FMI_MAX_SPAN || stride > FMI_MAX_SPAN) return false;
  if (__builtin_mul_overflow(count, fmi_abs(stride), &bytes) || bytes > FMI_MAX_SPAN) return false;
  return (*span += bytes) <= FMI_MAX_SPAN;
}

static fm_status check_shape(const char *who, const char *name, const fm_view *view) {
  FM_REQUIRE(view->ndim >= 0 && view->ndim <= FM_MAX_DIMS,
             "%s: %s has %d dimensions; 0 to %d are allowed", who, name, view->ndim, FM_MAX_DIMS);
  int64_t bytes = fm_type_size(view->type);
  FM_REQUIRE(fm_type_is_valid(view->type), "%s: %s has type %d, which is not an fm_type", who, name,
             (int)view->type);
  for (int axis = 0; axis < view->ndim; axis++) {
    FM_REQUIRE(view->extent[axis] >= 0, "%s: %s has the negative extent %" PRId64 " on axis %d",
               who, name, view->extent[axis], axis);
    FM_REQUIRE(!__builtin_mul_overflow(bytes, fmi_max(view->extent[axis], 1), &bytes) &&
                   bytes <= FMI_MAX_SPAN,
               "%s: %s, %s, holds more than 2^58 bytes", who, name, fmi_view_text(view).text);
  }
  return FM_OK;
}

static fm_status check_tile(const char *who, const char *name, const fm_view *view, int64_t *span) {
  const fm_tile *tile = &view->tile;
  FM_REQUIRE(fmi_is_power_of_two(tile->lanes),
             "%s: %s has %" PRId64 " lanes, which is not a power of two", who, name, tile->lanes);
  FM_REQUIRE(tile->axis >= 0 && tile->axis < view->ndim, "%s: %s tiles axis %d of %d", who, name,
             tile->axis, view->ndim);
  int64_t steps = fmi_max(view->extent[tile->axis] - 1, 0), reach = 0;
  FM_REQUIRE(tile->step != 0 && extend(&reach, steps, tile->step) &&
                 extend(&reach, 1, tile->first) && tile->first >= 0 &&
                 tile->first + steps * tile->step >= 0,
             "%s: %s has a tile with first %" PRId64 " and step %" PRId64
             "; the step must not be 0, and every position must be from 0 to 2^58",
             who, name, tile->first, tile->step);
  int64_t last = fmi_max(tile->first, tile->first + steps * tile->step);
  FM_REQUIRE(extend(span, last / tile->lanes, tile->stride) &&
                 extend(span, tile->lanes, view->stride[tile->axis]),
             "%s: the tiles of %s span more than 2^58 bytes", who, name);
  return FM_OK;
}

fm_status fmi_view_check(const char *who, const char *name, const fm_view *view) {
  FM_TRY(check_shape(who, name, view));
  FM_REQUIRE(view->space >= FM_SPACE_HOST && view->space <= FM_SPACE_DEVICE,
             "%s: %s has space %d; a view is in host, pinned or device memory", who, name,
             (int)view->space);
  FM_REQUIRE(!(view->reserved_flags | view->tile.reserved | view->reserved[0] | view->reserved[1] |
               view->reserved[2]),
             "%s: %s has reserved members that are not 0", who, name);
  int64_t span = 0;
  if (view->tile.lanes) FM_TRY(check_tile(who, name, view, &span));
  for (int axis = 0; axis < view->ndim; axis++)
    FM_REQUIRE(fmi_view_is_tiled(view, axis) ||
                   extend(&span, fmi_max(view->extent[axis] - 1, 0), view->stride[axis]),
               "%s: %s spans more than 2^58 bytes with stride %" PRId64 " on axis %d", who, name,
               view->stride[axis], axis);
  FM_REQUIRE(view->data || fm_view_count(view) == 0, "%s: %s is not empty, but its data is NULL",
             who, name);
  return FM_OK;
}

fm_status fm_view_check(fm_view view) {
  return fmi_view_check(__func__, "the view", &view);
}

fm_status fmi_view_check_writable(const char *who, const char *name, const fm_view *view) {
  FM_TRY(fmi_view_check(who, name, view));
  FM_REQUIRE(!view->read_only, "%s: %s is read-only", who, name);
  return FM_OK;
}

bool fmi_view_is_aligned(const fm_view *view) {
  int64_t bits = fmi_address(view->data) | (view->tile.lanes ? view->tile.stride : 0);
  for (int axis = 0; axis < view->ndim; axis++)
    if (view->extent[axis] > 1 || fmi_view_is_tiled(view, axis)) bits |= view->stride[axis];
  return (bits & (fm_type_size(view->type) - 1)) == 0 || fm_view_count(view) == 0;
}

fm_status fmi_view_check_aligned(const char *who, const char *name, const fm_view *view) {
  FM_REQUIRE(fmi_view_is_aligned(view),
             "%s: the address %p or a stride of %s is not a multiple of its %d-byte scalar", who,
             view->data, name, fm_type_size(view->type));
  return FM_OK;
}

bool fmi_view_same_shape(const fm_view *a, const fm_view *b) {
  if (a->ndim != b->ndim) return false;
  for (int axis = 0; axis < a->ndim; axis++)
    if (a->extent[axis] != b->extent[axis]) return false;
  return true;
}

void fmi_view_pack(fm_view *view) {
  int64_t stride = fm_type_size(view->type);
  view->tile = (fm_tile){0};
  for (int axis = view->ndim - 1; axis >= 0; axis--) {
    view->stride[axis] = stride;
    stride *= fmi_max(view->extent[axis], 1);
  }
}

fm_view fmi_view_simplify(fm_view view) {
  const fm_tile tile = view.tile;
  if (!tile.lanes) return view;
  int64_t extent = view.extent[tile.axis], stride = view.stride[tile.axis];
  int64_t last = tile.first + fmi_max(extent - 1, 0) * tile.step;
  if (extent > 2 && tile.first / tile.lanes != last / tile.lanes && tile.step % tile.lanes != 0 &&
      tile.stride != tile.lanes * stride)
    return view;
  int64_t start = fm_view_axis_offset(&view, tile.axis, 0);
  if (extent > 1) view.stride[tile.axis] = fm_view_axis_offset(&view, tile.axis, 1) - start;
  if (view.data) view.data = (char *)view.data + start;
  view.tile = (fm_tile){0};
  return view;
}

fm_view fmi_list_at(const fm_context *ctx, void *data, fm_type type, int64_t count) {
  return (fm_view){.data = data,
                   .type = type,
                   .space = fm_context_space(ctx),
                   .device = ctx->device,
                   .ndim = 1,
                   .extent = {count},
                   .stride = {fm_type_size(type)}};
}

fm_status fm_view_wrap(const fm_context *ctx, fm_space space, void *data, fm_type type, int ndim,
                       const int64_t *extent, const int64_t *stride, fm_view *out) {
  FM_REQUIRE(out && (extent || ndim == 0), "fm_view_wrap: %s is NULL", out ? "extent" : "out");
  FM_TRY(fmi_context_resolve(__func__, ctx, &space));
  fm_view view = {.data = data, .type = type, .space = space, .ndim = ndim};
  if (space == FM_SPACE_DEVICE) view.device = fm_context_device(ctx);
  for (int axis = 0; axis < ndim && ndim <= FM_MAX_DIMS; axis++) {
    view.extent[axis] = extent[axis];
    if (stride) view.stride[axis] = stride[axis];
  }
  FM_TRY(check_shape(__func__, "the view", &view));
  if (!stride) fmi_view_pack(&view);
  FM_TRY(fmi_view_check(__func__, "the view", &view));
  *out = view;
  return FM_OK;
}

bool fm_view_is_packed(fm_view view) {
  if (fm_view_check(view) != FM_OK) return false;
  fm_view packed = view = fmi_view_simplify(view);
  fmi_view_pack(&packed);
  bool same = !view.tile.lanes;
  for (int axis = 0; axis < view.ndim; axis++)
    same &= view.extent[axis] == 1 || view.stride[axis] == packed.stride[axis];
  return same || fm_view_count(&view) == 0;
}

fm_view fm_view_read_only(fm_view view) {
  view.read_only = 1;
  return view;
}
