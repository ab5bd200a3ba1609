/* Gathers, scatters, sorts and compactions of whole fields, by each way that they can take. */
#include "lib/marked_fields.h"
#include "lib/shortage.h"

#include "copy/disorder.h"
#include "core/context.h"
#include "field/gather.h"

enum { COUNT = FMI_SAMPLES + 1237 };

typedef struct record {
  int count;
  fm_entry entries[5];
} record;

/* The last two take several launches: for their bytes, and for their columns. */
static const record records[] = {{2, {{"x", FM_F32, 3, 1, 0}, {"m", FM_F32, 2, 2, 1}}},
                                 {4,
                                  {{"a", FM_U8, 3, 1, 0},
                                   {"b", FM_F64, 1, 1, 0},
                                   {"c", FM_I16, 1, 1, 0},
                                   {"d", FM_I32, 2, 1, 0}}},
                                 {2, {{"a", FM_F64, 3, 6, 0}, {"b", FM_F32, 3, 1, 0}}},
                                 {2, {{"a", FM_U8, 30, 1, 0}, {"b", FM_U16, 5, 1, 0}}}};
enum { RECORDS = sizeof records / sizeof *records };

static fm_field *new_marked(fm_context *context, const record *r, fm_layout layout, int64_t count) {
  const fm_field_options options = {.size = sizeof options, .layout = layout, .lanes = 8};
  fm_field *field;
  go_through_records(context);
  OK(fm_field_create(context, r->entries, r->count, &options, &field));
  OK(fm_field_resize(field, count));
  mark_field(field, 0);
  return field;
}

static fm_view new_index(const int64_t *numbers, int64_t count) {
  const fm_type types[] = {FM_I32, FM_U32, FM_I64, FM_U64};
  const fm_view index =
      new_list((list_kind)random_below(LIST_KINDS), types[random_below(4)], count);
  write_list(index, FM_I64, numbers);
  return index;
}

/* Each element of the destination is either moved from the source or kept. The other is -1. */
typedef struct outcome {
  const entry_copy *src, *dst;
  int64_t *moved, *kept;
} outcome;

static outcome expect(const fm_field *dst, const fm_field *src, const int64_t *numbers,
                      bool scatters) {
  const int64_t count = dst->count;
  const outcome expected = {copy_entries(src), copy_entries(dst), new_permutation(count, 0),
                            new_permutation(count, 0)};
  for (int64_t i = 0; i < count; i++) expected.moved[i] = -1;
  for (int64_t i = 0; i < (scatters ? src : dst)->count; i++) {
    const int64_t to = scatters ? numbers[i] : i;
    expected.moved[to] = scatters ? i : numbers[i];
    expected.kept[to] = -1;
  }
  return expected;
}

static void assert_outcome(const fm_field *dst, const outcome *expected) {
  assert_elements(dst, expected->src, expected->moved);
  assert_elements(dst, expected->dst, expected->kept);
}

static fm_status move(fm_field *dst, const fm_field *src, fm_view index, bool scatters) {
  return scatters ? fm_field_scatter(dst, src, index) : fm_field_gather(dst, src, index);
}

/* The index names `listed` of `picked` elements, or names some again if there are more. */
static void check_move(const record *r, fm_layout to, fm_layout from, int64_t listed,
                       int64_t picked, int64_t reach, bool scatters) {
  fm_field *dst = new_marked(ctx, r, to, scatters ? picked : listed);
  fm_field *src = new_marked(ctx, r, from, scatters ? listed : picked);
  int64_t *numbers = new_permutation(fmi_max(listed, picked), reach);
  for (int64_t i = 0; i < listed; i++) numbers[i] %= picked;
  const outcome expected = expect(dst, src, numbers, scatters);
  OK(move(dst, src, new_index(numbers, listed), scatters));
  assert_outcome(dst, &expected);
  fm_field_destroy(dst);
  fm_field_destroy(src);
}

TEST(fields_move_between_all_layouts_in_near_and_random_order) {
  EACH_LAYOUT(to)
  EACH_LAYOUT(from)
  for (int scatters = 0; scatters < 2; scatters++) {
    check_move(&records[1], to, from, COUNT, COUNT, 2, scatters);
    check_move(&records[1], to, from, COUNT, COUNT, COUNT, scatters);
  }
}

TEST(any_record_moves_and_unnamed_elements_stay) {
  for (const record *r = records; r < records + RECORDS; r++)
    for (int64_t reach = 2; reach < 10 * (int64_t)COUNT; reach *= COUNT) {
      check_move(r, FM_LAYOUT_SOA, FM_LAYOUT_SOA, COUNT, 2 * COUNT + 1, reach, true);
      check_move(r, FM_LAYOUT_SOA, FM_LAYOUT_SOA, COUNT, 2 * COUNT + 1, reach, false);
      check_move(r, FM_LAYOUT_AOSOA, FM_LAYOUT_SOA, 2 * COUNT + 1, COUNT, reach, false);
    }
}

static bool is_disordered(const fm_field *field, const int64_t *numbers, bool scatters) {
  const fm_view index = new_index(numbers, COUNT), disorder = new_array(FM_U32, SHAPE(1));
  OK(fmi_field_measure_disorder(ctx, field, &index, scatters, disorder.data));
  return fmi_is_disordered((uint32_t)*values_of(disorder));
}

/* So the other tests reach both ways on a GPU. */
TEST(a_sample_tells_near_order_from_disorder) {
  fm_field *field = new_marked(ctx, records, FM_LAYOUT_SOA, COUNT);
  int64_t *thinned = new_permutation(COUNT, 0), *reversed = new_permutation(COUNT, 0);
  for (int64_t i = 0; i < COUNT; i++) {
    thinned[i] = 3 * i;
    reversed[i] = COUNT - 1 - i;
  }
  assert_int_equal(fmi_field_gains_from_records(field), fm_context_backend(ctx) == FM_BACKEND_CUDA);
  for (int scatters = 0; scatters < 2; scatters++) {
    assert_false(is_disordered(field, new_permutation(COUNT, 2), scatters));
    assert_false(is_disordered(field, thinned, scatters));
    assert_false(is_disordered(field, reversed, scatters));
    assert_true(is_disordered(field, new_permutation(COUNT, COUNT), scatters));
  }
  fm_field_destroy(field);
}

TEST(an_index_out_of_range_is_a_fault_either_way) {
  for (int way = 0; way < 4; way++) {
    fm_context *own = new_context(NULL);
    fm_field *dst = new_marked(own, records, FM_LAYOUT_SOA, COUNT);
    fm_field *src = new_marked(own, records, FM_LAYOUT_SOA, COUNT);
    int64_t *numbers = new_permutation(COUNT, way / 2 ? COUNT : 2);
    numbers[77] = 123456789;
    OK(move(dst, src, new_index(numbers, COUNT), way % 2));
    assert_int_not_equal(fm_context_sync(own), FM_OK);
    assert_non_null(strstr(fm_error_message(), "123456789"));
    fm_field_destroy(dst);
    fm_field_destroy(src);
    fm_context_destroy(own);
  }
}

TEST(a_move_needs_no_memory_for_records) {
  fm_context *counted = new_counted_context();
  for (int scatters = 0; scatters < 2; scatters++) {
    fm_field *dst = new_marked(counted, records, FM_LAYOUT_SOA, COUNT);
    fm_field *src = new_marked(counted, records, FM_LAYOUT_SOA, COUNT);
    const int64_t *numbers = new_permutation(COUNT, COUNT);
    const outcome expected = expect(dst, src, numbers, scatters);
    const fm_view index = new_index(numbers, COUNT);
    refuse_blocks(true);
    const fm_status status = move(dst, src, index, scatters);
    refuse_blocks(false);
    OK(status);
    assert_outcome(dst, &expected);
    fm_field_destroy(dst);
    fm_field_destroy(src);
  }
  fm_context_destroy(counted);
}

/* Sorts by the first component of entry 0, or keeps the elements in which that is not zero. */
typedef struct change {
  fm_field *field;
  bool sorts;
  fm_view list;
  const entry_copy *before;
  int64_t *origin, count;
} change;

static change prepare(fm_field *field, bool sorts, int64_t values) {
  const int64_t count = field->count;
  change c = {.field = field, .sorts = sorts, .origin = new_permutation(count, 0)};
  int64_t *keys = new_permutation(count, 0);
  for (int64_t i = 0; i < count; i++) keys[i] = random_below(values);
  OK(fm_view_window(entry_of(field, 0), LIST(0, 0, 0), LIST(count, 1, 1), &c.list));
  write_list(c.list, FM_I64, keys);
  c.before = copy_entries(field);
  for (int64_t key = 0; key < (sorts ? values : 1); key++)
    for (int64_t i = 0; i < count; i++)
      if (sorts ? keys[i] == key : keys[i] != 0) c.origin[c.count++] = i;
  return c;
}

static fm_status apply(const change *c) {
  return c->sorts ? fm_field_sort(c->field, c->list, NULL) : fm_field_compact(c->field, c->list);
}

static void assert_changed(const change *c) {
  assert_int_equal(fm_field_count(c->field), c->count);
  assert_elements(c->field, c->before, c->origin);
}

TEST(fields_are_sorted_and_compacted_by_their_own_entry) {
  const int64_t counts[] = {0, 1, 300, COUNT}, values[] = {1, 2, 250};
  EACH_LAYOUT(layout)
  for (int k = 0; k < 4 * 3 * 2; k++) {
    fm_field *field = new_marked(ctx, &records[random_below(RECORDS)], layout, counts[k % 4]);
    const int64_t capacity = fm_field_capacity(field);
    const change c = prepare(field, k / 12, values[k / 4 % 3]);
    OK(apply(&c));
    assert_changed(&c);
    assert_int_equal(fm_field_capacity(field), capacity);
    fm_field_destroy(field);
  }
}

TEST(a_field_over_the_callers_memory_stays_there) {
  for (int sorts = 0; sorts < 2; sorts++) {
    void *data = new_bytes(FM_SPACE_DEFAULT, 28 * (int64_t)500);
    fm_field *field;
    OK(fm_field_wrap(ctx, records->entries, records->count, NULL, data, 500, &field));
    mark_field(field, 0);
    const change c = prepare(field, sorts, 5);
    OK(apply(&c));
    assert_changed(&c);
    assert_ptr_equal(fm_field_data(field), data);
    fm_field_destroy(field);
  }
}

TEST(a_change_without_memory_succeeds_or_changes_nothing) {
  fm_context *counted = new_counted_context();
  for (int sorts = 0; sorts < 2; sorts++) {
    bool was_short = true;
    for (int64_t successes = 0; was_short; successes++) {
      fm_field *field = new_marked(counted, records, FM_LAYOUT_SOA, COUNT);
      const change c = prepare(field, sorts, 100);
      begin_shortage(successes);
      const fm_status status = apply(&c);
      was_short = end_shortage();
      if (status == FM_OK) {
        assert_changed(&c);
      } else {
        assert_true(was_short && status == FM_ERROR_MEMORY && field->count == COUNT);
        assert_elements(field, c.before, new_permutation(COUNT, 0));
      }
      fm_field_destroy(field);
    }
  }
  fm_context_destroy(counted);
  assert_int_equal(blocks_held(), 0);
}

TEST(a_list_must_suit_its_field) {
  fm_field *field = new_marked(ctx, records, FM_LAYOUT_SOA, 5);
  const fm_view longer = new_array(FM_I32, SHAPE(6));
  REFUSED(fm_field_sort(field, longer, NULL),
          "fm_field_sort: the counts differ: field has 5, keys");
  REFUSED(fm_field_compact(field, longer), "field has 5, flags has 6");
  REFUSED(fm_field_sort(field, entry_of(field, 0), NULL),
          "keys is f32 (5, 3, 1); it must be a list");
  REFUSED(fm_field_compact(NULL, longer), "field is NULL");
  fm_field_destroy(field);
}

GROUP(reordering, CASE(fields_move_between_all_layouts_in_near_and_random_order),
      CASE(any_record_moves_and_unnamed_elements_stay),
      CASE(a_sample_tells_near_order_from_disorder),
      CASE(an_index_out_of_range_is_a_fault_either_way), CASE(a_move_needs_no_memory_for_records),
      CASE(fields_are_sorted_and_compacted_by_their_own_entry),
      CASE(a_field_over_the_callers_memory_stays_there),
      CASE(a_change_without_memory_succeeds_or_changes_nothing), CASE(a_list_must_suit_its_field))
