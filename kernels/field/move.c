/* The kernels that move a field's entries. Inputs come first, then outputs, then any index. */
#include "field/family.h"
#include "field/plain.h"

#include <inttypes.h>

enum { IN_A_FIELD = FM_ARRAY_PLACED, A_WHOLE_FIELD = FM_ARRAY_PLACED | FM_ARRAY_OWNS_PADDING };

/* Views of each side's entries, whether they are in a field or packed. */
typedef struct state {
  fmk_fields fields;
  fm_view side[2][FM_MAX_ENTRIES];
  int entries;
} state;

static bool is_plain(const fm_run *run) {
  return fm_case_is(run->c, "impl", "plain");
}

static bool is_indexed(const fm_kernel *kernel) {
  return kernel == &fmk_field_gather || kernel == &fmk_field_scatter;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  fm_record record;
  fm_case_record(c, "record", &record);
  int64_t n = fm_case_count(c, "n");
  problem->useful_bytes = fmk_add_entries(problem, &record, NULL, FM_ROLE_IN,
                                          c->kernel == &fmk_field_unpack ? 0 : IN_A_FIELD, n);
  problem->useful_bytes += fmk_add_entries(problem, &record, NULL, FM_ROLE_OUT,
                                           c->kernel == &fmk_field_pack ? 0 : A_WHOLE_FIELD, n);
  if (!is_indexed(c->kernel)) return FM_OK;
  fm_array *index = fm_problem_add(problem, "index", FM_ROLE_IN, FM_I64, 1, &n);
  index->input = FM_INPUT_PERMUTATION;
  problem->useful_bytes += fm_array_bytes(index);
  return FM_OK;
}

static fm_status setup(fm_run *run) {
  state *s = run->state;
  int64_t n = fm_case_count(run->c, "n");
  bool has_two_layouts = *fm_case_text(run->c, "from");
  s->entries = run->problem->array_count / 2;
  s->fields.first = fm_case_count(run->c, "first");
  for (int side = FMK_READ; side <= FMK_WRITTEN; side++) {
    int first = side * s->entries;
    const fm_array *array = &run->problem->array[first];
    if (array->flags & FM_ARRAY_PLACED)
      FM_TRY(fmk_fields_create(run, side,
                               !has_two_layouts   ? "layout"
                               : side == FMK_READ ? "from"
                                                  : "to",
                               array->role, n));
    for (int k = 0; k < s->entries; k++) {
      fm_view *view = &s->side[side][k];
      *view = run->array[first + k];
      if (!s->fields.field[side]) continue;
      FM_TRY(fm_field_entry_at(s->fields.field[side], s->fields.home[first + k].entry, view));
      FM_TRY(fm_view_slice(*view, 0, s->fields.first, n, view));
    }
  }
  return FM_OK;
}

static fm_status run_move(fm_run *run) {
  const state *s = run->state;
  const fm_kernel *kernel = run->c->kernel;
  const fm_view *index = is_indexed(kernel) ? &run->array[run->problem->array_count - 1] : NULL;
  fm_field *dst = s->fields.field[FMK_WRITTEN];
  const fm_field *src = s->fields.field[FMK_READ];
  if (is_plain(run))
    return fmk_plain_move(run->ctx, s->side[FMK_WRITTEN], s->side[FMK_READ], s->entries, index,
                          kernel == &fmk_field_scatter);
  if (index)
    return (kernel == &fmk_field_gather ? fm_field_gather : fm_field_scatter)(dst, src, *index);
  if (kernel == &fmk_field_pack) return fm_field_pack(s->side[FMK_WRITTEN], src);
  if (kernel == &fmk_field_unpack) return fm_field_unpack(dst, s->side[FMK_READ]);
  if (kernel == &fmk_field_copy_entry)
    return fm_copy(run->ctx, *s->side[FMK_WRITTEN], *s->side[FMK_READ]);
  return fm_field_copy(dst, src);
}

/* The arrays are the elements [first, n) of the one entry. */
static fm_status describe_entry(const fm_case *c, fm_problem *problem) {
  fm_record record;
  bool chosen[FM_MAX_ENTRIES];
  fm_case_record(c, "record", &record);
  FM_TRY(fm_case_entries(c, "entry", record.count, chosen));
  int64_t n = fm_case_count(c, "n"), first = fm_case_count(c, "first");
  FM_REQUIRE(first <= n, "first %" PRId64 " is beyond n %" PRId64, first, n);
  problem->useful_bytes =
      fmk_add_entries(problem, &record, chosen, FM_ROLE_IN, IN_A_FIELD, n - first);
  problem->useful_bytes +=
      fmk_add_entries(problem, &record, chosen, FM_ROLE_OUT, IN_A_FIELD, n - first);
  problem->extra_bytes = -problem->useful_bytes;
  for (const fm_entry *entry = record.entry; entry < record.entry + record.count; entry++)
    problem->extra_bytes +=
        2.0 * (double)n * entry->rows * entry->columns * fm_type_size(entry->type);
  return FM_OK;
}

/* The inputs are one element of each entry. The library reads them on the host. */
static fm_status describe_fill(const fm_case *c, fm_problem *problem) {
  fm_record record;
  fm_case_record(c, "record", &record);
  fmk_add_entries(problem, &record, NULL, FM_ROLE_IN, 0, 1);
  for (int k = 0; k < record.count && !fm_case_is(c, "impl", "plain"); k++)
    problem->array[k].space = FM_SPACE_HOST;
  problem->useful_bytes =
      fmk_add_entries(problem, &record, NULL, FM_ROLE_OUT, A_WHOLE_FIELD, fm_case_count(c, "n"));
  return FM_OK;
}

static fm_status run_fill(fm_run *run) {
  state *s = run->state;
  const void *values[FM_MAX_ENTRIES];
  for (int k = 0; k < s->entries; k++) values[k] = run->array[k].data;
  if (!is_plain(run)) return fm_field_fill(s->fields.field[FMK_WRITTEN], values);
  for (int k = 0; k < s->entries; k++)
    FM_TRY(
        fm_view_broadcast(run->array[k], 3, s->side[FMK_WRITTEN][k].extent, &s->side[FMK_READ][k]));
  return run_move(run);
}

#define BETWEEN_LAYOUTS                                                                            \
  FMK_RECORD_AXIS, FMK_LAYOUT_AXIS("from", "aos"), FMK_LAYOUT_AXIS("to", "soa"),                   \
      FMK_COUNT_AXIS("2^24")

static const fm_axis copy_axes[] = {BETWEEN_LAYOUTS, {0}};
static const fm_axis entry_axes[] = {
    BETWEEN_LAYOUTS,
    {.name = "entry", .kind = FM_AXIS_ENTRY, .default_value = "0", .awkward = "0,1,3"},
    {.name = "first", .kind = FM_AXIS_COUNT, .default_value = "0", .awkward = "0,1,13,32"},
    {0}};
static const fm_axis axes[] = {
    FMK_RECORD_AXIS, FMK_LAYOUT_AXIS("layout", "soa"), FMK_COUNT_AXIS("2^24"), {0}};

#define MOVE FMK_FIELD_KERNEL, .impls = "tuned,plain", .state_bytes = sizeof(state), .setup = setup
#define ON_EVERY_ENTRY MOVE, .axes = axes, .describe = describe, .run = run_move
#define WIDE_RECORDS "record=7x9f32+u8,12x12f64+f32,16f32+16f32 layout=aos,soa,aosoa8 n=1031"

const fm_kernel fmk_field_copy = {
    MOVE,
    .name = "field.copy",
    .summary = "all entries, from one field to another",
    .axes = copy_axes,
    .describe = describe,
    .run = run_move,
    .examples = "record=particle,f64+3f32+u8+2x2f64+i16 from=all to=all n=5003\n"
                "record=f64+3f32+u8 from=aos,soa to=aos,soa,aosoa8 n=320003\n"
                "record=7x9f32+u8,12x12f64+f32,16f32+16f32 from=aos,soa to=aos,soa,aosoa8 n=1031",
    .large =
        "record=particle from=aos to=aosoa n=57000001\nrecord=3f64 from=soa to=aos n=180000001"};
const fm_kernel fmk_field_copy_entry = {MOVE,
                                        .name = "field.copy_entry",
                                        .summary = "one entry, over the elements [first, n)",
                                        .axes = entry_axes,
                                        .describe = describe_entry,
                                        .run = run_move};
const fm_kernel fmk_field_fill = {MOVE,
                                  .name = "field.fill",
                                  .summary = "sets every element of every entry",
                                  .axes = axes,
                                  .describe = describe_fill,
                                  .run = run_fill,
                                  .examples =
                                      WIDE_RECORDS "\nrecord=f64+3f32+u8 layout=aos n=320003",
                                  .large = "record=3x3f32 layout=aosoa n=120000001"};
const fm_kernel fmk_field_pack = {ON_EVERY_ENTRY, .name = "field.pack",
                                  .summary = "every entry to a packed array",
                                  .examples = WIDE_RECORDS};
const fm_kernel fmk_field_unpack = {ON_EVERY_ENTRY, .name = "field.unpack",
                                    .summary = "every entry from a packed array",
                                    .examples = WIDE_RECORDS};
const fm_kernel fmk_field_gather = {ON_EVERY_ENTRY, .name = "field.gather",
                                    .summary = "out[i] = in[index[i]], for a random permutation"};
const fm_kernel fmk_field_scatter = {ON_EVERY_ENTRY, .name = "field.scatter",
                                     .summary = "out[index[i]] = in[i], for a random permutation"};
