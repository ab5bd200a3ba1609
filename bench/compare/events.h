/* The two kinds of search behind fmb_series_events. */
#ifndef FMB_EVENTS_H
#define FMB_EVENTS_H

#include "compare/history.h"

/* The search of one series. */
typedef struct fmb_search {
  const fmb_series *series;
  double alpha; /* the chance of a false step or drift in one case */
  fmb_event *events;
  int count;
} fmb_search;

/* Adds an event between two readings of a track; `before` may be NULL. */
fmb_event *fmb_search_add(fmb_search *search, fmb_event_kind kind, const fmb_track *track,
                          const fmb_reading *before, const fmb_reading *after);

/* Adds a case's steps and drifts past its threshold. */
void fmb_search_changes(fmb_search *search, const fmb_track *track, fmb_rule rule);

#endif
