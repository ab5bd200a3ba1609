/* Time steps on dense and sparse grids, on any number of ranks, against a model. */
#include "lib/stepping_model.h"

static const fm_entry entries[] = {{"state", FM_U32, 1, 1, 0}, {"given", FM_U32, 1, 1, 0}};
static const uint32_t salt = SALT;
static model m;
static int shown; /* the model's entry that the functions below give */

static double cell_or_kept(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  if (number_of(info, patch, index) < 0) return KEPT_VALUE;
  return box_holds(&patch->owned, index) ? m.entry[shown][model_position(&m, index)] : 1;
}

static double own_cell(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  if (!box_holds(&patch->owned, index)) return NAN;
  return m.is_active && !m.is_active[model_position(&m, index)] ? KEPT_VALUE
                                                                : cell_or_kept(info, patch, index);
}

static double only_ones(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  (void)info, (void)patch, (void)index;
  return 1;
}

static void choose_domain(int ndim, bool is_sparse) {
  m = (model){.ndim = ndim};
  for (int axis = 0; axis < ndim; axis++) {
    const bool is_last = axis == ndim - 1;
    m.shape[axis] = 8 + random_below(is_last ? 260 : ndim == 2 ? 70 : 14);
    if (is_last && random_below(2)) m.shape[axis] &= ~3;
    m.periodic[axis] = (int)random_below(2);
    for (int side = 0; side < 2 && !is_sparse; side++)
      m.boundaries.face[axis][side] =
          (fm_boundary){(fm_boundary_kind)random_below(4), (double)random_below(50)};
  }
  model_start(&m, is_sparse);
}

static void replace_faces(fm_boundary_kind kind, fm_boundary_kind by) {
  for (int axis = 0; axis < 3; axis++)
    for (fm_boundary *face = m.boundaries.face[axis]; face < m.boundaries.face[axis] + 2; face++)
      if (face->kind == kind) face->kind = by;
}

static grid_plan choose_grid(int64_t ghost) {
  grid_plan plan = plan_of(ghost, false, random_below(2) ? 1 : 1 + (int)random_below(4));
  memcpy(plan.cut.periodic, m.periodic, sizeof m.periodic);
  plan.field.layout = random_below(2) ? FM_LAYOUT_SOA : (fm_layout)random_below(3);
  plan.field.lanes = 2 << random_below(4);
  plan.entries = entries;
  plan.entry_count = 2;
  return plan;
}

static void expect_reductions(fm_plan *plan) {
  fm_scalar sum, most;
  if (m.ndim < 3) return;
  OK(fm_plan_fetch(plan, SUM, &sum));
  OK(fm_plan_fetch(plan, MOST, &most));
  assert_int_equal(sum.u, m.sum);
  assert_int_equal(most.u, m.most);
}

static void expect_entry(const fm_grid *grid, int entry) {
  shown = entry;
  expect_cells(grid, 0, own_cell);
}

/* Returns whether the plan fuses. */
static bool step_dense(grid_plan layout, fm_plan_options options) {
  fm_grid *grid[2] = {new_grid(layout, m.ndim, m.shape)};
  OK(fm_grid_create_like(grid[0], entries, 1, NULL, &grid[1]));
  for (shown = STATE; shown <= GIVEN; shown++)
    write_cells(grid[shown == NEXT], shown == GIVEN, cell_or_kept);
  bool is_preset = m.ndim == 1;
  for (int face = 0; face < 6; face++)
    is_preset |= m.boundaries.face[face / 2][face % 2].kind == FM_BOUNDARY_PRESET;
  if (!is_preset) write_cells(grid[1], 0, only_ones);
  const fm_binding slots[] = {[STATE] = {grid[0], .entry = "state", .boundaries = &m.boundaries},
                              [NEXT] = {.grid = grid[1]},
                              [GIVEN] = {grid[0], .entry = "given", .boundaries = &m.boundaries}};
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
  const bool fuses = strstr(fm_plan_summary(plan), "steps fused");
  fm_plan_destroy(plan);
  for (int k = 0; k < 2; k++) fm_grid_destroy(grid[k]);
  model_clear(&m);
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

/* All ranks' active cells come from rank 0. */
static fm_sparse *new_sparse_grid(grid_plan layout, int edge) {
  const uint32_t background = KEPT_VALUE;
  const fm_sparse_options options = {
      sizeof options, comm, &layout.cut, &layout.field, (const void *[]){&background, &background},
      .edge = edge};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, m.ndim, m.shape, entries, 2, &options, &grid));
  int64_t *points = malloc((size_t)m.cells * 3 * sizeof *points), count = 0;
  uint32_t *values = malloc((size_t)m.cells * 2 * sizeof *values);
  for (int64_t i = 0; fm_comm_rank(comm) == 0 && i < m.cells; i++) {
    if (!m.is_active[i]) continue;
    for (int64_t axis = m.ndim - 1, rest = i; axis >= 0; rest /= m.shape[axis--])
      points[count * m.ndim + axis] = rest % m.shape[axis];
    values[count] = m.entry[STATE][i];
    values[m.cells + count++] = m.entry[GIVEN][i];
  }
  const fm_view lists[] = {host_view(values, FM_U32, SHAPE(count, 1, 1)),
                           host_view(values + m.cells, FM_U32, SHAPE(count, 1, 1))};
  OK(fm_sparse_insert(grid, host_view(points, FM_I64, SHAPE(count, m.ndim)), lists));
  OK(fm_sparse_flush(grid, NULL));
  free(points);
  free(values);
  return grid;
}

static void expect_sparse(fm_sparse *grid, fm_grid *dense) {
  OK(fm_sparse_to_grid(dense, grid));
  expect_entry(dense, STATE);
}

/* Returns whether the model had an active cell there. */
static bool remove_corner(fm_sparse *grid) {
  const fm_box corner = {{0, 0, 0}, {5, 6, 7}};
  bool had_cells = false;
  OK(fm_sparse_remove_box(grid, corner));
  OK(fm_sparse_reclaim(grid));
  for (int64_t i = 0; i < m.cells; i++) {
    if (!box_holds(&corner,
                   LIST(i / m.shape[2] / m.shape[1], i / m.shape[2] % m.shape[1], i % m.shape[2])))
      continue;
    had_cells |= m.is_active[i];
    m.is_active[i] = false;
  }
  return had_cells;
}

TEST(the_same_bodies_step_on_twin_sparse_grids_and_follow_their_changes) {
  for (int round = 0; round < 12; round++) {
    choose_domain(round % 3 + 1, true);
    for (int64_t i = 0; i < m.cells; i++) m.entry[NEXT][i] = KEPT_VALUE;
    const grid_plan layout = choose_grid(model_reach(&m));
    fm_sparse *grid = new_sparse_grid(layout, 2 << round / 3), *twin;
    OK(fm_sparse_create_like(grid, NULL, 0, NULL, NULL, &twin));
    fm_grid *dense = new_grid(layout, m.ndim, m.shape);
    const fm_binding slots[] = {[STATE] = {.sparse = grid, .entry = "state"},
                                [NEXT] = {.sparse = twin, .entry = "state"},
                                [GIVEN] = {.sparse = grid, .entry = "given"}};
    const fm_plan_options options = choose_options(0);
    fm_plan *plan;
    OK(fm_plan_create(ctx, model_kernel(&m), slots, 3, &options, &plan));
    for (int steps = 3; steps >= 2; steps--) {
      OK(fm_plan_step(plan, steps, &salt, sizeof salt, NULL));
      model_step(&m, steps);
      expect_sparse(grid, dense);
      expect_reductions(plan);
      if (remove_corner(grid) && !comm)
        REFUSED(fm_plan_launch(plan, &salt, sizeof salt), "differ in their blocks");
      remove_corner(twin);
    }
    fm_plan_destroy(plan);
    fm_grid_destroy(dense);
    fm_sparse_destroy(twin);
    fm_sparse_destroy(grid);
    model_clear(&m);
  }
}

TEST(interior_and_rim_of_a_sparse_grid_make_up_all_its_cells) {
  m = (model){.ndim = 3, .shape = {40, 24, 33}, .periodic = {1, 0, 0}};
  model_start(&m, true);
  fm_sparse *grid = new_sparse_grid(choose_grid(1), 4), *twin;
  OK(fm_sparse_ghost_get(grid, NULL));
  OK(fm_sparse_create_like(grid, entries, 1, NULL, NULL, &twin));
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

GROUP(stepping, CASE(steps_follow_the_model_with_any_faces_patches_and_layout),
      CASE(fused_steps_give_the_bits_of_single_ones),
      CASE(the_same_bodies_step_on_twin_sparse_grids_and_follow_their_changes),
      CASE(interior_and_rim_of_a_sparse_grid_make_up_all_its_cells),
      CASE(a_ghost_get_fills_constant_and_mirrored_faces))
