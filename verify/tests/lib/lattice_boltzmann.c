/* The body of grid.lbm, against the physics and on what it sends. */
#include "lib/grids.h"
#include "solvers/lbm.h"

#include "exchange/exchange.h"
#include "launch/steps.h"

enum { Q = FMK_LBM_DIRECTIONS, WIDTH = 16 };

static const fm_entry entries[] = {{"f", FM_F64, Q, 1, 0}, {"fluid", FM_U8, 1, 1, 0}};
static const fmk_lbm_args args = {.has_walls = true};

static double weight_of(int q) {
  return q == 0 ? 1.0 / 3 : q <= 6 ? 1.0 / 18 : 1.0 / 36;
}

static double is_fluid(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  (void)info, (void)patch;
  return index[1] >= 1 && index[1] <= WIDTH;
}

static fm_plan *plan_for(fm_grid *grid, fm_grid **twin) {
  OK(fm_grid_create_like(grid, entries, 1, NULL, twin));
  const fm_binding slots[] = {[FMK_LBM_F] = {grid, .entry = "f"},
                              [FMK_LBM_FLUID] = {grid, .entry = "fluid"},
                              [FMK_LBM_NEXT] = {.grid = *twin}};
  fm_plan *plan;
  OK(fm_plan_create(ctx, &fmk_lbm, slots, 3, NULL, &plan));
  return plan;
}

/* Adds density and momentum along x to every cell, as an equilibrium would hold them. */
static void add_to_all(fm_grid *grid, double density, double momentum) {
  fm_view view;
  OK(fm_grid_view(grid, 0, 0, fm_grid_patches(grid)->owned, &view));
  double f[WIDTH + 2][Q];
  const fm_view copy = host_view(f, FM_F64, view.ndim, view.extent);
  OK(fm_copy(ctx, copy, view));
  for (int y = 0; y < WIDTH + 2; y++)
    for (int q = 0; q < Q; q++)
      f[y][q] += weight_of(q) * (density - 3 * fmk_lbm_pulled_from[q][2] * momentum);
  OK(fm_copy(ctx, view, copy));
}

/* A force g drives u = g y (W - y) / (2 nu) between walls that lie half a cell outside the fluid.
 * With BGK, bounce-back adds a slip of g (16 L - 3) / (24 nu), where L = (1 / omega - 1 / 2)^2. */
TEST(a_channel_settles_to_poiseuille_flow) {
  grid_plan layout = plan_of(1, true, 1);
  layout.entries = entries;
  layout.entry_count = 2;
  layout.options.comm = NULL;
  fm_grid *grid = new_grid(layout, SHAPE(1, WIDTH + 2, 1)), *twin;
  fm_plan *plan = plan_for(grid, &twin);
  const double force = 1e-6, relaxation = 1 / 1.25 - 0.5, viscosity = relaxation / 3;
  write_cells(grid, 1, is_fluid);
  add_to_all(grid, 1, 0);
  for (int step = 0; step < 3000; step++) {
    add_to_all(grid, 0, force);
    OK(fm_plan_step(plan, 1, &args, sizeof args, NULL));
  }
  fm_view view;
  OK(fm_grid_view(grid, 0, 0, fm_grid_patches(grid)->owned, &view));
  const double *f = values_of(view), peak = force * WIDTH * WIDTH / (8 * viscosity);
  const double slip = force * (16 * relaxation * relaxation - 3) / (24 * viscosity);
  for (int row = 1; row <= WIDTH; row++) {
    double density = 0, momentum = force / 2;
    for (int q = 0; q < Q; q++) {
      density += f[row * Q + q];
      momentum -= fmk_lbm_pulled_from[q][2] * f[row * Q + q];
    }
    const double y = row - 0.5, expected = force * y * (WIDTH - y) / (2 * viscosity) + slip;
    if (fabs(momentum / density - expected) > 1e-4 * peak)
      fail_msg("row %d moves at %g, not %g", row, momentum / density, expected);
  }
  fm_plan_destroy(plan);
  fm_grid_destroy(twin);
  fm_grid_destroy(grid);
}

static double far_off(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  (void)info;
  return box_holds(&patch->owned, index) ? 1 : 1000;
}

static void expect_five_sent(const fm_plan *plan, int64_t face) {
  const fmi_links *links = &plan->stepper->ghosts->before_pass->at[0]->links;
  int64_t sent = 0;
  for (int k = 0; k < links->count; k++) sent += links->at[k].send_bytes;
  assert_int_equal(sent, fm_comm_size(comm) > 1 ? face * 2 * 5 * (int64_t)sizeof(double) : 0);
}

TEST(five_of_nineteen_components_cross_a_face) {
  grid_plan layout = plan_of(1, true, 2);
  layout.cut.split = FM_SPLIT_SLABS;
  layout.entries = entries;
  layout.entry_count = 2;
  fm_grid *grid = new_grid(layout, SHAPE(32, 4, 8)), *twin;
  fm_plan *plan = plan_for(grid, &twin);
  write_cells(grid, 0, far_off);
  OK(fm_plan_step(plan, 1, &args, sizeof args, &(bool){false}));
  const fm_patch *patch = fm_grid_patches(grid);
  fm_view view;
  OK(fm_grid_view(grid, 0, 0, patch->with_ghosts, &view));
  int64_t filled = 0;
  const double *values = values_of(view);
  for (int64_t k = 0; k < fm_view_count(&view); k++) filled += values[k] < 1000;
  const int64_t face = INT64_C(4) * 8, planes = patch->owned.end[0] - patch->owned.begin[0];
  assert_int_equal(filled, (planes * Q + INT64_C(2) * 5) * face);
  expect_five_sent(plan, face);
  fm_plan_destroy(plan);
  fm_grid_destroy(twin);
  fm_grid_destroy(grid);
}

/* A column of 30 by 4 by 4 cells, periodic along its length, in which every component is 1. It ends
 * within a block, so even a lone rank has ghosts. */
static fm_sparse *new_column(void) {
  enum { CELLS = 30 * 4 * 4 };
  static int64_t points[CELLS][3];
  static double ones[CELLS][Q];
  for (int k = 0; k < CELLS; k++) {
    points[k][0] = k / 16, points[k][1] = k / 4 % 4, points[k][2] = k % 4;
    for (int q = 0; q < Q; q++) ones[k][q] = 1;
  }
  grid_plan layout = plan_of(1, false, 1);
  layout.cut.split = FM_SPLIT_SLABS;
  layout.cut.periodic[0] = true;
  const fm_sparse_options options = {sizeof options, comm, &layout.cut, .edge = 4};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, SHAPE(30, 4, 4), entries, 2, &options, &grid));
  const int64_t count = fm_comm_rank(comm) == 0 ? CELLS : 0;
  static uint8_t fluid[CELLS];
  const fm_view values[] = {host_view(ones, FM_F64, SHAPE(count, Q, 1)),
                            host_view(fluid, FM_U8, SHAPE(count, 1, 1))};
  OK(fm_sparse_insert(grid, host_view(points, FM_I64, SHAPE(count, 3)), values));
  OK(fm_sparse_flush(grid, NULL));
  return grid;
}

TEST(five_of_nineteen_components_cross_a_face_of_a_sparse_grid) {
  fm_sparse *grid = new_column(), *twin;
  OK(fm_sparse_create_like(grid, entries, 1, NULL, NULL, &twin));
  const fm_binding slots[] = {[FMK_LBM_F] = {.sparse = grid, .entry = "f"},
                              [FMK_LBM_FLUID] = {.sparse = grid, .entry = "fluid"},
                              [FMK_LBM_NEXT] = {.sparse = twin}};
  fm_plan *plan;
  OK(fm_plan_create(ctx, &fmk_lbm, slots, 3, NULL, &plan));
  OK(fm_plan_step(plan, 1, &(fmk_lbm_args){false}, sizeof args, &(bool){false}));
  int64_t before_first[] = {-1, 1, 2};
  double ghost[Q];
  OK(fm_sparse_lookup(grid, 0, host_view(before_first, FM_I64, SHAPE(1, 3)),
                      host_view(ghost, FM_F64, SHAPE(1, Q, 1)), NULL));
  for (int q = 0; fm_comm_rank(comm) == 0 && q < Q; q++)
    assert_int_equal(ghost[q] == 1, fmk_lbm_pulled_from[q][0] < 0);
  expect_five_sent(plan, INT64_C(4) * 4);
  fm_plan_destroy(plan);
  fm_sparse_destroy(twin);
  fm_sparse_destroy(grid);
}

GROUP(lattice_boltzmann, CASE(a_channel_settles_to_poiseuille_flow),
      CASE(five_of_nineteen_components_cross_a_face),
      CASE(five_of_nineteen_components_cross_a_face_of_a_sparse_grid))
