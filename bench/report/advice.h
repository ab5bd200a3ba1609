/* The best choices of a sweep, in words. The terminal and the page both show just this. */
#ifndef FMB_ADVICE_H
#define FMB_ADVICE_H

#include "results/stored.h"

#include <stdio.h>

/* One problem's best decomposition at each rank count. */
typedef struct fmb_advice_table {
  int columns;     /* the last holds sentences */
  fmb_texts cells; /* row after row; the first row has the heads */
  fmb_texts notes;
} fmb_advice_table;

typedef struct fmb_best_layout {
  char *name, *short_name; /* of the problem */
  const char *axis;        /* layout or storage */
  char *winner, *remarks;
} fmb_best_layout;

typedef struct fmb_advice {
  fmb_advice_table *tables;
  int count;
  fmb_texts problems; /* a full name for each table */
  fmb_naming naming;  /* of those */
  fmb_texts notes;    /* on all the tables */
  fmb_best_layout *layouts;
  int layout_count;
} fmb_advice;

/* It is empty if the timings hold nothing to choose from, and no distributed case on several ranks.
 */
fmb_advice fmb_advice_of(const fmb_stored *stored);
void fmb_advice_clear(fmb_advice *advice);

/* For a terminal. It returns whether there was any. */
bool fmb_advice_print(const fmb_stored *stored, FILE *out);

#endif
