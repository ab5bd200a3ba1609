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
      FM_ARRAY_STRUCTURE | FM_ARRAY_NAMED_SHARE;
  fm_problem_add(problem, "values", role, fm_case_type(c, "type"), 1, &m->entries)->flags =
      FM_ARRAY_PLACED | (m->kind == FMK_FILE ? FM_ARRAY_REFINED : 0);
  return fmk_rows_check_storage(c, "storage", m, problem);
}

/* The end of a rank's last row is the start of the next rank's first. */
fm_status fmk_rows_name_starts(const fm_run *run, int array, fm_range_visitor visit, void *user) {
  (void)array;
  const fmk_table *table = run->state;
  FM_TRY(visit(user, table->first_row, table->count, true));
  return visit(user, table->first_row + table->count, 1, run->rank == run->ranks - 1);
}

void fmk_rows_refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                     void *data) {
  (void)seed;
  const fmk_matrix *m = ((const fmk_table *)run->state)->matrix;
  const fm_type type = run->problem->array[array].type;
  int64_t *starts = data;
  for (int64_t k = 0; array == FMK_STARTS && k < count; k++)
    starts[k] = k ? starts[k - 1] + fmk_matrix_width(m, first + k - 1) : fmk_matrix_start(m, first);
  for (int64_t k = 0; array == FMK_VALUES && k < count; k++)
    fm_scalar_store(type, (char *)data + k * fm_type_size(type), FM_F64,
                    (fm_scalar){.f = ((const double *)m->file_values.values)[first + k]});
}

typedef struct surveying {
  const fm_case *c;
  const fmk_matrix *matrix;
  fm_status (*visit)(const fm_case *c, const fmk_matrix *m, fmk_inbox *inbox);
} surveying;

static fm_status survey_rank(void *user, fmk_inbox *inbox) {
  const surveying *s = user;
  const bool is_first = inbox->rank == inbox->survey->first_rank;
  const bool are_alike = s->matrix->kind != FMK_FILE && s->matrix->rows >= inbox->survey->end_rank;
  return are_alike && !is_first ? FM_OK : s->visit(s->c, s->matrix, inbox);
}

fm_status fmk_rows_survey(const fm_case *c, fm_survey *survey,
                          fm_status (*visit)(const fm_case *c, const fmk_matrix *m,
                                             fmk_inbox *inbox)) {
  surveying s = {c, NULL, visit};
  if (!survey->counts_messages || fm_case_is(c, "ranks", "1")) return FM_OK;
  FM_TRY(fmk_matrix_of(c, &s.matrix));
  return fmk_survey_ranks(c, survey, survey_rank, &s);
}

fm_status fmk_table_create(const fm_run *run, fm_type type, fm_space space, fmk_table *t) {
  const fmk_matrix *m;
  FM_TRY(fmk_matrix_of(run->c, &m));
  t->matrix = m;
  t->first_row = fmk_share_start(m->rows, run->rank, run->ranks);
  t->count = fmk_share_start(m->rows, run->rank + 1, run->ranks) - t->first_row;
  t->first_scalar = fmk_matrix_start(m, t->first_row);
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
