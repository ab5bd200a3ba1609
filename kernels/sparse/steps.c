/* The kernels that work on the values of a fixed set of cells. */
#include "baseline/baseline.h"
#include "grid/gray_scott.h"
#include "sparse/family.h"

enum { U = FMK_FIRST_VALUES, POINTS, VALUES, MOST_STEPS = 1 << 30 };

/* Plans a get of the first `count` entries, and with `twins` of the next as many. */
static fm_status set_up(fm_run *run, int entries, fm_ghost_reach reach, int count, bool twins) {
  fmk_sparse *s = run->state;
  FM_TRY(fmk_sparse_create(run, entries));
  FM_TRY(fmk_sparse_sow(s));
  for (int k = 0; k <= twins; k++) {
    fm_exchange_options options = fmk_sparse_exchange(run->c, reach, k * count, count);
    FM_TRY(fmk_sparse_note(s, fm_sparse_plan_get(s->grid, &options, &s->get[k])));
  }
  return FM_OK;
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const fmk_sparse *s = run->state;
  fmk_sparse_place_in(s, s->current + array - U, FMK_COORDS, placement);
  if (run->problem->steps) placement->twin_entry = placement->entry ^ 2;
}

static fm_status describe_stencil(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  fm_array *in = fmk_sparse_add(c, problem, "u", FM_ROLE_IN, r->cells),
           *out = fmk_sparse_add(c, problem, "u", FM_ROLE_OUT, r->cells);
  in->input = FM_INPUT_RANGE;
  /* Five sums, a weight, the fma and the reference round; one more covers the errors of the errors.
   */
  out->bound.relative = 9 * fm_roundoff(in->type);
  problem->useful_bytes = 2 * fm_array_bytes(in);
  problem->flops = 8 * (double)r->cells;
  return FM_OK;
}

static fm_status set_up_stencil(fm_run *run) {
  return set_up(run, 2, FM_GHOST_FACES, 1, false);
}

static fm_status smooth(fm_run *run) {
  const fmk_sparse *s = run->state;
  fm_type type = s->record.entry->type;
  FM_TRY(fm_exchange_run(*s->get));
  if (fm_case_is(run->c, "impl", "plain") || fm_context_backend(run->ctx) != FM_BACKEND_CUDA ||
      s->layout.layout != FM_LAYOUT_SOA || s->blocks.shift[0] != 3)
    return fm_sparse_launch(type == FM_F32 ? &fmk_smooth_f32 : &fmk_smooth_f64, s->grid, NULL,
                            &(int){0}, sizeof(int));
  fm_view src, dst;
  FM_TRY(fm_field_entry_at(fm_sparse_field(s->grid), 0, &src));
  FM_TRY(fm_field_entry_at(fm_sparse_field(s->grid), 1, &dst));
  return FMK_ON_CUDA(
      fmk_cuda_status("the sparse stencil", fmk_smooth_cuda(s->blocks, type, dst.data, src.data,
                                                            fm_context_stream(run->ctx))));
}

static fm_status describe_gray_scott(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  problem->steps = fm_case_count(c, "steps");
  FM_REQUIRE(problem->steps >= 1 && problem->steps <= MOST_STEPS, "it takes 1 to %d steps",
             MOST_STEPS);
  for (int k = 0; k < 2; k++) {
    fm_array *array = fmk_sparse_add(c, problem, k ? "v" : "u", FM_ROLE_IN_PLACE, r->cells);
    fmk_describe_species(k, array);
    problem->useful_bytes += 2 * fm_array_bytes(array) * (double)problem->steps;
  }
  problem->flops = FMK_REACT_FLOPS * (double)r->cells * (double)problem->steps;
  return FM_OK;
}

static fm_status set_up_gray_scott(fm_run *run) {
  return set_up(run, 4, FM_GHOST_FACES, 2, true);
}

static fm_status start_again(fm_run *run) {
  ((fmk_sparse *)run->state)->current = 0;
  return FM_OK;
}

static fm_status react(fm_run *run) {
  fmk_sparse *s = run->state;
  for (int64_t step = 0; step < run->steps; step++, s->current ^= 2) {
    FM_TRY(fm_exchange_run(s->get[s->current / 2]));
    FM_TRY(fm_sparse_launch(s->record.entry->type == FM_F32 ? &fmk_sparse_react_f32
                                                            : &fmk_sparse_react_f64,
                            s->grid, NULL, &s->current, sizeof s->current));
  }
  return FM_OK;
}

/* Which cells are ghosts is the library's to find, so it has no useful bytes. */
static fm_status describe_get(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  fmk_sparse_add(c, problem, "u", FM_ROLE_IN_PLACE, r->cells)->flags |= FM_ARRAY_GHOSTS_FILLED;
  problem->host_paced = fm_case_is(c, "carry", "cells");
  return FM_OK;
}

static fm_status set_up_get(fm_run *run) {
  return set_up(run, 1, FM_GHOST_ALL, 1, false);
}

static fm_status get(fm_run *run) {
  fmk_sparse *s = run->state;
  fm_exchange_options options = fmk_sparse_exchange(run->c, FM_GHOST_ALL, 0, 1);
  return fm_case_is(run->c, "carry", "values")
             ? fm_exchange_run(*s->get)
             : fmk_sparse_note(s, fm_sparse_ghost_get(s->grid, &options));
}

static fm_status describe_lookup(const fm_case *c, fm_problem *problem) {
  const fmk_region *r;
  int64_t n = fm_case_count(c, "n");
  FM_TRY(fmk_sparse_describe(c, problem, &r));
  fm_type type = fmk_sparse_add(c, problem, "u", FM_ROLE_IN, r->cells)->type;
  problem->useful_bytes = fm_array_bytes(
      fm_problem_add(problem, "points", FM_ROLE_IN, FM_I64, 2, (int64_t[]){n, r->ndim}));
  problem->useful_bytes +=
      fm_array_bytes(fm_problem_add(problem, "values", FM_ROLE_OUT, type, 1, &n));
  return FM_OK;
}

/* Points lie anywhere in the box, or just outside it. */
static void refine_lookup(const fm_case *c, int array, uint64_t seed, void *data) {
  const fmk_region *r;
  fmk_sparse_refine(c, array, seed, data);
  if (array != POINTS || fmk_region_of(c, &r) != FM_OK) return;
  for (int64_t k = 0, *index = data, count = fm_case_count(c, "n") * r->ndim; k < count; k++)
    index[k] =
        (int64_t)((uint64_t)index[k] % (uint64_t)(r->shape[k % r->ndim + 3 - r->ndim] + 2)) - 1;
}

static fm_status set_up_lookup(fm_run *run) {
  FM_TRY(fmk_sparse_create(run, 1));
  return fmk_sparse_sow(run->state);
}

static fm_status look_up(fm_run *run) {
  return fm_sparse_lookup(((fmk_sparse *)run->state)->grid, 0, run->array[POINTS],
                          run->array[VALUES], NULL);
}

const fm_kernel fmk_sparse_stencil = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.stencil",
    .summary = "a ghost get and one step of the heat equation on the active cells",
    .impls = "tuned,plain",
    .distributed = true,
    .axes = (const fm_axis[]){FMK_SPARSE_AXES(true), {0}},
    .describe = describe_stencil,
    .refine = fmk_sparse_refine,
    .setup = set_up_stencil,
    .place = place,
    .run = smooth,
    .examples = "shape=50x41x67 type=f32,f64 domain=porous boundary=all",
    .large = "shape=2048x2048x2048 domain=shell inner=1760 outer=1800"};

const fm_kernel fmk_sparse_gray_scott = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.gray_scott",
    .summary = "steps of reaction and diffusion, with no flux into absent cells",
    .impls = "plain",
    .distributed = true,
    .axes =
        (const fm_axis[]){
            FMK_SPARSE_AXES(true),
            {.name = "steps", .kind = FM_AXIS_COUNT, .default_value = "8", .awkward = "1,2,3"},
            {0}},
    .describe = describe_gray_scott,
    .refine = fmk_sparse_refine,
    .setup = set_up_gray_scott,
    .reset = start_again,
    .place = place,
    .run = react};

const fm_kernel fmk_sparse_ghost_get = {
    FMK_SPARSE_KERNEL,
    .name = "sparse.ghost_get",
    .summary = "brings the ghosts' values up to date, or their cells too",
    .impls = "tuned",
    .distributed = true,
    .axes =
        (const fm_axis[]){FMK_SPARSE_AXES(true),
                          {.name = "carry", .default_value = "values", .choices = "values,cells"},
                          {0}},
    .describe = describe_get,
    .refine = fmk_sparse_refine,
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
    .refine = refine_lookup,
    .setup = set_up_lookup,
    .place = place,
    .run = look_up};
