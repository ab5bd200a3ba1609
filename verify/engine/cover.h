/* Chooses few cases that together hold every pair of values of two axes. */
#ifndef FMV_COVER_H
#define FMV_COVER_H

#include "describe/values.h"

typedef fm_status (*fmv_case_sink)(void *user, const fm_case *c);

/* Axes of `start` that have a value keep it; the others take those of `values`, by position. Pairs
 * that no sensible case holds are left out; if no case makes sense, `sink` gets one that does not,
 * to say why. The same arguments give the same cases. */
fm_status fmv_cover_pairs(const fm_case *start, const fmk_values *values, fmv_case_sink sink,
                          void *user);

#endif
