/* The structure of the matrix that a case's axes `matrix` and `n` name. */
#ifndef FMK_MATRIX_H
#define FMK_MATRIX_H

#include "axes.h"

#define FMK_GENERATORS "band27,powerlaw,random"

/* In weak scaling, each rank has a unit of `n` rows. Each unit is the one before, moved on by as
 * many rows and columns. */
typedef struct fmk_matrix {
  enum { FMK_BAND, FMK_POWER_LAW, FMK_RANDOM, FMK_FILE } kind;
  int64_t rows, columns, entries, narrowest, widest;
  int64_t unit_rows, unit_entries;
  int64_t *checkpoints; /* the start of every few rows of a unit, if their widths differ */
  fm_rows_view file_columns, file_values;
} fmk_matrix;

/* The latest matrix is kept, and the result lasts until another is asked for. */
fm_status fmk_matrix_of(const fm_case *c, const fmk_matrix **matrix);

int32_t fmk_matrix_width(const fmk_matrix *m, int64_t row);

/* Column j of a row, in no order; and the last of a row of that width, once they are in order. */
int32_t fmk_matrix_column(const fmk_matrix *m, int64_t row, int32_t j);
int32_t fmk_matrix_last_column(const fmk_matrix *m, int64_t row, int32_t width);

/* Writes `count` columns of a row, in order, from number `first` on. */
void fmk_matrix_row(const fmk_matrix *m, int64_t row, int32_t first, int32_t count,
                    int32_t *columns);

/* Writes where each of the rows [first, first + count) starts among them, and where the last ends.
 */
void fmk_matrix_starts(const fmk_matrix *m, int64_t first, int64_t count, int64_t *starts);

/* The entries before a row, which may be the end; and the row that holds an entry. */
int64_t fmk_matrix_start(const fmk_matrix *m, int64_t row);
int64_t fmk_matrix_row_of(const fmk_matrix *m, int64_t entry);

#endif
