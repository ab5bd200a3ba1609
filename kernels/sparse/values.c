/* The kernels that work on the values of a fixed set of cells. */
#include "sparse/family.h"

enum { U = FMK_FIRST_VALUES, POINTS, VALUES };

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  fmk_sparse_place_in(run->state, array - U, FMK_COORDS, placement);
}

static fm_status describe_stencil(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  fm_array *in = fmk_sparse_add(c, problem, "u", FM_ROLE_IN, r->cells),
           *out = fmk_sparse_add(c, problem, "u", FM_ROLE_OUT, r->cells);
  in->input = FM_INPUT_RANGE;
  /* Seven fma and the reference round. A weight errs by at most half a roundoff, which leaves
   * enough for the errors of the errors. */
  out->bound.relative = 9 * fm_roundoff(fm_compute_type(in->type));
  problem->useful_bytes = 2 * fm_array_bytes(in);
  problem->flops = 8 * (double)r->cells;
  return FM_OK;
}

/* In a cube with a side of 3, the neighbours lie powers of 3 from the centre. */
static fm_status plan_stencil(fm_run *run, fmk_sparse *s) {
  const int ndim = s->info.ndim, centre = ndim == 3 ? 13 : ndim == 2 ? 4 : 1;
  double weights[27] = {0};
  weights[centre] = 0.4;
  for (int distance = 1; distance <= centre; distance *= 3)
    weights[centre - distance] = weights[centre + distance] = 0.1;
  fm_view view;
  FM_TRY(
      fm_view_wrap(NULL, FM_SPACE_HOST, weights, FM_F64, ndim, (int64_t[]){3, 3, 3}, NULL, &view));
  const fm_plan_options options = fmk_plan_options(run->c);
  return fm_stencil_plan(run->ctx, (fm_binding){.sparse = s->grid, .entry = "next"},
                         (fm_binding){.sparse = s->grid, .entry = "u"}, view, &options, &s->plan);
}

static fm_status smooth(fm_run *run) {
  bool is_swapped = false;
  return fm_plan_step(((fmk_sparse *)run->state)->plan, 1, NULL, 0, &is_swapped);
}

static fm_status set_up_stencil(fm_run *run) {
  fmk_sparse *s = run->state;
  const fm_type type = fm_case_type(run->c, "type");
  s->record.entry[s->record.count++] = (fm_entry){"u", type, 1, 1, 0};
  s->record.entry[s->record.count++] = (fm_entry){"next", type, 1, 1, 0};
  FM_TRY(fmk_sparse_create(run, s, 1));
  FM_TRY(fmk_sparse_activate(s));
  FM_TRY(plan_stencil(run, s));
  return fmk_sparse_note(s, fm_plan_step(s->plan, 0, NULL, 0, NULL));
}

/* Which cells are ghosts is the library's to find, so it has no useful bytes. */
static fm_status describe_get(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  fmk_sparse_add(c, problem, "u", FM_ROLE_IN_PLACE, r->cells)->flags |= FM_ARRAY_GHOSTS_FILLED;
  problem->host_paced = fm_case_is(c, "carry", "cells");
  return FM_OK;
}

static fm_status set_up_one_entry(fm_run *run, int ghost_width) {
  FM_TRY(fmk_sparse_create(run, run->state, ghost_width));
  return fmk_sparse_activate(run->state);
}

static fm_exchange_options exchange_options(const fm_case *c) {
  return (fm_exchange_options){.size = sizeof(fm_exchange_options),
                               .transport = fmk_transport_of(c)};
}

static fm_status set_up_get(fm_run *run) {
  fmk_sparse *s = run->state;
  const fm_exchange_options options = exchange_options(run->c);
  FM_TRY(set_up_one_entry(run, 1));
  return fmk_sparse_note(s, fm_sparse_plan_get(s->grid, &options, &s->get));
}

static fm_status get(fm_run *run) {
  fmk_sparse *s = run->state;
  const fm_exchange_options options = exchange_options(run->c);
  return fm_case_is(run->c, "carry", "values")
             ? fm_exchange_run(s->get)
             : fmk_sparse_note(s, fm_sparse_ghost_get(s->grid, &options));
}

static fm_status describe_lookup(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  int64_t n = fm_case_count(c, "n");
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  fm_type type = fmk_sparse_add(c, problem, "u", FM_ROLE_IN, r->cells)->type;
  fm_array *points =
      fm_problem_add(problem, "points", FM_ROLE_IN, FM_I64, 2, (int64_t[]){n, r->ndim});
  points->flags = FM_ARRAY_REFINED;
  problem->useful_bytes = fm_array_bytes(points);
  problem->useful_bytes +=
      fm_array_bytes(fm_problem_add(problem, "values", FM_ROLE_OUT, type, 1, &n));
  return FM_OK;
}

/* Points lie anywhere in the box, or just outside it. */
static void refine_lookup(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                          void *data) {
  const fm_geometry *info = &((const fmk_sparse *)run->state)->info;
  int64_t *index = data;
  fmk_sparse_refine(run, array, seed, first, count, data);
  for (int64_t k = 0; array == POINTS && k < count; k++) {
    const uint64_t choices = (uint64_t)info->shape[(first + k) % info->ndim] + 2;
    index[k] = (int64_t)((uint64_t)index[k] % choices) - 1;
  }
}

/* Without ghosts, a point outside the box is absent whatever the boundary. */
static fm_status set_up_lookup(fm_run *run) {
  return set_up_one_entry(run, 0);
}

static fm_status look_up(fm_run *run) {
  return fm_sparse_lookup(((fmk_sparse *)run->state)->grid, 0, run->array[POINTS],
                          run->array[VALUES], NULL);
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  const fmk_traffic traffic = {.cell_bytes = fm_type_size(fm_case_type(c, "type")),
                               .reach = c->kernel == &fmk_sparse_stencil ? FM_GHOST_FACES
                                                                         : FM_GHOST_ALL};
  return fmk_sparse_survey(c, 1, traffic, answer);
}

static const fm_sharing sharing = {fmk_sparse_share, fmk_sparse_refine, survey};

const fm_kernel fmk_sparse_stencil = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.stencil",
    .summary = "a ghost get and one step of the heat equation on the active cells",
    .impls = "tuned,plain",
    .distributed = true,
    .axes = (const fm_axis[]){FMK_SPARSE_AXES(true), FM_REPEAT_AXIS, {0}},
    .describe = describe_stencil,
    .sharing = &sharing,
    .setup = set_up_stencil,
    .place = place,
    .run = smooth,
    .examples = "shape=50x41x67 type=f32,f64 domain=porous boundary=all\n"
                "shape=24x24x40,20x20x36,16x23x36 boundary=periodic",
    .large = "shape=2048x2048x2048 domain=shell inner=1760 outer=1800"};

const fm_kernel fmk_sparse_ghost_get = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.ghost_get",
    .summary = "brings the ghosts' values up to date, or their cells too",
    .impls = "tuned",
    .distributed = true,
    .axes =
        (const fm_axis[]){FMK_SPARSE_AXES(true),
                          {.name = "carry", .default_value = "values", .choices = "values,cells"},
                          FM_REPEAT_AXIS,
                          {0}},
    .describe = describe_get,
    .sharing = &sharing,
    .setup = set_up_get,
    .place = place,
    .run = get,
    .examples = "shape=21x30x17 boundary=periodic"};

const fm_kernel fmk_sparse_lookup = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.lookup",
    .summary = "reads the values at random points",
    .impls = "tuned",
    .axes =
        (const fm_axis[]){
            FMK_SPARSE_AXES(false),
            {.name = "n", .kind = FM_AXIS_COUNT, .default_value = "2^24", .awkward = "0,5000"},
            {0}},
    .describe = describe_lookup,
    .sharing = &(const fm_sharing){.refine = refine_lookup},
    .setup = set_up_lookup,
    .place = place,
    .run = look_up};
