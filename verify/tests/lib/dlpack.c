/* What is refused. program/test_interop.py trades real tensors with other libraries. */
#include "lib/fields.h"

#ifdef FMT_HAVE_DLPACK

#include <dlpack/dlpack.h>

static void count_release(void *user) {
  ++*(int *)user;
}

TEST(a_strided_view_round_trips_and_is_released_once) {
  fm_view view, back;
  DLManagedTensor *tensor;
  int releases = 0;
  OK(fm_view_step(new_array(FM_I16, SHAPE(4, 6)), 1, -2, &view));
  OK(fm_dlpack_export(view, count_release, &releases, &tensor));
  assert_true(tensor->dl_tensor.strides[1] == -2 && tensor->dl_tensor.dtype.code == kDLInt &&
              tensor->dl_tensor.dtype.bits == 16);
  OK(fm_dlpack_import(tensor, &back));
  assert_memory_equal(&back, &view, sizeof view);
  tensor->dl_tensor.dtype.code = kDLFloat;
  FAILS(fm_dlpack_import(tensor, &back), FM_ERROR_UNSUPPORTED, "16 bits");
  tensor->deleter(tensor);
  assert_int_equal(releases, 1);
}

TEST(views_that_dlpack_cannot_express_are_refused) {
  fm_field *field =
      new_field(&(fm_entry){"v", FM_F32, 3, 0, 0}, 1, IN_LAYOUT(FM_LAYOUT_AOSOA), 100);
  fm_view view = new_array(FM_F32, SHAPE(4));
  DLManagedTensor *tensor;
  REFUSED(fm_dlpack_export(entry_of(field, 0), NULL, NULL, &tensor), "across tiles");
  REFUSED(fm_dlpack_export(fm_view_read_only(view), NULL, NULL, &tensor), "read-only");
  view.stride[0] = 6;
  REFUSED(fm_dlpack_export(view, NULL, NULL, &tensor), "not a multiple");
  fm_field_destroy(field);
}

GROUP(dlpack, CASE(a_strided_view_round_trips_and_is_released_once),
      CASE(views_that_dlpack_cannot_express_are_refused))

#else

TEST(a_build_without_the_header_says_what_to_install) {
  struct DLManagedTensor *tensor;
  FAILS(fm_dlpack_export(new_array(FM_F32, SHAPE(4)), NULL, NULL, &tensor), FM_ERROR_UNSUPPORTED,
        "libdlpack-dev");
}

GROUP(dlpack, CASE(a_build_without_the_header_says_what_to_install))

#endif
