/* The verdict on one case. docs/regression.md gives the rules. */
#ifndef FMB_RULINGS_H
#define FMB_RULINGS_H

#include "compare/criteria.h"
#include "compare/side.h"

/* For interleaved runs: the chance of any false `slower` or `faster` in a whole comparison, and the
 * chance that a case passes although it is slower by its threshold. */
#define FMB_ALPHA 0.01

/* Those chances for each of so many cases. */
fmb_risks fmb_risks_for(int cases);

/* In the order in which they are shown. Those up to FMB_SLOWER are findings. */
typedef enum fmb_ruling {
  FMB_FAILED,
  FMB_MISSING,
  FMB_DIFFERS,
  FMB_SLOWER,
  FMB_INCONCLUSIVE,
  FMB_WAIVED,
  FMB_FASTER,
  FMB_NEW,
  FMB_NOT_SLOWER,
  FMB_SAME,
  FMB_RULINGS
} fmb_ruling;

extern const char *const fmb_ruling_names[FMB_RULINGS];

typedef struct fmb_judged {
  char *name, *note;
  fmb_rule rule;
  fmb_ruling ruling;
  bool is_verification;    /* or else it is a timing */
  bool is_in_both;         /* whether both sides have its name, even without a result */
  bool passes_in_both;     /* whether both sides have a right result of it */
  bool is_one_measurement; /* whether both sides have the very same times for it */
  double seconds[2];       /* old and new, as costs; 0 where there is no right result */
  int observations[2];
  fmb_test test;   /* if both have a time */
  double relative; /* the change once each time is scaled by its side's ceiling, or NaN */
} fmb_judged;

bool fmb_judged_is_timed(const fmb_judged *judged);

/* Replaces the note, and takes the new one. */
void fmb_judged_note(fmb_judged *judged, char *note);

/* These keep the case's name and rule, and write the rest. Either side's case may be NULL.
 * `lacks_a_run` is whether a new run that should hold the case does not. */
void fmb_judge_timings(fmb_judged *judged, const fmb_timing *old, const fmb_timing *new,
                       bool lacks_a_run, fmb_risks risks);
void fmb_judge_checks(fmb_judged *judged, const fmb_check *old, const fmb_check *new);

/* Gives a timed case the verdict that follows from another test of it. */
void fmb_judge_by_test(fmb_judged *judged, fmb_test test, fmb_risks risks);

/* Turns any finding but a wrong result, and any doubt, into FMB_WAIVED if the case has a waiver. */
void fmb_judged_waive(fmb_judged *judged);

/* How many runs on each side would probably settle a case, or 0 if over a thousand would not. */
int fmb_runs_needed(const fmb_judged *judged, fmb_risks risks);

#endif
