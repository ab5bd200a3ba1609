/* Finds which old case and which new case are the same. */
#ifndef FMB_PAIRING_H
#define FMB_PAIRING_H

#include "compare/criteria.h"
#include "compare/side.h"

/* Positions among each side's cases; -1 where a side lacks it. */
typedef struct fmb_pair {
  const char *name;
  int old, new;
} fmb_pair;

/* The pairs that the criteria take in, to be freed. Cases without a namesake are matched loosely:
 * whatever the number of launched ranks and Google Benchmark's count of iterations, and in a
 * verification whatever the back end. */
fmb_pair *fmb_pair_timings(const fmb_side *old, const fmb_side *new, const fmb_criteria *criteria,
                           int *count);
fmb_pair *fmb_pair_checks(const fmb_checks *old, const fmb_checks *new,
                          const fmb_criteria *criteria, int *count);

#endif
