/* Conversions from and to f16 and bf16. What is expected comes from the formats' definitions, and
 * not from half.h. */
#include "lib/lists.h"

#include <math.h>

enum { HALVES = 1 << 16, SIGN = 1 << 15, MOST_SAMPLES = 1 << 19 };

typedef struct format {
  fm_type type;
  int fraction_bits, bias, infinity;
} format;

static const format formats[] = {{FM_F16, 10, 15, 0x7C00}, {FM_BF16, 7, 127, 0x7F80}};
#define EACH_FORMAT(f) for (const format *(f) = formats; (f) < formats + 2; (f)++)

/* Of bits without a sign. Those of infinity give the next power of two, as rounding takes them. */
static double magnitude_of(const format *f, int bits) {
  const int one = 1 << f->fraction_bits, exponent = bits / one, fraction = bits % one;
  if (exponent == 0) return ldexp(fraction, 1 - f->bias - f->fraction_bits);
  return ldexp(one + fraction, exponent - f->bias - f->fraction_bits);
}

static double value_of(const format *f, int bits) {
  const int rest = bits % SIGN;
  if (rest > f->infinity) return NAN;
  const double magnitude = rest == f->infinity ? INFINITY : magnitude_of(f, rest);
  return bits >= SIGN ? -magnitude : magnitude;
}

static bool is_same(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

/* Each takes the data through another of the copy engine's strategies. */
typedef enum route { PACKED, SHIFTED, STRIDED, TRANSPOSED, RECORDS, ROUTES } route;

static fm_view new_source(route way, fm_type type, int64_t count) {
  if (way == SHIFTED) return part_of(new_list(LIST_PACKED, type, count + 1), 1, count);
  if (way == STRIDED) return new_list(LIST_STRIDED, type, count);
  if (way == PACKED) return new_list(LIST_PACKED, type, count);
  const int64_t columns = way == RECORDS ? 2 : 256;
  fm_view view;
  OK(fm_view_reshape(new_list(LIST_PACKED, type, count), SHAPE(columns, count / columns), &view));
  OK(fm_view_permute(view, (int[]){1, 0}, &view));
  return view;
}

/* From and to the host's memory, converting where the context computes. 256 divides `count`. */
static const void *converted(route way, fm_type to, fm_type from, void *values, int64_t count) {
  const fm_view src = new_source(way, from, count), list = new_list(LIST_PACKED, to, count);
  fm_view dst;
  OK(fm_view_reshape(list, src.ndim, src.extent, &dst));
  OK(fm_copy(ctx, src, host_view(values, from, src.ndim, src.extent)));
  OK(fm_convert(ctx, dst, src));
  return read_list(list, to);
}

static uint16_t *every_half(void) {
  uint16_t *halves = new_bytes(FM_SPACE_HOST, HALVES * sizeof *halves);
  for (int bits = 0; bits < HALVES; bits++) halves[bits] = (uint16_t)bits;
  return halves;
}

TEST(every_half_widens_exactly) {
  uint16_t *halves = every_half();
  EACH_FORMAT(f) for (route way = PACKED; way < ROUTES; way++) {
    const float *floats = converted(way, FM_F32, f->type, halves, HALVES);
    const double *doubles = converted(way, FM_F64, f->type, halves, HALVES);
    for (int bits = 0; bits < HALVES; bits++)
      if (!is_same(floats[bits], value_of(f, bits)) || !is_same(doubles[bits], value_of(f, bits)))
        fail_msg("route %d widens %s %#x to %a and %a", way, fm_type_name(f->type), bits,
                 floats[bits], doubles[bits]);
  }
}

TEST(every_half_truncates_and_saturates_to_an_integer) {
  uint16_t *halves = every_half();
  EACH_FORMAT(f) {
    const int16_t *shorts = converted(PACKED, FM_I16, f->type, halves, HALVES);
    const uint32_t *words = converted(PACKED, FM_U32, f->type, halves, HALVES);
    for (int bits = 0; bits < HALVES; bits++) {
      const double whole = isnan(value_of(f, bits)) ? 0 : trunc(value_of(f, bits));
      assert_true(shorts[bits] == fmin(fmax(whole, INT16_MIN), INT16_MAX));
      assert_true(words[bits] == fmin(fmax(whole, 0), UINT32_MAX));
    }
  }
}

/* Values of one type, each with the half that it rounds to. The rest are zeros. */
typedef struct samples {
  fm_type type;
  int64_t count;
  void *values;
  uint16_t *expected;
} samples;

static samples new_samples(fm_type type) {
  const int64_t bytes = MOST_SAMPLES * (int64_t)fm_type_size(type);
  samples s = {type, 0, new_bytes(FM_SPACE_HOST, bytes),
               new_bytes(FM_SPACE_HOST, 2 * (int64_t)MOST_SAMPLES)};
  memset(s.values, 0, (size_t)bytes);
  memset(s.expected, 0, MOST_SAMPLES * sizeof *s.expected);
  return s;
}

static void expect_samples(const format *f, const samples *s) {
  const int64_t count = (s->count / 256 + 1) * 256;
  assert_true(s->count > 0 && count <= MOST_SAMPLES);
  for (route way = PACKED; way < ROUTES; way++) {
    const uint16_t *got = converted(way, f->type, s->type, s->values, count);
    for (int64_t i = 0; i < count; i++)
      if (got[i] != s->expected[i])
        fail_msg("route %d rounds sample %d of %s to the %s %#x, and not %#x", way, (int)i,
                 fm_type_name(s->type), fm_type_name(f->type), got[i], s->expected[i]);
  }
}

/* With both signs. */
static void add_real(samples *s, double magnitude, int bits) {
  for (int is_negative = 0; is_negative < 2; is_negative++, s->count++) {
    const double value = is_negative ? -magnitude : magnitude;
    if (s->type == FM_F32)
      ((float *)s->values)[s->count] = (float)value;
    else
      ((double *)s->values)[s->count] = value;
    s->expected[s->count] = (uint16_t)(bits + is_negative * SIGN);
  }
}

static double next_in(fm_type type, double value, double towards) {
  return type == FM_F32 ? nextafterf((float)value, (float)towards) : nextafter(value, towards);
}

/* The doubles beside a tie would become that tie if they were first rounded to a float. */
TEST(floats_round_once_at_every_tie_and_beside_it) {
  EACH_FORMAT(f) for (fm_type type = FM_F32; type <= FM_F64; type++) {
    samples s = new_samples(type);
    for (int low = 0; low < f->infinity; low++) {
      const double tie = (magnitude_of(f, low) + magnitude_of(f, low + 1)) / 2;
      add_real(&s, magnitude_of(f, low), low);
      add_real(&s, next_in(type, tie, 0), low);
      add_real(&s, tie, low + low % 2);
      add_real(&s, next_in(type, tie, INFINITY), low + 1);
    }
    add_real(&s, next_in(type, 0, 1), 0);
    add_real(&s, next_in(type, INFINITY, 0), f->infinity);
    add_real(&s, INFINITY, f->infinity);
    expect_samples(f, &s);
  }
}

static void add_integer(samples *s, uint64_t magnitude, int bits) {
  uint64_t *values = s->values;
  values[s->count] = magnitude;
  s->expected[s->count++] = (uint16_t)bits;
  if (s->type == FM_U64) return;
  values[s->count] = 0 - magnitude;
  s->expected[s->count++] = (uint16_t)(bits + SIGN);
}

TEST(long_integers_round_once_at_every_tie_and_beside_it) {
  EACH_FORMAT(f) for (int is_signed = 0; is_signed < 2; is_signed++) {
    samples s = new_samples(is_signed ? FM_I64 : FM_U64);
    for (int low = 0; low < f->infinity; low++) {
      const double tie = (magnitude_of(f, low) + magnitude_of(f, low + 1)) / 2;
      if (tie != floor(tie) || tie >= ldexp(1, 64 - is_signed)) continue;
      add_integer(&s, (uint64_t)tie - 1, low);
      add_integer(&s, (uint64_t)tie, low + low % 2);
      add_integer(&s, (uint64_t)tie + 1, low + 1);
    }
    expect_samples(f, &s);
  }
}

TEST(a_nan_stays_one_wherever_its_payload_is) {
  uint32_t floats[256];
  uint64_t doubles[256];
  for (int k = 0; k < 256; k++) {
    floats[k] = (k < 128 ? 0x7F800000U : 0xFF800000U) | 1U << k % 23;
    doubles[k] = (k < 128 ? UINT64_C(0x7FF) : UINT64_C(0xFFF)) << 52 | UINT64_C(1) << k % 52;
  }
  EACH_FORMAT(f) {
    const uint16_t *of_floats = converted(PACKED, f->type, FM_F32, floats, 256);
    const uint16_t *of_doubles = converted(PACKED, f->type, FM_F64, doubles, 256);
    for (int k = 0; k < 256; k++)
      assert_true(isnan(value_of(f, of_floats[k])) && isnan(value_of(f, of_doubles[k])));
  }
}

/* Any context converts the host's memory on the host. */
static void expect_bits_of_host(fm_type to, fm_type from, void *values) {
  const int64_t bytes = HALVES * (int64_t)fm_type_size(to);
  void *expected = new_bytes(FM_SPACE_HOST, bytes);
  OK(fm_convert(ctx, host_view(expected, to, SHAPE(HALVES)),
                host_view(values, from, SHAPE(HALVES))));
  for (route way = PACKED; way < ROUTES; way++)
    if (memcmp(converted(way, to, from, values, HALVES), expected, (size_t)bytes) != 0)
      fail_msg("route %d differs from %s to %s", way, fm_type_name(from), fm_type_name(to));
}

TEST(every_route_gives_the_bits_of_the_host_from_and_to_every_type) {
  uint16_t *halves = every_half();
  void *any = new_bytes(FM_SPACE_HOST, HALVES * sizeof(uint64_t));
  random_bytes(any, HALVES * sizeof(uint64_t));
  EACH_FORMAT(f) for (fm_type other = FM_F32; fm_type_is_valid(other); other++) {
    expect_bits_of_host(other, f->type, halves);
    expect_bits_of_host(f->type, other, any);
  }
}

static void convert_window(fm_view dst, fm_view src, const int64_t *starts, int64_t width) {
  OK(fm_view_slice(dst, 1, starts[0], starts[0] + width, &dst));
  OK(fm_view_slice(src, 1, starts[1], starts[1] + width, &src));
  OK(fm_convert(ctx, dst, src));
}

static fm_view host_copy_of(fm_view view) {
  const int64_t bytes = fm_view_count(&view) * fm_type_size(view.type);
  const fm_view copy =
      host_view(new_bytes(FM_SPACE_HOST, bytes), view.type, view.ndim, view.extent);
  OK(fm_copy(ctx, copy, view));
  return copy;
}

TEST(rows_convert_at_any_alignment_and_nothing_beside_them_changes) {
  for (fm_type to = FM_F32; fm_type_is_valid(to); to++)
    for (fm_type from = FM_F32; fm_type_is_valid(from); from++) {
      const int64_t rows = 1 + random_below(9), width = 256 + random_below(150);
      const int64_t starts[] = {random_below(17), random_below(17)};
      const fm_view dst = new_array(to, SHAPE(rows, width + 16 + random_below(4)));
      const fm_view src = new_array(from, SHAPE(rows, width + 16 + random_below(4)));
      const fm_view expected = host_copy_of(dst);
      convert_window(expected, host_copy_of(src), starts, width);
      convert_window(dst, src, starts, width);
      assert_memory_equal(host_copy_of(dst).data, expected.data,
                          (size_t)(fm_view_count(&dst) * fm_type_size(to)));
    }
}

TEST(a_gpu_converts_long_rows_in_packs) {
  const fm_copy_pair pair = {new_list(LIST_PACKED, FM_F32, HALVES),
                             new_list(LIST_PACKED, FM_F16, HALVES)};
  fm_copy_plan *plan;
  OK(fm_copy_plan_create(
      ctx, &pair, 1, &(fm_copy_options){.size = sizeof(fm_copy_options), .convert = true}, &plan));
  assert_string_equal(fm_copy_plan_summary(plan), "packs:4 converting");
  fm_copy_plan_destroy(plan);
}

GROUP(half_conversions, CASE(every_half_widens_exactly),
      CASE(every_half_truncates_and_saturates_to_an_integer),
      CASE(floats_round_once_at_every_tie_and_beside_it),
      CASE(long_integers_round_once_at_every_tie_and_beside_it),
      CASE(a_nan_stays_one_wherever_its_payload_is),
      CASE(every_route_gives_the_bits_of_the_host_from_and_to_every_type),
      CASE(rows_convert_at_any_alignment_and_nothing_beside_them_changes),
      CASE(a_gpu_converts_long_rows_in_packs))
