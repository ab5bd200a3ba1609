/* Whether a history's latest runs are worse than the earlier ones: the verdict of history --check.
 */
#ifndef FMB_LATEST_H
#define FMB_LATEST_H

#include "compare/history.h"

/* It starts zeroed. */
typedef struct fmb_latest {
  int worse, waived; /* events that bear on the latest runs */
  int judged;        /* cases of those runs that had something to be held against */
  fmb_texts doubts;  /* a sentence for each thing that forbids an all-clear */
  fmb_texts notes;   /* and for each that was left out */
} fmb_latest;

/* Whether a series' machine has a run within a day of the history's newest. Only then is the
 * series judged. */
bool fmb_series_is_active(const fmb_history *history, const fmb_series *series);

/* Takes in one series and its events. */
void fmb_latest_add(fmb_latest *latest, const fmb_history *history, const fmb_series *series,
                    const fmb_criteria *criteria, const fmb_event *events, int count);

/* After the last series: takes in the files that could not be read, or were left out. */
void fmb_latest_finish(fmb_latest *latest, const fmb_history *history, const fmb_sources *sources);

int fmb_latest_exit_code(const fmb_latest *latest);
void fmb_latest_clear(fmb_latest *latest);

/* "node7, NVIDIA H200", with its program or "verification" where it has one; to be freed. */
char *fmb_series_title(const fmb_series *series);

#endif
