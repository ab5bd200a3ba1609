/* Periodic wrap for a star that is read in place. Just before a plane of a brick is computed, the
 * few ghosts that it reads are copied from across the period. Their lines are about to be cached
 * anyway, so this costs far less than staging the plane, or than a pass of its own. */
#include "backend/host/sheets.h"

enum { Z = 0, Y = 1, X = 2 };

/* Fills `count` ghosts, `step` elements apart, from the cells `period` elements after them. */
static void fill_line(const fm_slot *slot, int64_t first, int64_t step, int64_t count,
                      int64_t period) {
  const int size = fm_type_size(slot->type);
  const fmi_unit unit = {slot->type, slot->type, size, size};
  for (int64_t row = 0; row < slot->rows; row++)
    for (int64_t column = 0; column < slot->columns; column++) {
      char *ghost = fm_slot_at(slot, FM_ADDRESS_STRIDED, first, row, column, 0);
      fmi_host_move(unit, ghost, step * size, ghost + period * size, step * size, count);
    }
}

/* Fills the brick's share of the layer of ghosts at `index` along one axis, or does nothing if that
 * is a layer of cells. Along y and x, the share is that of plane z. */
static void fill_layer(const fm_slot *slot, const fm_cell_box *box, int32_t z, int axis,
                       int32_t index) {
  if (index >= 0 && index < box->owned[axis]) return;
  const int64_t pitch[] = {box->plane, box->row, 1};
  const int64_t period = (index < 0 ? 1 : -1) * pitch[axis] * box->owned[axis];
  const int64_t height = box->end[Y] - box->begin[Y], width = box->end[X] - box->begin[X];
  int32_t at[] = {z, box->begin[Y], box->begin[X]};
  at[axis] = index;
  const int64_t first = fm_cell_element(box, at[Z], at[Y], at[X]);
  if (axis == X)
    fill_line(slot, first, box->row, height, period);
  else
    for (int64_t y = 0; y < (axis == Z ? height : 1); y++)
      fill_line(slot, first + y * box->row, 1, width, period);
}

void fmi_wrap_star(const fmi_call *call, int slot, const fm_cell_box *box, int32_t z) {
  const fm_declaration *d = &call->declared->at[slot];
  const int32_t reach[] = {d->reach_z, d->reach_y, d->reach_x};
  for (int axis = 0; axis < 3; axis++) {
    if (!call->job->dense.wraps[axis]) continue;
    const int32_t first = axis == Z ? z : box->begin[axis];
    const int32_t last = axis == Z ? z : box->end[axis] - 1;
    const bool has_planes_before = axis == Z && z > box->begin[Z]; /* which filled all but one */
    for (int32_t distance = 1; distance <= reach[axis]; distance++) {
      if (!has_planes_before) fill_layer(&call->job->slot[slot], box, z, axis, first - distance);
      if (!has_planes_before || distance == reach[axis])
        fill_layer(&call->job->slot[slot], box, z, axis, last + distance);
    }
  }
}
