/* A group sequential test of interleaved runs. The open cases are judged after a growing number of
 * runs, and each leaves once it is settled. The looks share the chances of error, so stopping early
 * adds none. */
#ifndef FMB_SEQUENTIAL_H
#define FMB_SEQUENTIAL_H

#include "compare/comparison.h"

typedef struct fmb_sequential {
  fmb_comparison *comparison; /* from fmb_compare_first_runs; it gets the verdicts */
  bool *is_open;              /* by case */
  int open;
  int next_look; /* the runs on each side after which to look */
  int most_runs, looks_left;
  fmb_risks of_a_look;
} fmb_sequential;

/* Opens the cases that have a time on both sides. */
fmb_sequential fmb_sequential_start(fmb_comparison *comparison, int first_look, int most_runs);
void fmb_sequential_clear(fmb_sequential *test);

/* Judges the open cases on all runs so far, of which run k of each side were neighbours in time.
 * With fewer runs than were due, this look is the last. The last look leaves no case open. */
void fmb_sequential_look(fmb_sequential *test, const fmb_side *old, const fmb_side *new);

#endif
