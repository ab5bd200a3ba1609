/* One sweep of a stencil whose ghosts are already valid. */
#include "grid/family.h"

#include <string.h>

enum { U, WEIGHTS, OUT };

typedef struct pattern {
  int ndim, radius;
  bool is_cube;
} pattern;

static pattern pattern_of(const fm_case *c) {
  switch (fm_case_count(c, "points")) {
  case 3: return (pattern){1, 1, false};
  case 5: return (pattern){2, 1, false};
  case 9: return (pattern){2, 1, true};
  case 7: return (pattern){3, 1, false};
  case 27: return (pattern){3, 1, true};
  default: return (pattern){3, 4, false};
  }
}

/* Whether a position in a cube of weights belongs to a star. */
static bool is_on_an_axis(int64_t position, int ndim, int64_t side) {
  int off_centre = 0;
  for (int axis = 0; axis < ndim; axis++, position /= side)
    off_centre += position % side != side / 2;
  return off_centre <= 1;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  pattern p = pattern_of(c);
  fm_type type = fm_case_type(c, "type");
  double points = (double)fm_case_count(c, "points");
  int64_t side = 2 * p.radius + 1;
  fmk_domain domain;
  FM_TRY(fmk_grid_describe(c, p.radius, &domain));
  FM_REQUIRE(fm_type_is_float(type), "it takes floats");
  FM_REQUIRE(domain.ndim == p.ndim,
             "%.0f points need a shape of %d axes; two axes take 5 or 9 points, and one takes 3",
             points, p.ndim);
  fm_array *u = fm_problem_add(problem, "u", FM_ROLE_IN, type, p.ndim, domain.shape),
           *weights = fm_problem_add(problem, "weights", FM_ROLE_IN, type, p.ndim,
                                     (int64_t[]){side, side, side}),
           *out = fm_problem_add(problem, "u", FM_ROLE_OUT, type, p.ndim, domain.shape);
  u->flags = FM_ARRAY_PLACED | FM_ARRAY_GHOSTS_GIVEN;
  u->input = weights->input = FM_INPUT_RANGE;
  weights->space = FM_SPACE_HOST;
  weights->flags = p.is_cube ? 0 : FM_ARRAY_REFINED;
  out->flags = FM_ARRAY_PLACED;
  /* Each fma rounds once, and so does the reference; one more covers the errors of the errors. */
  out->bound.relative = (points + 2) * fm_roundoff(fm_compute_type(type));
  problem->useful_bytes = 2 * fm_array_bytes(u);
  problem->flops = (2 * points - 1) * domain.cells;
  return FM_OK;
}

static void make_star(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                      void *data) {
  (void)seed;
  const fm_array *weights = &run->problem->array[array];
  const int64_t size = fm_type_size(weights->type);
  for (int64_t k = 0; k < count; k++)
    if (!is_on_an_axis(first + k, weights->ndim, *weights->shape))
      memset((char *)data + k * size, 0, (size_t)size);
}

static fm_status survey(const fm_case *c, fm_survey *answer) {
  return fmk_grid_survey(c, pattern_of(c).radius, answer);
}

static fm_status setup(fm_run *run) {
  return fmk_grids_set_up(run, run->state, pattern_of(run->c).radius, true);
}

/* The weights are an input, so each call makes its plan. */
static fm_status apply(fm_run *run, fm_cells cells) {
  const fmk_grids *grids = run->state;
  fm_plan_options options = fmk_plan_options(run->c);
  options.cells = cells;
  fm_plan *plan;
  FM_TRY(fm_stencil_plan(run->ctx, (fm_binding){.grid = grids->grid[1]},
                         (fm_binding){.grid = grids->grid[0]}, run->array[WEIGHTS], &options,
                         &plan));
  const fm_status status = fm_plan_launch(plan, NULL, 0);
  fm_plan_destroy(plan);
  return status;
}

static fm_status sweep(fm_run *run) {
  if (fm_case_is(run->c, "overlap", "off")) return apply(run, FM_CELLS_OWNED);
  FM_TRY(apply(run, FM_CELLS_INTERIOR));
  return apply(run, FM_CELLS_RIM);
}

static const fm_axis axes[] = {
    FMK_GRID_AXES(FM_FLOAT_TYPES, false),
    {.name = "points", .default_value = "7", .choices = "7,27,25,5,9,3"},
    {.name = "layout", .kind = FM_AXIS_LAYOUT, .default_value = "soa", .awkward = "soa,aos,aosoa"},
    {0}};

const fm_kernel fmk_grid_stencil = {
    FMK_GRID_KERNEL,
    .name = "grid.stencil",
    .summary = "one sweep of a stencil with weights given at run time",
    .impls = "tuned,plain",
    .axes = axes,
    .describe = describe,
    .sharing = &(const fm_sharing){.refine = make_star, .survey = survey},
    .setup = setup,
    .place = fmk_grids_place,
    .run = sweep,
    .examples = "shape=70x35x141,23x37x29,19x21x250 type=f32,f64,f16 points=7,27,25\n"
                "shape=9x53x37 type=f64 points=7,27\n"
                "shape=8x690x780 type=f64 points=7",
    .large = "shape=1030x1025x1027 type=f32 points=7"};
