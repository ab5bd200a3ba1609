#ifndef FMK_ROWS_PLAIN_H
#define FMK_ROWS_PLAIN_H

#include <fieldmark/row_kernel.h>

typedef struct fmk_row_args {
  const void *x, *ghosts; /* columns from `own_columns` on are ghosts */
  int32_t own_columns;
  fm_op op;
  bool multiplies;
} fmk_row_args;

/* A thread for each row, of a float type. The tables are the values and any columns, and slot 0 is
 * y. */
FM_EXTERN const fm_row_kernel *fmk_row_reducer(fm_type type);

#endif
