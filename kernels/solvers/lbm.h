#ifndef FMK_LBM_H
#define FMK_LBM_H

#include "solvers/solvers.h"

#include <fieldmark/cell.h>

enum { FMK_LBM_DIRECTIONS = 19 };

typedef struct fmk_lbm_args {
  bool has_walls; /* whether to look at the slot FMK_LBM_FLUID, where 0 is a wall */
} fmk_lbm_args;

/* Component 0 rests. Then come opposite pairs: the three axes in the order z, y, x, and the six
 * diagonals. A component moves against the offset that it is pulled from. */
FM_TABLE int fmk_lbm_pulled_from[FMK_LBM_DIRECTIONS][3] = {
    {0, 0, 0},   {-1, 0, 0},  {1, 0, 0},  {0, -1, 0}, {0, 1, 0},   {0, 0, -1}, {0, 0, 1},
    {-1, -1, 0}, {1, 1, 0},   {-1, 1, 0}, {1, -1, 0}, {-1, 0, -1}, {1, 0, 1},  {-1, 0, 1},
    {1, 0, -1},  {0, -1, -1}, {0, 1, 1},  {0, -1, 1}, {0, 1, -1}};

FM_DECLARE_CELL_KERNEL(fmk_lbm);

#endif
