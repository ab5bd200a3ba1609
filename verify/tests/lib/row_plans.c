/* The sparse product and the reductions of rows. The catalogue's rows.* try them at large. */
#include "fixture.h"

static fm_view placed(void *data, fm_type type, int64_t count) {
  const fm_view view = new_array(type, 1, &count);
  OK(fm_copy(ctx, view, host_view(data, type, 1, &count)));
  return view;
}

/* Three rows out of order, of which the last is empty. The values are 0 to 4. */
static fm_rows_view table_of(fm_view scalars) {
  const fm_view starts = placed((int64_t[]){3, 0, 1}, FM_I64, 3),
                widths = placed((int32_t[]){2, 3, 0}, FM_I32, 3);
  fm_rows_view table;
  OK(fm_rows_wrap(ctx, scalars, &starts, &widths, &table));
  return table;
}

TEST(rows_in_any_order_are_multiplied_and_reduced) {
  const fm_rows_view columns = table_of(placed((int32_t[]){0, 1, 2, 2, 0}, FM_I32, 5));
  const fm_view x = placed((double[]){10, 100}, FM_F64, 2),
                ghosts = placed((double[]){1000}, FM_F64, 1);
  const fm_view y = new_array(FM_F64, SHAPE(3));
  fm_row_plan *plan;
  OK(fm_row_plan_create(ctx, table_of(new_array(FM_F64, SHAPE(5))), &columns, 2, 1, &plan));
  OK(fm_rows_multiply(plan, y, x, &ghosts, NULL));
  assert_memory_equal(values_of(y), ((double[]){3040, 2100, 0}), 3 * sizeof(double));
  OK(fm_rows_reduce(plan, y, FM_OP_MAX));
  assert_memory_equal(values_of(y), ((double[]){4, 2, -INFINITY}), 3 * sizeof(double));

  fm_view within_y;
  OK(fm_view_slice(y, 0, 1, 3, &within_y));
  REFUSED(fm_rows_multiply(plan, y, within_y, &ghosts, NULL), "y overlaps x");
  REFUSED(fm_rows_multiply(plan, y, x, NULL, NULL), "ghosts is NULL");
  REFUSED(fm_rows_multiply(plan, x, x, &ghosts, NULL), "it must be 3 packed scalars of f64");
  fm_row_plan_destroy(plan);
}

TEST(columns_that_do_not_fit_are_refused) {
  const fm_rows_view values = table_of(new_array(FM_F32, SHAPE(5)));
  fm_rows_view columns = table_of(new_array(FM_I32, SHAPE(5)));
  fm_row_plan *plan;
  REFUSED(fm_row_plan_create(ctx, values, &columns, 4, 0, &plan),
          "row 0 has the column 4, outside [0, 4)");
  OK(fm_rows_wrap(ctx, new_array(FM_I32, SHAPE(3, 2)), NULL, NULL, &columns));
  REFUSED(fm_row_plan_create(ctx, values, &columns, 9, 0, &plan),
          "row 0 of columns is not laid out");
  REFUSED(fm_row_plan_create(ctx, columns, NULL, 0, 0, &plan), "it takes floats");
}

GROUP(row_plans, CASE(rows_in_any_order_are_multiplied_and_reduced),
      CASE(columns_that_do_not_fit_are_refused))
