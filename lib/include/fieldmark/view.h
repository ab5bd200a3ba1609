/* A view describes N-dimensional data that it does not own. Pass it by value to host or device
 * code. Calls that derive a view never touch the data, keep it read-only if it was, and leave
 * `*out` alone on failure. */
#ifndef FIELDMARK_VIEW_H
#define FIELDMARK_VIEW_H

#include <fieldmark/context.h>
#include <fieldmark/type.h>

#define FM_MAX_DIMS 8

/* Makes one axis advance in tiles, as the element axis of an AoSoA field does. With
 * j = first + i * step, index i adds (j / lanes) * tile.stride + (j % lanes) * stride[axis]. */
typedef struct fm_tile {
  int64_t lanes; /* a power of two, or 0 if no axis is tiled */
  int64_t stride;
  int64_t first;
  int64_t step;
  int32_t axis;
  int32_t reserved;
} fm_tile;

typedef struct fm_view {
  void *data; /* the element at index 0; with a tile, where j would be 0 */
  fm_type type;
  fm_space space;
  int32_t device; /* counts only in FM_SPACE_DEVICE */
  int32_t read_only;
  int32_t ndim;
  int32_t reserved_flags;
  int64_t extent[FM_MAX_DIMS];
  int64_t stride[FM_MAX_DIMS]; /* the pitch of each axis in bytes; may be zero or negative */
  fm_tile tile;
  int64_t reserved[3]; /* zero */
} fm_view;

FM_INLINE int64_t fm_view_count(const fm_view *view) {
  uint64_t count = 1; /* unsigned: the extents beside a zero may be of any size */
  for (int axis = 0; axis < view->ndim; axis++) count *= (uint64_t)view->extent[axis];
  return (int64_t)count;
}

/* The bytes that index `i` of one axis adds to `data`. Unchecked. */
FM_INLINE int64_t fm_view_axis_offset(const fm_view *view, int axis, int64_t i) {
  if (view->tile.lanes == 0 || axis != view->tile.axis) return i * view->stride[axis];
  int64_t j = view->tile.first + i * view->tile.step;
  return j / view->tile.lanes * view->tile.stride + j % view->tile.lanes * view->stride[axis];
}

/* The address of one element; a NULL index means the first. Unchecked. */
FM_INLINE void *fm_view_at(const fm_view *view, const int64_t *index) {
  int64_t offset = 0;
  for (int axis = 0; axis < view->ndim; axis++)
    offset += fm_view_axis_offset(view, axis, index ? index[axis] : 0);
  return (char *)view->data + offset;
}

/* A view of memory that the caller owns, in `space` on the context's device. `stride` is in bytes;
 * NULL means packed in C order. `ctx` may be NULL for host memory. */
FM_API fm_status fm_view_wrap(const fm_context *ctx, fm_space space, void *data, fm_type type,
                              int ndim, const int64_t *extent, const int64_t *stride, fm_view *out);

/* Checks a view that was filled in by hand. Every call that takes a view does this too. */
FM_API fm_status fm_view_check(fm_view view);

/* Whether the elements lie in C order without gaps. */
FM_API bool fm_view_is_packed(fm_view view);

FM_API fm_view fm_view_read_only(fm_view view);

/* The range [begin, end) of one axis. */
FM_API fm_status fm_view_slice(fm_view view, int axis, int64_t begin, int64_t end, fm_view *out);

/* The range [offset, offset + extent) of every axis. */
FM_API fm_status fm_view_window(fm_view view, const int64_t *offset, const int64_t *extent,
                                fm_view *out);

/* Every `step`-th index of one axis, as NumPy's [::step]: a negative step starts at the end. */
FM_API fm_status fm_view_step(fm_view view, int axis, int64_t step, fm_view *out);

/* Fixes one index, which removes its axis. */
FM_API fm_status fm_view_index(fm_view view, int axis, int64_t index, fm_view *out);

/* Axis k of the result is axis order[k] of `view`, as in NumPy's transpose. */
FM_API fm_status fm_view_permute(fm_view view, const int *order, fm_view *out);

/* Repeats a view to a larger shape, by NumPy's rules. The result is read-only. */
FM_API fm_status fm_view_broadcast(fm_view view, int ndim, const int64_t *extent, fm_view *out);

/* The same elements, in the same C order, in another shape. Refused if that would need a copy, or
 * would split or merge a tiled axis. */
FM_API fm_status fm_view_reshape(fm_view view, int ndim, const int64_t *extent, fm_view *out);

/* Writes the index, in `parent`, of the first element of `view`: parent.ndim values. Refused if
 * `view` does not lie in `parent`. */
FM_API fm_status fm_view_offsets(fm_view view, fm_view parent, int64_t *offset);

#endif
