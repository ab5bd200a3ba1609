/* Reductions over the active cells. The grid has its ghosts, which must not count. */
#include "sparse/family.h"

enum { U = FMK_FIRST_VALUES, V };

static bool multiplies(const fm_case *c) {
  return c->kernel == &fmk_sparse_dot;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  const fm_type type = fm_case_type(c, "type");
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  problem->sums = fmk_op_of(c) == FM_OP_SUM;
  FM_REQUIRE(r->cells > 0 || problem->sums, "an empty domain has no %s", fm_case_text(c, "op"));
  for (int k = 0; k <= multiplies(c); k++) {
    fm_array *values = fmk_sparse_add(c, problem, k ? "v" : "u", FM_ROLE_IN, r->cells);
    values->input = FM_INPUT_RANGE;
    problem->useful_bytes += fm_array_bytes(values);
    problem->flops += (double)r->cells;
  }
  fm_array *total =
      fm_problem_add(problem, "total", FM_ROLE_OUT, problem->sums ? FM_F64 : type, 0, NULL);
  total->space = FM_SPACE_HOST;
  problem->host_paced = true;
  /* In any order, n terms err by at most n + 1 roundoffs of the sum of their magnitudes. That has
   * room for a product's rounding. */
  if (problem->sums)
    total->bound = (fm_bound){.ulps = 1, .relative = ((double)r->cells + 1) * fm_roundoff(FM_F64)};
  return FM_OK;
}

static fm_status set_up(fm_run *run) {
  fmk_sparse *s = run->state;
  const fm_type type = fm_case_type(run->c, "type");
  s->record.entry[s->record.count++] = (fm_entry){"u", type, 1, 1, 0};
  if (multiplies(run->c)) s->record.entry[s->record.count++] = (fm_entry){"v", type, 1, 1, 0};
  FM_TRY(fmk_sparse_create(run, s, 1));
  FM_TRY(fmk_sparse_activate(s));
  return fmk_sparse_note(s, fm_sparse_ghost_get(s->grid, NULL));
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  fmk_sparse_place_in(run->state, array - U, FMK_COORDS, placement);
}

static fm_status reduce(fm_run *run) {
  const fmk_sparse *s = run->state;
  return fm_sparse_reduce(run->array[U + 1], s->grid, 0, NULL, fmk_op_of(run->c));
}

static fm_status dot(fm_run *run) {
  const fmk_sparse *s = run->state;
  return fm_sparse_dot(run->array[V + 1], s->grid, 0, s->grid, 1, NULL);
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  return fmk_sparse_survey(c, 1, (fmk_traffic){0}, answer);
}

static const fm_sharing sharing = {fmk_sparse_share, fmk_sparse_refine, survey};

const fm_kernel fmk_sparse_reduce = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.reduce",
    .summary = "the sum, min or max of the active cells, over all ranks",
    .impls = "tuned",
    .distributed = true,
    .axes = (const fm_axis[]){FMK_SPARSE_AXES(false),
                              {.name = "op", .default_value = "sum", .choices = "sum,min,max"},
                              FM_REPEAT_AXIS,
                              {0}},
    .describe = describe,
    .sharing = &sharing,
    .setup = set_up,
    .place = place,
    .run = reduce};

const fm_kernel fmk_sparse_dot = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.dot",
    .summary = "the dot product of two entries on the active cells, over all ranks",
    .impls = "tuned",
    .distributed = true,
    .axes = (const fm_axis[]){FMK_SPARSE_AXES(false), FM_REPEAT_AXIS, {0}},
    .describe = describe,
    .sharing = &sharing,
    .setup = set_up,
    .place = place,
    .run = dot};
