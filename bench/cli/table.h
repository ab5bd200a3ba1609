/* The terminal's table of timings. */
#ifndef FMB_TABLE_H
#define FMB_TABLE_H

#include "timing/measure.h"

void fmb_table_head(void);

/* Prints nothing for a case that did not pass. */
void fmb_table_row(const fmb_result *result);

/* Ends a sweep with its best decompositions and layouts. */
void fmb_table_best(const fmb_result *results, int count);

#endif
