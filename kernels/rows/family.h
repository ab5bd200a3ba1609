/* What the rows kernels share. Their first arrays are the matrix's `starts` and `values`, as in
 * CSR, whatever the storage. Their states start with the table of those values. */
#ifndef FMK_ROWS_FAMILY_H
#define FMK_ROWS_FAMILY_H

#include "catalogue.h"
#include "describe/inbox.h"
#include "rows/matrix.h"

enum { FMK_STARTS, FMK_VALUES };

#define FMK_STORAGE_AXIS(axis, preset)                                                             \
  { .name = (axis), .default_value = (preset), .choices = "csr,padded,fixed" }
#define FMK_ROWS_AXES(types, exchanges)                                                            \
  FMK_STORAGE_AXIS("storage", "csr"),                                                              \
      {.name = "type", .kind = FM_AXIS_TYPE, .default_value = "f64", .awkward = (types)},          \
      {.name = "matrix",                                                                           \
       .kind = FM_AXIS_FILE,                                                                       \
       .default_value = "band27",                                                                  \
       .choices = FMK_GENERATORS},                                                                 \
      {.name = "n", .kind = FM_AXIS_COUNT, .default_value = "2^22", .awkward = "0,1,2,29,1500"},   \
      FM_TRANSPORT_AXIS(exchanges)

/* A table of some of the matrix's rows, and where its scalars lie in an array. */
typedef struct fmk_table {
  const fmk_matrix *matrix;
  fm_rows *rows;
  fm_rows_view view;
  int64_t first_row, first_scalar, count;
  int64_t *starts; /* on the host, from 0, and without any padding */
  fm_rows_options options;
} fmk_table;

/* The first of a rank's even share of `count` things. */
FM_INLINE int64_t fmk_share_start(int64_t count, int rank, int ranks) {
  return count * rank / ranks;
}

/* The rank whose share holds one of them. */
FM_INLINE int fmk_share_owner(int64_t count, int64_t number, int ranks) {
  return (int)(((number + 1) * ranks - 1) / count);
}

/* Adds `starts` and `values`. */
fm_status fmk_rows_describe(const fm_case *c, fm_role role, fm_problem *problem,
                            const fmk_matrix **matrix);

/* Refuses a storage, named by an axis, that cannot hold the matrix. Adds its padding to the
 * problem. */
fm_status fmk_rows_check_storage(const fm_case *c, const char *axis, const fmk_matrix *m,
                                 fm_problem *problem);
fm_rows_options fmk_rows_options(const fm_case *c, const char *axis, const fmk_matrix *m);

/* The parts of an fm_sharing for `starts`, and for a file's `values`. */
fm_status fmk_rows_name_starts(const fm_run *run, int array, fm_range_visitor visit, void *user);
void fmk_rows_refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                     void *data);

/* Surveys the messages of a case, with a visitor that gets the matrix. A generated matrix treats
 * its ranks alike, so the first stands for all. */
fm_status fmk_rows_survey(const fm_case *c, fm_survey *survey,
                          fm_status (*visit)(const fm_case *c, const fmk_matrix *m,
                                             fmk_inbox *inbox));

/* Makes a table of this rank's rows, which is current in `space`. */
fm_status fmk_table_create(const fm_run *run, fm_type type, fm_space space, fmk_table *table);
void fmk_table_destroy(fmk_table *table);

/* Place a table's scalars, or a packed range of an array. */
void fmk_table_place(const fmk_table *table, fm_placement *placement);
void fmk_place_range(const void *base, int64_t first, int64_t count, fm_placement *placement);

#endif
