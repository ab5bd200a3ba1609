#include "field/update.h"

#include "field/family.h"

typedef struct pattern {
  fm_record record;
  bool read[FM_MAX_ENTRIES], write[FM_MAX_ENTRIES];
  bool at_random;
} pattern;

typedef struct state {
  fmk_fields fields;
  fm_view views[FM_MAX_SLOTS];
  int slots;
  const fm_element_kernel *kernel;
  fmk_update_args args;
} state;

static fm_status pattern_of(const fm_case *c, pattern *p) {
  fm_case_record(c, "record", &p->record);
  p->at_random = fm_case_is(c, "access", "random");
  FM_TRY(fm_case_entries(c, "read", p->record.count, p->read));
  return fm_case_entries(c, "write", p->record.count, p->write);
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  pattern p;
  FM_TRY(pattern_of(c, &p));
  int64_t n = fm_case_count(c, "n");
  FM_REQUIRE(!fm_case_is(c, "write", "none"),
             "it must write an entry, or there is nothing to check");
  fmk_add_entries(problem, &p.record, NULL, FM_ROLE_IN, FM_ARRAY_PLACED, n);
  int touched = 0;
  for (int k = 0; k < p.record.count; k++) {
    if (p.write[k]) problem->array[k].role = FM_ROLE_IN_PLACE;
    problem->useful_bytes += fm_array_bytes(&problem->array[k]) * (p.write[k] ? 2 : p.read[k]);
    touched += p.read[k] || p.write[k];
  }
  FM_REQUIRE(touched < FM_MAX_SLOTS, "it touches %d entries; the limit is %d", touched,
             FM_MAX_SLOTS - 1);
  if (p.at_random) {
    fm_array *index = fm_problem_add(problem, "index", FM_ROLE_IN, FM_I64, 1, &n);
    index->input = FM_INPUT_PERMUTATION;
    problem->useful_bytes += fm_array_bytes(index);
  }
  return FM_OK;
}

/* Appends the components of the slots in a mask, and returns the new length, even past the room. */
static int64_t list_components(state *s, uint32_t slots, int64_t length) {
  for (int slot = 0; slot < s->slots; slot++) {
    const fm_view *view = &s->views[slot];
    for (int64_t k = 0; slots >> slot & 1 && k < view->extent[1] * view->extent[2]; k++, length++)
      if (length < FMK_MOST_COMPONENTS)
        s->args.component[length] =
            (fmk_component){(uint8_t)slot, (uint8_t)fm_type_size(view->type),
                            (uint8_t)(k % view->extent[1]), (uint8_t)(k / view->extent[1])};
  }
  return length;
}

static fm_status setup(fm_run *run) {
  state *s = run->state;
  pattern p;
  FM_TRY(pattern_of(run->c, &p));
  FM_TRY(
      fmk_fields_create(run, FMK_WRITTEN, "layout", FM_ROLE_IN_PLACE, fm_case_count(run->c, "n")));
  for (int k = 0; k < p.record.count; k++) {
    if (!p.read[k] && !p.write[k]) continue;
    s->args.read |= (uint32_t)p.read[k] << s->slots;
    s->args.write |= (uint32_t)p.write[k] << s->slots;
    FM_TRY(fm_field_entry_at(s->fields.field[FMK_WRITTEN], k, &s->views[s->slots++]));
  }
  int64_t reads = list_components(s, s->args.read, 0),
          all = list_components(s, s->args.write, reads);
  s->args.reads = (int)reads;
  s->args.writes = (int)(all - reads);
  s->kernel = fm_case_is(run->c, "impl", "tuned") && all <= FMK_MOST_COMPONENTS
                  ? &fmk_update_components
                  : &fmk_update_entries;
  s->args.index_slot = p.at_random ? s->slots : -1;
  if (p.at_random) s->views[s->slots++] = run->array[p.record.count];
  return FM_OK;
}

static fm_status update(fm_run *run) {
  const state *s = run->state;
  return fm_launch(run->ctx, s->kernel, s->views->extent[0], s->views, s->slots, &s->args,
                   sizeof s->args);
}

static const fm_axis axes[] = {
    FMK_RECORD_AXIS,
    FMK_LAYOUT_AXIS("layout", "soa"),
    FMK_COUNT_AXIS("2^24"),
    {.name = "read", .kind = FM_AXIS_ENTRIES, .default_value = "all", .awkward = "all,0,1+3"},
    {.name = "write", .kind = FM_AXIS_ENTRIES, .default_value = "0", .awkward = "all,0,1+2"},
    {.name = "access", .default_value = "ordered", .choices = "ordered,random"},
    {0}};

const fm_kernel fmk_field_update = {
    FMK_FIELD_KERNEL,
    .name = "field.update",
    .summary = "reads the entries `read` and updates the entries `write`",
    .impls = "tuned,plain",
    .axes = axes,
    .state_bytes = sizeof(state),
    .describe = describe,
    .setup = setup,
    .run = update,
    .examples = "record=16x16i16+f32 layout=aos n=100 read=0 write=1"};
