/* Kernels whose slots are halves. stencils.c holds the frames of dense grids against a plain sum.
 */
#include "lib/declared_kernels.h"
#include "lib/fields.h"
#include "lib/grids.h"
#include "lib/half_kernels.h"

/* From 2,048 on, f16's values are 2 apart, and bf16's 16. The parts add up to 1.25, which rounds up
 * to 2. Rounded one sum after the other, they would add nothing. */
static void expect_parts_added(fm_layout layout, int64_t count) {
  const fm_entry entries[] = {{.name = "sum", .type = FM_F16}, {.name = "copy", .type = FM_BF16}};
  fm_field *field = new_field(entries, 2, IN_LAYOUT(layout), count);
  const fm_view parts = new_array(FM_BF16, SHAPE(3));
  OK(fm_convert(ctx, parts, host_view((float[]){0.5F, 0.125F, 0.625F}, FM_F32, SHAPE(3))));
  OK(fm_fill(ctx, entry_of(field, 0), &(fm_f16){fm_f16_from_float(2072).bits}));
  OK(fm_fill(ctx, entry_of(field, 1), &(fm_bf16){fm_bf16_from_float(-3).bits}));
  const fm_binding slots[] = {[SUM] = {.field = field, .entry = "sum"},
                              [PARTS] = {.view = parts},
                              [COPY] = {.field = field, .entry = "copy"}};
  fm_plan *plan;
  fm_scalar before;
  OK(fm_plan_create(ctx, &add_parts, slots, COPY + 1, NULL, &plan));
  OK(fm_plan_launch(plan, NULL, 0));
  OK(fm_plan_fetch(plan, BEFORE, &before));
  const double *sums = values_of(entry_of(field, 0)), *copies = values_of(entry_of(field, 1));
  for (int64_t i = 0; i < count; i++)
    assert_true(sums[i] == 2074 && copies[i] == (i % 2 ? 2080 : -3));
  assert_true(before.f == 2072.0 * (double)count);
  fm_plan_destroy(plan);
  fm_field_destroy(field);
}

TEST(a_body_computes_in_f32_and_its_outputs_are_rounded_once) {
  EACH_LAYOUT(layout) {
    expect_parts_added(layout, 9004);
    expect_parts_added(layout, 131);
  }
}

/* One launch of `drift` from positions and velocities that a half holds. Returns the positions as
 * `kept_as` holds them. */
static const double *drifted(fm_type type, fm_type kept_as, fm_layout layout, int64_t count,
                             double *total) {
  const fm_entry entries[] = {
      {"x", type, 3, 1, 0}, {"v", type, 3, 1, 0}, {"mark", FM_I16, 1, 1, 0}};
  fm_field *field = new_field(entries, 3, IN_LAYOUT(layout), count);
  const fm_view kept = new_array(kept_as, SHAPE(count, 3, 1)), scale = new_array(FM_F64, SHAPE(1));
  OK(fm_convert(ctx, entry_of(field, 0), kept));
  OK(fm_convert(ctx, entry_of(field, 1), kept));
  OK(fm_fill(ctx, scale, &(double){-0.3}));
  const fm_binding slots[] = {[POSITION] = {.field = field, .entry = "x"},
                              [VELOCITY] = {.field = field, .entry = "v"},
                              [MARK] = {.field = field, .entry = "mark"},
                              [SCALE] = {.view = scale}};
  fm_plan *plan;
  fm_scalar sum;
  OK(fm_plan_create(ctx, &drift, slots, SCALE + 1, NULL, &plan));
  OK(fm_plan_launch(plan, NULL, 0));
  OK(fm_plan_fetch(plan, TOTAL, &sum));
  *total = sum.f;
  OK(fm_convert(ctx, kept, entry_of(field, 0)));
  const double *positions = values_of(kept);
  fm_plan_destroy(plan);
  fm_field_destroy(field);
  return positions;
}

/* The terms have 24 bits within a narrow range, so their sum is exact in any order. */
TEST(a_body_in_fm_real_gives_on_halves_what_it_gives_on_f32_rounded) {
  enum { COUNT = 1027 };
  EACH_LAYOUT(layout) for (fm_type half = FM_F16; half <= FM_BF16; half++) {
    double total, expected_total;
    const double *expected = drifted(FM_F32, half, layout, COUNT, &expected_total);
    assert_memory_equal(drifted(half, half, layout, COUNT, &total), expected,
                        sizeof(double) * 3 * COUNT);
    assert_true(total == expected_total);
  }
}

static double square(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  (void)info, (void)patch;
  return (double)(index[0] * index[0]);
}

static double slope_of_square(const fm_geometry *info, const fm_patch *patch,
                              const int64_t *index) {
  (void)info;
  return box_holds(&patch->owned, index) ? 4.0 * (double)index[0] : NAN;
}

TEST(a_cpp_body_reads_two_halves_in_one_expression) {
  grid_plan plan = plan_of(1, false, 1);
  plan.entries = (fm_entry[]){{.name = "u", .type = FM_F16}, {.name = "du", .type = FM_F32}};
  plan.entry_count = 2;
  fm_grid *grid = new_grid(plan, SHAPE(41));
  write_cells(grid, 0, square);
  OK(fm_grid_launch(&difference_in_cpp, &grid, 1, NULL, NULL, 0));
  expect_cells(grid, 1, slope_of_square);
  fm_grid_destroy(grid);
}

TEST(the_other_half_is_refused_and_only_an_undeclared_body_reads_bits) {
  const fm_view floats = new_array(FM_F32, SHAPE(8));
  const fm_view halves[] = {new_array(FM_F16, SHAPE(8)), floats};
  const fm_view others[] = {new_array(FM_BF16, SHAPE(8)), floats};
  OK(fm_fill(ctx, floats, &(float){0}));
  OK(fm_launch(ctx, &widen_undeclared, 8, halves, 2, NULL, 0));
  assert_true(values_of(floats)[7] == 7);
  REFUSED(fm_launch(ctx, &widen_declared, 8, others, 2, NULL, 0), "as f16, but it holds bf16");
  fm_launch(ctx, &widen_declared, 8, halves, 2, NULL, 0);
  assert_int_not_equal(fm_context_sync(ctx), FM_OK);
  assert_non_null(strstr(fm_error_message(), "reads and writes halves as float"));
}

GROUP(half_launches, CASE(a_body_computes_in_f32_and_its_outputs_are_rounded_once),
      CASE(a_body_in_fm_real_gives_on_halves_what_it_gives_on_f32_rounded),
      CASE(a_cpp_body_reads_two_halves_in_one_expression),
      CASE(the_other_half_is_refused_and_only_an_undeclared_body_reads_bits))
