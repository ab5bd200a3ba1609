/* NVML, for a card that earlier work has left at its power cap. */
#include "call.h"
#include "cluster.h"
#include "standin.h"

#include <stdio.h>

enum { SUCCESS = 0, NOT_SUPPORTED = 3, AT_POWER_CAP = 0x4 };

/* A run that reads more often has waited twice for a cap that stays. */
enum { READINGS_UNTIL_PASSED = 10, MOST_READINGS = 150 };

FMS_LOADED int nvmlInit_v2(void) {
  return SUCCESS;
}

FMS_LOADED int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, const void **device) {
  *device = bus;
  return SUCCESS;
}

FMS_LOADED int nvmlSystemGetDriverVersion(char *version, unsigned size) {
  snprintf(version, size, "stand-in");
  return SUCCESS;
}

FMS_LOADED int nvmlDeviceGetMaxClockInfo(const void *device, int clock, const unsigned *mhz) {
  (void)device, (void)clock, (void)mhz;
  return NOT_SUPPORTED;
}

FMS_LOADED int nvmlDeviceGetEnforcedPowerLimit(const void *device, const unsigned *milliwatts) {
  (void)device, (void)milliwatts;
  return NOT_SUPPORTED;
}

FMS_LOADED int nvmlDeviceGetCurrentClocksEventReasons(const void *device,
                                                      unsigned long long *reasons) {
  static int readings;
  (void)device;
  if (++readings > MOST_READINGS)
    fms_fault("the program goes on waiting for the power cap to pass");
  const bool is_capped = fms_cluster.power_cap == FMS_CAP_STAYS || readings < READINGS_UNTIL_PASSED;
  *reasons = is_capped ? AT_POWER_CAP : 0;
  return SUCCESS;
}
