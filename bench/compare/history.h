/* Results over many commits or nights, for each machine apart. docs/history.md gives the rules. */
#ifndef FMB_HISTORY_H
#define FMB_HISTORY_H

#include "compare/ab_folder.h"
#include "compare/criteria.h"
#include "compare/side.h"
#include "results/sources.h"

#include <time.h>

enum { FMB_DAY_BYTES = sizeof "2026-03-01" };

/* The runs of one commit in one night: its processes, shards and suites. */
typedef struct fmb_point {
  char *label;  /* for people: its commit if no other point has that, or else its date or file */
  char *commit; /* "" if it is unknown */
  time_t time;  /* of its first run; 0 if that has no date */
  char date[FMB_DAY_BYTES]; /* that day in the run's own zone, as "2026-03-01"; "" if it has none */
  const json_t *context;    /* of its first run */
  int source;               /* which file that is */
  fmb_side side; /* only the last two points of a series of timings have any runs in it */
} fmb_point;

/* One case at one point. */
typedef struct fmb_reading {
  int point;
  fmv_verdict verdict;   /* a failure in any run outranks a pass, and that a skip */
  double cost;           /* the median of its runs, as in metric.h; 0 unless it passed */
  fmb_sample runs;       /* of those that passed */
  float spread;          /* of the repetitions in the last of them, as a ratio */
  char *reason;          /* NULL if it passed */
  const json_t *context; /* of its first run */
} fmb_reading;

/* One case over the points that have it, in their order. */
typedef struct fmb_track {
  char *name;
  fmb_reading *at;
  int count;
} fmb_track;

/* One file of a series. */
typedef struct fmb_member {
  int source, point;
  json_t *context; /* which the points and the readings borrow */
} fmb_member;

typedef struct fmb_series {
  char *machine;
  char *program; /* another project's, where a machine has several; otherwise "" */
  fmb_origin origin;
  bool is_timed;
  fmb_point *points; /* by date */
  int count;
  fmb_track *tracks; /* in the order in which the cases first came */
  int track_count;
  json_t *positions; /* of the tracks, by name */
  fmb_member *members;
  int member_count;
  const char *last_path[2]; /* of its latest run without a hardware evaluation, and with one */
} fmb_series;

typedef struct fmb_history {
  fmb_series *at; /* of timings */
  int count;
  fmb_series *verifications; /* whose readings have no cost */
  int verification_count;
  fmb_ab_folders ab;  /* whose files are in no series */
  fmb_texts left_out; /* a sentence for each of those folders */
} fmb_history;

/* It borrows the files' paths. A machine is a host and its GPU, or with `by_model` just their
 * models. Clear it even if this fails. */
fm_status fmb_history_load(fmb_sources *sources, bool by_model, fmb_history *history);
void fmb_history_clear(fmb_history *history);

/* The series of timings, and then those of verifications. */
const fmb_series *fmb_history_series(const fmb_history *history, int k);

/* Names are shortened among all of a series' cases, so that one which is shown alone still says
 * which of its kernel's cases it is. */
fmb_naming fmb_series_naming(const fmb_series *series);

/* NULL if it has none. */
const fmb_track *fmb_series_track(const fmb_series *series, const char *name);

/* The waiver of a case that was removed on purpose: its reason starts with "removed", and the
 * latest point lacks the case. Only this one ends a failure. Otherwise NULL. */
const char *fmb_track_removal(const fmb_series *series, const fmb_track *track, fmb_rule rule);

typedef enum fmb_event_kind {
  FMB_STEP,
  FMB_DRIFT,
  FMB_BEGAN_TO_FAIL,
  FMB_RECOVERED,
  FMB_WENT_MISSING,
  FMB_CAME_BACK,
  FMB_EVENT_KINDS
} fmb_event_kind;

/* "step", "drift", "began to fail", "recovered", "went missing", "came back" */
extern const char *const fmb_event_names[FMB_EVENT_KINDS];

/* Something that happened to one case. It borrows its texts from the series and the criteria. */
typedef struct fmb_event {
  fmb_event_kind kind;
  const char *name;
  /* The last point of the old state and the first of the new; for a drift, its two ends. `before`
   * is -1 for a case that failed from the start. */
  int before, after;
  double costs[2];    /* of a step or a drift: the levels at those points; otherwise 0 */
  double change;      /* their ratio less 1 */
  double rate;        /* of a drift: the change from one point to the next, as a ratio less 1 */
  int runs_after;     /* of a step: the runs at its new level */
  const char *also;   /* what else changed there, such as "driver"; or NULL */
  const char *reason; /* why it failed or was skipped; or NULL */
  const char *waiver; /* why it is accepted; or NULL */
  bool is_current;    /* whether it makes the latest run worse, unless it is waived */
  bool is_doubtful;   /* whether it may do so, and only another run can tell */
} fmb_event;

/* What happened to the cases that the criteria take in, case by case; to be freed. */
fmb_event *fmb_series_events(const fmb_series *series, const fmb_criteria *criteria, int *count);

#endif
