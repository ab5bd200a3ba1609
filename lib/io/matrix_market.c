#include <fieldmark/matrix_market.h>

#include "core/context.h"
#include "io/text.h"
#include "io/triplets.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MALFORMED(...) FM_FAIL(FM_ERROR_FORMAT, __VA_ARGS__)

/* Every row takes memory, so a file must hold something for them. */
enum { FREE_ROWS = 1 << 24, ROWS_FOR_AN_ENTRY = 64 };

typedef struct reader {
  fmi_text text;
  char *line; /* what is left of it */
  bool is_array, is_pattern;
  int mirror; /* 1 if symmetric, and -1 if skew */
  int64_t rows, columns, entries;
  fmi_triplets found;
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

static fm_status add_entry(reader *r, int64_t row, int64_t column, const char *word) {
  double value = 1;
  if (!r->is_pattern && !word)
    return MALFORMED("the value is missing, so the line may be truncated");
  if (!r->is_pattern && !fmi_text_number(&r->text, word, &value))
    return MALFORMED("the value '%.40s' is not a number that fits in 64 bits", word);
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

fm_status fm_matrix_market_load(fm_context *ctx, const char *path, fm_rows **columns,
                                fm_rows **values, int64_t *column_count) {
  FM_TRY(fmi_context_ready(__func__, ctx));
  FM_REQUIRE(path && columns && values && column_count, "fm_matrix_market_load: %s is NULL",
             path ? "an output" : "path");
  reader r = {0};
  fm_rows *made[2] = {NULL, NULL};
  fm_status status = read_all(&r, path);
  if (status != FM_OK && r.text.line)
    fm_error_set("%s:%" PRId64 ": %s", path, r.text.line, fm_error_message());
  else if (status != FM_OK)
    fm_error_set("%s: %s", path, fm_error_message());
  fmi_text_close(&r.text);
  if (status == FM_OK) status = fmi_triplets_to_rows(ctx, &r.found, r.rows, &made[0], &made[1]);
  free(r.found.at);
  for (int k = 0; status != FM_OK && k < 2; k++) fm_rows_destroy(made[k]);
  FM_TRY(status);
  *columns = made[0];
  *values = made[1];
  *column_count = r.columns;
  return FM_OK;
}
