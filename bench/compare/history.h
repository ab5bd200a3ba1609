/* Results over many commits, for each machine apart. */
#ifndef FMB_HISTORY_H
#define FMB_HISTORY_H

#include "compare/side.h"
#include "results/sources.h"

/* Runs in a row of one commit, on one set-up. */
typedef struct fmb_point {
  char *label; /* the commit, or else the file */
  fmb_side side;
} fmb_point;

typedef struct fmb_series {
  char *machine;
  fmb_point *points; /* by date */
  int count;
  const char *last_path[2]; /* of its latest run without a hardware evaluation, and with one */
} fmb_series;

typedef struct fmb_history {
  fmb_series *at;
  int count;
} fmb_history;

/* Takes the timings among the files, whose paths it borrows. A machine is a host and its GPU, or
 * with `by_model` just their models. Clear it even if this fails. */
fm_status fmb_history_load(fmb_sources *sources, bool by_model, fmb_history *history);
void fmb_history_clear(fmb_history *history);

typedef struct fmb_step {
  const char *name;
  int before, after; /* the last point at the old level, and the first at the new */
  double seconds[2]; /* the levels */
  int runs_after;
} fmb_step;

/* The steps of all cases past the threshold, a ratio, in the order of the cases; to be freed. */
fmb_step *fmb_series_steps(const fmb_series *series, double threshold, int *count);

/* What else changed at a step, such as the driver; NULL if nothing did. */
const char *fmb_step_also(const fmb_series *series, const fmb_step *step);

#endif
