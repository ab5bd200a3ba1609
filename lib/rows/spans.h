/* Reduces each row of a table to one value: of its scalars, or of their products with x.
 *
 * An analysis of the widths cuts the table into spans of about equal size, each of whole rows or a
 * piece of a wide one. The pieces' results are reduced afterwards, so every run gives the same
 * bits.
 */
#ifndef FMI_SPANS_H
#define FMI_SPANS_H

#include <fieldmark/reduce.h>
#include <fieldmark/rows_view.h>

/* A span's scalars count from the last multiple of the grain, so that loads take whole lines. */
enum { FMI_SPAN_GRAIN = 32, FMI_SPAN_SCALARS = 384, FMI_SPAN_ROWS = 96 };

typedef struct __attribute__((aligned(16))) fmi_row_span {
  int64_t first;         /* scalar */
  int32_t row;           /* the first; for a piece, its place among the pieces */
  int16_t rows, scalars; /* a piece has no rows */
} fmi_row_span;

typedef struct fmi_wide_row {
  int32_t row, first_piece, pieces;
} fmi_wide_row;

/* Some spans, and then some wide rows. */
typedef struct fmi_span_job {
  fm_rows_view values;
  const int32_t *columns; /* shaped as the values are; NULL without x */
  const void *x, *ghosts; /* columns from `own_columns` on are ghosts */
  uint32_t own_columns, all_columns;
  fm_op op;
  void *y, *pieces; /* the pieces of halves are f32 */
  const fmi_row_span *spans;
  const fmi_wide_row *wide;
  int32_t span_count, wide_count;
  bool reads_ghosts;
} fmi_span_job;

#define FMI_SPAN_START(T, op)                                                                      \
  ((T)((op) == FM_OP_SUM ? 0 : (op) == FM_OP_MIN ? INFINITY : -INFINITY))
#define FMI_SPAN_STEP(op, a, b)                                                                    \
  ((op) == FM_OP_SUM ? (a) + (b) : (op) == FM_OP_MIN ? fm_fmin(a, b) : fm_fmax(a, b))
#define FMI_SPAN_X(T, job, column)                                                                 \
  ((uint32_t)(column) < (job)->own_columns                                                         \
       ? (const T *)(job)->x + (column)                                                            \
       : (const T *)(job)->ghosts + ((uint32_t)(column) - (job)->own_columns))

#endif
