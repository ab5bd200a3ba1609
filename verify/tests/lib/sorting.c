/* Scans, sorts and compaction of lists, against plain loops. */
#include "lib/lists.h"

#include <math.h>

#define CONSTANT(type, name, T, kind) type,
static const fm_type types[] = {FM_EACH_TYPE(CONSTANT)};
static const fm_type index_types[] = {FM_I32, FM_U32, FM_I64, FM_U64};
static const int64_t counts[] = {0, 1, 2, 33, 8191, 8193, 70001};
enum { TYPES = sizeof types / sizeof *types, COUNTS = sizeof counts / sizeof *counts };

static fm_view any_list(fm_type type, int64_t count) {
  return new_list((list_kind)random_below(LIST_KINDS), type, count);
}

/* The numbers are small, so that every type holds them, and every sum is exact. */
static void check_scan(fm_view dst, fm_view src, fm_scan_kind kind) {
  const int64_t count = src.extent[0];
  int64_t *numbers = new_bytes(FM_SPACE_HOST, 8 * count + 8), sum = 0;
  for (int64_t i = 0; i < count; i++) numbers[i] = random_below(100);
  write_list(src, FM_I64, numbers);
  OK(fm_scan(ctx, dst, src, kind));
  const int64_t *sums = read_list(dst, FM_I64);
  for (int64_t i = 0; i < count; sum += numbers[i++])
    assert_int_equal(sums[i], kind == FM_SCAN_INCLUSIVE ? sum + numbers[i] : sum);
  if (dst.extent[0] > count) assert_int_equal(sums[count], sum);
}

TEST(scans_sum_any_type_in_any_wide_type) {
  for (int to = 0; to < TYPES; to++)
    for (int from = 0; from < TYPES && fm_type_size(types[to]) >= 4; from++) {
      const int64_t count = counts[random_below(COUNTS)], surplus = random_below(2);
      const fm_scan_kind kind = surplus ? FM_SCAN_EXCLUSIVE : (fm_scan_kind)random_below(2);
      check_scan(any_list(types[to], count + surplus), any_list(types[from], count), kind);
    }
}

TEST(packed_scans_work_apart_in_place_and_overlapping) {
  for (int t = 0; t < TYPES; t++)
    for (int c = 0; c < COUNTS && fm_type_size(types[t]) >= 4; c++) {
      const int64_t count = counts[c];
      const fm_view room = new_list(LIST_PACKED, types[t], 2 * count + 2);
      const fm_view src = part_of(room, 0, count);
      const int64_t starts[] = {0, 1, count + 1};
      for (int s = 0; s < 3; s++) {
        check_scan(part_of(room, starts[s], count), src, FM_SCAN_INCLUSIVE);
        check_scan(part_of(room, starts[s], count), src, FM_SCAN_EXCLUSIVE);
        check_scan(part_of(room, starts[s], count + 1), src, FM_SCAN_EXCLUSIVE);
      }
    }
}

TEST(sums_of_integers_wrap) {
  const fm_view list = new_list(LIST_PACKED, FM_I32, 3), wide = new_list(LIST_PACKED, FM_I64, 3);
  write_list(list, FM_I64, LIST(INT32_MAX, 1, -2));
  OK(fm_scan(ctx, wide, list, FM_SCAN_INCLUSIVE));
  OK(fm_scan(ctx, list, list, FM_SCAN_INCLUSIVE));
  assert_memory_equal(read_list(wide, FM_I64), LIST(INT32_MAX, 1LL << 31, INT32_MAX - 1), 24);
  assert_memory_equal(read_list(list, FM_I64), LIST(INT32_MAX, INT32_MIN, INT32_MAX - 1), 24);
}

/* Any bits, with many repeats. Floats also get zeros, infinities and NaNs of both signs. */
static char *random_keys(fm_type type, int64_t count, int key_bits) {
  const double special[] = {0.0, -0.0, INFINITY, -INFINITY, NAN, -NAN};
  const int64_t size = fm_type_size(type);
  char *keys = new_bytes(FM_SPACE_HOST, size * count + 1);
  random_bytes(keys, size * count);
  for (int64_t i = 0; i < count; i++) {
    char *key = keys + i * size;
    if (key_bits)
      fm_scalar_store(type, key, FM_I64, (fm_scalar){.i = random_below(INT64_C(1) << key_bits)});
    if (fm_type_is_float(type) && random_below(8) == 0)
      fm_scalar_store(type, key, FM_F64, (fm_scalar){.f = special[random_below(6)]});
    if (i && random_below(3) == 0) memcpy(key, keys + random_below(i) * size, (size_t)size);
  }
  return keys;
}

typedef struct ranked {
  fm_type type;
  fm_scalar key;
  int64_t index;
} ranked;

static bool is_less(fm_type type, fm_scalar a, fm_scalar b) {
  if (fm_type_is_float(type)) return a.f < b.f || (!isnan(a.f) && isnan(b.f));
  return fm_type_is_unsigned(type) ? a.u < b.u : a.i < b.i;
}

static int by_key_and_index(const void *first, const void *second) {
  const ranked *a = first, *b = second;
  if (is_less(a->type, a->key, b->key)) return -1;
  if (is_less(a->type, b->key, a->key)) return 1;
  return a->index < b->index ? -1 : 1;
}

static void check_sort(const fm_view *sorted, const fm_view *order, fm_view keys, int key_bits) {
  const int64_t count = keys.extent[0], size = fm_type_size(keys.type);
  const char *given = random_keys(keys.type, count, key_bits);
  ranked *expected = new_bytes(FM_SPACE_HOST, (count + 1) * (int64_t)sizeof *expected);
  for (int64_t i = 0; i < count; i++)
    expected[i] = (ranked){keys.type, fm_scalar_load(keys.type, given + i * size), i};
  qsort(expected, (size_t)count, sizeof *expected, by_key_and_index);

  write_list(keys, keys.type, given);
  const fm_sort_options options = {.size = sizeof options, .key_bits = key_bits};
  OK(fm_sort(ctx, sorted, order, keys, key_bits ? &options : NULL));
  const char *got_keys = sorted ? read_list(*sorted, keys.type) : NULL;
  const int64_t *got_order = order ? read_list(*order, FM_I64) : NULL;
  for (int64_t i = 0; i < count; i++) {
    if (order) assert_int_equal(got_order[i], expected[i].index);
    if (sorted)
      assert_memory_equal(got_keys + i * size, given + expected[i].index * size, (size_t)size);
  }
  const bool is_in_place =
      (sorted && sorted->data == keys.data) || (order && order->data == keys.data);
  if (!is_in_place) assert_memory_equal(read_list(keys, keys.type), given, (size_t)(count * size));
}

static void check_every_output(fm_view sorted, fm_view order, fm_view keys, int key_bits) {
  check_sort(&sorted, &order, keys, key_bits);
  check_sort(&sorted, NULL, keys, key_bits);
  check_sort(NULL, &order, keys, key_bits);
  check_sort(&keys, &order, keys, key_bits);
  check_sort(&keys, NULL, keys, key_bits);
}

TEST(sorts_of_every_type_are_stable_and_keep_every_bit) {
  for (int t = 0; t < TYPES; t++)
    for (int wide = 0; wide < 2; wide++) {
      const int64_t count = wide ? 1001 : 40001;
      check_every_output(new_list(LIST_PACKED, types[t], count),
                         new_list(LIST_PACKED, wide ? FM_I64 : FM_U32, count),
                         new_list(LIST_PACKED, types[t], count), 0);
    }
}

TEST(sorts_take_any_strides_tiles_and_counts) {
  for (int t = 0; t < TYPES; t++)
    for (int c = 0; c < COUNTS - 2; c++)
      check_every_output(any_list(types[t], counts[c]),
                         any_list(index_types[random_below(4)], counts[c]),
                         any_list(types[t], counts[c]), 0);
}

TEST(key_bits_give_the_same_order) {
  for (int t = 0; t < TYPES; t++)
    for (int bits = 1; bits < 8 * fm_type_size(types[t]) && !fm_type_is_float(types[t]); bits += 6)
      check_every_output(any_list(types[t], 777), any_list(FM_I32, 777), any_list(types[t], 777),
                         bits);
}

TEST(the_order_may_replace_the_keys) {
  const fm_view keys = new_list(LIST_PACKED, FM_U32, 5000);
  const fm_view sorted = new_list(LIST_PACKED, FM_U32, 5000);
  check_sort(&sorted, &keys, keys, 0);
}

/* `room` is the share of the indices that fit, in percent. */
static void check_nonzero(fm_view flags, int percent_set, int room) {
  const int64_t count = flags.extent[0], size = fm_type_size(flags.type);
  char *given = new_bytes(FM_SPACE_HOST, count * size + 1);
  int64_t *expected = new_bytes(FM_SPACE_HOST, 8 * count + 8), set = 0, found = -1;
  memset(given, 0, (size_t)(count * size));
  for (int64_t i = 0; i < count; i++) {
    if (random_below(100) >= percent_set) continue;
    const int64_t bit = random_below(8 * size - fm_type_is_float(flags.type));
    given[i * size + bit / 8] = (char)(1 << bit % 8);
    expected[set++] = i;
  }
  write_list(flags, flags.type, given);
  const int64_t fitting = set * room / 100;
  const fm_view whole = any_list(index_types[random_below(4)], fitting + 1);
  const fm_view indices = part_of(whole, 0, fitting);
  OK(fm_fill_bytes(ctx, whole, 0));
  OK(fm_nonzero(ctx, room ? &indices : NULL, flags, &found));
  assert_int_equal(found, set);
  const int64_t *got = read_list(whole, FM_I64);
  for (int64_t k = 0; k <= fitting; k++)
    assert_int_equal(got[k], k < fitting && k < set ? expected[k] : 0);
}

TEST(nonzero_lists_flags_of_every_type) {
  const int percents[] = {0, 1, 50, 100}, rooms[] = {0, 40, 100, 150};
  for (int t = 0; t < TYPES; t++)
    for (int c = 0; c < COUNTS; c++)
      check_nonzero(any_list(types[t], counts[c]), percents[random_below(4)],
                    rooms[random_below(4)]);
  for (int p = 0; p < 4; p++)
    for (int offset = 0; offset < 2; offset++)
      check_nonzero(part_of(new_list(LIST_PACKED, FM_U8, 150001), offset, 150000), percents[p],
                    100);
}

TEST(minus_zero_is_zero_and_nan_is_not) {
  const fm_view flags = new_list(LIST_PACKED, FM_F32, 4);
  const fm_view indices = new_list(LIST_PACKED, FM_I64, 2);
  int64_t count;
  write_list(flags, FM_F32, (float[]){-0.0F, NAN, 0, -1e-44F});
  OK(fm_nonzero(ctx, &indices, flags, &count));
  assert_int_equal(count, 2);
  assert_memory_equal(read_list(indices, FM_I64), LIST(1, 3), 16);
}

TEST(bad_lists_are_refused) {
  const fm_view list = new_array(FM_I32, SHAPE(6)), floats = new_array(FM_F32, SHAPE(6));
  const fm_view shorter = part_of(list, 0, 5), bytes = new_array(FM_U8, SHAPE(6));
  const fm_view read_only = fm_view_read_only(list);
  fm_view repeated = list, huge = bytes;
  repeated.stride[0] = huge.stride[0] = 0;
  huge.extent[0] = (INT64_C(1) << 31) + 1;
  int64_t count;
  REFUSED(fm_scan(ctx, list, new_array(FM_I32, SHAPE(3, 2)), 0), "src is i32 (3, 2); it must be a");
  REFUSED(fm_scan(ctx, bytes, bytes, FM_SCAN_INCLUSIVE), "must have 32 or 64 bits");
  REFUSED(fm_scan(ctx, list, shorter, FM_SCAN_INCLUSIVE), "dst has 6, src has 5");
  REFUSED(fm_scan(ctx, shorter, list, FM_SCAN_EXCLUSIVE), "dst has 5, src has 6");
  REFUSED(fm_scan(ctx, list, list, (fm_scan_kind)2), "kind 2 is not");
  REFUSED(fm_scan(ctx, read_only, list, FM_SCAN_EXCLUSIVE), "read-only");
  REFUSED(fm_sort(ctx, &shorter, NULL, list, NULL), "sorted has 5, keys has 6");
  REFUSED(fm_sort(ctx, NULL, &shorter, list, NULL), "order has 5, keys has 6");
  REFUSED(fm_sort(ctx, &floats, NULL, list, NULL), "sorted is f32, keys is i32");
  REFUSED(fm_sort(ctx, NULL, &floats, list, NULL), "32- or 64-bit integers");
  REFUSED(fm_sort(ctx, &list, &list, list, NULL), "sorted overlaps order");
  REFUSED(fm_sort(ctx, &repeated, NULL, list, NULL), "aliases itself");
  const fm_sort_options nine_bits = {.size = sizeof nine_bits, .key_bits = 9};
  REFUSED(fm_sort(ctx, NULL, &list, bytes, &nine_bits), "from 0 to 8 for keys of u8");
  REFUSED(fm_sort(ctx, NULL, &list, floats, &nine_bits), "must be 0 for keys of f32");
  REFUSED(fm_nonzero(ctx, &list, bytes, NULL), "count is NULL");
  REFUSED(fm_nonzero(ctx, &bytes, list, &count), "32- or 64-bit integers");
  REFUSED(fm_nonzero(ctx, &list, huge, &count), "cannot hold the index 2147483648");
  assert_memory_equal(read_list(list, FM_I64), LIST(0, 1, 2, 3, 4, 5), 48);
}

GROUP(sorting, CASE(scans_sum_any_type_in_any_wide_type),
      CASE(packed_scans_work_apart_in_place_and_overlapping), CASE(sums_of_integers_wrap),
      CASE(sorts_of_every_type_are_stable_and_keep_every_bit),
      CASE(sorts_take_any_strides_tiles_and_counts), CASE(key_bits_give_the_same_order),
      CASE(the_order_may_replace_the_keys), CASE(nonzero_lists_flags_of_every_type),
      CASE(minus_zero_is_zero_and_nan_is_not), CASE(bad_lists_are_refused))
