/* Deriving views, which touches no data. */
#include "fixture.h"

static int32_t memory[4096];

static fm_view parent_of(int ndim, const int64_t *extent) {
  return host_view(memory, FM_I32, ndim, extent);
}

static int64_t position_of(fm_view view, const int64_t *index) {
  return (int32_t *)fm_view_at(&view, index) - memory;
}

/* Shape (n, 3), in tiles of 8 lanes that hold one more component than the view has. */
static fm_view tiled(int64_t n) {
  fm_view view = parent_of(SHAPE(n, 3));
  view.stride[0] = 4;
  view.stride[1] = 32;
  view.tile = (fm_tile){.lanes = 8, .stride = 128, .step = 1};
  return view;
}

static const void *element_at(const fm_view *view, int64_t position) {
  int64_t index[FM_MAX_DIMS] = {0};
  for (int axis = view->ndim - 1; axis >= 0; position /= view->extent[axis--])
    index[axis] = position % view->extent[axis];
  return fm_view_at(view, index);
}

TEST(a_window_keeps_its_parents_pitches_and_nests) {
  fm_view parent = parent_of(SHAPE(4, 5, 6)), outer, inner;
  int64_t offset[3];
  OK(fm_view_window(parent, LIST(1, 1, 2), LIST(3, 4, 4), &outer));
  OK(fm_view_window(outer, LIST(1, 2, 1), LIST(2, 2, 2), &inner));
  assert_memory_equal(inner.stride, LIST(120, 24, 4), sizeof offset);
  assert_int_equal(position_of(inner, NULL), 2 * 30 + 3 * 6 + 3);
  OK(fm_view_offsets(inner, parent, offset));
  assert_memory_equal(offset, LIST(2, 3, 3), sizeof offset);
  OK(fm_view_offsets(inner, outer, offset));
  assert_memory_equal(offset, LIST(1, 2, 1), sizeof offset);
  REFUSED(fm_view_offsets(outer, inner, offset), "does not lie in");
  REFUSED(fm_view_check((fm_view){.type = FM_U8, .space = FM_SPACE_HOST, .reserved = {0, 1}}),
          "reserved");
  assert_true(fm_view_is_packed(parent) && !fm_view_is_packed(inner));
  OK(fm_view_step(parent_of(SHAPE(9)), 0, 2, &outer));
  REFUSED(fm_view_offsets(parent_of(SHAPE(5)), outer, offset), "does not lie in");
}

TEST(a_range_must_fit_its_own_parent_not_just_the_array) {
  fm_view half, out;
  OK(fm_view_slice(tiled(100), 0, 10, 50, &half));
  REFUSED(fm_view_slice(half, 0, 30, 60, &out), "range [30, 60) exceeds extent 40 of axis 0");
}

TEST(bounds_are_checked_without_overflow) {
  fm_view view = parent_of(SHAPE(4, 3)), out = view;
  REFUSED(fm_view_slice(parent_of(SHAPE(0)), 0, 0, 10, &out), "exceeds extent 0");
  REFUSED(fm_view_slice(view, 0, -1, 2, &out), "below 0");
  REFUSED(fm_view_slice(view, 0, 3, 2, &out), "ends before");
  REFUSED(fm_view_slice(view, 2, 0, 1, &out), "no axis 2");
  REFUSED(fm_view_window(view, LIST(-1, 0), LIST(1, 1), &out), "offset -1");
  REFUSED(fm_view_window(view, LIST(INT64_MAX, 0), LIST(INT64_MAX, 1), &out), "do not lie within");
  REFUSED(fm_view_window(view, LIST(1, 0), LIST(INT64_MAX, 1), &out), "do not lie within");
  REFUSED(fm_view_index(view, 1, 3, &out), "outside [0, 3)");
  REFUSED(fm_view_step(view, 0, 0, &out), "step");
  REFUSED(fm_view_wrap(NULL, FM_SPACE_HOST, memory, FM_U8, SHAPE(INT64_MAX, 4), NULL, &out),
          "2^58");
  REFUSED(fm_view_wrap(NULL, FM_SPACE_HOST, memory, FM_U8, SHAPE(4), LIST(INT64_MIN), &out),
          "2^58");
  REFUSED(fm_view_wrap(NULL, FM_SPACE_HOST, memory, FM_U8, SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1), NULL,
                       &out),
          "9 dimensions");
  REFUSED(fm_view_wrap(NULL, FM_SPACE_HOST, NULL, FM_U8, SHAPE(4), NULL, &out), "NULL");
  REFUSED(fm_view_wrap(NULL, FM_SPACE_DEVICE, memory, FM_U8, SHAPE(4), NULL, &out), "CUDA context");
  assert_memory_equal(&out, &view, sizeof view);
  OK(fm_view_step(view, 0, INT64_MIN, &out));
  assert_true(out.extent[0] == 1 && position_of(out, NULL) == 9);
}

TEST(an_empty_range_at_the_end_is_a_window) {
  fm_view view = parent_of(SHAPE(4, 3)), empty;
  int64_t offset[2];
  OK(fm_view_slice(view, 0, 4, 4, &empty));
  assert_int_equal(fm_view_count(&empty), 0);
  OK(fm_view_offsets(empty, view, offset));
  assert_memory_equal(offset, LIST(4, 0), sizeof offset);
  OK(fm_view_slice(view, 1, 3, 3, &empty));
  OK(fm_view_offsets(empty, view, offset));
  assert_memory_equal(offset, LIST(0, 3), sizeof offset);
}

TEST(steps_indices_and_orders_follow_numpy) {
  fm_view view = parent_of(SHAPE(4, 5, 6));
  OK(fm_view_step(view, 1, -2, &view));
  OK(fm_view_permute(view, (int[]){2, 0, 1}, &view));
  OK(fm_view_index(view, 1, 3, &view));
  assert_true(view.ndim == 2 && view.extent[0] == 6 && view.extent[1] == 3);
  assert_int_equal(position_of(view, LIST(5, 1)), 3 * 30 + 2 * 6 + 5);
  REFUSED(fm_view_permute(view, (int[]){1, 1}, &view), "must appear once");
}

TEST(a_tiled_view_steps_permutes_and_locates) {
  fm_view parent = tiled(40), view;
  int64_t offset[2];
  OK(fm_view_slice(parent, 0, 5, 30, &view));
  OK(fm_view_step(view, 0, -3, &view));
  OK(fm_view_offsets(view, parent, offset));
  assert_memory_equal(offset, LIST(29, 0), sizeof offset);
  OK(fm_view_permute(view, (int[]){1, 0}, &view));
  for (int64_t i = 0; i < view.extent[1]; i++)
    assert_int_equal(position_of(view, LIST(2, i)), (29 - 3 * i) / 8 * 32 + 16 + (29 - 3 * i) % 8);
  OK(fm_view_index(view, 1, 2, &view));
  assert_true(!view.tile.lanes && position_of(view, LIST(1)) == 2 * 32 + 8 + 7);
}

TEST(a_tile_filled_in_by_hand_is_checked) {
  fm_view view = tiled(40);
  OK(fm_view_check(view));
  view.tile.step = -1;
  REFUSED(fm_view_check(view), "first 0 and step -1");
  view.tile.lanes = 6;
  REFUSED(fm_view_check(view), "6 lanes");
}

TEST(read_only_stays_read_only) {
  fm_view view = fm_view_read_only(parent_of(SHAPE(4, 6)));
  OK(fm_view_slice(view, 0, 1, 3, &view));
  OK(fm_view_reshape(view, SHAPE(3, 4), &view));
  OK(fm_view_step(view, 0, -1, &view));
  OK(fm_view_permute(view, (int[]){1, 0}, &view));
  OK(fm_view_index(view, 0, 0, &view));
  assert_true(view.read_only);
}

TEST(broadcasting_repeats_unit_and_new_axes) {
  fm_view view;
  OK(fm_view_broadcast(parent_of(SHAPE(3, 1)), SHAPE(2, 3, 5), &view));
  assert_true(view.read_only && position_of(view, LIST(1, 2, 4)) == 2);
  OK(fm_view_broadcast(tiled(20), SHAPE(2, 20, 3), &view));
  assert_int_equal(position_of(view, LIST(1, 9, 1)), 32 + 8 + 1);
  REFUSED(fm_view_broadcast(parent_of(SHAPE(3, 2)), SHAPE(3, 4), &view),
          "i32 (3, 2) to i32 (3, 4)");
}

TEST(a_reshape_needs_no_copy_and_leaves_a_tile_whole) {
  fm_view view;
  OK(fm_view_slice(parent_of(SHAPE(4, 5, 6)), 2, 0, 4, &view));
  REFUSED(fm_view_reshape(view, SHAPE(4, 20), &view), "needs a copy");
  REFUSED(fm_view_reshape(view, SHAPE(7), &view), "differ in size");
  OK(fm_view_reshape(view, SHAPE(10, 2, 1, 2, 2), &view));
  assert_int_equal(position_of(view, LIST(9, 1, 0, 1, 1)), 19 * 6 + 3);
  REFUSED(fm_view_reshape(tiled(20), SHAPE(4, 5, 3), &view), "tiled axis");
  REFUSED(fm_view_reshape(tiled(20), SHAPE(60), &view), "tiled axis");
  OK(fm_view_reshape(tiled(20), SHAPE(1, 20, 1, 3), &view));
  assert_int_equal(position_of(view, LIST(0, 9, 0, 1)), 32 + 8 + 1);
}

TEST(any_reshape_that_is_allowed_keeps_the_order) {
  int allowed = 0;
  for (int round = 0; round < 3000; round++) {
    fm_view view = round % 4 ? parent_of(SHAPE(4, 6, 2, 6)) : tiled(12), shaped;
    int axis = (int)random_below(view.ndim);
    OK(fm_view_step(view, axis, LIST(1, 1, 2, -1)[random_below(4)], &view));
    int64_t extent[4] = {1, 1, 1, 1};
    for (int64_t left = fm_view_count(&view), prime = 2; left > 1; prime++)
      for (; left % prime == 0; left /= prime) extent[random_below(4)] *= prime;
    if (fm_view_reshape(view, 4, extent, &shaped) != FM_OK) continue;
    allowed++;
    for (int64_t k = 0; k < fm_view_count(&view); k++)
      assert_ptr_equal(element_at(&view, k), element_at(&shaped, k));
  }
  assert_in_range(allowed, 1000, 2999);
}

TEST(a_pitched_buffer_aligns_its_rows) {
  fm_buffer *buffer;
  fm_buffer_options options = FM_BUFFER_OPTIONS;
  options.row_alignment = 128;
  OK(fm_buffer_create(ctx, FM_F32, SHAPE(2, 3, 33), &options, &buffer));
  assert_memory_equal(fm_buffer_view(buffer).stride, LIST(768, 256, 4), 3 * sizeof(int64_t));
  fm_buffer_destroy(buffer);
  options.row_alignment = 48;
  REFUSED(fm_buffer_create(ctx, FM_F32, SHAPE(2), &options, &buffer), "row_alignment is 48");
}

TEST(options_may_be_older_or_newer_than_the_library) {
  struct {
    fm_buffer_options known;
    int64_t later;
  } newer = {{.size = sizeof newer}, 0};
  fm_buffer_options older = {.size = sizeof(size_t), .row_alignment = 3};
  fm_buffer *buffer;
  for (int k = 0; k < 2; k++) {
    OK(fm_buffer_create(ctx, FM_U8, SHAPE(2, 2), k ? &older : &newer.known, &buffer));
    fm_buffer_destroy(buffer);
  }
  newer.later = 1;
  FAILS(fm_buffer_create(ctx, FM_U8, SHAPE(2), &newer.known, &buffer), FM_ERROR_UNSUPPORTED,
        "newer");
  REFUSED(fm_buffer_create(ctx, FM_U8, SHAPE(2), &(fm_buffer_options){0}, &buffer),
          "options.size is 0");
}

GROUP(views, CASE(a_window_keeps_its_parents_pitches_and_nests),
      CASE(a_range_must_fit_its_own_parent_not_just_the_array),
      CASE(bounds_are_checked_without_overflow), CASE(an_empty_range_at_the_end_is_a_window),
      CASE(steps_indices_and_orders_follow_numpy), CASE(a_tiled_view_steps_permutes_and_locates),
      CASE(a_tile_filled_in_by_hand_is_checked), CASE(read_only_stays_read_only),
      CASE(broadcasting_repeats_unit_and_new_axes),
      CASE(a_reshape_needs_no_copy_and_leaves_a_tile_whole),
      CASE(any_reshape_that_is_allowed_keeps_the_order), CASE(a_pitched_buffer_aligns_its_rows),
      CASE(options_may_be_older_or_newer_than_the_library))
