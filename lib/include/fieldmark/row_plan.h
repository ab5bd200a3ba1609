/* The sparse matrix-vector product, and reductions of each row. They are for tables of floats
 * with rows of any widths, and give the same bits on every run. Halves are multiplied and summed in
 * f32, and each row's result is rounded once. */
#ifndef FIELDMARK_ROW_PLAN_H
#define FIELDMARK_ROW_PLAN_H

#include <fieldmark/exchange.h>
#include <fieldmark/reduce.h>
#include <fieldmark/rows_view.h>

/* An analysis of a table's widths and columns. It keeps their addresses. The values may change. */
typedef struct fm_row_plan fm_row_plan;

/* Blocks. The tables are where the context computes, and have up to 2^31 - 1 rows. `columns` is
 * i32, laid out as `values` is; it is NULL in a plan that only reduces. Columns below `own_columns`
 * are in x, and the next `ghost_columns` are its ghosts, as fm_ghost_plan_local numbers them. */
FM_API fm_status fm_row_plan_create(fm_context *ctx, fm_rows_view values,
                                    const fm_rows_view *columns, int64_t own_columns,
                                    int64_t ghost_columns, fm_row_plan **plan);

/* Frees as fm_free does. NULL is allowed. */
FM_API void fm_row_plan_destroy(fm_row_plan *plan);

/* Queues y = A x. The vectors are packed, have the values' type, and y overlaps no other. `ghosts`
 * may be NULL if there are none. If `pull` is given, the call runs it, and meanwhile multiplies the
 * rows that read no ghost. */
FM_API fm_status fm_rows_multiply(fm_row_plan *plan, fm_view y, fm_view x, const fm_view *ghosts,
                                  fm_exchange *pull);

/* Queues y[i] = the sum, minimum or maximum of row i, in the values' type. An empty row gives 0, or
 * an infinity. A minimum and a maximum skip NaN, as fmin does. */
FM_API fm_status fm_rows_reduce(fm_row_plan *plan, fm_view y, fm_op op);

#endif
