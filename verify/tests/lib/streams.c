/* A caller's own stream. This group runs only on a GPU. */
#include "lib/fields.h"

#ifdef FM_KERNELS_HAVE_CUDA

#include "lib/launch_kernels.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>
#include <unistd.h>

enum { N = 50000, MOST_WAITS = 20000, HEAD_START_MICROSECONDS = 10000 };

static atomic_bool may_go, gave_up;

static void hold_stream(void *unused) {
  (void)unused;
  for (int waits = 0; !may_go && !gave_up; usleep(1000)) gave_up = ++waits == MOST_WAITS;
}

/* Every kind of queued work, each step resting on the one before. */
static void queue_chain(fm_context *own, fm_field *const *fields, fm_view index, fm_view result) {
  OK(fm_field_launch(&label_components, fields[0], &(int){0}, sizeof(int)));
  OK(fm_field_fill(fields[1], (const void *[]){(float[6]){1, 2, 3, 4, 5, 6}}));
  OK(fm_field_copy(fields[1], fields[0]));
  OK(fm_field_gather(fields[0], fields[1], index));
  OK(fm_field_resize(fields[0], fm_field_capacity(fields[0]) + 1));
  OK(fm_reduce(own, result, entry_of(fields[0], 0), FM_OP_MAX));
  OK(fm_field_resize(fields[0], N));
}

TEST(work_is_ordered_on_the_callers_stream_and_does_not_block_the_host) {
  cudaStream_t stream;
  assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  fm_context *own;
  OK(fm_context_create(&(fm_context_options){sizeof(fm_context_options), .stream = stream}, &own));
  assert_ptr_equal(fm_context_stream(own), stream);
  fm_field *fields[2];
  for (int k = 0; k < 2; k++) {
    OK(fm_field_create(own, &(fm_entry){"m", FM_F32, 2, 3, 0}, 1,
                       &(fm_field_options){sizeof(fm_field_options), .layout = (fm_layout)k},
                       &fields[k]));
    OK(fm_field_resize(fields[k], N));
  }
  fm_view index = new_array(FM_I32, SHAPE(N)), result;
  double *seen = new_bytes(FM_SPACE_PINNED, sizeof *seen);
  OK(fm_view_wrap(own, FM_SPACE_PINNED, seen, FM_F64, 0, NULL, NULL, &result));
  for (int warm = 0; warm < 2; warm++)
    queue_chain(own, fields, index, result); /* loading a module may wait for the device */
  for (int k = 0; k < 2; k++) OK(fm_fill_bytes(own, entry_of(fields[k], 0), 0));
  OK(fm_context_sync(own));
  const void *before = fm_field_data(fields[1]);
  float last = -1;
  *seen = -1;
  may_go = false;

  assert_int_equal(cudaLaunchHostFunc(stream, hold_stream, NULL), cudaSuccess);
  queue_chain(own, fields, index, result);
  assert_int_equal(cudaStreamSynchronize(cudaStreamLegacy), cudaSuccess);
  move_bytes(&last, (const float *)before + 1, sizeof last);
  bool nothing_ran = *seen == -1 && last == 0;
  may_go = true;
  assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
  assert_true(nothing_ran && !gave_up && *seen == 100 * (N - 1) + 12);

  for (int k = 0; k < 2; k++) fm_field_destroy(fields[k]);
  fm_context_destroy(own);
  assert_int_equal(cudaStreamDestroy(stream), cudaSuccess);
}

TEST(a_missing_device_and_memory_out_of_reach_are_errors) {
  fm_context *other;
  FAILS(fm_context_create(&(fm_context_options){sizeof(fm_context_options),
                                                .backend = FM_BACKEND_CUDA, .device = 999},
                          &other),
        FM_ERROR_DEVICE, "no CUDA device 999");
  OK(fm_context_create(
      &(fm_context_options){sizeof(fm_context_options), .backend = FM_BACKEND_HOST}, &other));
  fm_view on_device = new_array(FM_F32, SHAPE(1)),
          on_host = host_view(&(float){0}, FM_F32, SHAPE(1));
  REFUSED(fm_copy(other, on_host, on_device),
          "src is on device 0, but the context computes on the host");
  REFUSED(fm_reduce(ctx, on_device, on_host, FM_OP_SUM), "src is in host memory");
  fm_context_destroy(other);
}

/* How a value that one context is still writing reaches another. */
typedef enum handover {
  UNORDERED,
  READER_WAITS,
  WRITER_MAKES_IT_WAIT,
  BY_EXPORT,
  BY_EXPORT_WITHOUT_ORDERING
} handover;

/* CUDA's handle, which is 0 for the legacy stream. */
static void *handle_of(const fm_context *context) {
  return fm_context_stream(context) == FM_STREAM_LEGACY ? NULL : fm_context_stream(context);
}

static void hand_over(fm_context *reader, fm_context *writer, fm_view view, handover how) {
  if (how == READER_WAITS) OK(fm_context_wait_for_stream(reader, handle_of(writer)));
  if (how == WRITER_MAKES_IT_WAIT) OK(fm_stream_wait_for_context(writer, handle_of(reader)));
  if (how < BY_EXPORT) return;
  const intptr_t stream = how == BY_EXPORT ? fm_dlpack_stream(reader) : FM_DLPACK_NO_ORDERING;
  struct DLManagedTensorVersioned *tensor;
  OK(fm_dlpack_export_versioned(writer, view, stream, NULL, &tensor));
  OK(fm_dlpack_release(NULL, tensor));
}

/* The writer is held until the reader has had time to go ahead, or has gone ahead. */
static bool sees_the_write(fm_context *reader, fm_context *writer, handover how) {
  const fm_view shared = new_array(FM_I32, SHAPE(1));
  int32_t *written = new_bytes(FM_SPACE_PINNED, sizeof *written);
  int32_t *seen = new_bytes(FM_SPACE_PINNED, sizeof *seen);
  *written = 7;
  may_go = false;
  assert_int_equal(cudaLaunchHostFunc(fm_context_stream(writer), hold_stream, NULL), cudaSuccess);
  OK(fm_copy_bytes(writer, shared.data, written, sizeof *written));
  hand_over(reader, writer, shared, how);
  OK(fm_copy_bytes(reader, seen, shared.data, sizeof *seen));
  if (how == UNORDERED || how == BY_EXPORT_WITHOUT_ORDERING)
    OK(fm_context_sync(reader));
  else
    usleep(HEAD_START_MICROSECONDS);
  may_go = true;
  OK(fm_context_sync(reader));
  OK(fm_context_sync(writer));
  assert_false(gave_up);
  return *seen == *written;
}

static void expect_ordering_with(void *stream, void *named) {
  const fm_context_options options = {sizeof options, .stream = stream, .borrow_stream = 1};
  fm_context *other;
  OK(fm_context_create(&options, &other));
  assert_ptr_equal(fm_context_stream(other), named);
  for (handover how = UNORDERED; how <= BY_EXPORT_WITHOUT_ORDERING; how++) {
    const bool is_ordered = how != UNORDERED && how != BY_EXPORT_WITHOUT_ORDERING;
    assert_int_equal(sees_the_write(ctx, other, how), is_ordered);
    assert_int_equal(sees_the_write(other, ctx, how), is_ordered);
  }
  fm_context_destroy(other);
}

TEST(a_context_and_another_stream_wait_for_each_other_only_when_told) {
  cudaStream_t stream;
  assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  expect_ordering_with(stream, stream);
  assert_int_equal(cudaStreamDestroy(stream), cudaSuccess);
  expect_ordering_with(NULL, cudaStreamLegacy);
  expect_ordering_with(FM_STREAM_PER_THREAD, cudaStreamPerThread);
}

TEST(an_export_of_pinned_memory_waits_for_the_work_that_writes_it) {
  int32_t *seen = new_bytes(FM_SPACE_PINNED, 2 * sizeof *seen);
  fm_view view;
  struct DLManagedTensorVersioned *tensor;
  seen[1] = -1;
  OK(fm_view_wrap(ctx, FM_SPACE_PINNED, seen, FM_I32, SHAPE(2), NULL, &view));
  OK(fm_copy(ctx, view, new_array(FM_I32, SHAPE(2))));
  OK(fm_dlpack_export_versioned(ctx, view, FM_DLPACK_LEGACY_STREAM, NULL, &tensor));
  assert_int_equal(seen[1], 1);
  OK(fm_dlpack_release(NULL, tensor));
}

TEST(a_capture_cannot_be_ordered_with_another_stream) {
  cudaGraph_t graph;
  assert_int_equal(cudaStreamBeginCapture(fm_context_stream(ctx), cudaStreamCaptureModeGlobal),
                   cudaSuccess);
  FAILS(fm_context_wait_for_stream(ctx, NULL), FM_ERROR_UNSUPPORTED, "being captured");
  OK(fm_stream_wait_for_context(ctx, fm_context_stream(ctx)));
  assert_int_equal(cudaStreamEndCapture(fm_context_stream(ctx), &graph), cudaSuccess);
  assert_int_equal(cudaGraphDestroy(graph), cudaSuccess);
}

GROUP(streams, CASE(a_context_and_another_stream_wait_for_each_other_only_when_told),
      CASE(an_export_of_pinned_memory_waits_for_the_work_that_writes_it),
      CASE(a_capture_cannot_be_ordered_with_another_stream),
      CASE(work_is_ordered_on_the_callers_stream_and_does_not_block_the_host),
      CASE(a_missing_device_and_memory_out_of_reach_are_errors))

#else

/* The runner skips this group in a build without CUDA, so reaching it is a failure. */
int test_streams(void) {
  return 1;
}

#endif
