/* One pass of a stencil over adjacent cells on the host. */
#ifndef FMI_HOST_TAPS_H
#define FMI_HOST_TAPS_H

#include "backend/host/host.h"

typedef struct fmi_pass {
  char *sums, *dst;        /* `sums` starts a line, and holds what earlier passes added */
  const char *src, *ahead; /* `ahead` will next be read from memory */
  const int64_t *offset;   /* of each tap from `src`, in cells */
  const double *weight;
  int64_t cells;
  fm_type type;
  int taps;
  bool is_first;
} fmi_pass;

/* How many of the taps that are `left` the next pass takes. */
int fmi_host_pass_taps(int left);

/* Adds the taps to `sums`. */
void fmi_host_pass_add(const fmi_pass *pass);

/* Adds the last taps, and writes whole lines, one at least, to `dst` past the cache. It prefetches
 * a line with each, which keeps the arithmetic, the reads and the writes all under way at once. */
void fmi_host_pass_stream(const fmi_pass *pass);

#endif
