#include "compare/history.h"

#include "compare/points.h"
#include "describe/values.h"

#include <string.h>

/* What the first reading of a file learns. */
typedef struct entry {
  int source;
  time_t time;
  char *machine, *program;
  fmb_origin origin;
  bool is_timed;
} entry;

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

static entry entry_of(const fmb_stored *run, int source, bool by_model) {
  char day[FMB_DAY_BYTES];
  const char *program = run->is_ours ? "" : fmk_base_name(fmb_text_of(run->context, "executable"));
  return (entry){.source = source,
                 .time = fmb_run_time(fmb_text_of(run->context, "date"), run->path, day),
                 .machine = machine_of(run->context, by_model),
                 .program = fmb_format("%s", program),
                 .origin = run->origin,
                 .is_timed = run->is_timed};
}

static int machine_order(const entry *a, const entry *b) {
  const int order = strverscmp(a->machine, b->machine);
  if (order) return order;
  return a->origin != b->origin ? (int)a->origin - (int)b->origin : a->is_timed - b->is_timed;
}

static int series_order(const entry *a, const entry *b) {
  const int order = machine_order(a, b);
  return order ? order : strverscmp(a->program, b->program);
}

static int by_series_and_time(const void *left, const void *right) {
  const entry *a = left, *b = right;
  const int order = series_order(a, b);
  if (order) return order;
  return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : a->source - b->source;
}

/* Other projects' programs often use the same names for different cases, so each is a series of its
 * own. But where no program comes twice, they are builds of one, each saved under its own name. */
static void drop_needless_programs(entry *entries, int count) {
  for (int first = 0, end; first < count; first = end) {
    int programs = 1;
    for (end = first + 1; end < count && machine_order(&entries[first], &entries[end]) == 0; end++)
      programs += strcmp(entries[end].program, entries[end - 1].program) != 0;
    if (programs == 1 || programs == end - first)
      for (int k = first; k < end; k++) *entries[k].program = '\0';
  }
}

const fmb_series *fmb_history_series(const fmb_history *history, int k) {
  return k < history->count ? &history->at[k] : &history->verifications[k - history->count];
}

fmb_naming fmb_series_naming(const fmb_series *series) {
  if (series->origin != FMB_FIELDMARK) return (fmb_naming){0};
  return FMB_NAMING_OF(series->tracks, series->track_count, name);
}

const fmb_track *fmb_series_track(const fmb_series *series, const char *name) {
  const json_t *position = json_object_get(series->positions, name);
  return position ? &series->tracks[json_integer_value(position)] : NULL;
}

static int track_position(fmb_series *series, const char *name) {
  const json_t *position = json_object_get(series->positions, name);
  if (position) return (int)json_integer_value(position);
  json_object_set_new_nocheck(series->positions, name, json_integer(series->track_count));
  FMB_GROW(series->tracks, series->track_count)->name = fmb_format("%s", name);
  return series->track_count - 1;
}

/* Until a track is gathered, it has a reading for each run. */
static void add_run(fmb_series *series, fmb_placer *placer, const fmb_stored *run, int source) {
  int *tracks = fmb_must(calloc((size_t)run->count + 1, sizeof *tracks));
  for (int k = 0; k < run->count; k++) tracks[k] = track_position(series, run->cases[k].name);
  const int points = series->count, point = fmb_placer_place(placer, series, run, tracks);
  if (series->count > points) series->points[point].source = source;
  *FMB_GROW(series->members, series->member_count) =
      (fmb_member){source, point, json_incref(run->context)};
  for (int k = 0; k < run->count; k++) {
    const fmb_stored_case *c = &run->cases[k];
    fmb_track *track = &series->tracks[tracks[k]];
    const bool has_passed = c->verdict == FMV_PASS;
    *FMB_GROW(track->at, track->count) =
        (fmb_reading){.point = point,
                      .verdict = c->verdict,
                      .cost = has_passed ? c->seconds : 0,
                      .spread = (float)c->spread,
                      .reason = has_passed ? NULL : fmb_format("%s", c->reason),
                      .context = run->context};
  }
  free(tracks);
  series->last_path[json_object_get(run->root, "hardware") != NULL] = run->path;
}

/* An insertion sort: it keeps the order of a point's runs, and few readings are out of place. */
static void sort_by_point(fmb_track *track) {
  for (int k = 1; k < track->count; k++) {
    const fmb_reading moved = track->at[k];
    int place = k;
    for (; place > 0 && track->at[place - 1].point > moved.point; place--)
      track->at[place] = track->at[place - 1];
    track->at[place] = moved;
  }
}

static int rank_of(fmv_verdict verdict) {
  return verdict == FMV_FAIL ? 2 : verdict == FMV_PASS;
}

/* Makes one reading of a point's runs. `costs` has room for them all. */
static fmb_reading gathered(const fmb_reading *runs, int count, double *costs) {
  fmb_reading all = runs[0];
  for (const fmb_reading *run = runs; run < runs + count; run++) {
    if (run->cost > 0) {
      costs[all.runs.count] = run->cost;
      fmb_sample_add(&all.runs, run->cost);
      all.spread = run->spread;
    }
    if (rank_of(run->verdict) > rank_of(all.verdict)) {
      free(all.reason);
      all.verdict = run->verdict;
      all.reason = run->reason;
    } else if (run > runs) {
      free(run->reason);
    }
  }
  all.cost = all.verdict == FMV_PASS && all.runs.count ? fmb_median(costs, all.runs.count) : 0;
  return all;
}

static void gather(fmb_track *track) {
  double *costs = fmb_must(calloc((size_t)track->count, sizeof *costs));
  int points = 0;
  sort_by_point(track);
  for (int first = 0, end = 0; first < track->count; first = end) {
    while (end < track->count && track->at[end].point == track->at[first].point) end++;
    track->at[points++] = gathered(track->at + first, end - first, costs);
  }
  track->count = points;
  free(costs);
}

static fm_status load_sides(fmb_series *series, fmb_sources *sources) {
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && k < series->member_count; k++) {
    const fmb_member *member = &series->members[k];
    if (member->point < series->count - 2) continue;
    fmb_stored run;
    status = fmb_sources_read(sources, member->source, &run);
    if (status == FM_OK && run.root) fmb_side_add(&series->points[member->point].side, &run);
    fmb_stored_clear(&run);
  }
  return status;
}

static fm_status load_series(fmb_series *series, fmb_sources *sources, entry *entries, int count) {
  *series = (fmb_series){.machine = fmb_format("%s", entries->machine),
                         .program = fmb_format("%s", entries->program),
                         .origin = entries->origin,
                         .is_timed = entries->is_timed,
                         .positions = fmb_must(json_object())};
  fmb_placer placer = {0};
  fm_status status = FM_OK;
  for (entry *e = entries; status == FM_OK && e < entries + count; e++) {
    fmb_stored run;
    status = fmb_sources_read(sources, e->source, &run);
    if (status == FM_OK && !run.root)
      status = FM_FAIL(FM_ERROR_IO, "%s changed while it was read", sources->at[e->source].path);
    if (status == FM_OK) add_run(series, &placer, &run, e->source);
    fmb_stored_clear(&run);
  }
  fmb_placer_finish(&placer, series);
  for (int k = 0; k < series->track_count; k++) gather(&series->tracks[k]);
  return status == FM_OK && series->is_timed ? load_sides(series, sources) : status;
}

static void sort_entries(entry *entries, int count) {
  qsort(entries, (size_t)count, sizeof *entries, by_series_and_time);
  drop_needless_programs(entries, count);
  qsort(entries, (size_t)count, sizeof *entries, by_series_and_time);
}

/* It reads each file twice, so that only one is in memory at a time. */
fm_status fmb_history_load(fmb_sources *sources, bool by_model, fmb_history *history) {
  entry *entries = fmb_must(calloc((size_t)sources->count + 1, sizeof *entries));
  int count = 0;
  fm_status status = FM_OK;
  history->ab = fmb_ab_folders_find(sources);
  for (int k = 0; k < history->ab.paths.count; k++)
    fmb_texts_add(
        &history->left_out,
        "%s holds the runs that ab made of two builds in turn, which are no history. Keep "
        "it apart from one; report compares its two sides.",
        history->ab.paths.at[k]);
  for (int k = 0; status == FM_OK && k < sources->count; k++) {
    if (history->ab.files[k].folder >= 0) continue;
    fmb_stored run;
    status = fmb_sources_read(sources, k, &run);
    if (status == FM_OK && run.root) entries[count++] = entry_of(&run, k, by_model);
    fmb_stored_clear(&run);
  }
  sort_entries(entries, count);
  for (int first = 0, end = 0; status == FM_OK && first < count; first = end) {
    while (end < count && series_order(&entries[first], &entries[end]) == 0) end++;
    fmb_series *series = entries[first].is_timed
                             ? FMB_GROW(history->at, history->count)
                             : FMB_GROW(history->verifications, history->verification_count);
    status = load_series(series, sources, entries + first, end - first);
  }
  for (int k = 0; k < count; k++) {
    free(entries[k].machine);
    free(entries[k].program);
  }
  free(entries);
  return status;
}

static void clear_series(fmb_series *series) {
  for (fmb_point *point = series->points; point < series->points + series->count; point++) {
    free(point->label);
    free(point->commit);
    fmb_side_clear(&point->side);
  }
  for (fmb_track *track = series->tracks; track < series->tracks + series->track_count; track++) {
    for (int k = 0; k < track->count; k++) free(track->at[k].reason);
    free(track->at);
    free(track->name);
  }
  free(series->points);
  free(series->tracks);
  free(series->machine);
  free(series->program);
  json_decref(series->positions);
  for (int k = 0; k < series->member_count; k++) json_decref(series->members[k].context);
  free(series->members);
}

void fmb_history_clear(fmb_history *history) {
  for (int k = 0; k < history->count; k++) clear_series(&history->at[k]);
  for (int k = 0; k < history->verification_count; k++) clear_series(&history->verifications[k]);
  free(history->at);
  free(history->verifications);
  fmb_ab_folders_clear(&history->ab);
  fmb_texts_clear(&history->left_out);
}
