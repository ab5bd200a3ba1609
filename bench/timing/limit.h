/* The most that the hardware could have done in a time. */
#ifndef FMB_LIMIT_H
#define FMB_LIMIT_H

#include "timing/stopwatch.h"

/* All the memory that a problem takes. */
double fmb_bytes_held(const fm_problem *problem);

/* Fails if a cold run that took `seconds` cannot have moved its useful bytes. `ceiling` is that of
 * the case's ranks, or 0. Collective. */
fm_status fmb_limit_check(const fmb_machine *machine, const fmb_stopwatch *watch, double ceiling,
                          double seconds);

#endif
