#include "rows/matrix.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BAND = 27, MOST_POWER_LAW = 100000, MOST_RANDOM = 32, PARALLEL_ROWS = 1 << 14 };

enum { CHECKPOINT_ROWS = 32 };

static int64_t within_unit(const fmk_matrix *m, int64_t row) {
  return row < m->unit_rows ? row : row % m->unit_rows;
}

int32_t fmk_matrix_width(const fmk_matrix *m, int64_t row) {
  uint64_t random = fmk_scramble((uint64_t)within_unit(m, row), 0);
  switch (m->kind) {
  case FMK_BAND: return BAND;
  case FMK_POWER_LAW:
    return (int32_t)fmin(4 / pow((double)((random >> 11) + 1) * 0x1p-53, 0.7),
                         fmin(MOST_POWER_LAW, (double)m->unit_rows));
  case FMK_RANDOM: return (int32_t)(random % (MOST_RANDOM + 1));
  default: return fm_row_width(m->file_columns, row);
  }
}

/* Of a row of the first unit. */
static int32_t first_unit_column(const fmk_matrix *m, int64_t row, int32_t j) {
  if (m->kind == FMK_FILE) return FM_ROW_IN(int32_t, m->file_columns, row, j);
  const uint64_t column =
      m->kind == FMK_RANDOM ? fmk_scramble((uint64_t)row, (uint64_t)j + 1) : (uint64_t)(row + j);
  return (int32_t)(column % (uint64_t)m->columns);
}

/* Moves a column of the first unit on to the unit of `row`. */
static int32_t shifted(const fmk_matrix *m, int64_t row, int32_t column) {
  const int64_t moved = column + row - within_unit(m, row);
  return (int32_t)(moved < m->columns ? moved : moved - m->columns);
}

int32_t fmk_matrix_column(const fmk_matrix *m, int64_t row, int32_t j) {
  return shifted(m, row, first_unit_column(m, within_unit(m, row), j));
}

int32_t fmk_matrix_last_column(const fmk_matrix *m, int64_t row, int32_t width) {
  int32_t last = 0;
  for (int32_t j = m->kind == FMK_RANDOM ? 0 : width - 1; j < width; j++) {
    const int32_t column = first_unit_column(m, within_unit(m, row), j);
    if (column > last) last = column;
  }
  return shifted(m, row, last);
}

/* Random columns are sorted, as a real matrix's are, and may repeat. */
void fmk_matrix_row(const fmk_matrix *m, int64_t row, int32_t first, int32_t count,
                    int32_t *columns) {
  const int64_t unit_row = within_unit(m, row);
  const bool is_random = m->kind == FMK_RANDOM;
  int32_t sorted[MOST_RANDOM] = {0};
  for (int32_t j = 0, width = is_random ? fmk_matrix_width(m, row) : 0; j < width; j++) {
    int32_t at = j, column = first_unit_column(m, unit_row, j);
    for (; at > 0 && sorted[at - 1] > column; at--) sorted[at] = sorted[at - 1];
    sorted[at] = column;
  }
  for (int32_t j = first; j < first + count; j++)
    columns[j - first] = shifted(m, row, is_random ? sorted[j] : first_unit_column(m, unit_row, j));
}

void fmk_matrix_starts(const fmk_matrix *m, int64_t first, int64_t count, int64_t *starts) {
#pragma omp parallel for if (count > PARALLEL_ROWS)
  for (int64_t i = 0; i < count; i++) starts[i + 1] = fmk_matrix_width(m, first + i);
  starts[0] = 0;
  for (int64_t i = 0; i < count; i++) starts[i + 1] += starts[i];
}

int64_t fmk_matrix_start(const fmk_matrix *m, int64_t row) {
  if (m->narrowest == m->widest) return row * m->widest;
  const int64_t unit_row = within_unit(m, row), checkpoint = unit_row / CHECKPOINT_ROWS;
  int64_t start = row / m->unit_rows * m->unit_entries + m->checkpoints[checkpoint];
  for (int64_t i = checkpoint * CHECKPOINT_ROWS; i < unit_row; i++) start += fmk_matrix_width(m, i);
  return start;
}

int64_t fmk_matrix_row_of(const fmk_matrix *m, int64_t entry) {
  int64_t row = 0;
  for (int64_t left = m->rows; left > 1; left -= left / 2)
    if (fmk_matrix_start(m, row + left / 2) <= entry) row += left / 2;
  return row;
}

static fm_status measure_unit(fmk_matrix *m) {
  const int64_t rows = m->unit_rows, groups = (rows + CHECKPOINT_ROWS - 1) / CHECKPOINT_ROWS;
  if (m->kind == FMK_BAND || rows == 0) {
    m->narrowest = m->widest = rows ? BAND : 0;
    m->unit_entries = rows * BAND;
    return FM_OK;
  }
  int64_t *starts = m->checkpoints = calloc((size_t)groups + 1, sizeof *starts);
  if (!starts) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  int64_t narrowest = INT32_MAX, widest = 0;
#pragma omp parallel for reduction(min                                                             \
                                   : narrowest) reduction(max                                      \
                                                          : widest) if (rows > PARALLEL_ROWS)
  for (int64_t group = 0; group < groups; group++)
    for (int64_t i = group * CHECKPOINT_ROWS; i < (group + 1) * CHECKPOINT_ROWS && i < rows; i++) {
      const int64_t width = fmk_matrix_width(m, i);
      narrowest = width < narrowest ? width : narrowest;
      widest = width > widest ? width : widest;
      starts[group + 1] += width;
    }
  for (int64_t group = 0; group < groups; group++) starts[group + 1] += starts[group];
  m->narrowest = narrowest;
  m->widest = widest;
  m->unit_entries = starts[groups];
  return FM_OK;
}

static struct {
  const char *name; /* values that are equal are one pointer */
  fmk_matrix matrix;
  fm_context *host;
  fm_rows *columns, *values;
  struct {
    bool is_known;
    char refusal[512]; /* why it cannot hold the file's values, or empty */
  } type[FM_BF16 + 1];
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
  m->rows = m->unit_rows = fm_rows_count(latest.columns);
  FM_TRY(fm_rows_view_in(latest.columns, FM_SPACE_HOST, &m->file_columns));
  return fm_rows_view_in(latest.values, FM_SPACE_HOST, &m->file_values);
}

static fm_status find_matrix(const fm_case *c, const fmk_matrix **matrix) {
  const char *name = fm_case_text(c, "matrix");
  int64_t n = fm_case_count(c, "n");
  const int64_t units = fm_case_is(c, "scaling", "weak") ? fm_case_count(c, "ranks") : 1;
  fmk_matrix *m = &latest.matrix;
  *matrix = m;
  FM_REQUIRE(units == 1 || n <= INT32_MAX / units,
             "columns have 32 bits, so n times the ranks stays below 2^31");
  if (name == latest.name && (m->kind == FMK_FILE || (m->unit_rows == n && m->rows == n * units)))
    return FM_OK;
  free(m->checkpoints);
  fm_rows_destroy(latest.columns);
  fm_rows_destroy(latest.values);
  latest.columns = latest.values = NULL;
  latest.name = NULL;
  memset(latest.type, 0, sizeof latest.type);
  *m = (fmk_matrix){.kind = !strcmp(name, "band27")     ? FMK_BAND
                            : !strcmp(name, "powerlaw") ? FMK_POWER_LAW
                            : !strcmp(name, "random")   ? FMK_RANDOM
                                                        : FMK_FILE,
                    .rows = n * units,
                    .columns = n * units,
                    .unit_rows = n};
  if (m->kind == FMK_FILE) FM_TRY(read_file(name, m));
  FM_REQUIRE(m->rows <= INT32_MAX, "columns have 32 bits, so n stays below 2^31");
  FM_TRY(measure_unit(m));
  m->entries = m->unit_entries * (m->kind == FMK_FILE ? 1 : units);
  latest.name = name;
  return FM_OK;
}

/* Whether every value is so small that reading the file again, for its lines, would find nothing.
 */
static bool surely_fits(const fmk_matrix *m, fm_type type) {
  const double held_by_float = type == FM_F16 ? 0x1p15 : 0x1p127;
  const double *values = m->file_values.values, least = fm_type_is_float(type) ? -held_by_float : 0,
               most = fm_type_is_float(type) ? held_by_float : INT8_MAX;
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
  if ((*matrix)->kind != FMK_FILE) return FM_OK;
  FM_REQUIRE(!fm_case_is(c, "scaling", "weak"), "a matrix from a file cannot grow with the ranks");
  return check_type(*matrix, fm_case_type(c, "type"));
}
