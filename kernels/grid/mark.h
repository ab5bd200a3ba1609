#ifndef FMK_MARK_H
#define FMK_MARK_H

#include <fieldmark/cell.h>

/* Adds 2p + 1 to the bits of every scalar, where p is its position in its array. */
typedef struct fmk_mark_args {
  int64_t pitch[FM_MAX_GRID_DIMS]; /* of the global cells */
} fmk_mark_args;
FM_DECLARE_CELL_KERNEL(fmk_mark);

#endif
