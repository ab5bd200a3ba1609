/* Time steps on dense and sparse grids, on any number of ranks, against a model. */
#include "lib/stepping_scene.h"

#include "core/context.h"
#include "launch/steps.h"

static const uint32_t salt = SALT;

enum { FUSED_SHARED_BYTES = 164 << 10 }; /* the most that a fused march takes */

/* Returns whether the plan fuses, or is on a GPU that is too small to. */
static bool step_dense(grid_plan layout, fm_plan_options options) {
  fm_grid *grid[2];
  fm_binding slots[3];
  set_dense_scene(layout, grid, slots);
  fm_plan *plan;
  OK(fm_plan_create(ctx, model_kernel(&m), slots, 3, &options, &plan));
  bool is_swapped = false, settles = random_below(2);
  for (int call = 0; call < 3; call++) {
    const int steps = 1 + (int)random_below(9);
    OK(fm_plan_step(plan, steps, &salt, sizeof salt, settles ? NULL : &is_swapped));
    model_step(&m, steps);
    expect_entry(grid[is_swapped], STATE);
    if (m.ndim == 1) expect_entry(grid[!is_swapped], NEXT);
    expect_reductions(plan);
  }
  if (settles) {
    OK(fm_step(ctx, model_kernel(&m), slots, 3, &options, 3, &salt, sizeof salt));
    model_step(&m, 3);
    expect_entry(grid[0], STATE);
  }
  const char *summary = fm_plan_summary(plan);
  const bool is_small_gpu = ctx->tuning.shared_most < FUSED_SHARED_BYTES;
  const bool fuses =
      strstr(summary, "steps fused") ||
      (is_small_gpu && strstr(summary, "single steps: the GPU has too little shared"));
  fm_plan_destroy(plan);
  clear_dense_scene(grid);
  return fuses;
}

static fm_plan_options choose_options(int fuse) {
  return (fm_plan_options){
      .size = sizeof(fm_plan_options), .fuse = fuse, .forgoes_overlap = !random_below(4)};
}

TEST(steps_follow_the_model_with_any_faces_patches_and_layout) {
  for (int round = 0; round < 36; round++) {
    choose_domain(round % 3 + 1, false);
    fm_plan_options options = choose_options((int)random_below(3));
    options.is_plain = !random_below(6);
    step_dense(choose_grid(model_reach(&m) + random_below(3)), options);
  }
}

TEST(fused_steps_give_the_bits_of_single_ones) {
  for (int round = 0; round < 24; round++) {
    choose_domain(round % 2 + 2, false);
    replace_faces(FM_BOUNDARY_MIRROR, FM_BOUNDARY_CONSTANT);
    grid_plan layout = choose_grid(2 + random_below(3));
    layout.field.layout = round % 4 < 2 ? FM_LAYOUT_SOA : FM_LAYOUT_AOSOA;
    layout.field.lanes = 8;
    const bool is_whole = !comm && layout.cut.patches_per_rank == 1 && m.shape[m.ndim - 1] % 4 == 0;
    if (!is_whole) replace_faces(FM_BOUNDARY_KEPT, FM_BOUNDARY_PRESET);
    assert_true(step_dense(layout, choose_options(2 + (int)random_below(3))));
  }
}

/* A GPU cuts such grids into bricks of several strips. */
TEST(fused_steps_are_right_on_high_and_narrow_grids) {
  static const int64_t shapes[][3] = {{9, 85, 108}, {7, 130, 31}, {8, 170, 24},
                                      {50, 56},     {150, 29},    {200, 20}};
  for (int round = 0; round < 12; round++) {
    m = (model){.ndim = shapes[round / 2][2] ? 3 : 2};
    memcpy(m.shape, shapes[round / 2], sizeof m.shape);
    for (int axis = 0; axis < m.ndim; axis++) m.periodic[axis] = round % 2;
    replace_faces(FM_BOUNDARY_KEPT, FM_BOUNDARY_CONSTANT);
    model_start(&m, false);
    grid_plan layout = choose_grid(4);
    layout.cut.patches_per_rank = 1;
    layout.field.layout = FM_LAYOUT_SOA;
    assert_true(step_dense(layout, choose_options(4)));
  }
}

TEST(the_same_bodies_step_on_twin_sparse_grids_and_follow_their_changes) {
  for (int round = 0; round < 12; round++) {
    choose_domain(round % 3 + 1, true);
    const grid_plan layout = choose_grid(model_reach(&m));
    fm_sparse *grid[2];
    fm_binding slots[3];
    set_sparse_scene(layout, 2 << round / 3, grid, slots);
    fm_grid *dense = new_grid(layout, m.ndim, m.shape);
    const fm_plan_options options = choose_options(0);
    fm_plan *plan;
    OK(fm_plan_create(ctx, model_kernel(&m), slots, 3, &options, &plan));
    for (int steps = 3; steps >= 2; steps--) {
      OK(fm_plan_step(plan, steps, &salt, sizeof salt, NULL));
      model_step(&m, steps);
      expect_sparse(grid[0], dense);
      expect_reductions(plan);
      if (remove_corner(grid[0]) && !comm)
        REFUSED(fm_plan_launch(plan, &salt, sizeof salt), "differ in their blocks");
      remove_corner(grid[1]);
    }
    fm_plan_destroy(plan);
    fm_grid_destroy(dense);
    clear_sparse_scene(grid);
  }
}

TEST(interior_and_rim_of_a_sparse_grid_make_up_all_its_cells) {
  m = (model){.ndim = 3, .shape = {38, 24, 33}, .periodic = {1, 0, 0}};
  model_start(&m, true);
  const grid_plan layout = choose_grid(1);
  fm_sparse *grid = new_sparse_grid(layout, 4), *twin;
  OK(fm_sparse_ghost_get(grid, NULL));
  OK(fm_sparse_create_like(grid, layout.entries, 1, NULL, NULL, &twin));
  const fm_binding slots[] = {
      {.sparse = grid, .entry = "state"}, {.sparse = twin}, {.sparse = grid, .entry = "given"}};
  fm_scalar sum[2];
  for (int is_rim = 0; is_rim < 2; is_rim++) {
    const fm_plan_options options = {sizeof options,
                                     .cells = is_rim ? FM_CELLS_RIM : FM_CELLS_INTERIOR};
    fm_plan *plan;
    OK(fm_plan_create(ctx, &churn_star, slots, 3, &options, &plan));
    OK(fm_plan_launch(plan, &salt, sizeof salt));
    OK(fm_plan_fetch(plan, SUM, &sum[is_rim]));
    fm_plan_destroy(plan);
  }
  model_step(&m, 1);
  assert_true(sum[0].u > 0 && sum[1].u > 0 && sum[0].u + sum[1].u == m.sum);
  fm_sparse_destroy(twin);
  fm_sparse_destroy(grid);
  model_clear(&m);
}

static double mirrored_or_five(const fm_geometry *info, const fm_patch *patch,
                               const int64_t *index) {
  if (index[0] >= info->shape[0]) return 5;
  return number_of(info, patch, LIST(index[0] < 0 ? -1 - index[0] : index[0], index[1], 0));
}

TEST(a_ghost_get_fills_constant_and_mirrored_faces) {
  grid_plan plan = plan_of(3, true, 4);
  plan.cut.periodic[0] = false;
  fm_grid *grid = new_grid(plan, SHAPE(9, 7));
  fm_boundaries faces = {{{{FM_BOUNDARY_MIRROR, 0}, {FM_BOUNDARY_CONSTANT, 5}}}};
  const fm_exchange_options options = {sizeof options, .boundaries = &faces};
  fm_exchange *get;
  write_cells(grid, 0, own_number);
  OK(fm_grid_plan_get(grid, &options, &get));
  OK(fm_exchange_run(get));
  expect_cells(grid, 0, mirrored_or_five);
  fm_exchange_destroy(get);
  REFUSED(fm_grid_plan_put(grid, FM_OP_SUM, &options, &get), "only a ghost get");
  faces.face[0][1].kind = (fm_boundary_kind)9;
  REFUSED(fm_grid_plan_get(grid, &options, &get), "not an fm_boundary_kind");
  fm_grid_destroy(grid);
}

/* Whether fused passes of 3 steps win, on a clock that adds a wait to each turn. */
static bool is_fusion_kept(int64_t steps_in_call, int64_t step_time, int64_t pass_time,
                           int64_t wait_time) {
  fmi_fusion fusion = {
      .most_steps = 3, .turns_left = 6, .turn_passes = 1, .nanoseconds = {INT64_MAX, INT64_MAX}};
  for (int64_t steps = 0; fusion.turns_left > 0;) {
    if (steps < 3) steps = steps_in_call;
    const int taken = fmi_fusion_begin_turn(&fusion, steps);
    const bool is_fused = fmi_fusion_turn_is_fused(&fusion);
    const int64_t work = is_fused ? taken / 3 * pass_time : taken * step_time;
    assert_in_range(taken, 3, steps);
    steps -= taken;
    OK(fmi_fusion_record(&fusion, comm, work + wait_time));
  }
  return fusion.most_steps > 1;
}

TEST(the_wait_for_a_timed_turn_does_not_hide_what_short_passes_gain) {
  assert_true(is_fusion_kept(24, 6000, 16800, 20000));
  assert_false(is_fusion_kept(6, 6000, 16800, 20000)); /* it has steps for short turns only */
  assert_false(is_fusion_kept(1000, 6000, 17900, 20000));
  assert_true(is_fusion_kept(4, 260000, 330000, 20000));
}

GROUP(stepping, CASE(steps_follow_the_model_with_any_faces_patches_and_layout),
      CASE(fused_steps_give_the_bits_of_single_ones),
      CASE(fused_steps_are_right_on_high_and_narrow_grids),
      CASE(the_wait_for_a_timed_turn_does_not_hide_what_short_passes_gain),
      CASE(the_same_bodies_step_on_twin_sparse_grids_and_follow_their_changes),
      CASE(interior_and_rim_of_a_sparse_grid_make_up_all_its_cells),
      CASE(a_ghost_get_fills_constant_and_mirrored_faces))
