/* Reductions and dot products of sparse grids, against loops over a list that every rank has. */
#include "lib/grids.h"

#include <fieldmark/comm_mpi.h>

#include <math.h>

enum { MOST_CELLS = 8000, ROWS = 2, COLUMNS = 3, COMPONENTS = ROWS * COLUMNS };

/* The active cells. Their values are whole numbers that fit any type, so all sums are exact. */
static struct {
  int ndim;
  int64_t count, index[MOST_CELLS][3];
  double value[2][MOST_CELLS][COMPONENTS];
} m;

static void choose_cells(int ndim, const int64_t *shape) {
  int64_t cells = 1;
  m.ndim = ndim;
  m.count = 0;
  for (int axis = 0; axis < ndim; axis++) cells *= shape[axis];
  for (int64_t number = 0; number < cells; number++) {
    const bool is_in_long_run = number / 100 % 3 == 0;
    if (!is_in_long_run && random_below(2)) continue;
    memset(m.index[m.count], 0, sizeof *m.index);
    for (int64_t axis = ndim - 1, rest = number; axis >= 0; rest /= shape[axis--])
      m.index[m.count][axis] = rest % shape[axis];
    for (int k = 0; k < 2 * COMPONENTS; k++)
      m.value[k % 2][m.count][k / 2] = (double)(10 + random_below(100));
    m.count++;
  }
}

static void insert_cells(fm_sparse *grid, fm_type type) {
  const int64_t count = fm_comm_rank(comm) == 0 ? m.count : 0;
  fm_view points = host_view(m.index, FM_I64, SHAPE(count, 3)), values[2];
  points.extent[1] = m.ndim;
  for (int entry = 0; entry < 2; entry++) {
    values[entry] =
        host_view(new_bytes(FM_SPACE_HOST, sizeof *m.value), type, SHAPE(count, ROWS, COLUMNS));
    OK(fm_convert(ctx, values[entry],
                  host_view(m.value[entry], FM_F64, SHAPE(count, ROWS, COLUMNS))));
  }
  OK(fm_sparse_insert(grid, points, values));
  OK(fm_sparse_flush(grid, NULL));
}

/* With all bits set, the background is a NaN, or lies beyond all values. */
static fm_sparse *new_filled(fm_type type, fm_field_options field, int edge, const int64_t *shape) {
  const fm_entry entries[] = {{"a", type, ROWS, COLUMNS, false}, {"b", type, ROWS, COLUMNS, true}};
  const grid_plan plan = plan_of(1, true, 2);
  uint64_t background[COMPONENTS];
  memset(background, UINT8_MAX, sizeof background);
  field.size = sizeof field;
  const fm_sparse_options options = {
      sizeof options, comm, &plan.cut, &field, (const void *[]){background, background},
      .edge = edge};
  fm_sparse *grid;
  OK(fm_sparse_create(ctx, m.ndim, shape, entries, 2, &options, &grid));
  insert_cells(grid, type);
  OK(fm_sparse_ghost_get(grid, NULL));
  return grid;
}

/* Of one component of entry 0, or of all with -1. An op of 0 stands for the dot product. */
static double expected(fm_op op, const fm_box *box, int component) {
  double total = op == FM_OP_MIN ? INFINITY : op == FM_OP_MAX ? -INFINITY : 0;
  for (int64_t k = 0; k < m.count; k++)
    for (int c = 0; c < COMPONENTS; c++) {
      if ((box && !box_holds(box, m.index[k])) || (component >= 0 && c != component)) continue;
      const double term = m.value[0][k][c] * (op ? 1 : m.value[1][k][c]);
      total = op == FM_OP_MIN   ? fmin(total, term)
              : op == FM_OP_MAX ? fmax(total, term)
                                : total + term;
    }
  return total;
}

static void expect_totals(const fm_sparse *a, const fm_sparse *b, const fm_box *box) {
  for (fm_op op = 0; op <= FM_OP_MAX; op++)
    for (int64_t results = 1; results <= COMPONENTS; results += COMPONENTS - 1) {
      const fm_view result = new_array(FM_F64, SHAPE(results));
      OK(op ? fm_sparse_reduce(result, a, 0, box, op) : fm_sparse_dot(result, a, 0, b, 1, box));
      const double *got = values_of(result);
      for (int c = 0; c < results; c++)
        assert_true(got[c] == expected(op, box, results > 1 ? c : -1));
    }
}

static const fm_field_options layouts[] = {{.layout = FM_LAYOUT_SOA},
                                           {.layout = FM_LAYOUT_AOS},
                                           {.layout = FM_LAYOUT_AOSOA},
                                           {.layout = FM_LAYOUT_AOSOA, .lanes = 2}};

TEST(only_active_cells_count_in_every_type_and_layout) {
  static const struct {
    int ndim, edge;
    int64_t shape[3];
    fm_box box;
  } grids[] = {{1, 2, {301}, {{7, 0, 0}, {290, 1, 1}}},
               {2, 4, {21, 30}, {{-3, 5, 0}, {14, 99, 1}}},
               {3, 8, {19, 11, 22}, {{3, 1, 6}, {17, 10, 15}}}};
  int turn = 0;
  for (int k = 0; k < 3; k++) {
    choose_cells(grids[k].ndim, grids[k].shape);
#define TYPE(type, ...) type,
    const fm_type types[] = {FM_EACH_TYPE(TYPE)};
    for (size_t t = 0; t < sizeof types / sizeof *types; t++) {
      const fm_field_options layout = layouts[k == 2 ? 0 : turn++ % 4];
      fm_sparse *grid = new_filled(types[t], layout, grids[k].edge, grids[k].shape);
      expect_totals(grid, grid, (t + (size_t)k) % 2 ? &grids[k].box : NULL);
      fm_sparse_destroy(grid);
    }
  }
}

TEST(a_dot_product_takes_two_grids_in_different_layouts) {
  choose_cells(SHAPE(19, 11, 22));
  fm_sparse *a = new_filled(FM_F32, layouts[2], 0, LIST(19, 11, 22));
  for (int k = 0; k < 4; k++) {
    fm_sparse *b = new_filled(FM_F32, layouts[k], 0, LIST(19, 11, 22));
    expect_totals(a, b, NULL);
    fm_sparse_destroy(b);
  }
  fm_sparse_destroy(a);
}

static double total_in(const fm_sparse *grid, const fm_box *box, fm_op op) {
  double total;
  OK(fm_sparse_reduce(host_view(&total, FM_F64, 0, NULL), grid, 0, box, op));
  return total;
}

TEST(no_cells_give_the_identity_and_an_active_nan_spreads) {
  choose_cells(SHAPE(21, 30));
  m.value[0][m.count - 1][4] = NAN;
  fm_sparse *grid = new_filled(FM_F64, layouts[0], 4, LIST(21, 30));
  const fm_box outside = {{40, 0}, {50, 30}};
  for (fm_op op = FM_OP_SUM; op <= FM_OP_MAX; op++) assert_true(isnan(total_in(grid, NULL, op)));
  assert_true(total_in(grid, &outside, FM_OP_SUM) == 0);
  assert_true(total_in(grid, &outside, FM_OP_MIN) == INFINITY);
  OK(fm_sparse_remove_box(grid, (fm_box){{0, 0}, {21, 30}}));
  assert_true(total_in(grid, NULL, FM_OP_MAX) == -INFINITY);
  OK(fm_sparse_clear(grid));
  assert_true(total_in(grid, NULL, FM_OP_SUM) == 0);
  fm_sparse_destroy(grid);
}

TEST(a_sum_that_rounds_has_the_same_bits_on_every_rank_and_run) {
  choose_cells(SHAPE(19, 18, 22));
  for (int64_t k = 0; k < m.count; k++) m.value[0][k][k % COMPONENTS] /= (double)(3 + k);
  fm_sparse *grid = new_filled(FM_F64, layouts[0], 0, LIST(19, 18, 22));
  double first = total_in(grid, NULL, FM_OP_SUM);
  if (comm) MPI_Bcast(&first, 1, MPI_DOUBLE, 0, fm_comm_mpi(comm));
  for (int run = 0; run < 3; run++) assert_true(total_in(grid, NULL, FM_OP_SUM) == first);
  assert_true(fabs(first / expected(FM_OP_SUM, NULL, -1) - 1) < 1e-11);
  fm_sparse_destroy(grid);
}

TEST(bad_operands_are_named) {
  double totals[COMPONENTS];
  const fm_view one = host_view(totals, FM_F64, 0, NULL);
  choose_cells(SHAPE(21, 30));
  fm_sparse *grid = new_filled(FM_F64, layouts[0], 4, LIST(21, 30));
  REFUSED(fm_sparse_reduce(one, NULL, 0, NULL, FM_OP_SUM), "NULL");
  REFUSED(fm_sparse_reduce(one, grid, 2, NULL, FM_OP_SUM), "entry 2");
  REFUSED(fm_sparse_reduce(one, grid, 0, NULL, FM_OP_OR), "op 6");
  REFUSED(fm_sparse_reduce(host_view(totals, FM_F64, SHAPE(4)), grid, 0, NULL, FM_OP_SUM),
          "entry's 6");
  REFUSED(fm_sparse_dot(one, grid, 0, NULL, 0, NULL), "b is NULL");
  if (fm_comm_size(comm) > 1)
    FAILS(fm_sparse_reduce(one, grid, fm_comm_rank(comm) == 1, NULL, FM_OP_SUM), FM_ERROR_ARGUMENT,
          "rank");

  fm_sparse *other = new_filled(FM_F32, layouts[0], 4, LIST(21, 30));
  REFUSED(fm_sparse_dot(one, grid, 0, other, 0, NULL), "shape or type");
  fm_sparse_destroy(other);
  other = new_filled(FM_F64, layouts[0], 8, LIST(21, 30));
  REFUSED(fm_sparse_dot(one, grid, 0, other, 0, NULL), "same patches");
  fm_sparse_destroy(other);
  other = new_filled(FM_F64, layouts[0], 4, LIST(21, 30));
  OK(fm_sparse_remove_box(other, (fm_box){{1, 1}, {2, 2}}));
  REFUSED(fm_sparse_dot(one, grid, 0, other, 0, NULL), "differ in their blocks");
  fm_sparse_destroy(other);
  fm_sparse_destroy(grid);
}

GROUP(sparse_reductions, CASE(only_active_cells_count_in_every_type_and_layout),
      CASE(a_dot_product_takes_two_grids_in_different_layouts),
      CASE(no_cells_give_the_identity_and_an_active_nan_spreads),
      CASE(a_sum_that_rounds_has_the_same_bits_on_every_rank_and_run), CASE(bad_operands_are_named))
