#include "lib/rows.h"

#include <locale.h>
#include <stdio.h>
#include <unistd.h>
#include <zlib.h>

#define GENERAL "%%MatrixMarket matrix coordinate real general\n"
#define SYMMETRIC "%%MatrixMarket matrix coordinate real symmetric\n"

static fm_type wanted_type = FM_F64;
static char path[64], listed[256];
static double first_value;

/* Reads a file of this text. `listed` gets its rows, as "0:1.5 2:3|1:4|", and then its columns. */
static fm_status read_text(const char *text, const char *mode, off_t cut) {
  strcpy(path, "/tmp/fieldmark-XXXXXX");
  gzFile file = gzdopen(mkstemp(path), mode);
  gzwrite(file, text, (unsigned)strlen(text));
  gzclose(file);
  if (cut) assert_int_equal(truncate(path, cut), 0);
  fm_rows *columns, *values;
  int64_t count;
  fm_status status = fm_matrix_market_load_for(ctx, path, wanted_type, &columns, &values, &count);
  remove(path);
  FM_TRY(status);
  fm_rows_view c = read_on_host(columns), v = read_on_host(values);
  FILE *out = fmemopen(listed, sizeof listed, "w");
  for (int64_t i = 0; i < c.count; fputc('|', out), i++)
    for (int j = 0; j < fm_row_width(c, i); j++)
      fprintf(out, "%s%d:%d", j ? " " : "", FM_ROW_IN(int32_t, c, i, j),
              (int)FM_ROW_IN(double, v, i, j));
  fprintf(out, "%d", (int)count);
  fclose(out);
  first_value = v.scalars ? *(double *)v.values : 0;
  fm_rows_destroy(columns);
  fm_rows_destroy(values);
  return FM_OK;
}

TEST(every_kind_is_spelled_out_plain_or_gzipped) {
  static const char *const files[][2] = {
      {GENERAL "2 3 4\n2 3 5\n1 2 1\n2 1 7\n2 3 -9\n", "1:1|0:7 2:-4|3"},
      {GENERAL "0 0 0", "0"},
      {"%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n3 1\n2 2\n", "2:1|1:1|0:1|3"},
      {"%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 8\n", "1:-8|0:8|2"},
      {"%%MatrixMarket matrix array real general\n2 3\n1\n2\n3 4\n0\n6\n",
       "0:1 1:3 2:0|0:2 1:4 2:6|3"},
      {"%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n", "0:1 1:2|0:2 1:3|2"},
      {"%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n",
       "1:-1 2:-2|0:1 2:-3|0:2 1:3|3"},
      {"\xef\xbb\xbf\r\n %%matrixmarket\tMATRIX  Coordinate Real GENERAL \r\n% c\r\n\r\n 2\t2 "
       "2\r\n\r\n  +1 1 2.5D+01 % why\r2 2\t-.3e1",
       "0:25|1:-3|2"}};
  for (size_t k = 0; k < 2 * sizeof files / sizeof *files; k++) {
    OK(read_text(files[k / 2][0], k % 2 ? "w" : "wT", 0));
    assert_string_equal(listed, files[k / 2][1]);
  }
}

TEST(numbers_are_rounded_once_in_any_locale) {
  static const struct {
    const char *text;
    double value;
  } numbers[] = {{"0.1", 0.1},
                 {"12.", 12},
                 {"-1.2345678901234567d-5", -1.2345678901234567e-5},
                 {"9007199254740993", 9007199254740993.0},
                 {"1.5-300", 1.5e-300},
                 {"0.000000000000000000000000123", 1.23e-25},
                 {"123456789012345678901234567890", 123456789012345678901234567890.0},
                 {"1e23", 1e23},
                 {"-Inf", -INFINITY},
                 {"1e-999", 0}};
  if (!setlocale(LC_ALL, "de_DE.UTF-8"))
    print_message("there is no German locale, so only C is tried\n");
  for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++) {
    char text[128];
    snprintf(text, sizeof text, "%s1 1 1\n1 1 %s\n",
             "%%MatrixMarket matrix coordinate real general\n", numbers[k].text);
    OK(read_text(text, "wT", 0));
    assert_true(first_value == numbers[k].value);
  }
  setlocale(LC_ALL, "C");
}

TEST(a_symmetric_file_may_use_either_triangle_but_lists_no_pair_twice) {
  OK(read_text(SYMMETRIC "3 3 4\n2 1 5\n1 3 7\n2 1 1\n3 3 2\n", "wT", 0));
  assert_string_equal(listed, "1:6 2:7|0:6|0:7 2:2|3");
  FAILS(read_text(SYMMETRIC "3 3 4\n2 1 5\n1 1 1\n1 2 5\n3 3 1\n", "wT", 0), FM_ERROR_FORMAT,
        ":5: it lists both (2, 1) and (1, 2)");
  FAILS(read_text(SYMMETRIC "3 3 3\n2 1 5\n1 3 7\n3 1 7\n", "wT", 0), FM_ERROR_FORMAT,
        ":5: it lists both (1, 3) and (3, 1)");
}

TEST(a_value_that_overflows_the_type_is_refused) {
  const struct {
    fm_type type;
    const char *fitting, *overflowing, *message;
  } files[] = {{FM_F32, GENERAL "1 2 2\n1 1 3.4e38\n1 2 inf\n", GENERAL "1 1 1\n1 1 -3.5e38\n",
                ":3: the value '-3.5e38' overflows f32"},
               {FM_F16, GENERAL "1 1 1\n1 1 65519\n", GENERAL "1 1 1\n1 1 65520\n",
                ":3: the value '65520' overflows f16"},
               {FM_BF16, GENERAL "1 1 1\n1 1 3.39e38\n", GENERAL "1 1 1\n1 1 3.4e38\n",
                ":3: the value '3.4e38' overflows bf16"},
               {FM_I8, GENERAL "1 1 1\n1 1 -128\n", GENERAL "1 1 1\n\n1 1 128\n",
                ":4: the value '128' overflows i8"},
               {FM_U16, GENERAL "1 1 1\n1 1 65535\n", GENERAL "1 1 1\n1 1 -1\n",
                ":3: the value '-1' overflows u16"},
               {FM_F64, GENERAL "1 1 1\n1 1 1e308\n", GENERAL "1 1 2\n1 1 1e308\n1 1 1e308\n",
                "the entries at (1, 1) add up to inf"}};
  for (size_t k = 0; k < sizeof files / sizeof *files; k++) {
    wanted_type = files[k].type;
    OK(read_text(files[k].fitting, "wT", 0));
    FAILS(read_text(files[k].overflowing, "wT", 0), FM_ERROR_FORMAT, files[k].message);
  }
  wanted_type = FM_F64;
}

TEST(a_bad_file_gets_its_line_and_cause) {
  static const char *const files[][2] = {
      {"", ": it is not a Matrix Market file: it is empty"},
      {"%%MatrixMarket matrix coordinate complex general\n1 1 1\n1 1 1 0\n",
       ":1: the matrix is complex"},
      {"%%MatrixMarket matrix coordinate real\n", ":1: the banner lacks its symmetry"},
      {GENERAL "%\n", ":2: it is truncated before its sizes"},
      {GENERAL "2 2 1\n\n3 1 1\n",
       ":4: the row index is '3'; it must be a whole number in the range 1 to 2"},
      {GENERAL "2 2 1\n1 0 1\n", ":3: the column index is '0'"},
      {GENERAL "2 2 2\n1 1 1\n", ":3: it ends after 1 of its 2 entries"},
      {GENERAL "2 2 1\n1 1 1\n2 2 1\n", ":4: it has more entries than its count of 1"},
      {GENERAL "2 2 1\n1 1", ":3: the value is missing"},
      {GENERAL "2 2 1\n1 1 1,5\n", ":3: the value '1,5' is not a number"},
      {GENERAL "2 2 1\n1 1 1e999\n", ":3: the value '1e999' is not a number"},
      {GENERAL "2 2 1\n1 1 1 0\n", ":3: '0' follows the entry"},
      {GENERAL "9 9 99999999999\n",
       ":2: it claims 99999999999 entries, more than the file can hold"},
      {GENERAL "2000000000 1 0\n", ":2: it claims 2000000000 rows for 0 entries"},
      {"%%MatrixMarket matrix array real symmetric\n2 3\n",
       ":2: a symmetric matrix must be square"},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n2 2 1\n1 1 4\n",
       ":3: a skew-symmetric matrix has only zeros"}};
  for (size_t k = 0; k < sizeof files / sizeof *files; k++) {
    FAILS(read_text(files[k][0], "wT", 0), FM_ERROR_FORMAT, files[k][1]);
    assert_non_null(strstr(fm_error_message(), path));
  }
  FAILS(read_text(GENERAL "2 2 1\n1 1 1\n", "w", 40), FM_ERROR_FORMAT,
        "compressed data is truncated");
}

TEST(lines_may_straddle_the_buffer_in_any_way) {
  enum { LINES = 150000 };
  char *text = new_bytes(FM_SPACE_HOST, 100 + 9 * LINES);
  for (int shift = 0; shift < 9; shift++) {
    char *end = text + sprintf(text, "%s%*s1 1 %d\r\n",
                               "%%MatrixMarket matrix coordinate real general\n", shift, "", LINES);
    for (int k = 0; k < LINES; k++) end = stpcpy(end, "1 1 1.5\r\n");
    OK(read_text(text, "wT", 0));
    assert_true(first_value == 1.5 * LINES);
    memcpy(end - 5, "x", sizeof "x");
    FAILS(read_text(text, "wT", 0), FM_ERROR_FORMAT, ":150002: the value 'x'");
  }
}

GROUP(matrix_market, CASE(every_kind_is_spelled_out_plain_or_gzipped),
      CASE(numbers_are_rounded_once_in_any_locale),
      CASE(a_symmetric_file_may_use_either_triangle_but_lists_no_pair_twice),
      CASE(a_value_that_overflows_the_type_is_refused), CASE(a_bad_file_gets_its_line_and_cause),
      CASE(lines_may_straddle_the_buffer_in_any_way))
