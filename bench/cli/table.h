/* The terminal's table of timings. */
#ifndef FMB_TABLE_H
#define FMB_TABLE_H

#include "cli/expand.h"
#include "timing/measure.h"

/* Starts the table, whose rows show only the axes that tell the selected cases apart. */
void fmb_table_head(const fmb_selection *selection);

/* Prints nothing for a case that did not pass. */
void fmb_table_row(const fmb_result *result);

/* Ends a sweep with its best decompositions and layouts. */
void fmb_table_best(const fmb_result *results, int count);

#endif
