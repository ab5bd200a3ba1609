#include "machine/nvml.h"

#include <dlfcn.h>
#include <string.h>

enum { CLOCK_SM = 1, CLOCK_MEMORY = 2 };
enum {
  POWER_CAP = 0x4,
  SLOWDOWN = 0x8,
  SOFTWARE_THERMAL = 0x20,
  HARDWARE_THERMAL = 0x40,
  POWER_BRAKE = 0x80
};

static struct {
  bool tried;
  void *library, *device;
  int (*init)(void);
  int (*device_at)(const char *, void **);
  int (*driver)(char *, unsigned);
  int (*max_clock)(void *, int, unsigned *);
  int (*power_limit)(void *, unsigned *);
  int (*throttle_reasons)(void *, unsigned long long *);
} nvml;

static bool find(const char *name, void *function) {
  void *address = dlsym(nvml.library, name);
  memcpy(function, &address, sizeof address);
  return address;
}

static bool is_ready(const fmb_gpu *gpu) {
  if (nvml.tried) return nvml.device;
  nvml.tried = true;
  nvml.library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!nvml.library || !find("nvmlInit_v2", &nvml.init) ||
      !find("nvmlDeviceGetHandleByPciBusId_v2", &nvml.device_at) ||
      !find("nvmlSystemGetDriverVersion", &nvml.driver) ||
      !find("nvmlDeviceGetMaxClockInfo", &nvml.max_clock) ||
      !find("nvmlDeviceGetEnforcedPowerLimit", &nvml.power_limit) ||
      !(find("nvmlDeviceGetCurrentClocksEventReasons", &nvml.throttle_reasons) ||
        find("nvmlDeviceGetCurrentClocksThrottleReasons", &nvml.throttle_reasons)) ||
      nvml.init() != 0 || nvml.device_at(gpu->bus, &nvml.device) != 0)
    nvml.device = NULL;
  return nvml.device;
}

fmb_gpu_state fmb_nvml_state(const fmb_gpu *gpu) {
  fmb_gpu_state state = {0};
  if (!is_ready(gpu)) return state;
  nvml.driver(state.driver, sizeof state.driver);
  nvml.max_clock(nvml.device, CLOCK_SM, &state.sm_mhz);
  nvml.max_clock(nvml.device, CLOCK_MEMORY, &state.memory_mhz);
  nvml.power_limit(nvml.device, &state.power_limit_milliwatts);
  return state;
}

bool fmb_nvml_is_throttled(const fmb_gpu *gpu) {
  unsigned long long reasons = 0;
  return is_ready(gpu) && nvml.throttle_reasons(nvml.device, &reasons) == 0 &&
         reasons & (POWER_CAP | SLOWDOWN | SOFTWARE_THERMAL | HARDWARE_THERMAL | POWER_BRAKE);
}
