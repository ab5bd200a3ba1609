/* Sparse grids, on any number of ranks. sparse_model.c tries them at random. */
#include "lib/grids.h"
#include "lib/sparse_kernels.h"

#include <stdio.h>

static const shell everywhere = {0, 0, INT64_MAX};

static fm_status try_sparse(grid_plan plan, fm_sparse_options options, int ndim,
                            const int64_t *shape, fm_sparse **grid) {
  options.size = sizeof options;
  options.comm = comm;
  options.decomposition = &plan.cut;
  options.field = &plan.field;
  return fm_sparse_create(ctx, ndim, shape, plan.entries, plan.entry_count, &options, grid);
}

static fm_sparse *new_sparse(grid_plan plan, fm_sparse_options options, int ndim,
                             const int64_t *shape) {
  fm_sparse *grid;
  OK(try_sparse(plan, options, ndim, shape, &grid));
  return grid;
}

static void sow(fm_sparse *grid, const fm_box *box, shell cells) {
  OK(fm_sparse_launch(&insert_shell, grid, box, &cells, sizeof cells));
  OK(fm_sparse_flush(grid, NULL));
}

static void expect_count(const fm_sparse *grid, const fm_box *box, int64_t cells, int64_t blocks) {
  int64_t counted[2];
  OK(fm_sparse_total(grid, box, &counted[0], &counted[1]));
  assert_int_equal(counted[0], cells);
  assert_int_equal(counted[1], blocks);
}

static double sum_of(const fm_sparse *grid, const fm_box *box, int ndim, const int64_t *shape) {
  fm_grid *dense = new_grid(plan_of(0, false, 2), ndim, shape);
  OK(fm_sparse_to_grid(dense, grid));
  double sum = total_of(dense, 0, box, FM_OP_SUM);
  fm_grid_destroy(dense);
  return sum;
}

TEST(a_launch_that_is_not_aligned_to_blocks_keeps_to_its_box) {
  const fm_box box = {{23, 23, 23}, {71, 71, 71}}, inner = {{30, 30, 30}, {33, 35, 41}};
  fm_sparse *grid = new_sparse(plan_of(1, false, 3), (fm_sparse_options){0}, SHAPE(75, 75, 75));
  sow(grid, &box, everywhere);
  expect_count(grid, NULL, 110592, 343);
  expect_count(grid, &box, 110592, 343);
  OK(fm_sparse_launch(&add_to_active, grid, &inner, &(int){2}, sizeof(int)));
  assert_true(sum_of(grid, NULL, SHAPE(75, 75, 75)) == 110592 + 2 * 165);
  assert_true(sum_of(grid, &inner, SHAPE(75, 75, 75)) == 3 * 165);
  fm_sparse_destroy(grid);
}

TEST(a_thin_shell_makes_only_the_blocks_that_it_meets) {
  fm_sparse *grid =
      new_sparse(plan_of(1, false, 1), (fm_sparse_options){.edge = 4}, SHAPE(640, 640, 640));
  sow(grid, &(fm_box){{250, 250, 250}, {390, 390, 390}}, (shell){320, 3137, 4096});
  expect_count(grid, NULL, 362594, 8883);
  expect_count(grid, &(fm_box){{256, 0, 0}, {274, 640, 640}}, 41003, 1107);
  assert_true(fm_sparse_blocks(grid).slots <= 8884);
  fm_sparse_destroy(grid);
}

TEST(an_overflow_says_what_is_needed_and_loses_nothing) {
  grid_plan plan = plan_of(0, false, 1);
  plan.cut = (fm_decomposition_options){.size = sizeof plan.cut,
                                        .split = FM_SPLIT_BOXES,
                                        .boxes = &(fm_box){{0, 0}, {160, 160}},
                                        .owners = &(int){0},
                                        .box_count = 1};
  fm_sparse *grid = new_sparse(plan, (fm_sparse_options){.insert_blocks = 5}, SHAPE(160, 160));
  sow(grid, &(fm_box){{0, 0}, {16, 32}}, everywhere);
  OK(fm_sparse_launch(&insert_shell, grid, &(fm_box){{16, 0}, {17, 48}}, &everywhere,
                      sizeof everywhere));
  fm_status status = fm_sparse_launch(&insert_shell, grid, NULL, &everywhere, sizeof everywhere);
  if (fm_comm_rank(comm) == 0) FAILS(status, FM_ERROR_MEMORY, "103");
  OK(fm_sparse_flush(grid, NULL));
  expect_count(grid, NULL, 512 + 48, 5);
  assert_true(sum_of(grid, NULL, SHAPE(160, 160)) == 512 + 48);
  fm_sparse_destroy(grid);
}

TEST(a_buffer_that_grows_keeps_the_earlier_inserts) {
  fm_sparse *grid = new_sparse(plan_of(0, false, 1), (fm_sparse_options){.edge = 2}, SHAPE(90000));
  for (int64_t end = 9; end <= 90000; end *= 10)
    OK(fm_sparse_launch(&insert_shell, grid, &(fm_box){{0}, {end}}, &everywhere,
                        sizeof everywhere));
  OK(fm_sparse_flush(grid, &(fm_op){FM_OP_SUM}));
  assert_true(sum_of(grid, NULL, SHAPE(90000)) == 99999);
  fm_sparse_destroy(grid);
}

TEST(points_past_two_to_the_32_are_found_again) {
  int64_t points[][3] = {
      {2047, 2047, 2047}, {2046, 2040, 2001}, {2047, 2047, 2046}, {511, 2047, 2047}};
  double given[] = {5, 7}, values[4];
  uint8_t found[4];
  fm_sparse *grid = new_sparse(plan_of(1, false, 1),
                               (fm_sparse_options){.background = (const void *[]){&(double){-2}}},
                               SHAPE(2048, 2048, 2048));
  const int64_t count = fm_comm_rank(comm) ? 0 : 2;
  fm_view list = host_view(given, FM_F64, SHAPE(count, 1, 1)),
          flags = host_view(found, FM_U8, SHAPE(4));
  OK(fm_sparse_insert(grid, host_view(points, FM_I64, SHAPE(count, 3)), &list));
  OK(fm_sparse_flush(grid, NULL));
  expect_count(grid, NULL, 2, 2);
  OK(fm_sparse_lookup(grid, 0, host_view(points, FM_I64, SHAPE(4, 3)),
                      host_view(values, FM_F64, SHAPE(4, 1, 1)), &flags));
  if (fm_comm_rank(comm) == fm_comm_size(comm) - 1) {
    assert_memory_equal(values, ((double[]){5, 7, -2, -2}), sizeof values);
    assert_memory_equal(found, ((uint8_t[]){1, 1, 0, 0}), sizeof found);
  }
  assert_true(fm_field_capacity(fm_sparse_field(grid)) <= 2048);
  fm_sparse_destroy(grid);
}

TEST(tags_mark_the_cells_that_lack_a_neighbour) {
  for (int periodic = 0; periodic < 2; periodic++) {
    fm_sparse *grid =
        new_sparse(plan_of(1, periodic, 2), (fm_sparse_options){.edge = 4}, SHAPE(21, 30));
    sow(grid, NULL, everywhere);
    OK(fm_sparse_remove_box(grid, (fm_box){{7, 15}, {9, 17}}));
    OK(fm_sparse_ghost_get(grid, NULL));
    const int rim = periodic ? 0 : 21 * 30 - 19 * 28;
    OK(fm_sparse_tag(grid, 0, FM_GHOST_FACES));
    assert_true(sum_of(grid, NULL, SHAPE(21, 30)) == rim + 8);
    OK(fm_sparse_tag(grid, 0, FM_GHOST_ALL));
    assert_true(sum_of(grid, NULL, SHAPE(21, 30)) == rim + 12);
    fm_sparse_destroy(grid);
  }
}

TEST(ghosts_that_are_put_back_count_each_neighbour_once) {
  fm_sparse *grid = new_sparse(plan_of(1, true, 3), (fm_sparse_options){.edge = 4}, SHAPE(22, 31));
  fm_exchange *put;
  sow(grid, NULL, everywhere);
  OK(fm_sparse_launch(&add_to_active, grid, NULL, &(int){-5}, sizeof(int)));
  OK(fm_sparse_plan_put(grid, FM_OP_SUM, NULL, &put));
  OK(fm_sparse_launch(&add_to_present, grid, NULL, &(int){0}, sizeof(int)));
  OK(fm_exchange_run(put));
  fm_grid *dense = new_grid(plan_of(0, false, 1), SHAPE(22, 31));
  OK(fm_sparse_to_grid(dense, grid));
  assert_true(total_of(dense, 0, NULL, FM_OP_MIN) == 0 && total_of(dense, 0, NULL, FM_OP_MAX) == 0);
  fm_grid_destroy(dense);
  fm_exchange_destroy(put);
  fm_sparse_destroy(grid);
}

TEST(a_plan_refuses_to_run_once_the_cells_have_changed) {
  fm_sparse *grid = new_sparse(plan_of(1, true, 1), (fm_sparse_options){.edge = 2}, SHAPE(64));
  fm_exchange *get;
  sow(grid, NULL, everywhere);
  OK(fm_sparse_plan_get(grid, NULL, &get));
  OK(fm_exchange_run(get));
  OK(fm_sparse_clear(grid));
  REFUSED(fm_exchange_run(get), "plan");
  fm_exchange_destroy(get);
  fm_sparse_destroy(grid);
}

TEST(a_rebalance_evens_out_a_shell_that_lies_off_centre) {
  fm_sparse *grid =
      new_sparse(plan_of(1, false, 1), (fm_sparse_options){.edge = 4}, SHAPE(400, 300, 500));
  int64_t cells, blocks;
  sow(grid, &(fm_box){{0, 0, 0}, {170, 170, 170}}, (shell){90, 4900, 5476});
  OK(fm_sparse_total(grid, NULL, &cells, &blocks));
  OK(fm_sparse_rebalance(grid));
  expect_count(grid, NULL, cells, blocks);
  assert_true(blocks > 5000 &&
              fm_sparse_blocks(grid).slots - 1 <= 1.1 * (double)blocks / fm_comm_size(comm));
  fm_sparse_destroy(grid);
}

TEST(bad_arguments_are_named) {
  fm_sparse *grid;
  REFUSED(try_sparse(plan_of(1, false, 1), (fm_sparse_options){.edge = 6}, SHAPE(9), &grid),
          "edge is 6");
  REFUSED(try_sparse(plan_of(9, false, 1), (fm_sparse_options){0}, SHAPE(9, 9, 9), &grid),
          "ghost width 9");
  grid = new_sparse(plan_of(1, false, 1), (fm_sparse_options){0}, SHAPE(9, 9));
  int64_t outside[] = {3, 9};
  const int64_t count = fm_comm_rank(comm) == fm_comm_size(comm) - 1;
  REFUSED(fm_sparse_insert(grid, host_view(outside, FM_I64, SHAPE(count, 2)), NULL), "9");
  REFUSED(fm_sparse_flush(grid, &(fm_op){FM_OP_OR}), "does not suit 'u'");
  OK(fm_sparse_flush(grid, NULL));
  expect_count(grid, NULL, 0, 0);
  fm_sparse_destroy(grid);
}

GROUP(sparse, CASE(a_launch_that_is_not_aligned_to_blocks_keeps_to_its_box),
      CASE(a_thin_shell_makes_only_the_blocks_that_it_meets),
      CASE(an_overflow_says_what_is_needed_and_loses_nothing),
      CASE(a_buffer_that_grows_keeps_the_earlier_inserts),
      CASE(points_past_two_to_the_32_are_found_again),
      CASE(tags_mark_the_cells_that_lack_a_neighbour),
      CASE(ghosts_that_are_put_back_count_each_neighbour_once),
      CASE(a_plan_refuses_to_run_once_the_cells_have_changed),
      CASE(a_rebalance_evens_out_a_shell_that_lies_off_centre), CASE(bad_arguments_are_named))
