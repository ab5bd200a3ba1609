/* Write-once kernels over the cells of a dense or a sparse grid. They are built as element.h says,
 * and use the same accessors: `it.index` is the cell's, and fm_near1, 2 and 3 give a neighbour's.
 *
 *   FM_CELL_KERNEL(slope, it, FM_READS(U, float, FM_STAR2(1)), FM_WRITES(DU, float)) {
 *     const float ahead = FM_IN(float, it, U, fm_near2(it, 1, 0));
 *     FM_OUT(float, it, DU, it.index) = ahead - FM_IN(float, it, U, it.index);
 *   }
 *
 * `it` is an fm_cell. Its arrays are by the grid's axes, and hold 0 beyond them:
 *
 *   int64_t global[]   the cell's index in the grid
 *   int32_t local[]    from its patch's origin; ghosts lie outside [0, extent)
 *   int32_t extent[]   of the patch's own cells
 *   int32_t patch      the patch's number
 *
 * To a kernel, a sparse grid is one patch, with a spacing of 1. */
#ifndef FIELDMARK_CELL_H
#define FIELDMARK_CELL_H

#include <fieldmark/element.h>
#include <fieldmark/grid.h>

typedef fm_body fm_cell_kernel;

#define FM_CELL_KERNEL(...) FM_KERNEL_OVER(FM_OVER_CELLS, __VA_ARGS__)
#define FM_REAL_CELL_KERNEL(head, ...) FM_REAL_KERNEL_OVER(FM_OVER_CELLS, head, __VA_ARGS__)
#define FM_CELL_HELPER FM_GENERIC_IN(fm_cell) FM_INLINE
#define FM_DECLARE_CELL_KERNEL(name) FM_EXTERN const fm_cell_kernel name

/* The neighbour at an offset from the cell, in a grid of 3, 2 or 1 dimensions. On a sparse grid it
 * is up to a block's edge away, and reads as the background if it is absent. */
#define fm_near3(it, i, j, k) fm_neighbour(it, i, j, k)
#define fm_near2(it, i, j) fm_neighbour(it, 0, i, j)
#define fm_near1(it, i) fm_neighbour(it, 0, 0, i)

/* Whether such a neighbour is an active cell or a ghost. On a dense grid, all are. */
#define fm_sparse_has(it, neighbour) fm_is_present(it, neighbour)

/* The cell's coordinate in the physical domain. */
FM_CELL_HELPER double fm_cell_position(fm_cell it, int axis) {
  return fm_position_of(it.launch, it.is_sparse, axis, it.global[axis]);
}

typedef enum fm_cells {
  FM_CELLS_OWNED = 0,
  FM_CELLS_WITH_GHOSTS = 1, /* on a dense grid */
  FM_CELLS_INTERIOR = 2,    /* owned cells that reach no ghost which arrives at an exchange's end */
  FM_CELLS_RIM = 3          /* the other owned cells */
} fm_cells;

typedef struct fm_cell_options {
  size_t size;
  const fm_box *box; /* only the cells within it; it may pass the grid's edges */
  fm_cells cells;
  /* For a kernel that declares nothing, on a dense grid on a GPU: the threads of a block along each
   * axis, up to 1024 in all. */
  int block[FM_MAX_GRID_DIMS];
} fm_cell_options;

#define FM_CELL_OPTIONS FM_SIZED(fm_cell_options)

/* Runs `kernel` on this rank's cells, in any order and in one launch. The grids are on the same
 * patches. Their entries, one grid after another, are the slots. `args` is as for fm_launch, and
 * `options` may be NULL. plan.h binds entries by name, and the results of reductions. */
FM_API fm_status fm_grid_launch(const fm_cell_kernel *kernel, fm_grid *const *grids, int grid_count,
                                const fm_cell_options *options, const void *args,
                                size_t args_bytes);

#endif
