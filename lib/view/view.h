/* What the rest of the library needs to know about views. `who` names the public call. */
#ifndef FMI_VIEW_H
#define FMI_VIEW_H

#include "core/arithmetic.h"

#include <fieldmark/detail/slot.h>
#include <fieldmark/view.h>

#include <inttypes.h>

typedef struct fmi_shape_text {
  char text[8 + 24 * FM_MAX_DIMS];
} fmi_shape_text;

/* "f32 (2, 3)", for messages. */
fmi_shape_text fmi_view_text(const fm_view *view);

fm_status fmi_view_check(const char *who, const char *name, const fm_view *view);

/* Also refuses a view that is read-only. */
fm_status fmi_view_check_writable(const char *who, const char *name, const fm_view *view);

/* Refuses a view whose scalars are not aligned to their size. */
fm_status fmi_view_check_aligned(const char *who, const char *name, const fm_view *view);
bool fmi_view_is_aligned(const fm_view *view);

bool fmi_view_same_shape(const fm_view *a, const fm_view *b);

FM_INLINE int64_t fmi_view_bytes(const fm_view *view) {
  return fm_view_count(view) * fm_type_size(view->type);
}

FM_INLINE bool fmi_view_is_tiled(const fm_view *view, int axis) {
  return view->tile.lanes != 0 && view->tile.axis == axis;
}

/* The view without its tile, if a plain stride reaches the same elements. */
fm_view fmi_view_simplify(fm_view view);

/* fm_view_slice and fm_view_index for arguments known to be sound. */
fm_view fmi_view_slice(fm_view view, int axis, int64_t begin, int64_t end);
fm_view fmi_view_index(fm_view view, int axis, int64_t index);

/* One component, in C order, of a view whose last two axes are an entry's rows and columns. */
static inline fm_view fmi_view_component(fm_view view, int64_t component) {
  const int64_t columns = view.extent[view.ndim - 1];
  view = fmi_view_index(view, view.ndim - 1, component % columns);
  return fmi_view_index(view, view.ndim - 1, component / columns);
}

/* Drops trailing axes of extent 1, but keeps the first `least`. */
FM_INLINE fm_view fmi_view_squeeze(fm_view view, int least) {
  while (view.ndim > least && view.extent[view.ndim - 1] == 1) view.ndim--;
  return view;
}

/* The view has up to three dimensions, and is tiled on none but the first. */
fm_slot fmi_slot_of(fm_view view);

/* A packed list in the context's space. */
fm_view fmi_list_at(const fm_context *ctx, void *data, fm_type type, int64_t count);

/* Sets the strides of a view whose extents and type are set, so that it is packed in C order. */
void fmi_view_pack(fm_view *view);

#endif
