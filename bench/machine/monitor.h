/* Follows the health of this rank's GPU. It reads the card only when it is called, so its callers
 * keep that out of timed regions. One thread may use it at a time. */
#ifndef FMB_MONITOR_H
#define FMB_MONITOR_H

#include "machine/health.h"
#include "machine/nvml.h"

enum { FMB_SLOWDOWN_TIMERS = 4 };

/* What a rank has seen so far. */
typedef struct fmb_observed {
  fmb_health health;
  double new_corrected, new_uncorrected; /* ECC errors since the start; NaN if unknown */
  int64_t samples, throttled_samples;    /* under load */
} fmb_observed;

typedef struct fmb_monitor {
  fmb_card *card; /* NULL if there is nothing to read */
  fmb_observed seen;
  double first_corrected, first_uncorrected;
  double slowed_for[FMB_SLOWDOWN_TIMERS]; /* the driver's timers, when they were last read */
  double first_sw_thermal;
  double sensors_read_at, counters_read_at;
} fmb_monitor;

/* One reading under load. What the card does not tell is NaN. */
typedef struct fmb_gpu_sample {
  double sm_mhz, memory_mhz, watts;
  double watts_lag; /* how many seconds back the power reading may reach */
  bool is_throttled;
} fmb_gpu_sample;

/* `bus` is NULL without a GPU. */
void fmb_monitor_open(fmb_monitor *monitor, const char *bus);

/* Reads everything but the clocks: error counts, repairs and links too. It takes milliseconds. */
void fmb_monitor_read_all(fmb_monitor *monitor);

/* Between cases. It reads only what has not been read for a while. */
void fmb_monitor_refresh(fmb_monitor *monitor);

/* While the GPU is busy, or straight after. */
fmb_gpu_sample fmb_monitor_sample(fmb_monitor *monitor);

bool fmb_monitor_is_at_power_cap(const fmb_monitor *monitor);

#endif
