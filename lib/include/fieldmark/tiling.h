/* How a launch over a grid is cut into tiles, one for each thread block. Only a hand-written kernel
 * needs this. Here the axes are z, y and x: a grid's last axis is x, and those it lacks come first.
 */
#ifndef FIELDMARK_TILING_H
#define FIELDMARK_TILING_H

#include <fieldmark/divisor.h>

/* Some cells of one patch. Indices count from the patch's origin, and cell (z, y, x) is element
 * first + z * plane + y * row + x of the grid's storage. */
typedef struct fm_cell_box {
  int64_t first, plane, row;
  int32_t begin[3], end[3];
  int32_t origin[3], owned[3], patch; /* of the patch: its place, its extents and its number */
  uint32_t first_tile;
  fm_divisor tiles_y, tiles_x;
} fm_cell_box;

typedef struct fm_tiling {
  fm_cell_box only;         /* if there is one box */
  const fm_cell_box *boxes; /* otherwise */
  int64_t cells;
  int32_t box_count;
  uint32_t tiles;
  int32_t tile[3], ghost[3], ndim;
  int32_t x_mask; /* tiles start on a multiple of 8 cells, or of what divides both 8 and tile[2] */
} fm_tiling;

/* A tile starts at `start`, and may pass its box on either side. */
typedef struct fm_cell_tile {
  fm_cell_box box;
  int32_t start[3];
} fm_cell_tile;

FM_INLINE fm_cell_tile fm_tiling_at(const fm_tiling *tiling, uint32_t number) {
  fm_cell_tile tile;
  if (tiling->box_count == 1) {
    tile.box = tiling->only;
  } else {
    const fm_cell_box *box = tiling->boxes;
    for (int left = tiling->box_count; left > 1; left -= left / 2)
      if (box[left / 2].first_tile <= number) box += left / 2;
    tile.box = *box;
    number -= box->first_tile;
  }
  tile.start[2] = (tile.box.begin[2] & tiling->x_mask) +
                  (int32_t)fm_divide(&number, tile.box.tiles_x) * tiling->tile[2];
  tile.start[1] =
      tile.box.begin[1] + (int32_t)fm_divide(&number, tile.box.tiles_y) * tiling->tile[1];
  tile.start[0] = tile.box.begin[0] + (int32_t)number * tiling->tile[0];
  return tile;
}

/* A tile's box, cut down to the tile. */
FM_INLINE fm_cell_box fm_tiling_cells(const fm_tiling *tiling, fm_cell_tile tile) {
  for (int axis = 0; axis < 3; axis++) {
    int32_t start = tile.start[axis], end = start + tiling->tile[axis];
    if (start > tile.box.begin[axis]) tile.box.begin[axis] = start;
    if (end < tile.box.end[axis]) tile.box.end[axis] = end;
  }
  return tile.box;
}

FM_INLINE int64_t fm_cell_element(const fm_cell_box *box, int32_t z, int32_t y, int32_t x) {
  return box->first + z * box->plane + y * box->row + x;
}

#endif
