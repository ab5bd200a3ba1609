/* Pulls and pushes ghost rows. Each of a rank's rows wants the row that its last column names. That
 * may be one of the rank's own, so a lone rank has work too. */
#include "rows/family.h"

#include <stdlib.h>
#include <string.h>

enum { GHOSTS = FMK_VALUES + 1, GHOST_ROWS, WIDTHS };

typedef struct state {
  fmk_table own, ghosts;
  int64_t *ghost_rows;
  fm_ghost_plan *plan;
  fm_exchange *exchange;
} state;

typedef struct tally {
  int64_t rows, scalars;
} tally;

static int by_number(const void *a, const void *b) {
  const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
  return (x > y) - (x < y);
}

/* The rows that a rank wants, in any order and with repeats, for the caller to free. */
static fm_status list_wanted(const fmk_matrix *m, int rank, int ranks, int64_t **rows,
                             int64_t *count) {
  const int64_t first = fmk_share_start(m->rows, rank, ranks);
  const int64_t end = fmk_share_start(m->rows, rank + 1, ranks);
  *count = 0;
  *rows = calloc((size_t)(end - first) + 1, sizeof **rows);
  if (!*rows) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int64_t i = first; i < end; i++) {
    const int32_t width = fmk_matrix_width(m, i);
    if (width) (*rows)[(*count)++] = fmk_matrix_last_column(m, i, width) % m->rows;
  }
  return FM_OK;
}

/* The same in order, and each once. */
static fm_status list_ghosts(const fmk_matrix *m, int rank, int ranks, int64_t **rows, tally *own) {
  int64_t count;
  FM_TRY(list_wanted(m, rank, ranks, rows, &count));
  int64_t *row = *rows;
  qsort(row, (size_t)count, sizeof *row, by_number);
  *own = (tally){0};
  for (int64_t k = 0; k < count; k++) {
    if (own->rows && row[k] == row[own->rows - 1]) continue;
    own->scalars += fmk_matrix_width(m, row[k]);
    row[own->rows++] = row[k];
  }
  return FM_OK;
}

/* The ghosts of the ranks before `end`. In weak scaling, each has as many as the first. */
static fm_status count_ghosts(const fm_case *c, const fmk_matrix *m, int end, tally *all) {
  const int alike = fm_case_is(c, "scaling", "weak") ? end : 1;
  *all = (tally){0};
  for (int rank = 0; rank < end; rank += alike) {
    int64_t *rows;
    tally own;
    FM_TRY(list_ghosts(m, rank, (int)fm_case_count(c, "ranks"), &rows, &own));
    free(rows);
    all->rows += alike * own.rows;
    all->scalars += alike * own.scalars;
  }
  return FM_OK;
}

static bool is_push(const fm_case *c) {
  return c->kernel == &fmk_rows_push;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const fmk_matrix *m;
  tally all;
  FM_TRY(fmk_rows_describe(c, is_push(c) ? FM_ROLE_IN_PLACE : FM_ROLE_IN, problem, &m));
  FM_TRY(count_ghosts(c, m, (int)fm_case_count(c, "ranks"), &all));
  fm_array *values = &problem->array[FMK_VALUES],
           *ghosts = fm_problem_add(problem, "ghosts", is_push(c) ? FM_ROLE_IN : FM_ROLE_OUT,
                                    values->type, 1, &all.scalars);
  ghosts->flags = FM_ARRAY_PLACED;
  fm_problem_add(problem, "ghost_rows", FM_ROLE_IN, FM_I64, 1, &all.rows)->flags =
      FM_ARRAY_STRUCTURE | FM_ARRAY_NAMED_SHARE;
  if (!is_push(c) && fm_case_is(c, "storage", "padded"))
    fm_problem_add(problem, "widths", FM_ROLE_OUT, FM_I32, 1, &all.rows)->flags = FM_ARRAY_PLACED;
  if (is_push(c) && fmk_op_of(c) != FM_OP_REPLACE) values->input = ghosts->input = FM_INPUT_RANGE;
  problem->useful_bytes =
      fm_array_bytes(ghosts) + fmin(fm_array_bytes(ghosts), fm_array_bytes(values));
  problem->extra_bytes += 2 * fm_array_bytes(ghosts);
  return FM_OK;
}

static fm_status name_share(const fm_run *run, int array, fm_range_visitor visit, void *user) {
  const fmk_table *ghosts = &((const state *)run->state)->ghosts;
  if (array != GHOST_ROWS) return fmk_rows_name_starts(run, array, visit, user);
  return visit(user, ghosts->first_row, ghosts->count, true);
}

/* A rank reads only its own `ghost_rows`. */
static void refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                   void *data) {
  const state *s = run->state;
  fmk_rows_refine(run, array, seed, first, count, data);
  if (array == GHOST_ROWS)
    memcpy(data, s->ghost_rows + first - s->ghosts.first_row, (size_t)count * sizeof(int64_t));
}

static fm_status survey_rank(const fm_case *c, const fmk_matrix *m, fmk_inbox *inbox) {
  const int ranks = (int)fm_case_count(c, "ranks"), size = fm_type_size(fm_case_type(c, "type"));
  int64_t *rows;
  tally own;
  FM_TRY(list_ghosts(m, inbox->rank, ranks, &rows, &own));
  for (int64_t k = 0; k < own.rows; k++)
    fmk_inbox_add(inbox, fmk_share_owner(m->rows, rows[k], ranks),
                  (double)size * fmk_matrix_width(m, rows[k]));
  free(rows);
  return FM_OK;
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  return fmk_rows_survey(c, answer, survey_rank);
}

static fm_status make_plan(fm_run *run, const fmk_matrix *m, state *s) {
  fm_ghost_plan_options options = {.size = sizeof options,
                                   .comm = run->comm,
                                   .transport = fmk_transport_of(run->c),
                                   .copies_own = 1};
  int64_t *wanted, count;
  FM_TRY(list_wanted(m, run->rank, run->ranks, &wanted, &count));
  fm_status status =
      fm_ghost_plan_create(run->ctx, s->own.count, wanted, count, &options, &s->plan);
  free(wanted);
  return status;
}

/* A push starts from ghosts that a pull has shaped. */
static fm_status setup(fm_run *run) {
  state *s = run->state;
  const fmk_matrix *m;
  tally before, own;
  FM_TRY(fmk_matrix_of(run->c, &m));
  FM_TRY(count_ghosts(run->c, m, run->rank, &before));
  FM_TRY(list_ghosts(m, run->rank, run->ranks, &s->ghost_rows, &own));
  FM_TRY(fmk_table_create(run, fm_case_type(run->c, "type"), FM_SPACE_DEFAULT, &s->own));
  FM_TRY(make_plan(run, m, s));
  FM_REQUIRE(fm_ghost_plan_count(s->plan) == own.rows,
             "the plan has other ghosts than were wanted");
  fmk_table *g = &s->ghosts;
  *g = (fmk_table){.first_row = before.rows,
                   .first_scalar = before.scalars,
                   .count = own.rows,
                   .options = s->own.options};
  g->starts = calloc((size_t)g->count + 1, sizeof *g->starts);
  if (!g->starts) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int64_t k = 0; k < g->count; k++)
    g->starts[k + 1] = g->starts[k] + fmk_matrix_width(m, s->ghost_rows[k]);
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
  free(s->ghost_rows);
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

static const fm_sharing sharing = {name_share, refine, survey};

#define EXCHANGE_KERNEL                                                                            \
  .size = sizeof(fm_kernel), .impls = "tuned", .distributed = true, .state_bytes = sizeof(state),  \
  .describe = describe, .sharing = &sharing, .setup = setup, .teardown = teardown, .place = place, \
  .run = exchange

const fm_kernel fmk_rows_pull = {
    EXCHANGE_KERNEL, .name = "rows.pull", .summary = "copies rows to their ghosts",
    .axes = (const fm_axis[]){FMK_ROWS_AXES("f64,f32,bf16,u8,i16", true), FM_REPEAT_AXIS, {0}}};

const fm_kernel fmk_rows_push = {
    EXCHANGE_KERNEL, .name = "rows.push", .summary = "combines ghost rows into their owners",
    .axes =
        (const fm_axis[]){FMK_ROWS_AXES("f64,f32,f16,bf16,u8,i16", true),
                          {.name = "op", .default_value = "add", .choices = "add,min,max,replace"},
                          FM_REPEAT_AXIS,
                          {0}}};
