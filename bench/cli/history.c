#include "cli/session.h"

#include "compare/history.h"
#include "results/context.h"
#include "results/file.h"
#include "results/units.h"

static json_t *series_json(const fmb_series *series, const fmb_step *steps, int count) {
  json_t *list = json_array();
  for (const fmb_step *s = steps; count--; s++)
    json_array_append_new(
        list, json_pack("{sssosos:ssfsfsfsiss?}", "name", s->name, "commit",
                        fmb_json_text(series->points[s->after].label), "previous_commit",
                        fmb_json_text(series->points[s->before].label), "date",
                        fmb_text_of(series->points[s->after].side.context, "date"), "old_seconds",
                        s->seconds[0], "new_seconds", s->seconds[1], "change",
                        s->seconds[1] / s->seconds[0] - 1, "runs_after", s->runs_after,
                        "also_changed", fmb_step_also(series, s)));
  return json_pack("{sssiso}", "machine", series->machine, "commits", series->count, "steps", list);
}

static void print_series(const fmb_series *series, const fmb_step *steps, int count) {
  fmb_write_plain(stdout, *series->machine ? series->machine : "An unnamed machine");
  printf(": %d step(s) in %d commit(s)\n", count, series->count);
  for (const fmb_step *s = steps; count--; s++) {
    const char *also = fmb_step_also(series, s);
    char *line =
        fmb_format("  %s %+7.1f%% %10s to %10s  at %s, after %s  %s%s%s%s%s",
                   s->seconds[1] > s->seconds[0] ? "slower" : "faster",
                   100 * (s->seconds[1] / s->seconds[0] - 1), fmb_time_text(s->seconds[0]).text,
                   fmb_time_text(s->seconds[1]).text, series->points[s->after].label,
                   series->points[s->before].label, s->name, also ? " [the " : "", also ? also : "",
                   also ? " changed too]" : "", s->runs_after == 1 ? " [one run only]" : "");
    fmb_write_plain(stdout, line);
    putchar('\n');
    free(line);
  }
}

fm_status fmb_show_history(fmb_session *session) {
  const fmb_options *options = &session->options;
  FM_REQUIRE(options->operands.count, "history needs a folder of results");
  fmb_sources sources = {0};
  fmb_history history = {0};
  fm_status status = fmb_sources_find(&sources, options->operands.at, options->operands.count);
  if (status == FM_OK) status = fmb_history_load(&sources, options->by_model, &history);
  fmb_sources_warn(&sources);
  if (status == FM_OK && !history.count)
    status = FM_FAIL(FM_ERROR_FORMAT, "%s holds no timings", *options->operands.at);
  json_t *all = json_pack("{sis[]s[]}", "fieldmark_format", FMB_FORMAT, "machines", "notes");
  for (int k = 0; k < sources.passed_over.count; k++)
    json_array_append_new(json_object_get(all, "notes"), fmb_json_text(sources.passed_over.at[k]));
  for (int k = 0, count; status == FM_OK && k < history.count; k++) {
    fmb_step *steps = fmb_series_steps(&history.at[k], options->threshold / 100, &count);
    if (options->json)
      json_array_append_new(json_object_get(all, "machines"),
                            series_json(&history.at[k], steps, count));
    else
      print_series(&history.at[k], steps, count);
    free(steps);
  }
  if (status == FM_OK && options->json) fmb_write_json(stdout, all);
  json_decref(all);
  fmb_history_clear(&history);
  fmb_sources_clear(&sources);
  return status;
}
