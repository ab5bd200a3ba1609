/* The two kinds of search behind fmb_series_events. */
#ifndef FMB_EVENTS_H
#define FMB_EVENTS_H

#include "compare/history.h"
#include "compare/trend.h"

/* The search of one series. */
typedef struct fmb_search {
  const fmb_series *series;
  double alpha;      /* the chance of a false step or drift in one case */
  fmb_noise typical; /* of its cases; without degrees of freedom if they are too few */
  fmb_event *events;
  int count;
} fmb_search;

/* Adds an event between two readings of a track; `before` may be NULL. */
fmb_event *fmb_search_add(fmb_search *search, fmb_event_kind kind, const fmb_track *track,
                          const fmb_reading *before, const fmb_reading *after);

/* How much the cases of a series differ in their change from one recent point to the next. */
fmb_noise fmb_typical_noise(const fmb_series *series);

/* Adds a case's steps and drifts past its threshold. */
void fmb_search_changes(fmb_search *search, const fmb_track *track, fmb_rule rule);

#endif
