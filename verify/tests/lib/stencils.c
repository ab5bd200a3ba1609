#include "lib/grids.h"

enum { MOST_SIDE = 11 };

static const fm_type floats[] = {FM_F64, FM_F32, FM_F16, FM_BF16};

static double weights[MOST_SIDE * MOST_SIDE * MOST_SIDE];
static int64_t side[3];
static fm_type type;
static bool is_star;
static fm_box box;

static double as_stored(double value) {
  if (type == FM_F16) return fm_f16_to_float(fm_f16_from_double(value));
  return type == FM_BF16 ? fm_bf16_to_float(fm_bf16_from_double(value)) : value;
}

static double input(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  int sides = 0;
  for (int axis = 0; axis < 3; axis++)
    sides += index[axis] < patch->owned.begin[axis] || index[axis] >= patch->owned.end[axis];
  return is_star && sides > 1 ? NAN : as_stored((float)sin(number_of(info, patch, index)));
}

static double untouched(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  (void)info, (void)patch, (void)index;
  return 7;
}

static double output(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  if (!box_holds(&patch->owned, index) || !box_holds(&box, index)) return 7;
  double sum = 0;
  for (int64_t k = 0; k < side[0] * side[1] * side[2]; k++) {
    if (weights[k] == 0) continue;
    double u = input(info, patch,
                     LIST(index[0] + k / side[2] / side[1] - side[0] / 2,
                          index[1] + k / side[2] % side[1] - side[1] / 2,
                          index[2] + k % side[2] - side[2] / 2));
    sum = type != FM_F64 ? fmaf((float)weights[k], (float)u, (float)sum) : fma(weights[k], u, sum);
  }
  return as_stored(sum);
}

static void choose_weights(int ndim, int radius, bool is_uneven) {
  for (int axis = 0; axis < 3; axis++)
    side[axis] = axis < ndim ? 2 * (is_uneven ? random_below(radius + 1) : radius) + 1 : 1;
  for (int64_t k = 0; k < side[0] * side[1] * side[2]; k++) {
    int off_centre = (k / side[2] / side[1] != side[0] / 2) +
                     (k / side[2] % side[1] != side[1] / 2) + (k % side[2] != side[2] / 2);
    bool is_zero = is_star ? off_centre > 1 : radius > 1 && random_below(4 * (int64_t)radius);
    weights[k] = is_zero ? 0 : (double)(random_below(2001) - 1000) / 999;
  }
}

static void expect_plain_sum(grid_plan plan, int ndim, const int64_t *shape) {
  plan.entries = (fm_entry[]){{"a", FM_U8, 1, 1, 0}, {"u", type, 1, 1, 0}, {"next", type, 1, 1, 0}};
  plan.entry_count = 3;
  fm_grid *grid = new_grid(plan, ndim, shape);
  write_cells(grid, 1, input);
  write_cells(grid, 2, untouched);
  OK(fm_grid_stencil(grid, 2, grid, 1, host_view(weights, FM_F64, ndim, side),
                     &(fm_cell_options){.size = sizeof(fm_cell_options), .box = &box}));
  expect_cells(grid, 2, output);
  fm_grid_destroy(grid);
}

TEST(every_pattern_layout_and_box_gives_the_bits_of_the_plain_sum) {
  for (int round = 0; round < 240; round++) {
    int ndim = round % 3 + 1, radius = round / 3 % 5 + 1;
    type = floats[round / 15 % 4];
    is_star = round / 60 % 2;
    bool is_awkward = round >= 120;
    choose_weights(ndim, radius, is_awkward && random_below(2));
    grid_plan plan = plan_of(radius + random_below(2), random_below(2), 1 + (int)random_below(2));
    plan.field.layout = is_awkward ? (fm_layout)random_below(3) : (fm_layout)(1 + random_below(2));
    plan.field.lanes = is_awkward ? 1 << random_below(4) : 8;
    plan.options.row_alignment = is_awkward ? 1 << random_below(6) : 0;
    int64_t shape[3] = {1, 1, 1};
    for (int axis = 0; axis < 3; axis++) {
      if (axis < ndim)
        shape[axis] = 1 + random_below(ndim == 1          ? 3000
                                       : axis == ndim - 1 ? 150
                                                          : 80 / (ndim * ndim - 3 * ndim + 4));
      box.begin[axis] = random_below(2) * random_below(shape[axis]);
      box.end[axis] = shape[axis] - random_below(2) * random_below(shape[axis] - box.begin[axis]);
    }
    expect_plain_sum(plan, ndim, shape);
  }
}

/* Above 6 MiB the host has other loops, and takes a long row in pieces. */
TEST(a_large_result_has_the_same_bits) {
  for (int round = 0; round < 6; round++) {
    const int radius = round < 3 ? 1 : 3;
    type = floats[round % 3];
    is_star = true;
    choose_weights(2, radius, false);
    grid_plan plan = plan_of(radius, false, 1);
    plan.field.layout = FM_LAYOUT_SOA;
    const int64_t shape[3] = {5600 / fm_type_size(type), 1203, 1};
    box = (fm_box){{0, round, 0}, {shape[0], shape[1], 1}};
    expect_plain_sum(plan, 2, shape);
  }
}

static double next_number(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  return box_holds(&patch->owned, index) ? number_of(info, patch, LIST(index[0] + 1, 0, 0)) : NAN;
}

TEST(each_component_is_swept_and_mistakes_are_refused) {
  grid_plan plan = plan_of(1, true, 1);
  plan.entries = &(fm_entry){"m", FM_F64, 2, 3, 0};
  fm_grid *src = new_grid(plan, SHAPE(50)), *dst;
  OK(fm_grid_create_like(src, &(fm_entry){"m", FM_F64, 2, 3, 1}, 1, NULL, &dst));
  write_cells(src, 0, number_of);
  int32_t step[] = {0, 0, 1, 0, 0};
  OK(fm_grid_stencil(dst, 0, src, 0, host_view(step, FM_I32, SHAPE(3)), NULL));
  expect_cells(dst, 0, next_number);
  REFUSED(fm_grid_stencil(src, 0, src, 0, host_view(step, FM_I32, SHAPE(3)), NULL), "in place");
  REFUSED(fm_grid_stencil(dst, 0, src, 0, host_view(step, FM_I32, SHAPE(5)), NULL),
          "the ghost width 1");
  REFUSED(fm_grid_stencil(dst, 0, src, 0, host_view(step, FM_I32, SHAPE(2)), NULL), "must be odd");
  REFUSED(fm_grid_stencil(dst, 0, src, 0, host_view(step, FM_I32, SHAPE(1, 1)), NULL),
          "has 1 dimensions");
  fm_grid_destroy(src);
  fm_grid_destroy(dst);
}

/* Whether the frame for a 7-point star over the first of some entries takes whole vectors. */
static bool takes_vectors(fm_layout layout, int entries) {
  grid_plan plan = plan_of(1, true, 1);
  plan.field.layout = layout;
  plan.entries = (fm_entry[]){{.name = "u", .type = FM_F32}, {.name = "v", .type = FM_F32}};
  plan.entry_count = entries;
  fm_grid *from = new_grid(plan, SHAPE(16, 16, 64)), *to;
  OK(fm_grid_create_like(from, NULL, 0, NULL, &to));
  is_star = true;
  choose_weights(3, 1, false);
  fm_plan *stencil;
  OK(fm_stencil_plan(ctx, (fm_binding){to, .entry = "u"}, (fm_binding){from, .entry = "u"},
                     host_view(weights, FM_F64, 3, side), NULL, &stencil));
  const bool is_staged =
      strstr(fm_plan_summary(stencil), "staged") || strstr(fm_plan_summary(stencil), "scalar");
  fm_plan_destroy(stencil);
  fm_grid_destroy(to);
  fm_grid_destroy(from);
  return !is_staged;
}

TEST(a_lone_scalar_takes_the_tuned_path_in_aos_too) {
  assert_true(takes_vectors(FM_LAYOUT_SOA, 1));
  assert_true(takes_vectors(FM_LAYOUT_AOS, 1));
  assert_false(takes_vectors(FM_LAYOUT_AOS, 2));
}

static double six_cells_on(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  return box_holds(&patch->owned, index) ? number_of(info, patch, LIST(index[0], index[1] + 6, 0))
                                         : NAN;
}

TEST(a_plan_takes_fused_steps_of_every_component) {
  grid_plan plan = plan_of(4, true, 1);
  plan.entries = &(fm_entry){"m", FM_F64, 2, 1, 0};
  fm_grid *src = new_grid(plan, SHAPE(37, 140)), *dst;
  OK(fm_grid_create_like(src, NULL, 0, NULL, &dst));
  write_cells(src, 0, own_number);
  int32_t shift[3][3] = {{0}, {0, 0, 1}};
  fm_plan *steps;
  OK(fm_stencil_plan(ctx, (fm_binding){.grid = dst}, (fm_binding){.grid = src},
                     host_view(shift, FM_I32, SHAPE(3, 3)),
                     &(fm_plan_options){sizeof(fm_plan_options), .fuse = 2}, &steps));
  OK(fm_plan_step(steps, 6, NULL, 0, NULL));
  assert_non_null(strstr(fm_plan_summary(steps), "up to 2 steps fused"));
  expect_cells(src, 0, six_cells_on);
  fm_plan_destroy(steps);
  fm_grid_destroy(src);
  fm_grid_destroy(dst);
}

GROUP(stencils, CASE(a_lone_scalar_takes_the_tuned_path_in_aos_too),
      CASE(every_pattern_layout_and_box_gives_the_bits_of_the_plain_sum),
      CASE(a_plan_takes_fused_steps_of_every_component), CASE(a_large_result_has_the_same_bits),
      CASE(each_component_is_swept_and_mistakes_are_refused))
