#include <fieldmark/matrix_market.h>

#include "core/context.h"
#include "io/text.h"
#include "io/triplets.h"
#include "rows/table.h"

#include <fieldmark/scalar.h>

#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#define MALFORMED(...) FM_FAIL(FM_ERROR_FORMAT, __VA_ARGS__)

/* Every row takes memory, so a file must hold something for them. */
enum { FREE_ROWS = 1 << 24, ROWS_FOR_AN_ENTRY = 64 };

typedef struct reader {
  fmi_text text;
  char *line; /* what is left of it */
  bool is_array, is_pattern, has_infinity;
  int mirror; /* 1 if symmetric, and -1 if skew */
  int64_t rows, columns, entries;
  fmi_triplets found;
  fm_type type; /* that must hold every value */
  int triangle; /* of the first entry off the diagonal: 1 for the upper, -1 for the lower */
  void *listed; /* a search tree of the places that the file names, once it has used both */
} reader;

static bool is_one_of(const reader *r, const char *word, const char *words) {
  for (size_t length; *words; words += length + (words[length] == ' ')) {
    length = strcspn(words, " ");
    if (strlen(word) == length && strncasecmp_l(word, words, length, r->text.locale) == 0)
      return true;
  }
  return false;
}

/* Starts on the next line that is not blank, nor a comment unless `takes_comments`. */
static fm_status first_word(reader *r, bool takes_comments, char **word) {
  do {
    FM_TRY(fmi_text_line(&r->text, &r->line));
    *word = r->line ? fmi_text_word(&r->line) : NULL;
  } while (r->line && (!*word || (**word == '%' && !takes_comments)));
  return FM_OK;
}

static fm_status end_line(reader *r, const char *after) {
  const char *word = fmi_text_word(&r->line);
  return word && *word != '%' ? MALFORMED("'%.40s' follows %s", word, after) : FM_OK;
}

static fm_status read_banner(reader *r) {
  static const char *const names[] = {"object", "format", "field", "symmetry"},
                           *const allowed[] = {"matrix", "coordinate array",
                                               "real double integer unsigned-integer pattern",
                                               "general symmetric skew-symmetric hermitian"};
  char *word, *words[4];
  FM_TRY(first_word(r, true, &word));
  if (!word || !is_one_of(r, word, "%%MatrixMarket %MatrixMarket"))
    return MALFORMED("it is not a Matrix Market file: it %s",
                     word ? "does not start with %%MatrixMarket" : "is empty");
  for (int k = 0; k < 4; k++) {
    if (!(words[k] = fmi_text_word(&r->line)))
      return MALFORMED("the banner lacks its %s, one of: %s", names[k], allowed[k]);
    if (is_one_of(r, words[k], "complex"))
      return MALFORMED("the matrix is complex; only real, integer and pattern ones are read");
    if (!is_one_of(r, words[k], allowed[k]))
      return MALFORMED("the %s is '%.40s'; it must be one of: %s", names[k], words[k], allowed[k]);
  }
  r->is_array = is_one_of(r, words[1], "array");
  r->is_pattern = is_one_of(r, words[2], "pattern");
  r->mirror = is_one_of(r, words[3], "general")          ? 0
              : is_one_of(r, words[3], "skew-symmetric") ? -1
                                                         : 1;
  return r->is_array && r->is_pattern ? MALFORMED("an array cannot be a pattern")
                                      : end_line(r, "the banner");
}

static fm_status read_count(const char *word, const char *what, int64_t least, int64_t most,
                            int64_t *count) {
  if (!word) return MALFORMED("the %s is missing, so the line may be truncated", what);
  if (fmi_text_count(word, count) && *count >= least && *count <= most) return FM_OK;
  return MALFORMED("the %s is '%.40s'; it must be a whole number in the range %" PRId64
                   " to %" PRId64,
                   what, word, least, most);
}

static fm_status read_sizes(reader *r) {
  char *word;
  FM_TRY(first_word(r, false, &word));
  if (!word) return MALFORMED("it is truncated before its sizes");
  FM_TRY(read_count(word, "count of rows", 0, INT32_MAX, &r->rows));
  FM_TRY(read_count(fmi_text_word(&r->line), "count of columns", 0, INT32_MAX, &r->columns));
  r->entries = r->mirror ? r->rows * (r->rows + r->mirror) / 2 : r->rows * r->columns;
  if (!r->is_array)
    FM_TRY(read_count(fmi_text_word(&r->line), "count of entries", 0, FMI_MAX_SPAN, &r->entries));
  FM_TRY(end_line(r, "the sizes"));
  if (r->mirror && r->rows != r->columns)
    return MALFORMED("a symmetric matrix must be square, not %" PRId64 " by %" PRId64, r->rows,
                     r->columns);
  /* Each word takes a character and a blank. */
  if (r->entries > r->text.most_bytes / (r->is_array ? 2 : r->is_pattern ? 4 : 6))
    return MALFORMED(
        "it claims %" PRId64
        " entries, more than the file can hold, so the count is wrong or the file truncated",
        r->entries);
  if ((r->rows - FREE_ROWS) / ROWS_FOR_AN_ENTRY > r->entries)
    return MALFORMED("it claims %" PRId64 " rows for %" PRId64
                     " entries; the limit is 2^24, and %d for each entry",
                     r->rows, r->entries, ROWS_FOR_AN_ENTRY);
  return FM_OK;
}

/* The tree's keys are not pointers, but a row and a column. */
static void *place_of(int64_t row, int64_t column) {
  return (void *)(uintptr_t)(row << 32 | column); /* NOLINT(performance-no-int-to-ptr) */
}

static int by_place(const void *a, const void *b) {
  return fmi_compare((int64_t)(uintptr_t)a, (int64_t)(uintptr_t)b);
}

static void keep_place(void *place) {
  (void)place;
}

static fm_status list_place(reader *r, int64_t row, int64_t column) {
  return tsearch(place_of(row, column), &r->listed, by_place)
             ? FM_OK
             : FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
}

/* A symmetric file may give each pair in either triangle. In both, it would count twice. */
static fm_status check_mirror_image(reader *r, int64_t row, int64_t column) {
  const int triangle = fmi_compare(column, row);
  if (!r->triangle) r->triangle = triangle;
  if (!triangle || (triangle == r->triangle && !r->listed)) return FM_OK;
  const int64_t unlisted = r->listed ? 0 : r->found.count;
  for (const fmi_triplet *entry = r->found.at; entry < r->found.at + unlisted; entry++)
    if (fmi_compare(entry->column, entry->row) == r->triangle)
      FM_TRY(list_place(r, entry->row, entry->column));
  if (tfind(place_of(column, row), &r->listed, by_place))
    return MALFORMED(
        "it lists both (%" PRId64 ", %" PRId64 ") and (%" PRId64 ", %" PRId64
        "), which a symmetric file must not, since each stands for the other too; keep "
        "one triangle, or call the matrix general",
        column + 1, row + 1, row + 1, column + 1);
  return list_place(r, row, column);
}

static double rounded_to(fm_type type, double value) {
  union {
    double f64;
    float f32;
    fm_f16 f16;
    fm_bf16 bf16;
  } stored;
  fm_scalar_store(type, &stored, FM_F64, (fm_scalar){.f = value});
  return fm_scalar_load(type, &stored).f;
}

static bool holds(fm_type type, double value) {
  if (fm_type_is_float(type)) return !isfinite(value) || isfinite(rounded_to(type, value));
  const bool is_unsigned = fm_type_is_unsigned(type);
  const double limit = ldexp(1, 8 * fm_type_size(type) - !is_unsigned);
  return trunc(value) >= (is_unsigned ? 0 : -limit) && value < limit;
}

static fm_status add_entry(reader *r, int64_t row, int64_t column, const char *word) {
  double value = 1;
  if (!r->is_pattern && !word)
    return MALFORMED("the value is missing, so the line may be truncated");
  if (!r->is_pattern && !fmi_text_number(&r->text, word, &value))
    return MALFORMED("the value '%.40s' is not a number that fits in 64 bits", word);
  if (!holds(r->type, value) || (r->mirror && !holds(r->type, r->mirror * value)))
    return MALFORMED("the value '%.40s' overflows %s", word ? word : "1", fm_type_name(r->type));
  r->has_infinity |= isinf(value) != 0;
  if (r->mirror) FM_TRY(check_mirror_image(r, row, column));
  if (r->mirror < 0 && row == column && value != 0)
    return MALFORMED("a skew-symmetric matrix has only zeros on its diagonal");
  FM_TRY(fmi_triplets_add(&r->found, (fmi_triplet){(int32_t)row, (int32_t)column, value}));
  return r->mirror && row != column
             ? fmi_triplets_add(&r->found,
                                (fmi_triplet){(int32_t)column, (int32_t)row, r->mirror * value})
             : FM_OK;
}

static fm_status read_coordinates(reader *r, const char *word) {
  int64_t row, column;
  FM_TRY(read_count(word, "row index", 1, r->rows, &row));
  FM_TRY(read_count(fmi_text_word(&r->line), "column index", 1, r->columns, &column));
  FM_TRY(add_entry(r, row - 1, column - 1, r->is_pattern ? NULL : fmi_text_word(&r->line)));
  return end_line(r, "the entry");
}

/* An array goes down each column, from the diagonal or from below it if it is mirrored. */
static fm_status read_entries(reader *r) {
  int64_t row = r->mirror < 0, column = 0;
  for (int64_t count = 0;; count++) {
    char *word = r->is_array ? fmi_text_word(&r->line) : NULL;
    if (!word || *word == '%') FM_TRY(first_word(r, false, &word));
    if (!word && count < r->entries)
      return MALFORMED("it ends after %" PRId64 " of its %" PRId64
                       " entries, so it is truncated or the count is wrong",
                       count, r->entries);
    if (!word) return FM_OK;
    if (count == r->entries)
      return MALFORMED("it has more entries than its count of %" PRId64, r->entries);
    FM_TRY(r->is_array ? add_entry(r, row, column, word) : read_coordinates(r, word));
    if (r->is_array && ++row == r->rows) {
      column++;
      row = r->mirror ? column + (r->mirror < 0) : 0;
    }
  }
}

static fm_status read_all(reader *r, const char *path) {
  FM_TRY(fmi_text_open(path, &r->text));
  FM_TRY(read_banner(r));
  FM_TRY(read_sizes(r));
  return read_entries(r);
}

/* An infinity that no entry has is a sum that overflowed. */
static fm_status check_sums(const reader *r, const fm_rows *columns, const fm_rows *values) {
  const fm_rows_view places = fmi_table_view(columns, FMI_HOST_SIDE),
                     sums = fmi_table_view(values, FMI_HOST_SIDE);
  for (int64_t row = 0; row < r->rows; row++)
    for (int32_t j = 0; j < fm_row_width(sums, row); j++) {
      const double sum = FM_ROW_IN(double, sums, row, j);
      if (!holds(r->type, sum) || (isinf(sum) && !r->has_infinity))
        return MALFORMED("the entries at (%" PRId64 ", %d) add up to %g, which overflows %s",
                         row + 1, FM_ROW_IN(int32_t, places, row, j) + 1, sum,
                         fm_type_name(r->type));
    }
  return FM_OK;
}

fm_status fm_matrix_market_load_for(fm_context *ctx, const char *path, fm_type type,
                                    fm_rows **columns, fm_rows **values, int64_t *column_count) {
  const char *who = "fm_matrix_market_load";
  FM_TRY(fmi_context_ready(who, ctx));
  FM_REQUIRE(path && columns && values && column_count, "%s: %s is NULL", who,
             path ? "an output" : "path");
  FM_REQUIRE(fm_type_is_valid(type), "%s: type %d is not an fm_type", who, (int)type);
  reader r = {.type = type};
  fm_rows *made[2] = {NULL, NULL};
  fm_status status = read_all(&r, path);
  const int64_t line = status == FM_OK ? 0 : r.text.line;
  fmi_text_close(&r.text);
  tdestroy(r.listed, keep_place);
  if (status == FM_OK) status = fmi_triplets_to_rows(ctx, &r.found, r.rows, &made[0], &made[1]);
  if (status == FM_OK) status = check_sums(&r, made[0], made[1]);
  free(r.found.at);
  if (status != FM_OK) {
    for (int k = 0; k < 2; k++) fm_rows_destroy(made[k]);
    return line ? FM_FAIL(status, "%s:%" PRId64 ": %s", path, line, fm_error_message())
                : FM_FAIL(status, "%s: %s", path, fm_error_message());
  }
  *columns = made[0];
  *values = made[1];
  *column_count = r.columns;
  return FM_OK;
}

fm_status fm_matrix_market_load(fm_context *ctx, const char *path, fm_rows **columns,
                                fm_rows **values, int64_t *column_count) {
  return fm_matrix_market_load_for(ctx, path, FM_F64, columns, values, column_count);
}
