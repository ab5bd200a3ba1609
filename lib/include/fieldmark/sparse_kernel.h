/* Write-once kernels over a sparse grid. Any FM_CELL_KERNEL runs for its active cells; the macros
 * here are for kernels that need no dense grid, and for those that insert cells.
 *
 *   FM_INSERT_KERNEL(ball, float, it, radius) {
 *     if (it.global[0] * it.global[0] + it.global[1] * it.global[1] < *radius * *radius)
 *       FM_OUT(float, it, U, fm_insert(it)) = 1;
 *   } */
#ifndef FIELDMARK_SPARSE_KERNEL_H
#define FIELDMARK_SPARSE_KERNEL_H

#include <fieldmark/cell.h>
#include <fieldmark/sparse.h>

typedef fm_body fm_sparse_kernel;
typedef fm_cell fm_sparse_cell;

/* An FM_CELL_KERNEL without the frames of dense grids, which compiles sooner. */
#define FM_SPARSE_KERNEL(...) FM_KERNEL_OVER(FM_OVER_ACTIVE_CELLS, __VA_ARGS__)
#define fm_sparse_near1 fm_near1
#define fm_sparse_near2 fm_near2
#define fm_sparse_near3 fm_near3

/* Runs for every cell, and declares nothing. */
#define FM_INSERT_KERNEL(...) FM_KERNEL_OVER(FM_OVER_NEW_CELLS, __VA_ARGS__)

/* Inserts the kernel's own cell, and returns its element in the buffer. Write every entry there. */
FM_INLINE int64_t fm_insert(fm_cell it) {
  return fm_insert_cell(it);
}

#define FM_DECLARE_SPARSE_KERNEL(name) FM_EXTERN const fm_sparse_kernel name

/* Runs a kernel on this rank's cells within `box`, or within the grid if that is NULL, with the
 * grid's entries as the slots. plan.h takes several grids, and the interior or the rim.
 *
 * An FM_INSERT_KERNEL may block; any other is only queued. If its inserts pass `insert_blocks`,
 * they alone are dropped, and FM_ERROR_MEMORY says how many are needed. Without that limit the
 * buffer grows and the kernel runs again, so it should have no other effect. */
FM_API fm_status fm_sparse_launch(const fm_sparse_kernel *kernel, fm_sparse *grid,
                                  const fm_box *box, const void *args, size_t args_bytes);

#endif
