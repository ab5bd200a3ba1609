/* Whether ranges hold each position of an array exactly once, from two sums that add up over boxes
 * and ranks. One counts their scalars. The other adds a hash of each end and takes off one of each
 * start, so ranges that follow each other leave only the hashes of the array's own ends. */
#ifndef FMV_COVERAGE_H
#define FMV_COVERAGE_H

#include "engine/team.h"

#include <fieldmark/kernel.h>

/* It starts zeroed. */
typedef struct fmv_coverage {
  uint64_t scalars, ends;
} fmv_coverage;

/* An fm_range_visitor, whose `user` is the coverage. */
fm_status fmv_coverage_add(void *coverage, int64_t first, int64_t count, bool is_own);

/* Collective over `team`, if one is given. `what` names the ranges, such as "the boxes". */
fm_status fmv_coverage_require(fmv_coverage coverage, const fmv_team *team, const char *what,
                               const fm_array *array);

#endif
