/* y = A x across ranks, and the simpler reduction of each row's own values. */
#include "baseline/baseline.h"
#include "rows/family.h"
#include "rows/plain.h"

#include <float.h>
#include <stdlib.h>

enum { Y = FMK_VALUES + 1, X, COLUMNS };

typedef struct state {
  fmk_table values, columns;
  fm_rows *x, *ghosts;
  int64_t first_column;
  fm_ghost_plan *ghost_plan;
  fm_exchange *pull;
  fm_rows_view indices; /* the columns, where the context computes */
  fm_view y, own_x, ghost_x;
  fm_row_plan *plan;
  fmk_vendor_spmv vendor;
} state;

static fm_status describe_reduce(const fm_case *c, fm_problem *problem) {
  const fmk_matrix *m;
  fm_type type = fm_case_type(c, "type");
  FM_REQUIRE(fm_type_is_float(type), "it takes floats");
  FM_TRY(fmk_rows_describe(c, FM_ROLE_IN, problem, &m));
  fm_array *y = fm_problem_add(problem, "y", FM_ROLE_OUT, type, 1, &m->rows);
  y->flags = FM_ARRAY_PLACED;
  problem->array[FMK_VALUES].input = FM_INPUT_RANGE;
  const fm_type sum = fm_compute_type(type);
  /* The reference scales each row's magnitude by its width. Each product may also underflow. */
  if (fmk_op_of(c) == FM_OP_SUM)
    y->bound =
        (fm_bound){.relative = fm_roundoff(sum),
                   .absolute = (double)m->widest * (sum == FM_F32 ? FLT_TRUE_MIN : DBL_TRUE_MIN)};
  problem->sums = fmk_op_of(c) == FM_OP_SUM && m->kind != FMK_FILE;
  problem->useful_bytes =
      fm_array_bytes(&problem->array[FMK_VALUES]) + fm_array_bytes(y) + 4 * (double)m->rows;
  problem->flops = (double)m->entries;
  return FM_OK;
}

static fm_status describe_spmv(const fm_case *c, fm_problem *problem) {
  const fmk_matrix *m;
  FM_TRY(describe_reduce(c, problem));
  FM_TRY(fmk_matrix_of(c, &m));
  FM_REQUIRE(!fm_case_is(c, "impl", "vendor") || !fm_type_is_half(fm_case_type(c, "type")),
             "its vendor baseline takes only f32 and f64");
  FM_REQUIRE(!fm_case_is(c, "impl", "vendor") ||
                 (fm_case_is(c, "backend", "cuda") && fm_case_is(c, "storage", "csr") &&
                  fm_case_is(c, "ranks", "1") && m->entries > 0 && m->entries <= INT32_MAX &&
                  m->entries <= m->rows * m->columns),
             "cuSPARSE takes csr on one rank of cuda, with 1 to 2^31 - 1 entries and no more than "
             "the matrix has places");
  fm_array *x = fm_problem_add(problem, "x", FM_ROLE_IN, fm_case_type(c, "type"), 1, &m->columns),
           *columns = fm_problem_add(problem, "columns", FM_ROLE_IN, FM_I32, 1, &m->entries);
  x->flags = FM_ARRAY_PLACED;
  x->input = FM_INPUT_RANGE;
  columns->flags = FM_ARRAY_STRUCTURE | FM_ARRAY_NAMED_SHARE;
  problem->useful_bytes += fm_array_bytes(x) + fm_array_bytes(columns);
  problem->flops *= 2;
  return FM_OK;
}

static void write_columns(const fmk_matrix *m, int64_t first_row, fm_rows_view columns) {
#pragma omp parallel for schedule(guided) if (columns.scalars > 1 << 16)
  for (int64_t i = 0; i < columns.count; i++)
    fmk_matrix_row(m, first_row + i, 0, fm_row_width(columns, i), FM_ROW(int32_t, columns, i));
}

static fm_status name_share(const fm_run *run, int array, fm_range_visitor visit, void *user) {
  const fmk_table *values = &((const state *)run->state)->values;
  if (array != COLUMNS) return fmk_rows_name_starts(run, array, visit, user);
  return visit(user, values->first_scalar, values->starts[values->count], true);
}

static void refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                   void *data) {
  const fmk_matrix *m = ((const state *)run->state)->values.matrix;
  fmk_rows_refine(run, array, seed, first, count, data);
  if (array != COLUMNS) return;
  int64_t row = fmk_matrix_row_of(m, first), skipped = first - fmk_matrix_start(m, row);
  for (int64_t done = 0; done < count; row++, skipped = 0) {
    const int64_t left = fmk_matrix_width(m, row) - skipped;
    const int64_t taken = left < count - done ? left : count - done;
    fmk_matrix_row(m, row, (int32_t)skipped, (int32_t)taken, (int32_t *)data + done);
    done += taken;
  }
}

/* Visits each column that a rank's rows use, once, through a bit for each. */
static fm_status each_column(const fmk_matrix *m, int rank, int ranks,
                             void (*visit)(void *user, int64_t column), void *user) {
  const int64_t first = fmk_share_start(m->rows, rank, ranks), words = m->columns / 64 + 1;
  const int64_t end = fmk_share_start(m->rows, rank + 1, ranks);
  uint64_t *is_used = calloc((size_t)words, sizeof *is_used);
  if (!is_used) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int64_t row = first; row < end; row++)
    for (int32_t j = 0, width = fmk_matrix_width(m, row); j < width; j++) {
      const int32_t column = fmk_matrix_column(m, row, j);
      is_used[column / 64] |= UINT64_C(1) << column % 64;
    }
  for (int64_t word = 0; word < words; word++)
    for (uint64_t left = is_used[word]; left; left &= left - 1)
      visit(user, word * 64 + __builtin_ctzll(left));
  free(is_used);
  return FM_OK;
}

typedef struct column_list {
  int64_t *at, count;
} column_list;

static void add_column(void *user, int64_t column) {
  column_list *list = user;
  list->at[list->count++] = column;
}

/* What the survey of one rank's pull needs. */
typedef struct pull {
  fmk_inbox *inbox;
  int64_t columns;
  int ranks, scalar_bytes;
} pull;

static void pull_column(void *user, int64_t column) {
  const pull *p = user;
  fmk_inbox_add(p->inbox, fmk_share_owner(p->columns, column, p->ranks), p->scalar_bytes);
}

static fm_status survey_rank(const fm_case *c, const fmk_matrix *m, fmk_inbox *inbox) {
  pull p = {inbox, m->columns, (int)fm_case_count(c, "ranks"),
            fm_type_size(fm_case_type(c, "type"))};
  return each_column(m, inbox->rank, p.ranks, pull_column, &p);
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  return c->kernel == &fmk_rows_spmv ? fmk_rows_survey(c, answer, survey_rank) : FM_OK;
}

static fm_status plan_ghosts(fm_run *run, state *s, int64_t own) {
  const fmk_matrix *m = s->columns.matrix;
  const fm_rows_view columns = s->columns.view;
  const int64_t entries = s->columns.starts[s->columns.count];
  const int64_t most = entries < m->columns ? entries : m->columns;
  column_list wanted = {.at = calloc((size_t)most + 1, sizeof *wanted.at)};
  fm_status status = wanted.at ? FM_OK : FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  if (wanted.at && run->ranks > 1)
    status = each_column(m, run->rank, run->ranks, add_column, &wanted);
  fm_ghost_plan_options options = {
      .size = sizeof options, .comm = run->comm, .transport = fmk_transport_of(run->c)};
  if (status == FM_OK)
    status = fm_ghost_plan_create(run->ctx, own, wanted.at, wanted.count, &options, &s->ghost_plan);
  free(wanted.at);
  FM_TRY(status);
#pragma omp parallel for schedule(guided) if (columns.scalars > 1 << 16)
  for (int64_t i = 0; i < columns.count; i++)
    for (int32_t j = 0; j < fm_row_width(columns, i); j++)
      FM_ROW_OUT(int32_t, columns, i, j) =
          (int32_t)fm_ghost_plan_local(s->ghost_plan, FM_ROW_IN(int32_t, columns, i, j));
  return FM_OK;
}

static fm_status set_up_x(fm_run *run, state *s) {
  const fmk_matrix *m;
  FM_TRY(fmk_matrix_of(run->c, &m));
  s->first_column = fmk_share_start(m->columns, run->rank, run->ranks);
  int64_t own = fmk_share_start(m->columns, run->rank + 1, run->ranks) - s->first_column;
  FM_TRY(fmk_table_create(run, FM_I32, FM_SPACE_HOST, &s->columns));
  write_columns(m, s->columns.first_row, s->columns.view);
  FM_TRY(plan_ghosts(run, s, own));
  fm_rows_options vector = {.size = sizeof vector, .storage = FM_STORAGE_FIXED, .width = 1};
  fm_rows_view x, ghosts;
  FM_TRY(fm_rows_create(run->ctx, s->values.view.type, &vector, &s->x));
  FM_TRY(fm_rows_create(run->ctx, s->values.view.type, &vector, &s->ghosts));
  FM_TRY(fm_rows_resize(s->x, own));
  FM_TRY(fm_rows_plan_pull(s->ghost_plan, s->x, s->ghosts, &s->pull));
  FM_TRY(fm_rows_transfer(s->columns.rows, FM_SPACE_DEFAULT));
  FM_TRY(fm_rows_view_in(s->columns.rows, FM_SPACE_DEFAULT, &s->indices));
  FM_TRY(fm_rows_view_in(s->x, FM_SPACE_DEFAULT, &x));
  FM_TRY(fm_rows_view_in(s->ghosts, FM_SPACE_DEFAULT, &ghosts));
  FM_TRY(fm_rows_flat(x, &s->own_x));
  return fm_rows_flat(ghosts, &s->ghost_x);
}

static fm_status set_up_vendor(fm_context *ctx, state *s) {
  const fm_rows_view *values = &s->values.view;
  int64_t count = values->count + 1;
  fm_view narrow, wide;
  s->vendor = (fmk_vendor_spmv){.rows = count - 1,
                                .columns = *s->own_x.extent,
                                .entries = values->scalars,
                                .type = values->type,
                                .indices = s->indices.values,
                                .values = values->values,
                                .x = s->own_x.data,
                                .y = s->y.data};
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEVICE, count * (int64_t)sizeof(int32_t), &s->vendor.starts));
  FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEVICE, s->vendor.starts, FM_I32, 1, &count, NULL, &narrow));
  FM_TRY(
      fm_view_wrap(ctx, FM_SPACE_DEVICE, (void *)values->starts, FM_I64, 1, &count, NULL, &wide));
  FM_TRY(fm_convert(ctx, narrow, wide));
  return FMK_ON_CUDA(fmk_vendor_spmv_plan(ctx, &s->vendor));
}

static fm_status setup(fm_run *run) {
  state *s = run->state;
  fm_type type = fm_case_type(run->c, "type");
  FM_TRY(fmk_table_create(run, type, FM_SPACE_DEFAULT, &s->values));
  void *y;
  FM_TRY(fm_alloc(run->ctx, FM_SPACE_DEFAULT, s->values.count * fm_type_size(type), &y));
  FM_TRY(fm_view_wrap(run->ctx, FM_SPACE_DEFAULT, y, type, 1, &s->values.count, NULL, &s->y));
  if (run->problem->array_count > X) FM_TRY(set_up_x(run, s));
  if (fm_case_is(run->c, "impl", "vendor")) return set_up_vendor(run->ctx, s);
  return fm_row_plan_create(run->ctx, s->values.view, s->x ? &s->indices : NULL, *s->own_x.extent,
                            *s->ghost_x.extent, &s->plan);
}

static void teardown(fm_run *run) {
  state *s = run->state;
  if (s->vendor.starts) (void)FMK_ON_CUDA(fmk_vendor_spmv_close(run->ctx, &s->vendor));
  fm_free(run->ctx, FM_SPACE_DEFAULT, s->vendor.starts);
  fm_exchange_destroy(s->pull);
  fm_ghost_plan_destroy(s->ghost_plan);
  fm_row_plan_destroy(s->plan);
  fm_free(run->ctx, FM_SPACE_DEFAULT, s->y.data);
  fm_rows_destroy(s->x);
  fm_rows_destroy(s->ghosts);
  fmk_table_destroy(&s->values);
  fmk_table_destroy(&s->columns);
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const state *s = run->state;
  if (array == FMK_VALUES) fmk_table_place(&s->values, placement);
  if (array == Y) fmk_place_range(s->y.data, s->values.first_row, s->values.count, placement);
  if (array == X) fmk_place_range(s->own_x.data, s->first_column, *s->own_x.extent, placement);
}

static fm_status reduce_plainly(fm_run *run, const state *s) {
  const fm_rows_view tables[] = {s->values.view, s->indices};
  const fmk_row_args args = {s->own_x.data, s->ghost_x.data, (int32_t)*s->own_x.extent,
                             fmk_op_of(run->c), s->x != NULL};
  if (s->pull) FM_TRY(fm_exchange_run(s->pull));
  return fm_rows_launch(run->ctx, fmk_row_reducer(tables->type), tables, s->x ? 2 : 1, &s->y, 1,
                        &args, sizeof args);
}

static fm_status reduce_rows(fm_run *run) {
  const state *s = run->state;
  if (s->vendor.starts) return FMK_ON_CUDA(fmk_vendor_spmv_run(run->ctx, &s->vendor));
  if (fm_case_is(run->c, "impl", "plain")) return reduce_plainly(run, s);
  return s->x ? fm_rows_multiply(s->plan, s->y, s->own_x, &s->ghost_x, s->pull)
              : fm_rows_reduce(s->plan, s->y, fmk_op_of(run->c));
}

static const fm_sharing sharing = {name_share, refine, survey};

#define ROW_KERNEL                                                                                 \
  .size = sizeof(fm_kernel), .distributed = true, .state_bytes = sizeof(state),                    \
  .sharing = &sharing, .setup = setup, .teardown = teardown, .place = place, .run = reduce_rows

const fm_kernel fmk_rows_spmv = {
    ROW_KERNEL,
    .name = "rows.spmv",
    .summary = "y = A x, with the pull of ghosts overlapped",
    .impls = "tuned,plain,vendor",
    .axes = (const fm_axis[]){FMK_ROWS_AXES(FM_FLOAT_TYPES, true), FM_REPEAT_AXIS, {0}},
    .describe = describe_spmv,
    .examples = "matrix=powerlaw n=40000 type=f32,f64,f16",
    .large = "type=f32 n=80000000"};

const fm_kernel fmk_rows_reduce = {
    ROW_KERNEL,
    .name = "rows.reduce",
    .summary = "the sum, min or max of each row",
    .impls = "tuned,plain",
    .axes = (const fm_axis[]){FMK_ROWS_AXES(FM_FLOAT_TYPES, false),
                              {.name = "op", .default_value = "sum", .choices = "sum,min,max"},
                              FM_REPEAT_AXIS,
                              {0}},
    .describe = describe_reduce,
    .examples = "matrix=powerlaw n=40000 op=all"};
