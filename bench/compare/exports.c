/* A comparison for programs: JSON, and JUnit. */
#include "compare/comparison.h"

#include "results/context.h"
#include "results/file.h"
#include "results/formats.h"

#include <fieldmark/main.h>

#include <math.h>

static json_t *number_if(bool exists, double value) {
  return exists && isfinite(value) ? json_real(value) : json_null();
}

static json_t *texts_json(const fmb_texts *texts) {
  json_t *list = json_array();
  for (int k = 0; k < texts->count; k++) json_array_append_new(list, fmb_json_text(texts->at[k]));
  return list;
}

static json_t *case_json(const fmb_judged *j) {
  const fmb_test *t = &j->test;
  return json_pack(
      "{sssssososisisososososos:o}", "name", j->name, "verdict", fmb_ruling_names[j->ruling],
      "old_seconds", number_if(j->seconds[0] > 0, j->seconds[0]), "new_seconds",
      number_if(j->seconds[1] > 0, j->seconds[1]), "old_observations", j->observations[0],
      "new_observations", j->observations[1], "change",
      number_if(fmb_judged_is_timed(j), t->change), "change_low",
      number_if(t->has_interval, t->low), "change_high", number_if(t->has_interval, t->high), "p",
      number_if(t->has_interval, t->p), "change_by_ceiling", number_if(true, j->relative), "note",
      fmb_json_text(j->note ? j->note : ""));
}

void fmb_write_comparison_json(FILE *out, const void *user) {
  const fmb_comparison *c = user;
  json_t *counts = json_object(), *cases = json_array();
  for (fmb_ruling ruling = 0; ruling < FMB_RULINGS; ruling++)
    json_object_set_new(counts, fmb_ruling_names[ruling],
                        json_integer(fmb_comparison_count(c, ruling)));
  for (int k = 0; k < c->count; k++) json_array_append_new(cases, case_json(&c->at[k]));
  json_t *all = json_pack("{sisisfsfsosososo}", "fieldmark_format", FMB_FORMAT, "exit_code",
                          fmb_comparison_exit_code(c), "threshold", c->threshold, "significance",
                          FMB_ALPHA, "differences", texts_json(&c->differences), "notes",
                          texts_json(&c->notes), "counts", counts, "cases", cases);
  fmb_write_json(out, all);
  json_decref(all);
}

void fmb_write_comparison_junit(FILE *out, const void *user) {
  const fmb_comparison *c = user;
  const bool is_empty = fmb_comparison_exit_code(c) == FM_EXIT_USAGE;
  int findings = is_empty;
  for (int k = 0; k < c->count; k++) findings += c->at[k].ruling <= FMB_SLOWER;
  const int files = c->passed_over.count,
            skipped = files + fmb_comparison_count(c, FMB_INCONCLUSIVE);
  fmb_junit_head(out, "compare", (int[]){c->count + is_empty + files, findings, skipped});
  for (int k = 0; k < files; k++) fmb_junit_case(out, "file", FMV_SKIP, c->passed_over.at[k]);
  if (is_empty) fmb_junit_case(out, "compare", FMV_FAIL, "nothing could be compared");
  for (const fmb_judged *j = c->at; j < c->at + c->count; j++) {
    const fmb_cells cells = fmb_judged_cells(c, j);
    char *message = fmb_format("%s %s%s%s%s %s", fmb_ruling_names[j->ruling], cells.at[FMB_CHANGE],
                               j->test.has_interval ? " (" : "", cells.at[FMB_INTERVAL],
                               j->test.has_interval ? ")" : "", j->note ? j->note : "");
    fmb_junit_case(out, j->name,
                   j->ruling <= FMB_SLOWER         ? FMV_FAIL
                   : j->ruling == FMB_INCONCLUSIVE ? FMV_SKIP
                                                   : FMV_PASS,
                   message);
    free(message);
  }
  fmb_junit_tail(out);
}
