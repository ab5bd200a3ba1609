/* Periodic wrap for a star that is read in place. Just before a sheet is computed, the few ghosts
 * that it reads are copied from across the period. Their lines are about to be cached anyway, so
 * this costs far less than staging the plane, or than a pass of its own. Threads whose sheets
 * overlap write the same values. */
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

/* Fills the sheet's share of the layer of ghosts at `index` along one axis, unless that is a layer
 * of cells. */
static void fill_layer(const fm_slot *slot, const fm_cell_box *sheet, int axis, int32_t index) {
  if (index >= 0 && index < sheet->owned[axis]) return;
  const int64_t pitch[] = {sheet->plane, sheet->row, 1};
  const int64_t period = (index < 0 ? 1 : -1) * pitch[axis] * sheet->owned[axis];
  const int64_t height = sheet->end[Y] - sheet->begin[Y], width = sheet->end[X] - sheet->begin[X];
  int32_t at[] = {sheet->begin[Z], sheet->begin[Y], sheet->begin[X]};
  at[axis] = index;
  const int64_t first = fm_cell_element(sheet, at[Z], at[Y], at[X]);
  if (axis == X)
    fill_line(slot, first, sheet->row, height, period);
  else
    for (int64_t y = 0; y < (axis == Z ? height : 1); y++)
      fill_line(slot, first + y * sheet->row, 1, width, period);
}

void fmi_wrap_star(const fmi_call *call, int slot, const fm_cell_box *sheet) {
  const fm_declaration *d = &call->declared->at[slot];
  fm_slot read = call->job->slot[slot]; /* a stencil takes one of its components at a time */
  read.rows = fm_declared_rows(d), read.columns = fm_declared_columns(d);
  const int32_t reach[] = {d->reach_z, d->reach_y, d->reach_x};
  for (int axis = 0; axis < 3; axis++)
    for (int32_t distance = 1; call->job->dense.wraps[axis] && distance <= reach[axis];
         distance++) {
      fill_layer(&read, sheet, axis, sheet->begin[axis] - distance);
      fill_layer(&read, sheet, axis, sheet->end[axis] - 1 + distance);
    }
}
