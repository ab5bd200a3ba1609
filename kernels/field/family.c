#include "field/family.h"

#include <stdlib.h>

double fmk_add_entries(fm_problem *problem, const fm_record *record, const bool *chosen,
                       fm_role role, unsigned flags, int64_t n) {
  double bytes = 0;
  for (int k = 0; k < record->count; k++) {
    const fm_entry *entry = &record->entry[k];
    if (chosen && !chosen[k]) continue;
    fm_array *array = fm_problem_add(problem, entry->name, role, entry->type, 3,
                                     (int64_t[]){n, entry->rows, entry->columns});
    array->flags = flags;
    bytes += fm_array_bytes(array);
  }
  return bytes;
}

fm_status fmk_fields_create(fm_run *run, int which, const char *axis, fm_role role, int64_t n) {
  fmk_fields *fields = run->state;
  if (!fields->record.count) fm_case_record(run->c, "record", &fields->record);
  for (int k = 0; k < run->problem->array_count; k++) {
    const fm_array *array = &run->problem->array[k];
    if (!(array->flags & FM_ARRAY_PLACED) || !(array->role & role)) continue;
    fields->home[k].field = which;
    fields->home[k].entry = (int)strtol(array->name + 1, NULL, 10);
  }
  fields->options[which] = fm_case_layout(run->c, axis);
  FM_TRY(fm_field_create(run->ctx, fields->record.entry, fields->record.count,
                         &fields->options[which], &fields->field[which]));
  return fm_field_resize(fields->field[which], n);
}

void fmk_fields_place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const fmk_fields *fields = run->state;
  int which = fields->home[array].field;
  placement->base = fm_field_data(fields->field[which]);
  placement->capacity = fm_field_capacity(fields->field[which]);
  placement->record = &fields->record;
  placement->layout = fields->options[which].layout;
  placement->lanes = fields->options[which].lanes;
  placement->entry = fields->home[array].entry;
  placement->first[0] = fields->first;
}

void fmk_fields_destroy(fm_run *run) {
  fmk_fields *fields = run->state;
  fm_field_destroy(fields->field[FMK_READ]);
  fm_field_destroy(fields->field[FMK_WRITTEN]);
}
