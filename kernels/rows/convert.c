/* Copies a table into another storage. Each rank runs the whole of it. */
#include "rows/family.h"

enum { OUT = FMK_VALUES + 1, LIST };

typedef struct state {
  fmk_table src, dst;
} state;

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const fmk_matrix *m;
  FM_TRY(fmk_rows_describe(c, FM_ROLE_IN, problem, &m));
  FM_TRY(fmk_rows_check_storage(c, "to_storage", m, problem));
  fm_problem_add(problem, "values", FM_ROLE_OUT, fm_case_type(c, "type"), 1, &m->entries);
  if (fm_case_is(c, "to_storage", "csr"))
    fm_problem_add(problem, "starts", FM_ROLE_OUT, FM_I64, 1, (int64_t[]){m->rows + 1});
  if (fm_case_is(c, "to_storage", "padded"))
    fm_problem_add(problem, "widths", FM_ROLE_OUT, FM_I32, 1, &m->rows);
  for (int k = OUT; k < problem->array_count; k++)
    problem->array[k].flags = FM_ARRAY_PLACED | FM_ARRAY_MOVES;
  problem->useful_bytes = 2 * fm_array_bytes(&problem->array[OUT]);
  problem->extra_bytes += problem->useful_bytes / 2;
  problem->host_paced = true;
  return FM_OK;
}

static fm_status setup(fm_run *run) {
  state *s = run->state;
  const fmk_matrix *m;
  FM_TRY(fmk_matrix_of(run->c, &m));
  FM_TRY(fmk_table_create(run, fm_case_type(run->c, "type"), FM_SPACE_DEFAULT, &s->src));
  s->dst = (fmk_table){.count = s->src.count,
                       .starts = s->src.starts,
                       .options = fmk_rows_options(run->c, "to_storage", m)};
  return fm_rows_create(run->ctx, s->src.view.type, &s->dst.options, &s->dst.rows);
}

static void teardown(fm_run *run) {
  state *s = run->state;
  fm_rows_destroy(s->dst.rows);
  fmk_table_destroy(&s->src);
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const state *s = run->state;
  if (array == LIST)
    placement->base = s->dst.view.starts ? (void *)s->dst.view.starts : (void *)s->dst.view.widths;
  else
    fmk_table_place(array == OUT ? &s->dst : &s->src, placement);
}

static fm_status convert(fm_run *run) {
  state *s = run->state;
  FM_TRY(fm_rows_copy(s->dst.rows, s->src.view));
  return fm_rows_view_in(s->dst.rows, FM_SPACE_DEFAULT, &s->dst.view);
}

const fm_kernel fmk_rows_convert = {
    .size = sizeof(fm_kernel),
    .name = "rows.convert",
    .summary = "copies a table into another storage",
    .impls = "tuned",
    .axes = (const fm_axis[]){FMK_ROWS_AXES("f64,f32,f16,u8,i16", false),
                              FMK_STORAGE_AXIS("to_storage", "padded"),
                              {0}},
    .state_bytes = sizeof(state),
    .describe = describe,
    .sharing = &(const fm_sharing){.refine = fmk_rows_refine},
    .setup = setup,
    .teardown = teardown,
    .place = place,
    .run = convert,
    .examples = "matrix=powerlaw n=6000 type=u8 storage=csr,padded to_storage=csr,padded"};
