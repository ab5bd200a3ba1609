#include "timing/rest.h"

#include <unistd.h>

/* An H200 goes on reporting the cap for 0.4 s after it has reached it. */
enum { NAP_MICROSECONDS = 20000, MOST_NAPS = 100 };

void fmb_rest_gpu(const fmb_monitor *monitor) {
  static bool stays_at_cap;
  for (int naps = 0; !stays_at_cap && fmb_monitor_is_at_power_cap(monitor); naps++) {
    usleep(NAP_MICROSECONDS);
    stays_at_cap = naps == MOST_NAPS;
  }
}
