#include "rows/family.h"

#include <stdlib.h>

fm_rows_options fmk_rows_options(const fm_case *c, const char *axis, const fmk_matrix *m) {
  fm_storage storage = fm_case_is(c, axis, "csr")     ? FM_STORAGE_CSR
                       : fm_case_is(c, axis, "fixed") ? FM_STORAGE_FIXED
                                                      : FM_STORAGE_PADDED;
  return (fm_rows_options){
      .size = sizeof(fm_rows_options), .storage = storage, .width = (int)m->widest};
}

fm_status fmk_rows_check_storage(const fm_case *c, const char *axis, const fmk_matrix *m,
                                 fm_problem *problem) {
  FM_REQUIRE(!fm_case_is(c, axis, "fixed") || m->narrowest == m->widest,
             "a fixed width needs rows of one width, as band27 has");
  if (fm_case_is(c, axis, "padded"))
    problem->extra_bytes += ((double)m->rows * (double)m->widest - (double)m->entries) * 2 *
                            fm_type_size(fm_case_type(c, "type"));
  return FM_OK;
}

fm_status fmk_rows_describe(const fm_case *c, fm_role role, fm_problem *problem,
                            const fmk_matrix **matrix) {
  FM_TRY(fmk_matrix_of(c, matrix));
  const fmk_matrix *m = *matrix;
  fm_problem_add(problem, "starts", FM_ROLE_IN, FM_I64, 1, (int64_t[]){m->rows + 1})->flags =
      FM_ARRAY_STRUCTURE;
  fm_problem_add(problem, "values", role, fm_case_type(c, "type"), 1, &m->entries)->flags =
      FM_ARRAY_PLACED;
  return fmk_rows_check_storage(c, "storage", m, problem);
}

void fmk_rows_refine(const fm_case *c, int array, uint64_t seed, void *data) {
  (void)seed;
  const fmk_matrix *m;
  fm_type type = fm_case_type(c, "type");
  if (fmk_matrix_of(c, &m) != FM_OK) return;
  if (array == FMK_STARTS) fmk_matrix_starts(m, 0, m->rows, data);
  for (int64_t k = 0; array == FMK_VALUES && m->kind == FMK_FILE && k < m->entries; k++)
    fm_scalar_store(type, (char *)data + k * fm_type_size(type), FM_F64,
                    (fm_scalar){.f = ((const double *)m->file_values.values)[k]});
}

fm_status fmk_table_create(const fm_run *run, fm_type type, fm_space space, fmk_table *t) {
  const fmk_matrix *m;
  FM_TRY(fmk_matrix_of(run->c, &m));
  t->first_row = fmk_share_start(m->rows, run->rank, run->ranks);
  t->count = fmk_share_start(m->rows, run->rank + 1, run->ranks) - t->first_row;
  t->first_scalar = fmk_matrix_entries(m, 0, t->first_row);
  t->options = fmk_rows_options(run->c, "storage", m);
  t->options.space = space;
  int64_t *widths = t->starts = calloc((size_t)t->count + 1, sizeof *t->starts);
  if (!widths) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int64_t i = 0; i < t->count; i++) widths[i] = fmk_matrix_width(m, t->first_row + i);
  fm_view list;
  FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, widths, FM_I64, 1, &t->count, NULL, &list));
  FM_TRY(fm_rows_create(run->ctx, type, &t->options, &t->rows));
  FM_TRY(fm_rows_set_widths(t->rows, list));
  fmk_matrix_starts(m, t->first_row, t->count, t->starts);
  return fm_rows_view_out(t->rows, space, &t->view);
}

void fmk_table_destroy(fmk_table *table) {
  fm_rows_destroy(table->rows);
  free(table->starts);
}

void fmk_place_range(const void *base, int64_t first, int64_t count, fm_placement *placement) {
  placement->base = (void *)base;
  placement->origin[0] = first;
  placement->extent[0] = placement->parent[0] = count;
}

void fmk_table_place(const fmk_table *table, fm_placement *placement) {
  fmk_place_range(table->view.values, table->first_scalar, table->starts[table->count], placement);
  if (table->options.storage != FM_STORAGE_PADDED) return;
  placement->starts = table->starts;
  placement->rows = table->count;
  placement->pitch = table->options.width;
}
