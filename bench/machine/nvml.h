/* Reads a GPU's state through NVML, if the driver has it. It never changes a setting. */
#ifndef FMB_NVML_H
#define FMB_NVML_H

#include "machine/gpu.h"

typedef struct fmb_gpu_state {
  char driver[96];             /* empty, and the rest zero, without NVML */
  unsigned sm_mhz, memory_mhz; /* the highest that the card may run at */
  unsigned power_limit_milliwatts;
  double link_bytes; /* a second, one way, that PCIe can carry in theory; 0 if unknown */
} fmb_gpu_state;

fmb_gpu_state fmb_nvml_state(const fmb_gpu *gpu);

/* Each is -1 if the card does not tell. ECC errors count from when the driver was loaded. */
typedef struct fmb_gpu_health {
  int64_t corrected, uncorrected, celsius;
} fmb_gpu_health;

fmb_gpu_health fmb_nvml_health(const fmb_gpu *gpu);

/* Whether power, heat or the board is holding the clocks down right now. */
bool fmb_nvml_is_throttled(const fmb_gpu *gpu);
bool fmb_nvml_is_at_power_cap(const fmb_gpu *gpu);

#endif
