#include "rows/matrix.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

enum { BAND = 27, MOST_POWER_LAW = 100000, MOST_RANDOM = 32, PARALLEL_ROWS = 1 << 14 };

int32_t fmk_matrix_width(const fmk_matrix *m, int64_t row) {
  uint64_t random = fmk_scramble((uint64_t)row, 0);
  switch (m->kind) {
  case FMK_BAND: return BAND;
  case FMK_POWER_LAW:
    return (int32_t)fmin(4 / pow((double)((random >> 11) + 1) * 0x1p-53, 0.7),
                         fmin(MOST_POWER_LAW, (double)m->rows));
  case FMK_RANDOM: return (int32_t)(random % (MOST_RANDOM + 1));
  default: return fm_row_width(m->file_columns, row);
  }
}

/* Random columns are sorted, as a real matrix's are, and may repeat. */
void fmk_matrix_row(const fmk_matrix *m, int64_t row, int32_t width, int32_t *columns) {
  for (int32_t j = 0; j < width; j++) {
    int32_t at = j, column = m->kind == FMK_FILE
                                 ? FM_ROW_IN(int32_t, m->file_columns, row, j)
                                 : (int32_t)((m->kind == FMK_RANDOM
                                                  ? fmk_scramble((uint64_t)row, (uint64_t)j + 1)
                                                  : (uint64_t)(row + j)) %
                                             (uint64_t)m->columns);
    for (; m->kind == FMK_RANDOM && at > 0 && columns[at - 1] > column; at--)
      columns[at] = columns[at - 1];
    columns[at] = column;
  }
}

void fmk_matrix_starts(const fmk_matrix *m, int64_t first, int64_t count, int64_t *starts) {
#pragma omp parallel for if (count > PARALLEL_ROWS)
  for (int64_t i = 0; i < count; i++) starts[i + 1] = fmk_matrix_width(m, first + i);
  starts[0] = 0;
  for (int64_t i = 0; i < count; i++) starts[i + 1] += starts[i];
}

int64_t fmk_matrix_entries(const fmk_matrix *m, int64_t first, int64_t end) {
  int64_t entries = 0;
#pragma omp parallel for reduction(+ : entries) if (end - first > PARALLEL_ROWS)
  for (int64_t i = first; i < end; i++) entries += fmk_matrix_width(m, i);
  return entries;
}

static void measure(fmk_matrix *m) {
  int64_t narrowest = m->rows ? INT32_MAX : 0, widest = 0, entries = 0;
#pragma omp parallel for reduction(min : narrowest) reduction(max : widest) reduction(+ : entries) if (m->rows > PARALLEL_ROWS)
  for (int64_t i = 0; i < m->rows; i++) {
    int64_t width = fmk_matrix_width(m, i);
    narrowest = width < narrowest ? width : narrowest;
    widest = width > widest ? width : widest;
    entries += width;
  }
  m->narrowest = narrowest;
  m->widest = widest;
  m->entries = entries;
}

static struct {
  const char *name; /* values that are equal are one pointer */
  fmk_matrix matrix;
  fm_context *host;
  fm_rows *columns, *values;
  struct {
    bool is_known;
    char refusal[512]; /* why it cannot hold the file's values, or empty */
  } type[FM_U64 + 1];
} latest;

static fm_status read_file(const char *path, fmk_matrix *m) {
  if (!latest.host)
    FM_TRY(fm_context_create(
        &(fm_context_options){.size = sizeof(fm_context_options), .backend = FM_BACKEND_HOST},
        &latest.host));
  fm_status status =
      fm_matrix_market_load(latest.host, path, &latest.columns, &latest.values, &m->columns);
  if (status == FM_ERROR_IO && !strpbrk(path, "./"))
    fm_error_set("%s; matrix is a file, or one of " FMK_GENERATORS, fm_error_message());
  FM_TRY(status);
  m->rows = fm_rows_count(latest.columns);
  FM_TRY(fm_rows_view_in(latest.columns, FM_SPACE_HOST, &m->file_columns));
  return fm_rows_view_in(latest.values, FM_SPACE_HOST, &m->file_values);
}

static fm_status find_matrix(const fm_case *c, const fmk_matrix **matrix) {
  const char *name = fm_case_text(c, "matrix");
  int64_t n = fm_case_count(c, "n");
  fmk_matrix *m = &latest.matrix;
  *matrix = m;
  if (name == latest.name && (m->kind == FMK_FILE || m->rows == n)) return FM_OK;
  fm_rows_destroy(latest.columns);
  fm_rows_destroy(latest.values);
  latest.columns = latest.values = NULL;
  latest.name = NULL;
  memset(latest.type, 0, sizeof latest.type);
  *m = (fmk_matrix){.kind = !strcmp(name, "band27")     ? FMK_BAND
                            : !strcmp(name, "powerlaw") ? FMK_POWER_LAW
                            : !strcmp(name, "random")   ? FMK_RANDOM
                                                        : FMK_FILE,
                    .rows = n,
                    .columns = n};
  if (m->kind == FMK_FILE) FM_TRY(read_file(name, m));
  FM_REQUIRE(m->rows <= INT32_MAX, "columns have 32 bits, so n stays below 2^31");
  measure(m);
  latest.name = name;
  return FM_OK;
}

/* Whether every value is so small that reading the file again, for its lines, would find nothing.
 */
static bool surely_fits(const fmk_matrix *m, fm_type type) {
  const double *values = m->file_values.values, least = fm_type_is_float(type) ? -FLT_MAX : 0,
               most = fm_type_is_float(type) ? FLT_MAX : INT8_MAX;
  int64_t k = 0;
  while (k < m->entries && values[k] >= least && values[k] <= most) k++;
  return type == FM_F64 || k == m->entries;
}

/* A type that the file's values overflow makes no sense, while another may. */
static fm_status check_type(const fmk_matrix *m, fm_type type) {
  char *refusal = latest.type[type].refusal;
  if (!latest.type[type].is_known && !surely_fits(m, type)) {
    fm_rows *columns = NULL, *values = NULL;
    const fm_status status =
        fm_matrix_market_load_for(latest.host, latest.name, type, &columns, &values, &(int64_t){0});
    fm_rows_destroy(columns);
    fm_rows_destroy(values);
    if (status != FM_ERROR_FORMAT) FM_TRY(status);
    if (status != FM_OK) snprintf(refusal, sizeof latest.type->refusal, "%s", fm_error_message());
  }
  latest.type[type].is_known = true;
  FM_REQUIRE(!*refusal, "%s", refusal);
  return FM_OK;
}

fm_status fmk_matrix_of(const fm_case *c, const fmk_matrix **matrix) {
  FM_TRY(find_matrix(c, matrix));
  return (*matrix)->kind == FMK_FILE ? check_type(*matrix, fm_case_type(c, "type")) : FM_OK;
}
