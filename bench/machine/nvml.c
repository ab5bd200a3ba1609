#include "machine/nvml.h"

#include <dlfcn.h>
#include <string.h>

enum { CLOCK_SM = 1, CLOCK_MEMORY = 2 };
enum { CORRECTED = 0, UNCORRECTED = 1, SINCE_LOAD = 0, CORE_SENSOR = 0 };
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

  /* These may be missing. */
  int (*link_generation)(void *, unsigned *), (*link_width)(void *, unsigned *);
  int (*ecc_errors)(void *, int, int, unsigned long long *);
  int (*temperature)(void *, int, unsigned *);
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
  if (!nvml.device) return false;
  find("nvmlDeviceGetMaxPcieLinkGeneration", &nvml.link_generation);
  find("nvmlDeviceGetMaxPcieLinkWidth", &nvml.link_width);
  find("nvmlDeviceGetTotalEccErrors", &nvml.ecc_errors);
  find("nvmlDeviceGetTemperature", &nvml.temperature);
  return nvml.device;
}

fmb_gpu_state fmb_nvml_state(const fmb_gpu *gpu) {
  fmb_gpu_state state = {0};
  if (!is_ready(gpu)) return state;
  nvml.driver(state.driver, sizeof state.driver);
  nvml.max_clock(nvml.device, CLOCK_SM, &state.sm_mhz);
  nvml.max_clock(nvml.device, CLOCK_MEMORY, &state.memory_mhz);
  nvml.power_limit(nvml.device, &state.power_limit_milliwatts);
  /* From its third generation, a lane makes 2^generation transfers a nanosecond, coded 128 in 130.
   */
  unsigned generation = 0, width = 0;
  if (nvml.link_generation && nvml.link_width &&
      nvml.link_generation(nvml.device, &generation) == 0 &&
      nvml.link_width(nvml.device, &width) == 0 && generation >= 3 && generation < 10)
    state.link_bytes = 1e9 * (1U << generation) * width / 8 * 128 / 130;
  return state;
}

static int64_t ecc_errors(int kind) {
  unsigned long long count;
  return nvml.ecc_errors && nvml.ecc_errors(nvml.device, kind, SINCE_LOAD, &count) == 0
             ? (int64_t)count
             : -1;
}

fmb_gpu_health fmb_nvml_health(const fmb_gpu *gpu) {
  unsigned celsius;
  if (!is_ready(gpu)) return (fmb_gpu_health){-1, -1, -1};
  return (fmb_gpu_health){ecc_errors(CORRECTED), ecc_errors(UNCORRECTED),
                          nvml.temperature &&
                                  nvml.temperature(nvml.device, CORE_SENSOR, &celsius) == 0
                              ? (int64_t)celsius
                              : -1};
}

static bool is_held_down_by(const fmb_gpu *gpu, unsigned long long causes) {
  unsigned long long reasons = 0;
  return is_ready(gpu) && nvml.throttle_reasons(nvml.device, &reasons) == 0 && reasons & causes;
}

bool fmb_nvml_is_throttled(const fmb_gpu *gpu) {
  return is_held_down_by(gpu,
                         POWER_CAP | SLOWDOWN | SOFTWARE_THERMAL | HARDWARE_THERMAL | POWER_BRAKE);
}

bool fmb_nvml_is_at_power_cap(const fmb_gpu *gpu) {
  return is_held_down_by(gpu, POWER_CAP);
}
