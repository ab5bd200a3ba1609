/* Sparse grids that change through lists, masks, dense grids and rebalancing, with views where the
 * context computes, on any number of ranks. */
#include "lib/grids.h"
#include "lib/sparse_kernels.h"

#include <fieldmark/comm_mpi.h>

#include <stdio.h>

static const fm_entry one_f64 = {.name = "u", .type = FM_F64};
static const shell everywhere = {0, 0, INT64_MAX};

static fm_sparse *new_sparse(fm_entry entry, const void *background, int edge, int ndim,
                             const int64_t *shape) {
  const grid_plan plan = plan_of(0, false, 2);
  const fm_sparse_options options = {.size = sizeof options,
                                     .comm = comm,
                                     .decomposition = &plan.cut,
                                     .background = &background,
                                     .edge = edge};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, ndim, shape, &entry, 1, &options, &grid));
  return grid;
}

static fm_view array_of(const void *data, fm_type type, int ndim, const int64_t *extent) {
  const fm_view array = new_array(type, ndim, extent);
  OK(fm_copy(ctx, array, host_view((void *)data, type, ndim, extent)));
  return array;
}

static bool is_last_rank(void) {
  return fm_comm_rank(comm) == fm_comm_size(comm) - 1;
}

/* The view on the last rank, and none of it on the others. */
static fm_view on_last_rank(fm_view view) {
  if (!is_last_rank()) OK(fm_view_slice(view, 0, 0, 0, &view));
  return view;
}

static int64_t count_after_flush(fm_sparse *grid) {
  int64_t cells;
  OK(fm_sparse_flush(grid, NULL));
  OK(fm_sparse_total(grid, NULL, &cells, NULL));
  return cells;
}

/* The value of an active cell, from whichever rank has it. */
static double value_at(const fm_sparse *grid, int ndim, const int64_t *index) {
  double value;
  uint8_t found;
  const fm_view flag = host_view(&found, FM_U8, SHAPE(1));
  OK(fm_sparse_lookup(grid, 0, host_view((void *)index, FM_I64, SHAPE(1, ndim)),
                      host_view(&value, FM_F64, SHAPE(1)), &flag));
  double sums[] = {found ? value : 0, found};
  if (comm) MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, fm_comm_mpi(comm));
  assert_true(sums[1] == 1);
  return sums[0];
}

TEST(the_first_bad_point_of_a_long_list_is_named_and_nothing_changes) {
  enum { COUNT = 20000 };
  fm_sparse *grid = new_sparse(one_f64, NULL, 4, SHAPE(30, 40));
  OK(fm_sparse_launch(&insert_shell, grid, &(fm_box){{0, 0}, {5, 5}}, &everywhere,
                      sizeof everywhere));
  assert_int_equal(count_after_flush(grid), 25);
  int8_t(*points)[2] = new_bytes(FM_SPACE_HOST, COUNT * sizeof *points);
  for (int k = 0; k < COUNT; k++) {
    points[k][0] = (int8_t)(k > 12345 ? 30 : k % 30);
    points[k][1] = (int8_t)(k == 12345 ? -7 : k % 40);
  }
  const fm_view list = on_last_rank(array_of(points, FM_I8, SHAPE(COUNT, 2)));
  const char *words = "point 12345 has the index -7 on axis 1, outside [0, 40)";
  REFUSED(fm_sparse_insert(grid, list, NULL), words);
  REFUSED(fm_sparse_remove(grid, list), words);
  const uint64_t wraps_in_32_bits[] = {(UINT64_C(1) << 32) + 1, 1};
  REFUSED(fm_sparse_remove(grid, array_of(wraps_in_32_bits, FM_U64, SHAPE(1, 2))), "4294967297");
  const fm_view too_few = new_array(FM_F64, SHAPE(1));
  REFUSED(fm_sparse_insert(grid, on_last_rank(new_array(FM_I32, SHAPE(2, 2))), &too_few),
          "the values of entry 0");
  assert_int_equal(count_after_flush(grid), 25);
  fm_sparse_destroy(grid);
}

/* The points (0, 1), (2, 3) and so on, in one of three awkward places. */
static fm_view awkward_points(int place, int64_t count, fm_field *tiled) {
  fm_view points;
  if (place == 0) {
    OK(fm_view_permute(new_array(FM_I16, SHAPE(2, count)), (int[]){1, 0}, &points));
  } else if (place == 1) {
    char *misaligned = (char *)new_bytes(fm_context_space(ctx), 16 * count + 1) + 1;
    OK(fm_view_wrap(ctx, FM_SPACE_DEFAULT, misaligned, FM_I64, SHAPE(count, 2), NULL, &points));
  } else {
    OK(fm_field_resize(tiled, count));
    OK(fm_field_entry_at(tiled, 0, &points));
    OK(fm_view_index(points, 2, 0, &points));
  }
  OK(fm_copy(ctx, points, new_array(points.type, SHAPE(count, 2))));
  return points;
}

TEST(points_may_be_transposed_misaligned_or_tiled) {
  enum { COUNT = 45 };
  const fm_field_options aosoa = {.size = sizeof aosoa, .layout = FM_LAYOUT_AOSOA, .lanes = 8};
  fm_field *tiled;
  OK(fm_field_create(ctx, &(fm_entry){.name = "at", .type = FM_U32, .rows = 2}, 1, &aosoa, &tiled));
  fm_sparse *grid = new_sparse(one_f64, NULL, 4, SHAPE(100, 100));
  const fm_view values = on_last_rank(new_array(FM_F64, SHAPE(COUNT)));
  for (int place = 0; place < 3; place++) {
    const fm_view points = on_last_rank(awkward_points(place, COUNT, tiled));
    OK(fm_sparse_insert(grid, points, &values));
    assert_int_equal(count_after_flush(grid), COUNT);
    assert_true(value_at(grid, SHAPE(82, 83)) == 41);
    OK(fm_sparse_remove(grid, points));
    assert_int_equal(count_after_flush(grid), 0);
  }
  fm_sparse_destroy(grid);
  fm_field_destroy(tiled);
}

/* Only the first rank gives no values, and so the background. */
TEST(thousands_of_repeats_count_in_the_order_of_the_ranks_and_their_lists) {
  enum { CELLS = 7, COUNT = 3000 * CELLS };
  const int rank = fm_comm_rank(comm), ranks = fm_comm_size(comm);
  int32_t *cells = new_bytes(FM_SPACE_HOST, COUNT * sizeof *cells);
  double *numbers = new_bytes(FM_SPACE_HOST, COUNT * sizeof *numbers);
  for (int k = 0; k < COUNT; k++) {
    cells[k] = k % CELLS * 100;
    numbers[k] = rank * COUNT + k;
  }
  const fm_view points = array_of(cells, FM_I32, SHAPE(COUNT, 1));
  const fm_view values = array_of(numbers, FM_F64, SHAPE(COUNT));
  fm_sparse *grid = new_sparse(one_f64, &(double){-1}, 4, SHAPE(100 * (int64_t)CELLS));
  OK(fm_sparse_insert(grid, points, rank == 0 ? NULL : &values));
  OK(fm_sparse_insert(grid, points, &values));
  OK(fm_sparse_flush(grid, &(fm_op){FM_OP_KEEP}));
  for (int64_t k = 0; k < CELLS; k++) assert_true(value_at(grid, SHAPE(100 * k)) == -1);
  OK(fm_sparse_insert(grid, points, &values));
  assert_int_equal(count_after_flush(grid), CELLS);
  for (int64_t k = 0; k < CELLS; k++)
    assert_true(value_at(grid, SHAPE(100 * k)) == (double)(ranks * COUNT - CELLS + k));
  fm_sparse_destroy(grid);
}

TEST(a_mask_of_floats_may_be_transposed_and_its_negative_zeros_are_zero) {
  const float columns[3][2] = {{-0.0F, 2}, {NAN, 0}, {0, 1e-40F}};
  fm_view mask;
  OK(fm_view_permute(array_of(columns, FM_F32, SHAPE(3, 2)), (int[]){1, 0}, &mask));
  fm_sparse *grid = new_sparse(one_f64, &(double){5}, 2, SHAPE(9, 9));
  OK(fm_sparse_insert_mask(grid, LIST(7, 3), on_last_rank(mask)));
  REFUSED(fm_sparse_insert_mask(grid, LIST(8, 3), on_last_rank(mask)), "do not lie in the grid");
  assert_int_equal(count_after_flush(grid), 3);
  assert_true(value_at(grid, SHAPE(8, 3)) == 5 && value_at(grid, SHAPE(7, 4)) == 5 &&
              value_at(grid, SHAPE(8, 5)) == 5);
  fm_sparse_destroy(grid);
}

static const fm_box sown = {{3, 5}, {17, 22, 1}};

static double sown_in_old_ghosts(const fm_geometry *info, const fm_patch *patch,
                                 const int64_t *index) {
  if (!box_holds(&patch->owned, index)) return number_of(info, patch, index);
  return box_holds(&sown, index) ? 1 : -4;
}

TEST(a_dense_grid_gets_all_its_own_cells_and_keeps_its_ghosts) {
  fm_sparse *grid = new_sparse(one_f64, &(double){-4}, 4, SHAPE(21, 30));
  OK(fm_sparse_launch(&insert_shell, grid, &sown, &everywhere, sizeof everywhere));
  OK(fm_sparse_flush(grid, NULL));
  fm_grid *dense = new_grid(plan_of(2, true, 3), SHAPE(21, 30));
  write_cells(dense, 0, number_of);
  OK(fm_sparse_to_grid(dense, grid));
  expect_cells(dense, 0, sown_in_old_ghosts);
  fm_grid_destroy(dense);
  fm_sparse_destroy(grid);
}

TEST(a_background_of_nan_is_told_from_the_cells_of_a_dense_grid) {
  fm_sparse *grid = new_sparse(one_f64, &(double){NAN}, 4, SHAPE(21, 30));
  OK(fm_sparse_launch(&insert_shell, grid, &sown, &everywhere, sizeof everywhere));
  const int64_t cells = count_after_flush(grid);
  fm_grid *dense = new_grid(plan_of(1, false, 3), SHAPE(21, 30));
  OK(fm_sparse_to_grid(dense, grid));
  OK(fm_sparse_clear(grid));
  OK(fm_sparse_from_grid(grid, dense, -1));
  assert_int_equal(count_after_flush(grid), cells);
  fm_grid_destroy(dense);
  fm_sparse_destroy(grid);
}

/* A block has more scalars than an entry of a field may, so it travels in pieces. All cells start
 * on the first rank. */
TEST(a_rebalance_moves_blocks_of_more_than_a_million_scalars) {
  enum { ROWS = 150, COLUMNS = 2, COUNT = 4, EDGE = 4096, BYTES = COUNT * ROWS * COLUMNS };
  const int64_t cells[COUNT] = {5, EDGE - 1, EDGE + 2100, 2 * EDGE - 2};
  uint8_t given[BYTES], got[BYTES];
  random_bytes(given, BYTES);
  const fm_entry matrix = {.name = "m", .type = FM_U8, .rows = ROWS, .columns = COLUMNS};
  fm_sparse *grid = new_sparse(matrix, NULL, EDGE, SHAPE(100 * (int64_t)EDGE));
  const fm_view points = array_of(cells, FM_I64, SHAPE(COUNT, 1));
  const fm_view values = array_of(given, FM_U8, SHAPE(COUNT, ROWS, COLUMNS));
  OK(fm_sparse_insert(grid, points, &values));
  OK(fm_sparse_flush(grid, NULL));
  OK(fm_sparse_rebalance(grid));
  assert_true(fm_comm_size(comm) == 1 || fm_sparse_blocks(grid).slots <= 2);
  OK(fm_sparse_lookup(grid, 0, points, host_view(got, FM_U8, SHAPE(COUNT, ROWS, COLUMNS)), NULL));
  if (comm) MPI_Allreduce(MPI_IN_PLACE, got, BYTES, MPI_UINT8_T, MPI_BOR, fm_comm_mpi(comm));
  assert_memory_equal(got, given, BYTES);
  fm_sparse_destroy(grid);
}

TEST(cells_in_a_corner_of_a_vast_grid_are_saved_in_c_order) {
  enum { SIDE = 70, FAR = 1 << 28 };
  char path[96];
  snprintf(path, sizeof path, "%s/points.npy", shared_folder());
  fm_sparse *grid = new_sparse(one_f64, NULL, 8, SHAPE(FAR, FAR));
  const fm_box corner = {{FAR - SIDE, FAR - SIDE}, {FAR, FAR}};
  fm_view ones = new_array(FM_U8, SHAPE(SIDE, SIDE));
  OK(fm_fill_bytes(ctx, ones, 1));
  OK(fm_sparse_insert_mask(grid, corner.begin, ones));
  OK(fm_sparse_flush(grid, NULL));
  OK(fm_sparse_rebalance(grid));
  OK(fm_sparse_save(grid, path, NULL));
  const fm_view saved = new_array(FM_I64, SHAPE((int64_t)SIDE * SIDE, 2));
  OK(fm_npy_read(ctx, path, saved));
  const double *index = values_of(saved);
  for (int row = FAR - SIDE; row < FAR; row++)
    for (int column = FAR - SIDE; column < FAR; column++, index += 2)
      assert_true(index[0] == row && index[1] == column);
  fm_sparse_destroy(grid);
  remove_shared_folder(1);
}

static fm_sparse *new_grid_that_has_sent_points(void) {
  fm_sparse *grid = new_sparse(one_f64, NULL, 2, SHAPE(64));
  OK(fm_sparse_insert(grid, new_array(FM_I32, SHAPE(64, 1)), NULL));
  assert_int_equal(count_after_flush(grid), 64);
  return grid;
}

/* The others go on to a collective call while the last rank still has one grid, and the context of
 * another goes before any rank can know that all are done with it. */
TEST(ranks_may_destroy_their_grids_at_different_times_and_in_any_order) {
  fm_context *first_context = ctx;
  fm_sparse *grids[] = {new_grid_that_has_sent_points(), new_grid_that_has_sent_points()};
  const fm_view points = new_array(FM_I32, SHAPE(64, 1));
  OK(fm_context_sync(ctx));
  ctx = new_context(NULL);
  fm_sparse *brief = new_sparse(one_f64, NULL, 2, SHAPE(64));
  OK(fm_sparse_insert(brief, points, NULL));
  fm_sparse_destroy(grids[is_last_rank()]);
  fm_sparse_destroy(brief);
  fm_context_destroy(ctx);
  ctx = first_context;
  if (!is_last_rank()) fm_sparse_destroy(grids[1]);
  fm_sparse *later = new_grid_that_has_sent_points();
  if (is_last_rank()) fm_sparse_destroy(grids[0]);
  fm_sparse_destroy(later);
}

GROUP(sparse_lists, CASE(the_first_bad_point_of_a_long_list_is_named_and_nothing_changes),
      CASE(points_may_be_transposed_misaligned_or_tiled),
      CASE(thousands_of_repeats_count_in_the_order_of_the_ranks_and_their_lists),
      CASE(a_mask_of_floats_may_be_transposed_and_its_negative_zeros_are_zero),
      CASE(a_dense_grid_gets_all_its_own_cells_and_keeps_its_ghosts),
      CASE(a_background_of_nan_is_told_from_the_cells_of_a_dense_grid),
      CASE(a_rebalance_moves_blocks_of_more_than_a_million_scalars),
      CASE(cells_in_a_corner_of_a_vast_grid_are_saved_in_c_order),
      CASE(ranks_may_destroy_their_grids_at_different_times_and_in_any_order))
