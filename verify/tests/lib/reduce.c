#include "fixture.h"

#include <math.h>
#include <omp.h>

static double reduced(fm_view view, fm_op op) {
  double result;
  OK(fm_reduce(ctx, host_view(&result, FM_F64, 0, NULL), view, op));
  return result;
}

TEST(a_sum_has_the_same_bits_on_every_run_and_any_number_of_threads) {
  const int64_t n = 3000017;
  double *values = new_bytes(FM_SPACE_HOST, n * 8);
  for (int64_t i = 0; i < n; i++)
    values[i] = ldexp((double)(random_below(2000001) - 1000000), (int)random_below(60));
  fm_view view = new_array(FM_F64, SHAPE(n));
  move_bytes(view.data, values, n * 8);
  int threads = omp_get_max_threads();
  double first = reduced(view, FM_OP_SUM);
  for (int run = 1; run <= 5; run++) {
    omp_set_num_threads(run);
    assert_true(reduced(view, FM_OP_SUM) == first);
  }
  omp_set_num_threads(threads);
}

TEST(narrow_types_accumulate_wide) {
  fm_view floats = new_array(FM_F32, SHAPE(100001)), bytes = new_array(FM_I8, SHAPE(1024));
  assert_true(reduced(floats, FM_OP_SUM) == 5000050000.0);
  assert_true(reduced(bytes, FM_OP_SUM) == -512 && reduced(bytes, FM_OP_MIN) == -128 &&
              reduced(bytes, FM_OP_MAX) == 127);
}

TEST(one_extreme_is_found_wherever_it_is_and_a_nan_wins) {
  fm_view view = new_array(FM_F32, SHAPE(70001)), one;
  for (int round = 0; round < 30; round++) {
    OK(fm_view_index(view, 0, round < 2 ? round * 70000L : random_below(70001), &one));
    OK(fm_fill(ctx, one, &(float){1e9F}));
    assert_true(reduced(view, FM_OP_MAX) == 1e9);
    OK(fm_fill(ctx, one, &(float){NAN}));
    assert_true(isnan(reduced(view, FM_OP_MIN)) && isnan(reduced(view, FM_OP_MAX)) &&
                isnan(reduced(view, FM_OP_SUM)));
    OK(fm_fill(ctx, one, &(float){(float)(-1 - round)}));
    assert_true(reduced(view, FM_OP_MIN) == -1 - round);
  }
}

TEST(negative_zero_is_below_zero) {
  fm_view view = new_array(FM_F64, SHAPE(2));
  for (int k = 0; k < 2; k++) {
    move_bytes(view.data, (double[]){0.0, -0.0, 0.0} + k, 2 * sizeof(double));
    assert_true(signbit(reduced(view, FM_OP_MIN)) && !signbit(reduced(view, FM_OP_MAX)));
  }
}

TEST(an_empty_view_gives_the_identity) {
  fm_view floats = new_array(FM_F32, SHAPE(3, 0)), shorts = new_array(FM_I16, SHAPE(0));
  assert_true(reduced(floats, FM_OP_SUM) == 0 && reduced(floats, FM_OP_MIN) == INFINITY &&
              reduced(floats, FM_OP_MAX) == -INFINITY);
  assert_true(reduced(shorts, FM_OP_MIN) == 32767 && reduced(shorts, FM_OP_MAX) == -32768);
}

TEST(bad_arguments_are_refused) {
  fm_view view = new_array(FM_F32, SHAPE(4)), result = new_array(FM_F32, 0, NULL),
          misaligned = view;
  misaligned.data = (char *)view.data + 1;
  misaligned.extent[0] = 2;
  REFUSED(fm_reduce(ctx, view, view, FM_OP_SUM), "must have one element");
  REFUSED(fm_reduce(ctx, result, view, (fm_op)9), "op 9");
  REFUSED(fm_reduce(ctx, result, misaligned, FM_OP_SUM), "not a multiple");
  REFUSED(fm_dot(ctx, result, view, new_array(FM_F64, SHAPE(4))), "a is f32 (4), b is f64 (4)");
}

GROUP(reduce, CASE(a_sum_has_the_same_bits_on_every_run_and_any_number_of_threads),
      CASE(narrow_types_accumulate_wide), CASE(one_extreme_is_found_wherever_it_is_and_a_nan_wins),
      CASE(negative_zero_is_below_zero), CASE(an_empty_view_gives_the_identity),
      CASE(bad_arguments_are_refused))
