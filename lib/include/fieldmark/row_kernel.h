/* Write-once kernels over the rows of tables. They are built as element.h says. `it` is an fm_row,
 * whose `table[k]` is an fm_rows_view.
 *
 *   FM_ROW_KERNEL(row_sum, it, FM_READS_ROW(0, float), FM_WRITES(SUM, float)) {
 *     float sum = 0;
 *     for (int j = 0; j < fm_row_width(it.table[0], it.index); j++)
 *       sum += FM_ROW_IN(float, it.table[0], it.index, j);
 *     FM_OUT(float, it, SUM, it.index) = sum;
 *   } */
#ifndef FIELDMARK_ROW_KERNEL_H
#define FIELDMARK_ROW_KERNEL_H

#include <fieldmark/element.h>

typedef fm_body fm_row_kernel;

/* FM_ROW_IN gives a scalar as it is stored, so here fm_real is f32 or f64, and never a half. */
#define FM_ROW_KERNEL(...) FM_KERNEL_OVER(FM_OVER_ROWS, __VA_ARGS__)
#define FM_REAL_ROW_KERNEL(head, ...) FM_WIDE_KERNEL_OVER(FM_OVER_ROWS, head, __VA_ARGS__)
#define FM_ROW_HELPER FM_GENERIC_IN(fm_row) FM_INLINE
#define FM_DECLARE_ROW_KERNEL(name) FM_EXTERN const fm_row_kernel name

/* fm_launch for each row of tables[0]. The tables are `it.table`, and the views the slots. */
FM_API fm_status fm_rows_launch(fm_context *ctx, const fm_row_kernel *kernel,
                                const fm_rows_view *tables, int table_count, const fm_view *views,
                                int view_count, const void *args, size_t args_bytes);

#endif
