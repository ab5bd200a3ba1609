/* How a launch over a dense grid is cut into bricks, one for each thread block or host task. Here
 * the axes are z, y and x: a grid's last axis is x, and those it lacks come first. */
#ifndef FIELDMARK_DETAIL_BRICKS_H
#define FIELDMARK_DETAIL_BRICKS_H

#include <fieldmark/detail/divisor.h>

/* Some cells of one patch. Indices count from the patch's origin, and cell (z, y, x) is element
 * first + z * plane + y * row + x of the grid's storage. */
typedef struct fm_cell_box {
  int64_t first, plane, row;
  int32_t begin[3], end[3];
  int32_t origin[3], owned[3], patch; /* of the patch: its place, its extents and its number */
  uint32_t first_brick;
  fm_divisor bricks_y, bricks_x;
} fm_cell_box;

typedef struct fm_bricks {
  fm_cell_box only;         /* if there is one box */
  const fm_cell_box *boxes; /* otherwise */
  int64_t cells;
  int32_t box_count;
  uint32_t count;
  int32_t extent[3];
  int32_t x_mask; /* bricks start on a multiple of 8 cells, or of what divides 8 and extent[2] */
} fm_bricks;

/* A brick starts at `start`, and may pass its box on either side. */
typedef struct fm_brick {
  fm_cell_box box;
  int32_t start[3];
} fm_brick;

FM_INLINE fm_brick fm_brick_at(const fm_bricks *bricks, uint32_t number) {
  fm_brick brick;
  if (bricks->box_count == 1) {
    brick.box = bricks->only;
  } else {
    const fm_cell_box *box = bricks->boxes;
    for (int left = bricks->box_count; left > 1; left -= left / 2)
      if (box[left / 2].first_brick <= number) box += left / 2;
    brick.box = *box;
    number -= box->first_brick;
  }
  const int32_t along_x = (int32_t)fm_divide(&number, brick.box.bricks_x);
  const int32_t along_y = (int32_t)fm_divide(&number, brick.box.bricks_y);
  brick.start[0] = brick.box.begin[0] + (int32_t)number * bricks->extent[0];
  brick.start[1] = brick.box.begin[1] + along_y * bricks->extent[1];
  brick.start[2] = (brick.box.begin[2] & bricks->x_mask) + along_x * bricks->extent[2];
  return brick;
}

/* A brick's box, cut down to the brick. */
FM_INLINE fm_cell_box fm_brick_cells(const fm_bricks *bricks, fm_brick brick) {
  for (int axis = 0; axis < 3; axis++) {
    const int32_t start = brick.start[axis], end = start + bricks->extent[axis];
    if (start > brick.box.begin[axis]) brick.box.begin[axis] = start;
    if (end < brick.box.end[axis]) brick.box.end[axis] = end;
  }
  return brick.box;
}

FM_INLINE int64_t fm_cell_element(const fm_cell_box *box, int32_t z, int32_t y, int32_t x) {
  return box->first + z * box->plane + y * box->row + x;
}

#endif
