/* A time step of particles: v += dt f / m, then x += dt v. */
#include "field/integrate.h"

#include "axes.h"
#include "describe/values.h"
#include "field/family.h"

typedef struct state {
  fmk_fields fields;
  fm_plan *plan;
} state;

static const float dt = 0.125F;

static fm_status describe(const fm_case *c, fm_problem *problem) {
  fm_record record;
  fmk_parse_record("particle", &record);
  int64_t n = fm_case_count(c, "n");
  fmk_add_entries(problem, &record, NULL, FM_ROLE_IN, FM_ARRAY_PLACED, n);
  fm_array *array = problem->array;
  for (int k = FMK_MASS; k <= FMK_FORCE; k++) array[k].input = FM_INPUT_RANGE;
  array[FMK_MASS].low = 1;
  array[FMK_MASS].high = 2;
  array[FMK_POSITION].role = array[FMK_VELOCITY].role = FM_ROLE_IN_PLACE;
  /* Multiplying by dt is exact. The velocity rounds in the division and the sum, the position once
   * more, and the reference once; each errs by a roundoff of the sum of the terms' magnitudes. */
  array[FMK_VELOCITY].bound.relative = 3 * fm_roundoff(FM_F32);
  array[FMK_POSITION].bound.relative = 4 * fm_roundoff(FM_F32);
  problem->useful_bytes = (double)n * (10 + 6) * sizeof(float);
  problem->flops = (double)n * 3 * 5;
  return FM_OK;
}

static fm_status setup(fm_run *run) {
  state *s = run->state;
  fmk_parse_record("particle", &s->fields.record);
  FM_TRY(
      fmk_fields_create(run, FMK_WRITTEN, "layout", FM_ROLE_IN_PLACE, fm_case_count(run->c, "n")));
  fm_binding slots[FMK_INERTIA];
  for (int k = 0; k < FMK_INERTIA; k++)
    slots[k] = (fm_binding){.field = s->fields.field[FMK_WRITTEN],
                            .entry = s->fields.record.entry[k].name};
  const fm_plan_options options = fmk_plan_options(run->c);
  return fm_plan_create(run->ctx, &fmk_integrate, slots, FMK_INERTIA, &options, &s->plan);
}

static void teardown(fm_run *run) {
  fm_plan_destroy(((state *)run->state)->plan);
  fmk_fields_destroy(run);
}

static fm_status integrate(fm_run *run) {
  return fm_plan_launch(((state *)run->state)->plan, &dt, sizeof dt);
}

static const fm_axis axes[] = {FMK_LAYOUT_AXIS("layout", "soa"), FMK_COUNT_AXIS("2^24"), {0}};

const fm_kernel fmk_field_integrate = {.size = sizeof(fm_kernel),
                                       .name = "field.integrate",
                                       .summary = "on particles: v += dt f / m, then x += dt v",
                                       .impls = "tuned,plain",
                                       .axes = axes,
                                       .state_bytes = sizeof(state),
                                       .describe = describe,
                                       .setup = setup,
                                       .teardown = teardown,
                                       .place = fmk_fields_place,
                                       .run = integrate,
                                       .examples = "layout=soa,aosoa n=1048579",
                                       .large = "layout=aosoa n=57000001"};
