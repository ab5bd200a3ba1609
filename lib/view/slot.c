/* Cuts a view down for a kernel. */
#include "view/view.h"

fm_slot fmi_slot_of(fm_view view) {
  view = fmi_view_simplify(view);
  for (int axis = view.ndim; axis < 3; axis++) {
    view.extent[axis] = 1;
    view.stride[axis] = 0;
  }
  const fm_tile *tile = &view.tile;
  const int64_t skipped_tiles = tile->lanes ? tile->first / tile->lanes : 0;
  return (fm_slot){.data = (char *)view.data + skipped_tiles * tile->stride,
                   .stride = view.stride[0],
                   .row_stride = view.stride[1],
                   .column_stride = view.stride[2],
                   .first = tile->lanes ? (int32_t)(tile->first % tile->lanes) : 0,
                   .step = tile->lanes ? (int32_t)tile->step : 1,
                   .tile_jump = tile->lanes ? tile->stride - tile->lanes * view.stride[0] : 0,
                   .count = view.extent[0],
                   .rows = view.extent[1],
                   .columns = view.extent[2],
                   .type = view.type,
                   .tile_shift = (int16_t)fmi_log2(tile->lanes),
                   .read_only = (int16_t)(view.read_only != 0)};
}
