#include "compare/history.h"

#include <string.h>
#include <time.h>

typedef struct dated {
  time_t time;
  int position;
} dated;

/* ISO 8601, with or without its zone; 0 for anything else. */
static time_t time_of(const char *date) {
  struct tm parts = {0}, zone = {0};
  const char *at = strptime(date, "%Y-%m-%d", &parts);
  if (!at) return 0;
  if (*at && (at = strptime(at + 1, "%H:%M:%S", &parts)))
    strptime(at + strspn(at, ".0123456789"), "%z", &zone);
  return timegm(&parts) - zone.tm_gmtoff;
}

static int by_time(const void *left, const void *right) {
  const dated *a = left, *b = right;
  return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->position - b->position;
}

static char *machine_of(const json_t *context, bool by_model) {
  const json_t *seat = json_array_get(json_object_get(context, "rank_list"), 0);
  const char *facts[] = {by_model ? "" : fmb_text_of(context, "host_name"),
                         fmb_text_of(context, "gpu"), by_model ? "" : fmb_text_of(seat, "gpu_uuid"),
                         fmb_text_of(context, "cpu")};
  char *text = fmb_format("%s", "");
  for (size_t k = 0; k < sizeof facts / sizeof *facts; k++) {
    char *longer = fmb_format("%s%s%s", text, *text && *facts[k] ? ", " : "", facts[k]);
    free(text);
    text = longer;
  }
  return text;
}

static bool continues(const fmb_point *point, const fmb_stored *run, const char *label) {
  for (const struct fmb_fact *fact = fmb_facts; fact->key; fact++)
    if (fmb_fact_differs(point->side.context, run->context, fact->key)) return false;
  return strcmp(point->label, label) == 0;
}

static void add_run(fmb_history *history, const fmb_stored *run, bool by_model) {
  char *machine = machine_of(run->context, by_model);
  const char *commit = fmb_text_of(run->context, "commit"),
             *label = *commit && strcmp(commit, "unknown") != 0 ? commit : run->label;
  int k = 0;
  while (k < history->count && strcmp(history->at[k].machine, machine) != 0) k++;
  fmb_series *series = k < history->count ? &history->at[k] : FMB_GROW(history->at, history->count);
  free(series->machine);
  series->machine = machine;
  if (!series->count || label != commit ||
      !continues(&series->points[series->count - 1], run, label))
    FMB_GROW(series->points, series->count)->label = fmb_format("%s", label);
  fmb_side_add(&series->points[series->count - 1].side, run);
  series->last_path[json_object_get(run->root, "hardware") != NULL] = run->path;
}

/* It reads each file twice, so that only one is in memory at a time. */
fm_status fmb_history_load(fmb_sources *sources, bool by_model, fmb_history *history) {
  dated *files = fmb_must(calloc((size_t)sources->count + 1, sizeof *files));
  int count = 0;
  fm_status status = FM_OK;
  fmb_stored run;
  for (int k = 0; status == FM_OK && k < sources->count; k++) {
    status = fmb_sources_read(sources, k, &run);
    if (status == FM_OK && run.is_timed)
      files[count++] = (dated){time_of(fmb_text_of(run.context, "date")), k};
    fmb_stored_clear(&run);
  }
  qsort(files, (size_t)count, sizeof *files, by_time);
  for (int k = 0; status == FM_OK && k < count; k++) {
    status = fmb_sources_read(sources, files[k].position, &run);
    if (status == FM_OK && run.is_timed) add_run(history, &run, by_model);
    fmb_stored_clear(&run);
  }
  free(files);
  return status;
}

void fmb_history_clear(fmb_history *history) {
  for (int k = 0; k < history->count; k++) {
    fmb_series *series = &history->at[k];
    for (int p = 0; p < series->count; p++) {
      free(series->points[p].label);
      fmb_side_clear(&series->points[p].side);
    }
    free(series->points);
    free(series->machine);
  }
  free(history->at);
}
