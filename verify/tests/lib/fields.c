/* Layouts, resizing and collections. */
#include "lib/fields.h"

static const fm_entry three_floats[] = {
    {"a", FM_F32, 0, 0, 0}, {"b", FM_F32, 0, 0, 0}, {"c", FM_F32, 0, 0, 0}};
static const fm_entry mixed[] = {{"flag", FM_U8, 0, 0, 0},
                                 {"x", FM_F64, 3, 0, 0},
                                 {"m", FM_I16, 2, 3, 0},
                                 {"r", FM_F32, 2, 3, 1},
                                 {"tag", FM_I8, 0, 0, 0}};

typedef struct mixed_struct {
  uint8_t flag;
  double x[3];
  int16_t m[3][2]; /* column by column */
  float r[2][3];
  int8_t tag;
} mixed_struct;

static int64_t offset_of(const fm_field *field, int k, const int64_t *index) {
  fm_view view = entry_of(field, k);
  return (char *)fm_view_at(&view, index) - (char *)fm_field_data(field);
}

/* Gives every entry's scalars the values 0, 1, ... in C order. */
static void number(fm_field *field) {
  for (int k = 0; k < fm_field_entry_count(field); k++) {
    fm_view entry = entry_of(field, k);
    OK(fm_copy(fm_field_context(field), entry, new_array(entry.type, 3, entry.extent)));
  }
  OK(fm_context_sync(fm_field_context(field)));
}

static void expect_numbers_then_zeros(const fm_field *field, int64_t kept) {
  OK(fm_context_sync(fm_field_context(field)));
  for (int k = 0; k < fm_field_entry_count(field); k++) {
    fm_view entry = entry_of(field, k);
    const double *values = values_of(entry),
                 *numbers = values_of(new_array(entry.type, 3, entry.extent));
    for (int64_t i = 0; i < fm_view_count(&entry); i++)
      assert_true(values[i] == (i < kept * entry.extent[1] * entry.extent[2] ? numbers[i] : 0));
  }
}

TEST(aos_is_the_c_struct_and_wraps_an_array_of_them) {
  mixed_struct structs[3] = {[2] = {.x[1] = 1.5, .m[2][1] = 7, .r[1][0] = 2.5F, .tag = -3}};
  fm_field_options options = FM_FIELD_OPTIONS;
  options.space = FM_SPACE_HOST;
  fm_field *wrapped, *copy = new_field(mixed, 5, IN_LAYOUT(FM_LAYOUT_SOA), 3);
  OK(fm_field_wrap(ctx, mixed, 5, &options, structs, 3, &wrapped));
  assert_int_equal(fm_field_bytes(wrapped), sizeof structs);
  OK(fm_field_copy(copy, wrapped));
  assert_true(values_of(entry_of(copy, 1))[7] == 1.5 && values_of(entry_of(copy, 2))[12 + 5] == 7);
  assert_true(values_of(entry_of(copy, 3))[12 + 3] == 2.5 && values_of(entry_of(copy, 4))[2] == -3);
  REFUSED(fm_field_resize(wrapped, 4), "wraps the caller's memory, which holds 3 elements, not 4");
  fm_field_destroy(wrapped);
  fm_field_destroy(copy);
  REFUSED(fm_field_wrap(ctx, mixed, 5, &options, (char *)structs + 4, 2, &wrapped),
          "not a multiple");
}

TEST(a_record_of_three_floats_has_stride_12) {
  fm_field *field = new_field(&(fm_entry){"v", FM_F32, 3, 0, 0}, 1, IN_LAYOUT(FM_LAYOUT_AOS), 5);
  assert_int_equal(entry_of(field, 0).stride[0], 12);
  assert_true(fm_field_entry_info(field, 0)->columns == 1 && !fm_field_entry_info(field, 1));
  fm_field_destroy(field);
}

TEST(addresses_follow_the_documented_formulas) {
  const struct {
    fm_field_options options;
    int64_t bytes, offset; /* with 10 elements; of m(9, 1, 2) */
  } rows[] = {{{.min_alignment = 16}, 1120, 9 * 112 + 48 + 5 * 2},
              {{.max_alignment = 2}, 720, 9 * 72 + 32 + 5 * 2},
              {{.layout = FM_LAYOUT_SOA}, 17L * 256, 9 * 256 + 9 * 2},
              {{.layout = FM_LAYOUT_SOA, .max_alignment = 1}, 626, 16 + 240 + 5 * 20 + 9 * 2},
              {{.layout = FM_LAYOUT_AOSOA, .lanes = 4}, 3L * 288, 2 * 288 + 128 + 5 * 8 + 1 * 2},
              {{.layout = FM_LAYOUT_AOSOA, .lanes = 4, .min_alignment = 128},
               3L * 640,
               2 * 640 + 256 + 5 * 8 + 1 * 2}};
  for (size_t k = 0; k < sizeof rows / sizeof *rows; k++) {
    fm_field *field = new_field(mixed, 5, rows[k].options, 10);
    assert_int_equal(fm_field_bytes(field), rows[k].bytes);
    assert_int_equal(offset_of(field, 2, (int64_t[FM_MAX_DIMS]){9, 1, 2}), rows[k].offset);
    fm_field_destroy(field);
  }
}

TEST(shrinking_and_regrowing_keeps_the_prefix_and_zeroes_the_rest) {
  const int64_t sizes[][3] = {{64, 32, 64}, {100, 10, 200}, {70, 37, 41}, {5000, 4099, 9001}};
  const fm_entry row[] = {{"row", FM_I32, 1, 4, 0}};
  EACH_LAYOUT(layout) for (int k = 0; k < 12; k++) {
    const int64_t *size = sizes[k % 4];
    fm_field *field = new_field(k < 4   ? three_floats
                                : k < 8 ? mixed
                                        : row,
                                k < 4   ? 3
                                : k < 8 ? 5
                                        : 1,
                                IN_LAYOUT(layout), size[0]);
    number(field);
    OK(fm_field_resize(field, size[1]));
    OK(fm_field_resize(field, size[2]));
    expect_numbers_then_zeros(field, size[1]);
    fm_field_destroy(field);
  }
}

TEST(a_one_by_four_entry_is_filled_and_copied_like_any_other) {
  EACH_LAYOUT(layout) {
    const fm_entry row = {"row", FM_I32, 1, 4, 0};
    fm_field *field = new_field(&row, 1, IN_LAYOUT(layout), 37),
             *copy = new_field(&row, 1, IN_LAYOUT(FM_LAYOUT_SOA), 37);
    OK(fm_fill_element(ctx, entry_of(field, 0), (int32_t[]){0, 1, 2, 3}));
    OK(fm_field_copy(copy, field));
    const double *values = values_of(entry_of(copy, 0));
    for (int i = 0; i < 37 * 4; i++) assert_true(values[i] == i % 4);
    fm_field_destroy(field);
    fm_field_destroy(copy);
  }
}

TEST(aosoa_takes_whole_tiles_and_no_more) {
  const int64_t counts[] = {0, 1, 31, 32, 64};
  for (int k = 0; k < 5; k++) {
    fm_field *field = new_field(three_floats, 3, IN_LAYOUT(FM_LAYOUT_AOSOA), counts[k]);
    assert_int_equal(fm_field_bytes(field), (counts[k] + 31) / 32 * 32 * 12);
    number(field);
    expect_numbers_then_zeros(field, counts[k]);
    fm_view rest;
    OK(fm_view_slice(entry_of(field, 1), 0, counts[k] / 3, counts[k], &rest));
    OK(fm_fill_bytes(ctx, rest, 0));
    const double *values = values_of(entry_of(field, 1));
    for (int i = 0; i < counts[k]; i++) assert_true(values[i] == (i < counts[k] / 3 ? i : 0));
    fm_field_destroy(field);
  }
}

TEST(capacity_grows_geometrically_and_nothing_moves_within_it) {
  EACH_LAYOUT(layout) {
    fm_field *field = new_field(mixed, 5, IN_LAYOUT(layout), 100);
    number(field);
    int moves = 0;
    for (int64_t n = 101; n < 5000; n += 7) {
      int64_t capacity = fm_field_capacity(field);
      const void *data = fm_field_data(field);
      OK(fm_field_resize(field, n));
      moves += n > capacity;
      assert_true(n > capacity ||
                  (fm_field_data(field) == data && fm_field_capacity(field) == capacity));
    }
    assert_in_range(moves, 1, 10);
    OK(fm_field_reserve(field, 20000));
    assert_int_equal(fm_field_capacity(field), 20000);
    OK(fm_field_resize(field, 128));
    OK(fm_field_shrink_to_fit(field));
    assert_int_equal(fm_field_capacity(field), 128);
    expect_numbers_then_zeros(field, 100);
    OK(fm_field_resize(field, 0));
    OK(fm_field_shrink_to_fit(field));
    assert_int_equal(fm_field_bytes(field), 0);
    fm_field_destroy(field);
  }
}

/* Takes memory from the test's context, up to `*user` bytes at a time. */
static void *allocate_little(void *user, fm_space space, size_t bytes, void *stream) {
  (void)stream;
  void *data = bytes <= *(size_t *)user ? new_bytes(space, (int64_t)bytes) : NULL;
  OK(fm_context_sync(ctx));
  return data;
}

static void release_later(void *user, fm_space space, void *data, void *stream) {
  (void)user, (void)space, (void)data, (void)stream;
}

TEST(when_memory_runs_out_the_field_is_as_it_was) {
  size_t most = 1300;
  fm_context *poor = new_context(&(fm_allocator){allocate_little, release_later, &most});
  fm_field *field;
  OK(fm_field_create(poor, three_floats, 3, NULL, &field));
  OK(fm_field_resize(field, 100));
  number(field);
  const void *data = fm_field_data(field);
  FAILS(fm_field_resize(field, 200), FM_ERROR_MEMORY, "2400 bytes");
  FAILS(fm_field_reserve(field, INT64_MAX), FM_ERROR_MEMORY, "2^58");
  assert_true(fm_field_count(field) == 100 && fm_field_capacity(field) == 100 &&
              fm_field_data(field) == data);
  OK(fm_field_resize(field, 105)); /* too little is left to grow by half, but enough for this */
  expect_numbers_then_zeros(field, 100);
  fm_field_destroy(field);
  fm_context_destroy(poor);

  field = new_field(three_floats, 3, IN_LAYOUT(FM_LAYOUT_SOA), 10);
  number(field);
  FAILS(fm_field_resize(field, INT64_C(1) << 46), FM_ERROR_MEMORY, "out of");
  expect_numbers_then_zeros(field, 10);
  fm_field_destroy(field);
}

TEST(bad_declarations_are_refused) {
  fm_field *field;
  fm_view view;
  REFUSED(fm_field_create(ctx, (fm_entry[]){mixed[0], mixed[0]}, 2, NULL, &field),
          "both named 'flag'");
  REFUSED(fm_field_create(ctx, &(fm_entry){"v", FM_F32, -1, 0, 0}, 1, NULL, &field), "-1 by 0");
  REFUSED(fm_field_create(ctx, mixed, 0, NULL, &field), "0 entries");
  REFUSED(fm_field_create(ctx, mixed, 5, &(fm_field_options){sizeof(fm_field_options), .lanes = 24},
                          &field),
          "lanes is 24");
  REFUSED(fm_field_create(ctx, mixed, 5,
                          &(fm_field_options){sizeof(fm_field_options), .min_alignment = 16,
                                              .max_alignment = 8},
                          &field),
          "exceeds");
  field = new_field(three_floats, 3, IN_LAYOUT(FM_LAYOUT_AOS), 1);
  REFUSED(fm_field_entry(field, "d", &view), "no entry 'd'; the field has 'a', 'b', 'c'");
  REFUSED(fm_field_resize(field, -1), "negative");
  fm_field_destroy(field);
}

TEST(a_collection_holds_named_fields_of_different_counts) {
  fm_collection *collection;
  fm_field *nodes, *edges, *found;
  OK(fm_collection_create(ctx, &collection));
  OK(fm_collection_add(collection, "nodes", three_floats, 3, NULL, &nodes));
  OK(fm_collection_add(collection, "edges", mixed, 5, NULL, &edges));
  OK(fm_field_resize(nodes, 10));
  OK(fm_field_resize(edges, 25));
  REFUSED(fm_collection_add(collection, "nodes", mixed, 5, NULL, NULL), "already has");
  OK(fm_collection_field(collection, "nodes", &found));
  assert_int_equal(fm_field_count(found), 10);
  OK(fm_collection_remove(collection, "nodes"));
  REFUSED(fm_collection_field(collection, "nodes", &found), "the collection has 'edges'");
  assert_true(fm_collection_count(collection) == 1 && !fm_collection_name(collection, 1));
  assert_string_equal(fm_collection_name(collection, 0), "edges");
  fm_collection_destroy(collection);
}

GROUP(fields, CASE(aos_is_the_c_struct_and_wraps_an_array_of_them),
      CASE(a_record_of_three_floats_has_stride_12), CASE(addresses_follow_the_documented_formulas),
      CASE(shrinking_and_regrowing_keeps_the_prefix_and_zeroes_the_rest),
      CASE(a_one_by_four_entry_is_filled_and_copied_like_any_other),
      CASE(aosoa_takes_whole_tiles_and_no_more),
      CASE(capacity_grows_geometrically_and_nothing_moves_within_it),
      CASE(when_memory_runs_out_the_field_is_as_it_was), CASE(bad_declarations_are_refused),
      CASE(a_collection_holds_named_fields_of_different_counts))
