/* What is particular to halves in the operations that move or add them, on any number of ranks. */
#include "lib/grids.h"
#include "lib/lists.h"
#include "lib/rows.h"
#include "lib/shortage.h"

#include <math.h>

#define EACH_HALF(type) for (fm_type type = FM_F16; (type) <= FM_BF16; (type)++)

/* A NaN with a sign and a payload in both types, which in bf16 is a signalling one. */
static const uint16_t odd_nan = 0xFFA5;

/* The least number to which adding 1 in that type adds nothing. Up to twice it, the type holds the
 * even numbers. */
static double saturation_of(fm_type type) {
  return type == FM_F16 ? 2048 : 256;
}

static void set_all(fm_view view, double value) {
  fm_scalar stored;
  fm_scalar_store(view.type, &stored, FM_F64, (fm_scalar){.f = value});
  OK(fm_fill(ctx, view, &stored));
}

static fm_view new_constant(fm_type type, int64_t count, double value) {
  const fm_view list = new_list(LIST_PACKED, type, count);
  set_all(list, value);
  return list;
}

static double reduced(fm_view view, fm_op op) {
  double result;
  OK(fm_reduce(ctx, host_view(&result, FM_F64, 0, NULL), view, op));
  return result;
}

TEST(sums_and_dots_go_far_beyond_a_half) {
  enum { COUNT = 100003 };
  EACH_HALF(type) {
    const fm_view list = new_constant(type, COUNT, 384), total = new_list(LIST_PACKED, type, 1);
    double dot;
    OK(fm_dot(ctx, host_view(&dot, FM_F64, 0, NULL), list, list));
    assert_true(reduced(list, FM_OP_SUM) == 384.0 * COUNT && dot == 384.0 * 384 * COUNT);
    set_all(list, 0.25);
    OK(fm_reduce(ctx, total, list, FM_OP_SUM));
    assert_true(*values_of(total) == rounded_to(type, 0.25 * COUNT));
  }
}

TEST(an_extreme_a_nan_and_a_signed_zero_are_found_wherever_they_are) {
  enum { COUNT = 1001 };
  EACH_HALF(type) for (int64_t place = 0; place < COUNT; place += 125) {
    const fm_view list = part_of(new_constant(type, COUNT + 2, -99), 1, COUNT);
    const fm_view one = part_of(list, place, 1);
    set_all(list, 0.0);
    set_all(one, -0.0);
    assert_true(reduced(list, FM_OP_MIN) == 0 && signbit(reduced(list, FM_OP_MIN)));
    set_all(list, -0.0);
    set_all(one, 0.0);
    assert_false(signbit(reduced(list, FM_OP_MAX)));
    set_all(one, -3);
    assert_true(reduced(list, FM_OP_MIN) == -3);
    set_all(one, 5);
    assert_true(reduced(list, FM_OP_MAX) == 5);
    OK(fm_fill(ctx, one, &odd_nan));
    for (fm_op op = FM_OP_SUM; op <= FM_OP_MAX; op++) assert_true(isnan(reduced(list, op)));
  }
}

TEST(a_scan_rounds_each_sum_once) {
  enum { COUNT = 5000 };
  EACH_HALF(type) {
    const fm_view list = new_constant(type, COUNT + 1, 1);
    OK(fm_scan(ctx, list, part_of(list, 0, COUNT), FM_SCAN_EXCLUSIVE));
    const fm_view ramp = new_array(type, SHAPE(COUNT + 1));
    assert_memory_equal(values_of(list), values_of(ramp), (COUNT + 1) * sizeof(double));
  }
}

/* The first row is cut into pieces. In neither does the sum of the terms fit a half on the way. */
TEST(rows_are_multiplied_and_summed_in_f32) {
  enum { WIDE = 6000, NARROW = 9, ALL = WIDE + NARROW };
  EACH_HALF(type) {
    const double big = saturation_of(type);
    const fm_view scalars = new_constant(type, ALL, 1), y = new_list(LIST_PACKED, type, 2);
    const fm_view starts = new_list(LIST_PACKED, FM_I64, 3), x = new_constant(type, ALL, 0.5);
    write_list(starts, FM_I64, LIST(0, WIDE, ALL));
    set_all(part_of(scalars, WIDE, 1), big);
    fm_rows_view values, columns;
    OK(fm_rows_wrap(ctx, scalars, &starts, NULL, &values));
    OK(fm_rows_wrap(ctx, new_array(FM_I32, SHAPE(ALL)), &starts, NULL, &columns));
    fm_row_plan *plan;
    OK(fm_row_plan_create(ctx, values, &columns, WIDE, NARROW, &plan));
    const fm_view ghosts = new_constant(type, NARROW, 2);
    OK(fm_rows_multiply(plan, y, part_of(x, 0, WIDE), &ghosts, NULL));
    assert_true(values_of(y)[0] == rounded_to(type, WIDE * 0.5) &&
                values_of(y)[1] == 2 * (big + 8));
    OK(fm_rows_reduce(plan, y, FM_OP_SUM));
    assert_true(values_of(y)[0] == rounded_to(type, WIDE) && values_of(y)[1] == big + 8);
    OK(fm_rows_reduce(plan, y, FM_OP_MAX));
    assert_true(values_of(y)[0] == 1 && values_of(y)[1] == big);
    fm_row_plan_destroy(plan);
  }
}

static double own_value, ghost_value;

static double own_or_ghost(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  return own_number(info, patch, index) < 0 ? ghost_value : own_value;
}

static grid_plan plan_with(const fm_entry *entry, bool periodic) {
  grid_plan plan = plan_of(1, periodic, 1);
  plan.entries = entry;
  plan.entry_count = 1;
  return plan;
}

/* A lone periodic cell is mirrored by all its 26 ghosts. */
TEST(a_ghost_put_rounds_a_sum_once) {
  EACH_HALF(type) for (fm_op op = FM_OP_SUM; op <= FM_OP_MAX; op++) {
    fm_grid *grid = new_grid(plan_with(&(fm_entry){"a", type, 1, 1, 0}, true), SHAPE(1, 1, 1));
    own_value = saturation_of(type);
    ghost_value = 1;
    write_cells(grid, 0, own_or_ghost);
    fm_exchange *put;
    OK(fm_grid_plan_put(grid, op, NULL, &put));
    OK(fm_exchange_run(put));
    const double expected[] = {
        [FM_OP_SUM] = own_value + 26, [FM_OP_MIN] = 1, [FM_OP_MAX] = own_value};
    assert_true(total_of(grid, 0, NULL, FM_OP_SUM) == expected[op]);
    fm_exchange_destroy(put);
    fm_grid_destroy(grid);
  }
}

static double number_or_face(const fm_geometry *info, const fm_patch *patch, const int64_t *index) {
  return number_of(info, patch, index) < 0 ? ghost_value : number_of(info, patch, index);
}

TEST(a_ghost_get_brings_cells_and_the_rounded_values_of_faces) {
  const fm_boundary face = {FM_BOUNDARY_CONSTANT, 0.1};
  const fm_boundaries boundaries = {{{face, face}, {face, face}}};
  const fm_exchange_options options = {.size = sizeof options, .boundaries = &boundaries};
  EACH_HALF(type) {
    fm_grid *grid = new_grid(plan_with(&(fm_entry){"a", type, 1, 1, 0}, false), SHAPE(9, 14));
    write_cells(grid, 0, own_number);
    fm_exchange *get;
    OK(fm_grid_plan_get(grid, &options, &get));
    OK(fm_exchange_run(get));
    ghost_value = type == FM_F16 ? 0x1.998p-4 : 0x1.9ap-4;
    expect_cells(grid, 0, number_or_face);
    fm_exchange_destroy(get);
    fm_grid_destroy(grid);
  }
}

/* Every rank has a ghost of the one row. */
TEST(rows_are_pulled_bit_for_bit_and_pushed_with_one_rounding) {
  const int64_t owned = fm_comm_rank(comm) == 0;
  const fm_ghost_plan_options options = {.size = sizeof options, .comm = comm, .copies_own = true};
  const fm_rows_options storage = stored_as(FM_STORAGE_FIXED, 1);
  fm_ghost_plan *plan;
  OK(fm_ghost_plan_create(ctx, owned, LIST(0), 1, &options, &plan));
  EACH_HALF(type) {
    fm_rows *tables[2];
    fm_view flat[2];
    fm_exchange *pull, *push;
    for (int k = 0; k < 2; k++) OK(fm_rows_create(ctx, type, &storage, &tables[k]));
    OK(fm_rows_set_widths(tables[0], host_view((int64_t[]){1}, FM_I64, SHAPE(owned))));
    OK(fm_rows_transfer(tables[0], FM_SPACE_DEFAULT));
    OK(fm_rows_plan_pull(plan, tables[0], tables[1], &pull));
    OK(fm_rows_plan_push(plan, tables[0], tables[1], FM_OP_SUM, &push));
    for (int k = 0; k < 2; k++) {
      fm_rows_view view;
      OK(fm_rows_view_out(tables[k], FM_SPACE_DEFAULT, &view));
      OK(fm_rows_flat(view, &flat[k]));
    }
    OK(fm_fill(ctx, flat[0], &odd_nan));
    OK(fm_exchange_run(pull));
    assert_memory_equal(read_list(flat[1], type), &odd_nan, sizeof odd_nan);
    set_all(flat[0], saturation_of(type));
    set_all(flat[1], 1);
    OK(fm_exchange_run(push));
    if (owned)
      assert_true(*values_of(flat[0]) ==
                  rounded_to(type, saturation_of(type) + fm_comm_size(comm)));
    fm_exchange_destroy(pull);
    fm_exchange_destroy(push);
    for (int k = 0; k < 2; k++) fm_rows_destroy(tables[k]);
  }
  fm_ghost_plan_destroy(plan);
}

static fm_sparse *new_sparse(const fm_entry *entry, const grid_plan *plan, const void *background) {
  const fm_sparse_options options = {.size = sizeof options,
                                     .comm = comm,
                                     .decomposition = &plan->cut,
                                     .background = &background,
                                     .edge = 2};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, SHAPE(2, 2), entry, 1, &options, &grid));
  return grid;
}

/* Rank 0 inserts the values, all at the first cell. */
static void insert_repeats(fm_sparse *grid, fm_view values, const fm_op *op) {
  const int64_t count = fm_comm_rank(comm) == 0 ? values.extent[0] : 0;
  fm_view points;
  OK(fm_view_reshape(new_constant(FM_I64, 2 * count, 0), SHAPE(count, 2), &points));
  OK(fm_view_reshape(part_of(values, 0, count), SHAPE(count, 1, 1), &values));
  OK(fm_sparse_insert(grid, points, &values));
  OK(fm_sparse_flush(grid, op));
}

static double sparse_sum(const fm_sparse *grid) {
  double sum;
  OK(fm_sparse_reduce(host_view(&sum, FM_F64, 0, NULL), grid, 0, NULL, FM_OP_SUM));
  return sum;
}

TEST(a_flush_rounds_the_sum_of_repeats_once) {
  const grid_plan plan = plan_of(1, true, 1);
  EACH_HALF(type) {
    fm_sparse *grid = new_sparse(&(fm_entry){"a", type, 1, 1, 0}, &plan, &odd_nan);
    insert_repeats(grid, new_constant(type, 3072, 1), &(fm_op){FM_OP_SUM});
    assert_true(sparse_sum(grid) == 3072);
    REFUSED(fm_sparse_flush(grid, &(fm_op){FM_OP_OR}), "does not suit");
    fm_sparse_destroy(grid);
  }
}

/* The one active cell differs from the background only in its payload. */
TEST(a_nan_keeps_its_payload_between_sparse_and_dense_grids) {
  const uint16_t other_nan = odd_nan + 1;
  EACH_HALF(type) {
    const fm_entry entry = {"a", type, 1, 1, 0};
    const grid_plan plan = plan_with(&entry, true);
    fm_sparse *grid = new_sparse(&entry, &plan, &odd_nan);
    fm_grid *dense = new_grid(plan, SHAPE(2, 2));
    const fm_view value = new_list(LIST_PACKED, type, 1);
    OK(fm_fill(ctx, value, &other_nan));
    insert_repeats(grid, value, NULL);
    OK(fm_sparse_to_grid(dense, grid));
    OK(fm_sparse_clear(grid));
    OK(fm_sparse_from_grid(grid, dense, -1));
    OK(fm_sparse_flush(grid, NULL));
    int64_t cells;
    OK(fm_sparse_total(grid, NULL, &cells, NULL));
    assert_int_equal(cells, 1);

    uint16_t found[2];
    uint8_t is_here[2];
    const fm_view flags = host_view(is_here, FM_U8, SHAPE(2));
    OK(fm_sparse_lookup(grid, 0, host_view((int64_t[]){0, 0, 1, 1}, FM_I64, SHAPE(2, 2)),
                        host_view(found, type, SHAPE(2, 1, 1)), &flags));
    assert_true(found[0] == (is_here[0] ? other_nan : odd_nan) && found[1] == odd_nan);
    fm_grid_destroy(dense);
    fm_sparse_destroy(grid);
  }
}

static void run_collective(fm_collective_op op, fm_transport transport, int64_t count, fm_view dst,
                           fm_view src) {
  fm_collective *plan;
  const fm_status status = fm_collective_plan(ctx, comm, op, dst.type, count, transport, &plan);
  if (transport == FM_TRANSPORT_NCCL && status == FM_ERROR_UNSUPPORTED) skip();
  OK(status);
  for (int run = 0; run < 2; run++) OK(fm_collective_run(plan, dst.data, src.data));
  fm_collective_destroy(plan);
}

/* At each place, one rank has a number that would swallow the ones of the others. */
static void check_all_reduce(fm_type type, fm_transport transport, int64_t count) {
  const int ranks = fm_comm_size(comm);
  const fm_view src = new_constant(type, count, 1), room = new_constant(type, count + 1, -1);
  for (int64_t i = fm_comm_rank(comm); i < count; i += ranks)
    set_all(part_of(src, i, 1), saturation_of(type));
  run_collective(FM_ALL_REDUCE, transport, count, room, src);
  const double *sums = values_of(room),
               expected = rounded_to(type, saturation_of(type) + ranks - 1);
  for (int64_t i = 0; i <= count; i++) assert_true(sums[i] == (i < count ? expected : -1));
}

static void check_broadcast(fm_type type, fm_transport transport) {
  const fm_view src = new_constant(type, 3, 0), dst = new_constant(type, 3, 0);
  if (fm_comm_rank(comm) == 0) OK(fm_fill(ctx, src, &odd_nan));
  run_collective(FM_BROADCAST, transport, 3, dst, src);
  assert_memory_equal(read_list(dst, type), ((uint16_t[]){odd_nan, odd_nan, odd_nan}),
                      3 * sizeof odd_nan);
}

static void check_collectives(fm_transport transport) {
  EACH_HALF(type) {
    check_all_reduce(type, transport, 1);
    check_all_reduce(type, transport, 24);
    check_broadcast(type, transport);
  }
}

TEST(mpi_moves_every_bit_and_rounds_a_sum_once) {
  check_collectives(FM_TRANSPORT_AUTO);
}

TEST(nccl_moves_every_bit_and_rounds_a_sum_once) {
  check_collectives(FM_TRANSPORT_NCCL);
}

static bool plan_all_reduce(fm_context *counted, int64_t successes) {
  fm_collective *plan = NULL;
  begin_shortage(successes);
  const fm_status status =
      fm_collective_plan(counted, comm, FM_ALL_REDUCE, FM_F16, 1, FM_TRANSPORT_AUTO, &plan);
  const bool has_failed = end_shortage();
  assert_true(plan ? status == FM_OK && !has_failed : status == FM_ERROR_MEMORY);
  fm_collective_destroy(plan);
  return has_failed;
}

TEST(a_plan_that_lacks_memory_fails_on_every_rank_and_leaves_nothing) {
  assert_true(fail_each_allocation(plan_all_reduce) > 0);
}

GROUP(half_operations, CASE(sums_and_dots_go_far_beyond_a_half),
      CASE(an_extreme_a_nan_and_a_signed_zero_are_found_wherever_they_are),
      CASE(a_scan_rounds_each_sum_once), CASE(rows_are_multiplied_and_summed_in_f32),
      CASE(a_ghost_put_rounds_a_sum_once),
      CASE(a_ghost_get_brings_cells_and_the_rounded_values_of_faces),
      CASE(rows_are_pulled_bit_for_bit_and_pushed_with_one_rounding),
      CASE(a_flush_rounds_the_sum_of_repeats_once),
      CASE(a_nan_keeps_its_payload_between_sparse_and_dense_grids),
      CASE(mpi_moves_every_bit_and_rounds_a_sum_once),
      CASE(nccl_moves_every_bit_and_rounds_a_sum_once),
      CASE(a_plan_that_lacks_memory_fails_on_every_rank_and_leaves_nothing))
