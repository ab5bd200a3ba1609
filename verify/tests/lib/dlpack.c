/* Tensors that are made by hand. program/test_dlpack.py trades real ones with other libraries, and
 * streams.c tests their ordering. */
#include "lib/fields.h"
#include "lib/shortage.h"

#include "io/dlpack_abi.h"

typedef struct DLManagedTensorVersioned versioned;

static void count_release(void *user) {
  ++*(int *)user;
}

static versioned *exported(fm_view view, const fm_dlpack_options *options) {
  versioned *tensor;
  OK(fm_dlpack_export_versioned(ctx, view, FM_DLPACK_LEGACY_STREAM, options, &tensor));
  return tensor;
}

static void expect_round_trip(fm_view view, const fm_dlpack_options *options) {
  versioned *tensor = exported(view, options);
  fm_view back;
  OK(fm_dlpack_import_versioned(ctx, tensor, &back));
  assert_memory_equal(&back, &view, sizeof view);
  OK(fm_dlpack_release(ctx, tensor));
}

static float numbers[24];
static int64_t shape[FM_MAX_DIMS + 1];

/* 2 x 3 of f32 on the host, without strides or a deleter. */
static versioned foreign(void) {
  shape[0] = 2, shape[1] = 3;
  const fmi_dl_array array = {numbers, FMI_DL_HOST, 0, 2, {FMI_DL_FLOAT, 32, 1}, shape, NULL, 0};
  return (versioned){.major = 1, .minor = 99, .array = array};
}

TEST(every_type_round_trips_and_is_released_once) {
  int releases = 0, loans = 0;
  const fm_dlpack_options options = {sizeof options, .release = count_release, .user = &releases};
  for (fm_type type = FM_F32; fm_type_is_valid(type); type++, loans += 3) {
    fm_view view;
    OK(fm_view_step(new_array(type, SHAPE(4, 6)), 1, -2, &view));
    expect_round_trip(view, &options);
    expect_round_trip(fm_view_read_only(new_array(type, 0, NULL)), &options);
    expect_round_trip(new_array(type, SHAPE(3, 0, 2)), &options);
  }
  assert_int_equal(releases, loans);
}

TEST(a_tensor_without_a_version_round_trips) {
  fm_view view, back;
  struct DLManagedTensor *tensor;
  int releases = 0;
  OK(fm_view_step(new_array(FM_BF16, SHAPE(4, 6)), 1, -2, &view));
  OK(fm_dlpack_export(view, count_release, &releases, &tensor));
  assert_true(tensor->array.strides[1] == -2 && tensor->array.type.code == FMI_DL_BFLOAT);
  OK(fm_dlpack_import(tensor, &back));
  assert_memory_equal(&back, &view, sizeof view);
  tensor->deleter(tensor);
  assert_int_equal(releases, 1);
  REFUSED(fm_dlpack_export(fm_view_read_only(view), NULL, NULL, &tensor), "read-only");
}

TEST(a_copy_is_marked_as_one) {
  const fm_view view = new_array(FM_U8, SHAPE(1));
  for (int is_copy = 0; is_copy < 2; is_copy++) {
    versioned *tensor =
        exported(view, &(fm_dlpack_options){sizeof(fm_dlpack_options), .is_copy = is_copy});
    assert_int_equal(fm_dlpack_is_copy(tensor), is_copy);
    OK(fm_dlpack_release(NULL, tensor));
  }
}

TEST(strides_may_be_absent_and_the_data_offset) {
  versioned tensor = foreign();
  fm_view view;
  tensor.array.byte_offset = 8;
  OK(fm_dlpack_import_versioned(ctx, &tensor, &view));
  assert_ptr_equal(fm_view_at(&view, (int64_t[FM_MAX_DIMS]){1, 2}), &numbers[2 + 5]);
  tensor.array.type = (fmi_dl_type){FMI_DL_COMPLEX, 64, 1};
  OK(fm_dlpack_import_versioned(ctx, &tensor, &view));
  assert_true(view.type == FM_F32 && view.ndim == 3 && view.extent[2] == 2);
  assert_ptr_equal(fm_view_at(&view, (int64_t[FM_MAX_DIMS]){1, 2, 1}), &numbers[2 + 11]);
  tensor.array.data = NULL;
  REFUSED(fm_dlpack_import_versioned(ctx, &tensor, &view), "its data is NULL");
  shape[0] = 0;
  OK(fm_dlpack_import_versioned(ctx, &tensor, &view));
  assert_int_equal(fm_view_count(&view), 0);
  OK(fm_dlpack_release(ctx, &tensor));
}

TEST(memory_is_placed_by_its_kind_and_another_gpus_is_refused) {
  versioned tensor = foreign();
  fm_view view;
  tensor.array.memory = FMI_DL_PINNED;
  OK(fm_dlpack_import_versioned(ctx, &tensor, &view));
  assert_int_equal(view.space, FM_SPACE_PINNED);
  expect_round_trip(view, NULL);
  tensor.array.device = 5;
  tensor.array.memory = FMI_DL_MANAGED;
  OK(fm_dlpack_import_versioned(ctx, &tensor, &view));
  assert_true(view.space == fm_context_space(ctx) && view.device == fm_context_device(ctx));
  tensor.array.memory = FMI_DL_CUDA;
  REFUSED(fm_dlpack_import_versioned(ctx, &tensor, &view), "the tensor is on device 5");
  view.space = FM_SPACE_DEVICE, view.device = 5;
  REFUSED(fm_dlpack_export_versioned(ctx, view, 1, NULL, &(versioned *){0}), "is on device 5");
  tensor.array.memory = 10;
  FAILS(fm_dlpack_import_versioned(ctx, &tensor, &view), FM_ERROR_UNSUPPORTED, "device type 10");
}

TEST(tensors_that_a_view_cannot_express_are_refused) {
  const fmi_dl_type types[] = {{FMI_DL_FLOAT, 8, 1},   {FMI_DL_FLOAT, 32, 4},
                               {FMI_DL_BOOL, 32, 1},   {FMI_DL_SIGNED, 4, 1},
                               {FMI_DL_BFLOAT, 32, 1}, {FMI_DL_COMPLEX, 16, 1}};
  versioned tensor = foreign();
  fm_view view;
  for (size_t k = 0; k < sizeof types / sizeof *types; k++) {
    tensor.array.type = types[k];
    FAILS(fm_dlpack_import_versioned(ctx, &tensor, &view), FM_ERROR_UNSUPPORTED, "the type with");
  }
  tensor.array.type = (fmi_dl_type){FMI_DL_COMPLEX, 64, 1};
  tensor.array.ndim = FM_MAX_DIMS;
  REFUSED(fm_dlpack_import_versioned(ctx, &tensor, &view), "0 to 7 are allowed for complex");
  tensor = foreign();
  tensor.array.strides = (int64_t[]){INT64_MAX, 1};
  REFUSED(fm_dlpack_import_versioned(ctx, &tensor, &view), "of axis 0 overflows");
  tensor.array.byte_offset = UINT64_MAX;
  REFUSED(fm_dlpack_import_versioned(ctx, &tensor, &view), "byte_offset");
  tensor.major = 2;
  FAILS(fm_dlpack_import_versioned(ctx, &tensor, &view), FM_ERROR_UNSUPPORTED, "version 2.99");
}

TEST(adjacent_pairs_are_exported_as_complex_numbers) {
  const fm_dlpack_options options = {sizeof options, .as_complex = 1};
  const fm_type parts[] = {FM_F16, FM_F32, FM_F64};
  for (int k = 0; k < 3; k++) expect_round_trip(new_array(parts[k], SHAPE(3, 4, 2)), &options);
  fm_view refused[] = {new_array(FM_BF16, SHAPE(2)), new_array(FM_I32, SHAPE(2)),
                       new_array(FM_F32, SHAPE(2, 3)), new_array(FM_F32, 0, NULL)};
  versioned *tensor;
  for (int k = 0; k < 4; k++)
    REFUSED(fm_dlpack_export_versioned(ctx, refused[k], 1, &options, &tensor),
            "a last axis of two");
  OK(fm_view_slice(new_array(FM_F32, SHAPE(2, 3)), 1, 0, 2, &refused[0]));
  OK(fm_view_slice(new_array(FM_F32, SHAPE(2, 4)), 1, 1, 3, &refused[1]));
  OK(fm_view_step(new_array(FM_F32, SHAPE(2, 4)), 1, 2, &refused[2]));
  for (int k = 0; k < 3; k++)
    REFUSED(fm_dlpack_export_versioned(ctx, refused[k], 1, &options, &tensor), "must be adjacent");
}

TEST(an_export_that_fails_releases_nothing) {
  int releases = 0;
  const fm_dlpack_options options = {sizeof options, .release = count_release, .user = &releases};
  fm_field *field =
      new_field(&(fm_entry){"v", FM_F32, 3, 0, 0}, 1, IN_LAYOUT(FM_LAYOUT_AOSOA), 100);
  fm_view view = new_array(FM_F32, SHAPE(4));
  versioned *tensor = NULL;
  REFUSED(fm_dlpack_export_versioned(ctx, entry_of(field, 0), 1, &options, &tensor),
          "across tiles");
  REFUSED(fm_dlpack_export_versioned(ctx, view, 0, &options, &tensor), "stream is 0; pass 1");
  REFUSED(fm_dlpack_export_versioned(ctx, view, -2, &options, &tensor), "stream is -2");
  begin_shortage(0);
  const fm_status status = fm_dlpack_export_versioned(ctx, view, 1, &options, &tensor);
  assert_true(end_shortage() && status == FM_ERROR_MEMORY);
  view.stride[0] = 6;
  REFUSED(fm_dlpack_export_versioned(ctx, view, 1, &options, &tensor), "not a multiple");
  assert_true(releases == 0 && !tensor);
  fm_field_destroy(field);
}

TEST(the_host_has_no_streams) {
  const fm_context_options options = {sizeof options, FM_BACKEND_HOST, .borrow_stream = 1};
  fm_context *host;
  OK(fm_context_create(&options, &host));
  assert_true(fm_dlpack_stream(host) == 0 && fm_context_stream(host) == NULL);
  OK(fm_context_wait_for_stream(host, NULL));
  REFUSED(fm_stream_wait_for_context(host, FM_STREAM_LEGACY), "computes on the host");
  fm_context_destroy(host);
}

GROUP(dlpack, CASE(every_type_round_trips_and_is_released_once),
      CASE(a_tensor_without_a_version_round_trips), CASE(a_copy_is_marked_as_one),
      CASE(strides_may_be_absent_and_the_data_offset),
      CASE(memory_is_placed_by_its_kind_and_another_gpus_is_refused),
      CASE(tensors_that_a_view_cannot_express_are_refused),
      CASE(adjacent_pairs_are_exported_as_complex_numbers),
      CASE(an_export_that_fails_releases_nothing), CASE(the_host_has_no_streams))
