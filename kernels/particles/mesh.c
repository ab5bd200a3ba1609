/* Between particles and a grid: deposit and interpolation. */
#include "particles/bodies.h"
#include "particles/family.h"

#include <float.h>

/* It covers the products of roundoffs, which the derivations leave out. */
#define SECOND_ORDER (1 + 0x1p-20)

static const fm_entry density = {"rho", FM_F32, 1, 1, 0}, electric = {"electric", FM_F32, 3, 1, 0};

static bool is_linear(const fm_case *c) {
  return fm_case_is(c, "weights", "linear");
}

static fm_status create_plan(fm_run *run, const fm_particle_kernel *kernel, int carried) {
  fmk_particles *s = run->state;
  const fm_binding slots[FMK_MESH_SLOTS] = {
      [FMK_AT] = {.particles = run->particles, .entry = s->record.entry[FMK_X].name},
      [FMK_CARRIED] = {.particles = run->particles, .entry = s->record.entry[carried].name},
      [FMK_MESH] = {.grid = *s->grids.grid}};
  const fm_plan_options options = fmk_plan_options(run->c);
  return fm_plan_create(run->ctx, kernel, slots, FMK_MESH_SLOTS, &options, &s->plan);
}

/* The charges are far from zero, so that the loss of any one shows. The reference's magnitude
 * counts the roundings of each cell. A GPU's atomic sums may flush subnormal numbers. */
static fm_status describe_deposit(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  FM_TRY(fmk_particles_describe(c, FM_ROLE_IN, 0, problem, &domain));
  const double count = fmk_particle_count(c);
  fm_array *charge = &problem->array[FMK_Q];
  charge->input = FM_INPUT_RANGE;
  charge->low = 0.5;
  charge->high = 1.5;
  fm_array *rho = fm_problem_add(problem, density.name, FM_ROLE_OUT, FM_F32, 3, domain.shape);
  rho->flags = FM_ARRAY_PLACED | FM_ARRAY_GHOSTS_USED | FM_ARRAY_OWNS_PADDING;
  rho->bound.relative = SECOND_ORDER * fm_roundoff(FM_F32);
  rho->bound.absolute = 16 * count * FLT_MIN;
  problem->sums = true;
  problem->useful_bytes = count * (FMK_VECTOR_BYTES + FMK_CHARGE_BYTES) + fm_array_bytes(rho);
  problem->flops = count * (is_linear(c) ? 2 + 4 + 8 + 8 : 1);
  return FM_OK;
}

static fm_status set_up_deposit(fm_run *run) {
  fmk_grids *grids = &((fmk_particles *)run->state)->grids;
  const fm_exchange_options options = fmk_exchange_options(run->c);
  FM_TRY(fmk_particles_set_up(run, &density));
  FM_TRY(fm_grid_plan_put(*grids->grid, FM_OP_SUM, &options, &grids->exchange));
  return create_plan(run, is_linear(run->c) ? &fmk_deposit_linear : &fmk_deposit_nearest, FMK_Q);
}

static fm_status deposit(fm_run *run) {
  const fmk_particles *s = run->state;
  FM_TRY(fm_grid_fill(*s->grids.grid, 0, NULL));
  FM_TRY(fm_plan_launch(s->plan, NULL, 0));
  return fm_exchange_run(s->grids.exchange);
}

static fm_status survey_deposit(const fm_case *c, fm_survey *survey) {
  return fmk_particles_survey(c, &(fmk_traffic){.cell_bytes = sizeof(float)}, survey);
}

/* Error bound, in roundoffs of the largest of the 8 values: a lerp rounds a difference of up to
 * twice that and its result, which makes 3, and passes earlier errors on no larger. There is one
 * along each axis, and the reference rounds once. The nearest cell's value is exact. */
static fm_status describe_interpolation(const fm_case *c, fm_problem *problem) {
  fmk_domain domain;
  FM_TRY(fmk_particles_describe(c, FM_ROLE_IN, 0, problem, &domain));
  const double count = fmk_particle_count(c);
  const int64_t shape[] = {domain.shape[0], domain.shape[1], domain.shape[2], electric.rows, 1};
  fm_array *field = fm_problem_add(problem, electric.name, FM_ROLE_IN, FM_F32, 5, shape);
  field->flags = FM_ARRAY_PLACED | FM_ARRAY_GHOSTS_GIVEN;
  field->input = FM_INPUT_RANGE;
  fm_array *velocity = &problem->array[FMK_V];
  velocity->role = FM_ROLE_OUT;
  problem->useful_bytes = count * 2 * FMK_VECTOR_BYTES + fm_array_bytes(field);
  if (!is_linear(c)) return FM_OK;
  velocity->bound.relative = (3 * 3 + 1) * SECOND_ORDER * fm_roundoff(FM_F32);
  problem->flops = count * electric.rows * (4 + 2 + 1) * 3;
  return FM_OK;
}

static fm_status set_up_interpolation(fm_run *run) {
  FM_TRY(fmk_particles_set_up(run, &electric));
  return create_plan(run, is_linear(run->c) ? &fmk_interpolate_linear : &fmk_interpolate_nearest,
                     FMK_V);
}

static fm_status interpolate(fm_run *run) {
  return fm_plan_launch(((const fmk_particles *)run->state)->plan, NULL, 0);
}

#define WEIGHTS_AXIS                                                                               \
  { .name = "weights", .default_value = "linear", .choices = "linear,nearest" }

#define MESH_KERNEL                                                                                \
  FMK_PARTICLE_KERNEL, .impls = "tuned,plain", .state_bytes = sizeof(fmk_particles),               \
                       .teardown = fmk_particles_destroy, .examples = FMK_PARTICLE_EXAMPLES,       \
                       .large = FMK_MANY_PARTICLES

const fm_kernel fmk_particles_deposit = {
    MESH_KERNEL,
    .name = "particles.deposit",
    .summary = "spreads the charges over a grid that starts as zero, and puts the ghosts",
    .axes = (const fm_axis[]){FMK_PARTICLE_AXES("sorted", true), WEIGHTS_AXIS, {0}},
    .describe = describe_deposit,
    .sharing = &(const fm_sharing){.refine = fmk_particles_refine, .survey = survey_deposit},
    .setup = set_up_deposit,
    .run = deposit};

const fm_kernel fmk_particles_interpolate = {
    MESH_KERNEL,
    .name = "particles.interpolate",
    .summary = "sets each velocity to a grid's vector at the particle",
    .axes = (const fm_axis[]){FMK_PARTICLE_AXES("sorted", false), WEIGHTS_AXIS, {0}},
    .describe = describe_interpolation,
    .sharing = &fmk_local_particles,
    .setup = set_up_interpolation,
    .run = interpolate};
