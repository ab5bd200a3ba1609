#include "compare/latest.h"

#include "compare/history_shards.h"
#include "compare/points.h"

#include <fieldmark/main.h>

#include <string.h>
#include <sys/stat.h>

enum {
  DAY = 24 * 3600,
  RECENT_READINGS = 5, /* whose median is a case's recent level */
  MOST_NAMED = 5       /* cases in one note */
};

char *fmb_series_title(const fmb_series *series) {
  const char *kind = series->is_timed ? series->program : "verification";
  return fmb_format("%s%s%s", *series->machine ? series->machine : "An unnamed machine",
                    *kind ? ", " : "", kind);
}

static const fmb_point *last_of(const fmb_series *series) {
  return &series->points[series->count - 1];
}

/* The latest point of all series, or of one machine's. Without dates, the order of files decides.
 */
static const fmb_point *newest_of(const fmb_history *history, const char *machine) {
  const fmb_point *newest = NULL;
  for (int k = 0; k < history->count + history->verification_count; k++) {
    const fmb_series *series = fmb_history_series(history, k);
    const fmb_point *last = last_of(series);
    if (machine && strcmp(series->machine, machine) != 0) continue;
    if (!newest || last->time > newest->time ||
        (last->time == newest->time && last->source > newest->source))
      newest = last;
  }
  return newest;
}

static bool is_recent(const fmb_history *history, const fmb_point *point) {
  return !point->time || newest_of(history, NULL)->time - point->time < DAY;
}

bool fmb_series_is_active(const fmb_history *history, const fmb_series *series) {
  return is_recent(history, last_of(series)) ||
         is_recent(history, newest_of(history, series->machine));
}

/* Whether its machine has run again without it, just when its next run was due. So it is when the
 * timing crashes before it writes a file, and the verification does not. */
static bool is_overdue(const fmb_history *history, const fmb_series *series) {
  const fmb_point *last = last_of(series), *machines = newest_of(history, series->machine);
  if (series->count < 2 || !last[-1].time || newest_of(history, NULL)->time - machines->time >= DAY)
    return false;
  const double silence = difftime(machines->time, last->time),
               interval = difftime(last->time, last[-1].time);
  return silence > DAY / 2.0 && silence > 0.75 * interval && silence < 1.5 * interval;
}

/* The median of the costs before a track's last one; 0 if there are none. */
static double recent_level(const fmb_track *track) {
  double costs[RECENT_READINGS];
  int count = 0;
  for (int k = track->count - 2; k >= 0 && count < RECENT_READINGS; k--)
    if (track->at[k].cost > 0) costs[count++] = track->at[k].cost;
  return count ? fmb_median(costs, count) : 0;
}

static void note_cases(fmb_latest *latest, const fmb_series *series, const char *title,
                       const char *what, fmb_texts *names) {
  if (!names->count) return;
  const int named = names->count < MOST_NAMED ? names->count : MOST_NAMED;
  fmb_naming naming = fmb_series_naming(series);
  char *list = fmb_format("%s", "");
  for (int k = 0; k < named; k++) {
    char *longer =
        fmb_format("%s%s%s", list, k ? "; " : "", fmb_naming_short(&naming, names->at[k]));
    free(list);
    list = longer;
  }
  fmb_texts_add(&latest->notes, "%s: %d case(s) %s: %s%s.", title, names->count, what, list,
                named < names->count ? "; and more" : "");
  free(list);
  fmb_naming_clear(&naming);
  fmb_texts_clear(names);
}

/* Counts the cases that the latest point lets be judged, and names the others. `explained` has the
 * names of those with an event that bears on it. */
static int survey(fmb_latest *latest, const fmb_series *series, const fmb_criteria *criteria,
                  const json_t *explained, const char *title) {
  fmb_texts first_timed = {0}, noisy = {0}, not_run = {0};
  int judged = 0;
  for (const fmb_track *t = series->tracks; t < series->tracks + series->track_count; t++) {
    const fmb_reading *last = &t->at[t->count - 1];
    const bool has_run = last->point == series->count - 1 && last->verdict != FMV_SKIP,
               is_explained = json_object_get(explained, t->name);
    if (!fmb_criteria_include(criteria, t->name)) continue;
    if (!has_run) {
      if (!is_explained && last->point >= series->count - 2) fmb_texts_add(&not_run, "%s", t->name);
      continue;
    }
    const double level = recent_level(t);
    if (last->cost > 0 && level == 0) {
      fmb_texts_add(&first_timed, "%s", t->name);
      continue;
    }
    judged++;
    if (!is_explained && last->cost > level * (1 + fmb_criteria_rule(criteria, t->name).threshold))
      fmb_texts_add(&noisy, "%s", t->name);
  }
  note_cases(latest, series, title, "were skipped or did not run, as before", &not_run);
  note_cases(latest, series, title, "have no earlier time", &first_timed);
  note_cases(latest, series, title, "are past the threshold, but within their own scatter", &noisy);
  return judged;
}

static bool is_failure_of_absent_case(const fmb_series *series, const fmb_event *event) {
  const fmb_track *track = fmb_series_track(series, event->name);
  return event->kind == FMB_BEGAN_TO_FAIL && track->at[track->count - 1].point < series->count - 1;
}

/* Returns the names of the cases with an event that bears on the latest run, to be released. */
static json_t *count_events(fmb_latest *latest, const fmb_series *series, const fmb_event *events,
                            int count, const char *title) {
  json_t *explained = fmb_must(json_object());
  fmb_texts absent = {0};
  int doubtful = 0;
  for (const fmb_event *e = events; e < events + count; e++) {
    if (!e->is_current && !e->is_doubtful) continue;
    json_object_set_new_nocheck(explained, e->name, json_true());
    if (e->waiver)
      latest->waived++;
    else if (e->is_current)
      latest->worse++;
    else
      doubtful++;
    if (!e->waiver && is_failure_of_absent_case(series, e)) fmb_texts_add(&absent, "%s", e->name);
  }
  note_cases(latest, series, title,
             "failed and have not run since (if one is gone for good, give it waive=\"removed\" in "
             "--thresholds)",
             &absent);
  if (doubtful)
    fmb_texts_add(&latest->doubts, "%s: %d step(s) may be noise; another run will tell.", title,
                  doubtful);
  return explained;
}

static void check_shards(fmb_latest *latest, const fmb_series *series, const char *title) {
  bool is_usual;
  char *shards = fmb_series_partial_shards(series, &is_usual);
  if (shards && is_usual)
    fmb_texts_add(&latest->notes, "%s: it only ever runs %s, so the other shards are not judged.",
                  title, shards);
  else if (shards)
    fmb_texts_add(&latest->doubts,
                  "%s: the latest run has only %s. If other hosts ran the rest, give --by-model.",
                  title, shards);
  free(shards);
}

static void check_evidence(fmb_latest *latest, const fmb_history *history, const fmb_series *series,
                           const fmb_criteria *criteria, const json_t *explained,
                           const char *title) {
  check_shards(latest, series, title);
  if (!series->track_count) return; /* its shard is empty */
  if (series->count > 1) {
    const int judged = survey(latest, series, criteria, explained, title);
    latest->judged += judged;
    if (!judged)
      fmb_texts_add(&latest->doubts, "%s: no case of the latest run can be judged.", title);
  } else {
    fmb_texts_add(series->is_timed ? &latest->doubts : &latest->notes,
                  "%s: there is only one point, so nothing to hold it against.%s", title,
                  series->is_timed && history->count > 1
                      ? " If hosts of one kind take turns, give --by-model."
                      : "");
  }
  if (!series->points->time && last_of(series)->time)
    fmb_texts_add(&latest->doubts, "%s: %s has no date, so it may be the latest run.", title,
                  series->points->label);
}

void fmb_latest_add(fmb_latest *latest, const fmb_history *history, const fmb_series *series,
                    const fmb_criteria *criteria, const fmb_event *events, int count) {
  char *title = fmb_series_title(series);
  if (is_overdue(history, series))
    fmb_texts_add(&latest->doubts, "%s: it has no run since %s, though its machine has others.",
                  title, last_of(series)->date);
  if (fmb_series_is_active(history, series)) {
    json_t *explained = count_events(latest, series, events, count, title);
    if (is_recent(history, last_of(series)))
      check_evidence(latest, history, series, criteria, explained, title);
    else
      fmb_texts_add(&latest->notes, "%s: it has no run since %s, and that run's findings stand.",
                    title, last_of(series)->date);
    json_decref(explained);
  } else {
    fmb_texts_add(&latest->notes, "%s: it is not judged, as it has no run since %s.", title,
                  last_of(series)->date);
  }
  free(title);
}

/* By the date that is left in it, one in its path, or else by when it was last written. */
static bool may_be_latest(const fmb_sources *sources, int k, const fmb_point *newest) {
  const fmb_source *source = &sources->at[k];
  if (!newest->time) return k > newest->source;
  char day[FMB_DAY_BYTES];
  struct stat info;
  time_t time = fmb_run_time(source->date, source->path, day);
  if (time && !*source->date) time += DAY / 2; /* a path gives only the day */
  if (!time && stat(source->path, &info) == 0) time = info.st_mtime;
  return !time || time > newest->time - DAY / 2;
}

void fmb_latest_finish(fmb_latest *latest, const fmb_history *history, const fmb_sources *sources) {
  const fmb_point *newest = newest_of(history, NULL);
  for (int k = 0; newest && k < sources->count; k++)
    if (sources->at[k].may_be_lost_run && may_be_latest(sources, k, newest))
      fmb_texts_add(&latest->doubts,
                    "%s was passed over, and may be of the latest run; make it anew, or remove it.",
                    sources->at[k].path);
  for (int k = 0; k < history->left_out.count; k++)
    fmb_texts_add(&latest->doubts, "%s", history->left_out.at[k]);
  if (!latest->judged && !latest->doubts.count)
    fmb_texts_add(&latest->doubts, "No case has both a latest run and an earlier one.");
}

int fmb_latest_exit_code(const fmb_latest *latest) {
  if (latest->worse) return FM_EXIT_FINDING;
  return latest->doubts.count ? FM_EXIT_UNDECIDED : FM_EXIT_OK;
}

void fmb_latest_clear(fmb_latest *latest) {
  fmb_texts_clear(&latest->doubts);
  fmb_texts_clear(&latest->notes);
}
