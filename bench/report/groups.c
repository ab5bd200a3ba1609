#include "report/groups.h"

void fmb_group_add(fmb_group *group, const fmb_stored_case *c) {
  *FMB_GROW(group->cases, group->count) = c; /* NOLINT(bugprone-sizeof-expression) */
}

void fmb_groups_add(fmb_groups *groups, char *key, const fmb_stored_case *c) {
  if (!groups->count) groups->positions = fmb_must(json_object());
  const json_t *position = groups->count ? json_object_get(groups->positions, key) : NULL;
  if (!position) json_object_set_new_nocheck(groups->positions, key, json_integer(groups->count));
  fmb_group *group =
      position ? &groups->at[json_integer_value(position)] : FMB_GROW(groups->at, groups->count);
  free(group->key);
  group->key = key;
  fmb_group_add(group, c);
}

void fmb_groups_clear(fmb_groups *groups) {
  for (int k = 0; k < groups->count; k++) {
    free(groups->at[k].key);
    free(groups->at[k].cases);
  }
  free(groups->at);
  json_decref(groups->positions);
}

static int by_measure(const void *a, const void *b, void *measure) {
  double left = (*(fmb_measure_of *)measure)(*(const fmb_stored_case *const *)a),
         right = (*(fmb_measure_of *)measure)(*(const fmb_stored_case *const *)b);
  return (left > right) - (left < right);
}

void fmb_group_sort(const fmb_group *group, fmb_measure_of measure) {
  qsort_r(group->cases, (size_t)group->count, sizeof(void *), by_measure, &measure);
}

fmb_naming fmb_naming_of_cases(const fmb_group *group) {
  const char **names = fmb_must(calloc((size_t)group->count + 1, sizeof *names));
  for (int k = 0; k < group->count; k++) names[k] = group->cases[k]->name;
  const fmb_naming naming = fmb_naming_of(names, group->count);
  free(names);
  return naming;
}

fmb_naming fmb_naming_of_file(const fmb_stored *stored) {
  if (stored->origin != FMB_FIELDMARK) return (fmb_naming){0};
  return FMB_NAMING_OF(stored->cases, stored->count, name);
}
