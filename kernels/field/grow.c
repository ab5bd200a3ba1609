/* Growing a field from full capacity. Allocation and zeroing are timed. */
#include "field/family.h"

static int64_t steps_of(const fm_case *c) {
  return c->kernel == &fmk_field_append ? fm_case_count(c, "count") : 1;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  fm_record record;
  fm_case_record(c, "record", &record);
  int64_t n = fm_case_count(c, "n"), added;
  FM_REQUIRE(!__builtin_mul_overflow(fm_case_count(c, "grow"), steps_of(c), &added) &&
                 added < INT64_MAX / 2 && added > 0,
             "it must grow by 1 to 2^62 elements in all");
  unsigned flags = FM_ARRAY_PLACED | FM_ARRAY_MOVES;
  problem->useful_bytes = fmk_add_entries(problem, &record, NULL, FM_ROLE_IN, flags, n);
  double grown = fmk_add_entries(problem, &record, NULL, FM_ROLE_OUT, flags | FM_ARRAY_OWNS_PADDING,
                                 n + added);
  problem->useful_bytes += grown;
  problem->extra_bytes = grown;
  problem->host_paced = true;
  return FM_OK;
}

static fm_status setup(fm_run *run) {
  return fmk_fields_create(run, FMK_WRITTEN, "layout", FM_ROLE_IN_PLACE,
                           fm_case_count(run->c, "n"));
}

static fm_field *field_of(const fm_run *run) {
  return ((const fmk_fields *)run->state)->field[FMK_WRITTEN];
}

static fm_status grow(fm_run *run) {
  int64_t by = fm_case_count(run->c, "grow");
  for (int64_t left = steps_of(run->c); left > 0; left--)
    FM_TRY(fm_field_resize(field_of(run), fm_field_count(field_of(run)) + by));
  return FM_OK;
}

static fm_status shrink(fm_run *run) {
  FM_TRY(fm_field_resize(field_of(run), fm_case_count(run->c, "n")));
  return fm_field_shrink_to_fit(field_of(run));
}

#define GROW_AXES(n, by)                                                                           \
  FMK_RECORD_AXIS, FMK_LAYOUT_AXIS("layout", "soa"), FMK_COUNT_AXIS(n), {                          \
    .name = "grow", .kind = FM_AXIS_COUNT, .default_value = (by), .awkward = "1,32,1000"           \
  }

static const fm_axis resize_axes[] = {GROW_AXES("2^24", "2^23"), {0}};
static const fm_axis append_axes[] = {
    GROW_AXES("2^20", "1024"),
    {.name = "count", .kind = FM_AXIS_COUNT, .default_value = "200", .awkward = "1,2,9"},
    {0}};

#define GROW                                                                                       \
  FMK_FIELD_KERNEL, .impls = "tuned", .state_bytes = sizeof(fmk_fields), .describe = describe,     \
                    .setup = setup, .run = grow, .reset = shrink

const fm_kernel fmk_field_resize = {GROW, .name = "field.resize",
                                    .summary = "grows a full field once", .axes = resize_axes,
                                    .large = "record=particle layout=soa n=40000001 grow=20000000"};
const fm_kernel fmk_field_append = {GROW, .name = "field.append",
                                    .summary = "grows a full field `count` times",
                                    .axes = append_axes};
