/* The verdicts on two sides. docs/regression.md gives the rules. */
#ifndef FMB_COMPARISON_H
#define FMB_COMPARISON_H

#include "compare/criteria.h"
#include "compare/side.h"

#include <stdio.h>

/* The chance of any false `slower` or `faster` in a whole comparison. */
#define FMB_ALPHA 0.01

/* In the order in which they are shown. Those up to FMB_SLOWER are findings. */
typedef enum fmb_ruling {
  FMB_FAILED,
  FMB_MISSING,
  FMB_SLOWER,
  FMB_INCONCLUSIVE,
  FMB_FASTER,
  FMB_NEW,
  FMB_SAME,
  FMB_RULINGS
} fmb_ruling;

extern const char *const fmb_ruling_names[FMB_RULINGS];

typedef struct fmb_judged {
  char *name, *note;
  fmb_ruling ruling;
  double seconds[2]; /* old and new; 0 where there is no right result */
  int observations[2];
  bool is_in_both; /* whether both sides have its name, even without a time */
  fmb_test test;   /* if both have a time */
  double relative; /* the change once each time is scaled by its side's ceiling, or NaN */
} fmb_judged;

typedef struct fmb_comparison {
  const fmb_criteria *criteria;
  double threshold; /* a ratio */
  fmb_texts differences, notes;
  fmb_texts passed_over; /* those of the notes that name a file which is of no use */
  bool has_lost_run;     /* whether one of them is a damaged new run */
  fmb_judged *at;
  int count;
} fmb_comparison;

/* Pairs the cases of two sides, and judges each. */
fmb_comparison fmb_compare(const fmb_side *old, const fmb_side *new, const fmb_criteria *criteria);
void fmb_comparison_clear(fmb_comparison *comparison);

/* Judges one case anew, with the chance `alpha` of a false change. The sides ran in turn, so once
 * there are enough runs, each is held against its neighbour in time. */
void fmb_judge(fmb_judged *judged, const fmb_side *old, const fmb_side *new, double threshold,
               double alpha);

bool fmb_judged_is_timed(const fmb_judged *judged);

/* Replaces the note, and takes the new one. */
void fmb_judged_note(fmb_judged *judged, char *note);

/* How many runs on each side would probably settle a case, or 0 if over a thousand would not. */
int fmb_runs_needed(const fmb_test *test, double threshold, double alpha);

/* Puts the worst first. */
void fmb_comparison_sort(fmb_comparison *comparison);
int fmb_comparison_count(const fmb_comparison *comparison, fmb_ruling ruling);
int fmb_comparison_exit_code(const fmb_comparison *comparison);

/* "2 slower, 18 same; ...", to be freed. */
char *fmb_comparison_summary(const fmb_comparison *comparison);

/* A case's figures for people. Those that it lacks are empty. */
enum { FMB_OLD_TIME, FMB_NEW_TIME, FMB_CHANGE, FMB_INTERVAL, FMB_RELATIVE, FMB_CELLS };
typedef struct fmb_cells {
  char at[FMB_CELLS][48];
} fmb_cells;
fmb_cells fmb_judged_cells(const fmb_comparison *comparison, const fmb_judged *judged);

/* The cells that a table needs, and their headings. */
int fmb_comparison_columns(const fmb_comparison *comparison);
extern const char *const fmb_cell_names[FMB_CELLS];

/* Each takes an fmb_comparison, as a `write` function of fmb_file_write. */
void fmb_write_comparison_table(FILE *out, const void *user);
void fmb_write_comparison_markdown(FILE *out, const void *user);
void fmb_write_comparison_json(FILE *out, const void *user);
void fmb_write_comparison_junit(FILE *out, const void *user);

#endif
