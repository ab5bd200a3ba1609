/* Sparse matrices from Matrix Market files. */
#ifndef FIELDMARK_MATRIX_MARKET_H
#define FIELDMARK_MATRIX_MARKET_H

#include <fieldmark/rows.h>

/* Reads a file, which may be compressed with gzip, into two new CSR tables with the same widths:
 * `columns`, of i32 from 0 and ascending in each row, and `values`, of f64. Their host sides are
 * current. It blocks.
 *
 * It takes coordinates and arrays; real, integer and pattern; general, symmetric and
 * skew-symmetric, which it spells out. Repeated entries are summed, and zeros are kept. A symmetric
 * file that lists an entry and its mirror image is refused. A message gives the file, the line and
 * the cause. docs/rows.md has the limits. */
FM_API fm_status fm_matrix_market_load(fm_context *ctx, const char *path, fm_rows **columns,
                                       fm_rows **values, int64_t *column_count);

/* The same, for values that will be converted to `type`: it refuses one that would overflow it. The
 * table still holds f64. */
FM_API fm_status fm_matrix_market_load_for(fm_context *ctx, const char *path, fm_type type,
                                           fm_rows **columns, fm_rows **values,
                                           int64_t *column_count);

#endif
