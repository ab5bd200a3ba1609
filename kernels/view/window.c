#include "view/window.h"

#include <inttypes.h>
#include <stdlib.h>

/* `auto` leaves `values` alone. */
static fm_status read_list(const fm_case *c, const char *axis, int ndim, int64_t *values) {
  fm_list list = fm_case_list(c, axis);
  FM_REQUIRE(list.count < 0 || list.count == ndim,
             "%s %s does not have the %d dimensions of shape %s", axis, fm_case_text(c, axis), ndim,
             fm_case_text(c, "shape"));
  for (int k = 0; k < list.count; k++) values[k] = list.at[k];
  return FM_OK;
}

fm_status fmk_window_of(const fm_case *c, fmk_window *w) {
  fm_list shape = fm_case_list(c, "shape"), order = fm_case_list(c, "order");
  *w = (fmk_window){.ndim = shape.count};
  FM_TRY(read_list(c, "offset", w->ndim, w->offset));
  for (int k = 0; k < w->ndim; k++) {
    w->shape[k] = shape.at[k];
    w->extent[k] = shape.at[k] - w->offset[k];
    w->step[k] = 1;
  }
  FM_TRY(read_list(c, "extent", w->ndim, w->extent));
  FM_TRY(read_list(c, "step", w->ndim, w->step));
  FM_REQUIRE(order.count < 0 || order.count == w->ndim,
             "order %s does not have the %d dimensions of shape %s", fm_case_text(c, "order"),
             w->ndim, fm_case_text(c, "shape"));
  for (int k = 0; k < w->ndim; k++) {
    FM_REQUIRE(w->offset[k] >= 0 && w->extent[k] >= 0 && w->offset[k] + w->extent[k] <= w->shape[k],
               "offset %" PRId64 " and extent %" PRId64 " do not lie within extent %" PRId64
               " of axis %d",
               w->offset[k], w->extent[k], w->shape[k], k);
    FM_REQUIRE(w->step[k] != 0, "the step of axis %d is 0", k);
    w->taken[k] = (w->extent[k] + llabs(w->step[k]) - 1) / llabs(w->step[k]);
    w->order[k] = order.count < 0 ? k : (int)order.at[k];
    w->steps |= w->step[k] != 1;
    w->permutes |= w->order[k] != k;
  }
  for (int k = 0; k < w->ndim; k++) w->result[k] = w->taken[w->order[k]];
  return FM_OK;
}

fm_status fmk_window_take(const fmk_window *w, fm_view parent, fm_view *view) {
  FM_TRY(fm_view_window(parent, w->offset, w->extent, view));
  for (int k = 0; k < w->ndim; k++) FM_TRY(fm_view_step(*view, k, w->step[k], view));
  return FM_OK;
}

fmk_window fmk_window_permuted(const fmk_window *w) {
  fmk_window permuted = *w;
  for (int k = 0; k < w->ndim; k++) {
    int from = w->order[k];
    permuted.shape[k] = w->shape[from];
    permuted.offset[k] = w->offset[from];
    permuted.extent[k] = w->extent[from];
    permuted.step[k] = w->step[from];
    permuted.taken[k] = w->taken[from];
    permuted.order[k] = k;
  }
  permuted.permutes = false;
  return permuted;
}

void fmk_window_place(const fmk_window *w, void *parent, fm_placement *placement) {
  placement->base = parent;
  for (int k = 0; k < w->ndim; k++) {
    placement->parent[k] = w->shape[k];
    placement->first[k] = w->offset[k] + (w->step[k] < 0 ? w->extent[k] - 1 : 0);
    placement->step[k] = w->step[k];
  }
}
