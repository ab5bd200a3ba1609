/* Round trips and malformed files. program/test_npy_files.py holds the files against NumPy's own.
 */
#include "fixture.h"

#include <stdio.h>
#include <unistd.h>

static const char *scratch_path(void) {
  static char path[64];
  snprintf(path, sizeof path, "test-%ld.npy", (long)getpid());
  return path;
}

static fm_status load_bytes(const char *bytes, size_t length) {
  FILE *file = fopen(scratch_path(), "wb");
  assert_true(fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
  fm_buffer *buffer = NULL;
  fm_status status = fm_npy_load(ctx, scratch_path(), NULL, &buffer);
  fm_buffer_destroy(buffer);
  remove(scratch_path());
  return status;
}

static fm_status load_header(const char *dictionary, size_t data_bytes) {
  char bytes[512] = "\x93NUMPY\x01";
  bytes[8] = (char)sprintf(bytes + 10, "%s\n", dictionary);
  return load_bytes(bytes, 10 + (size_t)bytes[8] + data_bytes);
}

TEST(every_version_byte_order_and_axis_order_round_trips) {
  for (int k = 0; k < 60; k++) {
    fm_npy_options options = {sizeof options, 1 + k % 3, k / 3 % 2, k / 6 % 2, 0};
    fm_view view =
        new_array((fm_type)(FM_F32 + (k + k / 12) % 12), k % 7 ? 3 : 0, LIST(3, k % 11 ? 4 : 0, 5));
    if (view.ndim) OK(fm_view_step(view, 2, -2, &view));
    fm_view again = new_array(view.type, view.ndim, view.extent);
    fm_buffer *loaded;
    OK(fm_npy_write(ctx, scratch_path(), view, &options));
    OK(fm_npy_load(ctx, scratch_path(), NULL, &loaded));
    OK(fm_npy_read(ctx, scratch_path(), again));
    assert_true(fm_buffer_view(loaded).type == view.type &&
                fm_buffer_view(loaded).ndim == view.ndim);
    assert_memory_equal(values_of(fm_buffer_view(loaded)), values_of(view),
                        (size_t)fm_view_count(&view) * sizeof(double));
    assert_memory_equal(values_of(again), values_of(view),
                        (size_t)fm_view_count(&view) * sizeof(double));
    fm_buffer_destroy(loaded);
  }
  REFUSED(fm_npy_read(ctx, scratch_path(), new_array(FM_F32, SHAPE(2))),
          "holds i16 (3, 4, 3), but dst is f32 (2)");
  remove(scratch_path());
}

TEST(a_file_larger_than_the_buffer_goes_in_slabs) {
  const int64_t n = 9000001;
  fm_view view = new_array(FM_I64, SHAPE(1, n)), backwards;
  OK(fm_view_step(view, 1, -1, &backwards));
  OK(fm_npy_write(ctx, scratch_path(), backwards, NULL));
  OK(fm_npy_read(ctx, scratch_path(), view));
  remove(scratch_path());
  const double *values = values_of(view);
  for (int64_t i = 0; i < n; i++) assert_true(values[i] == (double)(n - 1 - i));
}

TEST(headers_are_read_as_other_writers_spell_them) {
  OK(load_header("{\"shape\":(2L,3L),\"fortran_order\":False,\"descr\":\"=i2\"}", 12));
  OK(load_header("{ 'descr' : '|b1' , 'fortran_order' : True , 'shape' : ( 4 , ) , }", 4));
}

TEST(a_bad_file_gets_its_cause) {
#define HEADER(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }"
  FAILS(load_header(HEADER("'<f8'", "(3,)"), 23), FM_ERROR_FORMAT,
        "truncated: f64 (3) needs 24 bytes of data, and it has 23");
  FAILS(load_header(HEADER("'<f8'", "(1000000, 1000000)"), 0), FM_ERROR_FORMAT, "truncated");
  FAILS(load_header(HEADER("'<f8'", "(99999999999999999999, 4)"), 0), FM_ERROR_FORMAT, "2^58");
  FAILS(load_header(HEADER("'<f8'", "(-1,)"), 0), FM_ERROR_FORMAT, "an extent");
  FAILS(load_header(HEADER("'|O'", "(1,)"), 8), FM_ERROR_UNSUPPORTED, "an object array");
  FAILS(load_header(HEADER("'<c32'", "(1,)"), 32), FM_ERROR_UNSUPPORTED, "extended complex");
  FAILS(load_header(HEADER("'<c4'", "(1,)"), 4), FM_ERROR_UNSUPPORTED, "'<c4'");
  FAILS(load_header(HEADER("'|V4'", "(1,)"), 4), FM_ERROR_UNSUPPORTED, "raw bytes");
  FAILS(load_header(HEADER("'<c8'", "(3,)"), 23), FM_ERROR_FORMAT, "f32 (3, 2) needs 24 bytes");
  FAILS(load_header(HEADER("'<c8'", "(1,1,1,1,1,1,1,1)"), 8), FM_ERROR_UNSUPPORTED,
        "the two parts");
  FAILS(load_header(HEADER("[('a', '<i4')]", "(1,)"), 4), FM_ERROR_UNSUPPORTED, "structured");
  FAILS(load_header(HEADER("'<f4'", "(1,1,1,1,1,1,1,1,1)"), 4), FM_ERROR_UNSUPPORTED,
        "more than 8 dimensions");
  FAILS(load_header("{'descr': '<f4', 'shape': ()}", 4), FM_ERROR_FORMAT, "lacks 'fortran_order'");
  FAILS(load_header("{'descr': '<f4", 0), FM_ERROR_FORMAT, "quoted string");
  FAILS(load_bytes("\x93NUMPY\x01\0\x76\0{'de", 14), FM_ERROR_FORMAT,
        "truncated within its header");
  FAILS(load_bytes("\x93NUMPY\x04\0", 8), FM_ERROR_UNSUPPORTED, "version 4.0");
  FAILS(load_bytes("1,2,3\n4,5,6\n", 12), FM_ERROR_FORMAT, "not a .npy file");
  FAILS(load_bytes("PK\3\4....", 8), FM_ERROR_FORMAT, ".npz");
  FAILS(load_bytes("", 0), FM_ERROR_FORMAT, "empty");
  FAILS(fm_npy_write(ctx, "no/such/folder.npy", new_array(FM_U8, SHAPE(1)), NULL), FM_ERROR_IO,
        "no/such/folder.npy");
}

TEST(only_pairs_of_f32_or_f64_are_written_as_complex_numbers) {
  const fm_npy_options options = {sizeof options, .as_complex = 1};
  const fm_view refused[] = {new_array(FM_F16, SHAPE(2)), new_array(FM_I32, SHAPE(2)),
                             new_array(FM_F32, SHAPE(2, 3)), new_array(FM_F64, 0, NULL)};
  for (int k = 0; k < 4; k++)
    REFUSED(fm_npy_write(ctx, scratch_path(), refused[k], &options), "a last axis of two f32");
  assert_int_not_equal(access(scratch_path(), F_OK), 0);
}

GROUP(npy, CASE(only_pairs_of_f32_or_f64_are_written_as_complex_numbers),
      CASE(every_version_byte_order_and_axis_order_round_trips),
      CASE(a_file_larger_than_the_buffer_goes_in_slabs),
      CASE(headers_are_read_as_other_writers_spell_them), CASE(a_bad_file_gets_its_cause))
