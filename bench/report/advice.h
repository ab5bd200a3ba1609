/* The best choices of a sweep, in words. The terminal and the page both show just this. */
#ifndef FMB_ADVICE_H
#define FMB_ADVICE_H

#include "results/stored.h"

#include <stdio.h>

/* One problem's best decomposition at each rank count. */
typedef struct fmb_advice_table {
  char *title;
  int columns;     /* the last holds sentences */
  fmb_texts cells; /* row after row; the first row has the heads */
  fmb_texts notes;
} fmb_advice_table;

typedef struct fmb_advice {
  fmb_advice_table *tables;
  int count;
  fmb_texts notes;   /* on all the tables */
  fmb_texts layouts; /* a line for each best layout or storage */
} fmb_advice;

/* It is empty if the timings hold nothing to choose from, and no distributed case on several ranks.
 */
fmb_advice fmb_advice_of(const fmb_stored *stored);
void fmb_advice_clear(fmb_advice *advice);

/* For a terminal. It returns whether there was any. */
bool fmb_advice_print(const fmb_stored *stored, FILE *out);

#endif
