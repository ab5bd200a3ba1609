/* The clocks, power and energy of a case's GPUs while it is timed. */
#ifndef FMB_METER_H
#define FMB_METER_H

#include "machine/machine.h"

/* A figure is NaN if the card does not tell it, or if the case is too brief for it to mean much. */
typedef struct fmb_gpu_reading {
  int rank;                  /* among all */
  double sm_mhz, memory_mhz; /* the lowest */
  double watts;              /* the highest */
  double joules;
} fmb_gpu_reading;

typedef struct fmb_gpu_readings {
  fmb_gpu_reading *of_rank; /* for each rank that took part; NULL if no card told anything */
  fmb_gpu_reading all;      /* over their GPUs, with the energy of each card counted once */
  double joules_seconds;
} fmb_gpu_readings;

typedef struct fmb_meter {
  const fmb_machine *machine;
  fmb_gpu_reading own;
  bool is_throttled;
  double busy_since;                       /* when the warm-up began */
  double first_millijoules, counted_since; /* when the timed repetitions began */
} fmb_meter;

/* Before the warm-up. */
fmb_meter fmb_meter_open(const fmb_machine *machine);

/* Before the first repetition, with how long all are expected to take. */
void fmb_meter_start(fmb_meter *meter, double seconds);

/* After each repetition. */
void fmb_meter_sample(fmb_meter *meter);

/* After the last. Collective. The caller frees `of_rank`. */
fmb_gpu_readings fmb_meter_finish(fmb_meter *meter, const fmv_team *team);

#endif
