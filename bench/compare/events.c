/* When cases failed, recovered, went missing and came back. changes.c finds steps and drifts. */
#include "compare/events.h"

#include "compare/comparison.h"

#include <math.h>
#include <string.h>

const char *const fmb_event_names[FMB_EVENT_KINDS] = {"step",      "drift",        "began to fail",
                                                      "recovered", "went missing", "came back"};

enum { HABIT_POINTS = 20 }; /* over which a case shows whether it runs every time */

static const char *changed_fact(const fmb_reading *before, const fmb_reading *after) {
  for (const struct fmb_fact *fact = fmb_facts; fact->key; fact++)
    if (fmb_fact_differs(before->context, after->context, fact->key)) return fact->label;
  return NULL;
}

fmb_event *fmb_search_add(fmb_search *search, fmb_event_kind kind, const fmb_track *track,
                          const fmb_reading *before, const fmb_reading *after) {
  fmb_event *event = FMB_GROW(search->events, search->count);
  *event = (fmb_event){.kind = kind,
                       .name = track->name,
                       .before = before ? before->point : -1,
                       .after = after->point,
                       .also = before ? changed_fact(before, after) : NULL,
                       .reason = after->reason};
  return event;
}

/* Whether a case that ran at reading k, and not at the next point, is one that runs only now and
 * then, as a weekly suite does: more than once, but at no more than half of the recent points. */
static bool is_occasional(const fmb_track *track, int k) {
  const int next = track->at[k].point + 1;
  int runs = 0, earliest = next;
  for (; k >= 0 && track->at[k].point >= next - HABIT_POINTS; k--) {
    if (track->at[k].verdict == FMV_SKIP) continue;
    runs++;
    earliest = track->at[k].point;
  }
  return runs > 1 && 2 * runs <= next - earliest + 1;
}

/* Adds an event if the case ran at reading k, and should have run at the next point but did not. */
static bool goes_missing(fmb_search *search, const fmb_track *track, int k, const char *waiver) {
  const fmb_reading *last = &track->at[k],
                    absent = {.point = last->point + 1, .context = last->context};
  const bool is_listed = k + 1 < track->count && last[1].point == absent.point;
  if (absent.point == search->series->count) return false;
  if (is_listed ? last[1].verdict != FMV_SKIP : is_occasional(track, k)) return false;
  fmb_event *event =
      fmb_search_add(search, FMB_WENT_MISSING, track, last, is_listed ? last + 1 : &absent);
  event->waiver = waiver;
  event->is_current = absent.point == search->series->count - 1;
  return true;
}

const char *fmb_track_removal(const fmb_series *series, const fmb_track *track, fmb_rule rule) {
  static const char word[] = "removed";
  const bool is_absent = track->at[track->count - 1].point < series->count - 1;
  const bool says_so = rule.waiver && strncasecmp(rule.waiver, word, strlen(word)) == 0;
  return is_absent && says_so ? rule.waiver : NULL;
}

static void search_verdicts(fmb_search *search, const fmb_track *track, fmb_rule rule) {
  const fmb_reading *last = NULL; /* that was no skip */
  int failure = -1;               /* the event with which it began to fail, while it does */
  bool is_missing = false;
  for (int k = 0; k < track->count; k++) {
    const fmb_reading *reading = &track->at[k];
    if (reading->verdict == FMV_SKIP) continue;
    if (reading->verdict == FMV_FAIL && failure < 0) {
      failure = search->count;
      fmb_search_add(search, FMB_BEGAN_TO_FAIL, track, last, reading);
    } else if (reading->verdict == FMV_PASS && failure >= 0) {
      failure = -1;
      fmb_search_add(search, FMB_RECOVERED, track, last, reading);
    } else if (is_missing) {
      fmb_search_add(search, FMB_CAME_BACK, track, last, reading);
    }
    is_missing = goes_missing(search, track, k, rule.waiver);
    last = reading;
  }
  if (failure < 0) return;
  search->events[failure].is_current = true;
  search->events[failure].waiver = fmb_track_removal(search->series, track, rule);
}

fmb_event *fmb_series_events(const fmb_series *series, const fmb_criteria *criteria, int *count) {
  fmb_search search = {.series = series,
                       .alpha = FMB_ALPHA / fmax(series->track_count, 1),
                       .typical = fmb_typical_noise(series)};
  for (const fmb_track *t = series->tracks; t < series->tracks + series->track_count; t++) {
    if (!fmb_criteria_include(criteria, t->name)) continue;
    const fmb_rule rule = fmb_criteria_rule(criteria, t->name);
    search_verdicts(&search, t, rule);
    if (series->is_timed) fmb_search_changes(&search, t, rule);
  }
  *count = search.count;
  return search.events;
}
