/* Reads a GPU's state through NVML, if the driver has it. It never changes a setting. */
#ifndef FMB_NVML_H
#define FMB_NVML_H

#include "machine/gpu.h"

typedef struct fmb_gpu_state {
  char driver[96];             /* empty, and the rest zero, without NVML */
  unsigned sm_mhz, memory_mhz; /* the highest that the card may run at */
  unsigned power_limit_milliwatts;
} fmb_gpu_state;

fmb_gpu_state fmb_nvml_state(const fmb_gpu *gpu);

/* Whether power, heat or the board is holding the clocks down right now. */
bool fmb_nvml_is_throttled(const fmb_gpu *gpu);

#endif
