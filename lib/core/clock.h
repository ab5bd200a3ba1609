#ifndef FMI_CLOCK_H
#define FMI_CLOCK_H

#include <time.h>

/* From an arbitrary start. */
static inline double fmi_seconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#endif
