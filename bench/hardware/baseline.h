/* The speed that a figure's parts are held against: that of their best peers. */
#ifndef FMB_BASELINE_H
#define FMB_BASELINE_H

#include <stdbool.h>

typedef struct fmb_baseline {
  double speed;
  double usual;     /* the speed around the median, which is lower if most parts are slow */
  double tolerance; /* the share of that speed which a healthy part may lack */
} fmb_baseline;

/* Sorts the speeds. The tolerance is the given one, unless healthy parts scatter too much for it.
 * Those of an erratic figure are taken to do so, unless there are enough to show that they do not.
 */
fmb_baseline fmb_baseline_of(double *speeds, int count, double tolerance, bool is_erratic);

#endif
