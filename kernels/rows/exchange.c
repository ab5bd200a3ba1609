/* Pulls and pushes ghost rows. Each of a rank's rows wants the row that its last column names. That
 * may be one of the rank's own, so a lone rank has work too. */
#include "rows/family.h"

#include <stdlib.h>

enum { GHOSTS = FMK_VALUES + 1, GHOST_ROWS, WIDTHS };

typedef struct state {
  fmk_table own, ghosts;
  fm_ghost_plan *plan;
  fm_exchange *exchange;
} state;

typedef struct tally {
  int64_t rows, scalars;
} tally;

/* Returns how many were written. */
static int64_t list_wanted(const fmk_matrix *m, int rank, int ranks, int32_t *columns,
                           int64_t *wanted) {
  int64_t count = 0;
  for (int64_t i = fmk_share_start(m->rows, rank, ranks);
       i < fmk_share_start(m->rows, rank + 1, ranks); i++) {
    int32_t width = fmk_matrix_width(m, i);
    fmk_matrix_row(m, i, width, columns);
    if (width) wanted[count++] = columns[width - 1] % m->rows;
  }
  return count;
}

/* The ghosts of the ranks before `end`, in order. It lists them in `rows`, if that is given. */
static fm_status count_ghosts(const fm_case *c, int end, int64_t *rows, tally *all) {
  const fmk_matrix *m;
  FM_TRY(fmk_matrix_of(c, &m));
  int64_t *wanted = malloc((size_t)(m->rows * 9 + m->widest * 4 + 1));
  if (!wanted) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  int32_t *columns = (int32_t *)(wanted + m->rows);
  bool *is_ghost = (bool *)(columns + m->widest);
  *all = (tally){0};
  for (int rank = 0; rank < end; rank++) {
    for (int64_t i = 0; i < m->rows; i++) is_ghost[i] = false;
    for (int64_t k = list_wanted(m, rank, (int)fm_case_count(c, "ranks"), columns, wanted);
         k-- > 0;)
      is_ghost[wanted[k]] = true;
    for (int64_t i = 0; i < m->rows; i++) {
      if (!is_ghost[i]) continue;
      if (rows) rows[all->rows] = i;
      all->rows++;
      all->scalars += fmk_matrix_width(m, i);
    }
  }
  free(wanted);
  return FM_OK;
}

static bool is_push(const fm_case *c) {
  return c->kernel == &fmk_rows_push;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const fmk_matrix *m;
  tally all;
  FM_TRY(fmk_rows_describe(c, is_push(c) ? FM_ROLE_IN_PLACE : FM_ROLE_IN, problem, &m));
  FM_TRY(count_ghosts(c, (int)fm_case_count(c, "ranks"), NULL, &all));
  fm_array *values = &problem->array[FMK_VALUES],
           *ghosts = fm_problem_add(problem, "ghosts", is_push(c) ? FM_ROLE_IN : FM_ROLE_OUT,
                                    values->type, 1, &all.scalars);
  ghosts->flags = FM_ARRAY_PLACED;
  fm_problem_add(problem, "ghost_rows", FM_ROLE_IN, FM_I64, 1, &all.rows)->flags =
      FM_ARRAY_STRUCTURE;
  if (!is_push(c) && fm_case_is(c, "storage", "padded"))
    fm_problem_add(problem, "widths", FM_ROLE_OUT, FM_I32, 1, &all.rows)->flags = FM_ARRAY_PLACED;
  if (is_push(c) && fmk_op_of(c) != FM_OP_REPLACE) values->input = ghosts->input = FM_INPUT_RANGE;
  problem->useful_bytes =
      fm_array_bytes(ghosts) + fmin(fm_array_bytes(ghosts), fm_array_bytes(values));
  problem->extra_bytes += 2 * fm_array_bytes(ghosts);
  return FM_OK;
}

static void refine(const fm_case *c, int array, uint64_t seed, void *data) {
  fmk_rows_refine(c, array, seed, data);
  if (array == GHOST_ROWS) count_ghosts(c, (int)fm_case_count(c, "ranks"), data, &(tally){0});
}

static fm_status make_plan(fm_run *run, const fmk_matrix *m, state *s) {
  fm_ghost_plan_options options = {.size = sizeof options,
                                   .comm = run->comm,
                                   .transport = fmk_transport_of(run->c),
                                   .copies_own = 1};
  int64_t *wanted = malloc((size_t)(s->own.count * 8 + m->widest * 4 + 1));
  if (!wanted) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  int64_t count = list_wanted(m, run->rank, run->ranks, (int32_t *)(wanted + s->own.count), wanted);
  fm_status status =
      fm_ghost_plan_create(run->ctx, s->own.count, wanted, count, &options, &s->plan);
  free(wanted);
  return status;
}

/* A push starts from ghosts that a pull has shaped. */
static fm_status setup(fm_run *run) {
  state *s = run->state;
  const fmk_matrix *m;
  tally before;
  FM_TRY(fmk_matrix_of(run->c, &m));
  FM_TRY(count_ghosts(run->c, run->rank, NULL, &before));
  FM_TRY(fmk_table_create(run, fm_case_type(run->c, "type"), FM_SPACE_DEFAULT, &s->own));
  FM_TRY(make_plan(run, m, s));
  fmk_table *g = &s->ghosts;
  *g = (fmk_table){.first_row = before.rows,
                   .first_scalar = before.scalars,
                   .count = fm_ghost_plan_count(s->plan),
                   .options = s->own.options};
  g->starts = calloc((size_t)g->count + 1, sizeof *g->starts);
  if (!g->starts) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int64_t k = 0; k < g->count; k++)
    g->starts[k + 1] = g->starts[k] + fmk_matrix_width(m, fm_ghost_plan_rows(s->plan)[k]);
  FM_TRY(fm_rows_create(run->ctx, FM_U8, NULL, &g->rows));
  FM_TRY(fm_rows_plan_pull(s->plan, s->own.rows, g->rows, &s->exchange));
  FM_TRY(fm_rows_view_in(g->rows, FM_SPACE_DEFAULT, &g->view));
  if (!is_push(run->c)) return FM_OK;
  FM_TRY(fm_exchange_run(s->exchange));
  fm_exchange_destroy(s->exchange);
  s->exchange = NULL;
  return fm_rows_plan_push(s->plan, s->own.rows, g->rows, fmk_op_of(run->c), &s->exchange);
}

static void teardown(fm_run *run) {
  state *s = run->state;
  fm_exchange_destroy(s->exchange);
  fm_ghost_plan_destroy(s->plan);
  fmk_table_destroy(&s->own);
  fmk_table_destroy(&s->ghosts);
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const state *s = run->state;
  if (array == WIDTHS)
    fmk_place_range(s->ghosts.view.widths, s->ghosts.first_row, s->ghosts.count, placement);
  else
    fmk_table_place(array == GHOSTS ? &s->ghosts : &s->own, placement);
}

static fm_status exchange(fm_run *run) {
  return fm_exchange_run(((state *)run->state)->exchange);
}

#define EXCHANGE_KERNEL                                                                            \
  .size = sizeof(fm_kernel), .impls = "tuned", .distributed = true, .state_bytes = sizeof(state),  \
  .describe = describe, .refine = refine, .setup = setup, .teardown = teardown, .place = place,    \
  .run = exchange

const fm_kernel fmk_rows_pull = {
    EXCHANGE_KERNEL, .name = "rows.pull", .summary = "copies rows to their ghosts",
    .axes = (const fm_axis[]){FMK_ROWS_AXES("f64,f32,u8,i16", true), {0}}};

const fm_kernel fmk_rows_push = {
    EXCHANGE_KERNEL, .name = "rows.push", .summary = "combines ghost rows into their owners",
    .axes =
        (const fm_axis[]){FMK_ROWS_AXES("f64,f32,u8,i16", true),
                          {.name = "op", .default_value = "add", .choices = "add,min,max,replace"},
                          {0}}};
