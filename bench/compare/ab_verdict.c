#include "compare/ab_verdict.h"

#include "common/file.h"
#include "common/json_members.h"
#include "results/load.h"

#include <fieldmark/main.h>

#include <math.h>
#include <string.h>

/* The name does not end in .json, because every such file in a folder is taken for a result. */
char *fmb_ab_verdict_path(const char *folder) {
  return fmb_format("%s/ab.verdict", folder);
}

fm_status fmb_ab_verdict_save(const char *path, const fmb_comparison *comparison, int exit_code) {
  json_t *root = fmb_comparison_json(comparison), *row;
  json_object_set_new(root, "exit_code", json_integer(exit_code));
  json_object_set_new(root, "doubts", fmb_json_texts(&comparison->doubts));
  size_t k;
  json_array_foreach(json_object_get(root, "cases"), k, row) {
    json_object_set_new(row, "in_both", json_boolean(comparison->at[k].is_in_both));
    json_object_set_new(row, "passes_in_both", json_boolean(comparison->at[k].passes_in_both));
  }
  const fm_status status = fmb_file_write(path, fmb_write_json, root);
  json_decref(root);
  return status;
}

static void read_texts(const json_t *root, const char *key, fmb_texts *texts) {
  json_t *text;
  size_t k;
  json_array_foreach(json_object_get(root, key), k, text) {
    if (json_is_string(text)) fmb_texts_add(texts, "%s", json_string_value(text));
  }
}

/* FMB_RULINGS if no ruling has the name. */
static fmb_ruling ruling_named(const char *name) {
  fmb_ruling ruling = 0;
  while (ruling < FMB_RULINGS && strcmp(name, fmb_ruling_names[ruling]) != 0) ruling++;
  return ruling;
}

static fmb_judged read_case(const json_t *row, fmb_ab_verdict *verdict) {
  const json_t *relative = json_object_get(row, "change_by_ceiling");
  fmb_judged judged = {
      .name = fmb_format("%s", fmb_text_of(row, "name")),
      .note = fmb_format("%s", fmb_text_of(row, "note")),
      .rule.threshold = fmb_number_of(row, "threshold"),
      .ruling = ruling_named(fmb_text_of(row, "verdict")),
      .is_in_both = json_is_true(json_object_get(row, "in_both")),
      .passes_in_both = json_is_true(json_object_get(row, "passes_in_both")),
      .seconds = {fmb_number_of(row, "old_seconds"), fmb_number_of(row, "new_seconds")},
      .test = {.has_interval = json_is_number(json_object_get(row, "change_high")),
               .change = fmb_number_of(row, "change"),
               .low = fmb_number_of(row, "change_low"),
               .high = fmb_number_of(row, "change_high")},
      .relative = json_is_number(relative) ? json_number_value(relative) : NAN};
  if (json_is_string(json_object_get(row, "waiver"))) {
    fmb_texts *waivers = &verdict->criteria.waivers;
    fmb_texts_add(waivers, "%s", fmb_text_of(row, "waiver"));
    judged.rule.waiver = waivers->at[waivers->count - 1];
  }
  return judged;
}

/* Returns whether the file is whole, and its exit code fits its cases. */
static bool read_verdict(const json_t *root, fmb_ab_verdict *verdict) {
  fmb_comparison *comparison = &verdict->comparison;
  json_t *cases = json_object_get(root, "cases"), *row;
  const json_t *exit_code = json_object_get(root, "exit_code");
  if (!json_is_array(cases) || !json_is_integer(exit_code)) return false;
  verdict->exit_code = (int)json_integer_value(exit_code);
  if (verdict->exit_code != json_integer_value(exit_code)) return false;
  verdict->criteria.threshold = fmb_number_of(root, "threshold");
  if (verdict->criteria.threshold <= 0) return false;
  read_texts(root, "differences", &comparison->differences);
  read_texts(root, "notes", &comparison->notes);
  read_texts(root, "doubts", &comparison->doubts);
  size_t k;
  json_array_foreach(cases, k, row) {
    const fmb_judged judged = read_case(row, verdict);
    *FMB_GROW(comparison->at, comparison->count) = judged;
    if (judged.ruling == FMB_RULINGS) return false;
  }
  return verdict->exit_code == FM_EXIT_FINDING ||
         verdict->exit_code == fmb_comparison_exit_code(comparison);
}

fm_status fmb_ab_verdict_load(const char *path, fmb_ab_verdict *verdict) {
  *verdict = (fmb_ab_verdict){.comparison = {.criteria = &verdict->criteria,
                                             .origin = FMB_FIELDMARK,
                                             .is_interleaved = true}};
  char *text = NULL;
  FM_TRY(fmb_file_read(path, FMB_MOST_RESULT_BYTES, &text));
  json_t *root = json_loads(text, 0, NULL);
  const bool is_sound = read_verdict(root, verdict);
  json_decref(root);
  free(text);
  return is_sound ? FM_OK : FM_FAIL(FM_ERROR_FORMAT, "%s is damaged", path);
}

void fmb_ab_verdict_clear(fmb_ab_verdict *verdict) {
  fmb_comparison_clear(&verdict->comparison);
  fmb_criteria_clear(&verdict->criteria);
}
