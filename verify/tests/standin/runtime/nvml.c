/* NVML: a card's clocks, power and memory. Its figures are round, and those of no real card. */
#include "nvml.h"

#include "devices.h"
#include "standin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SM_CLOCK = 1, SM_MHZ = 1000, MEMORY_MHZ = 500, WATTS = 80, REPAIRS = 3 };

/* A run that reads more often has waited twice for a cap that stays. */
enum { READINGS_UNTIL_PASSED = 10, MOST_READINGS = 150 };

FMS_LOADED int nvmlInit_v2(void) {
  return 0;
}

static bool is_seen(int number) {
  for (int device = 0; device < fms_cluster.devices; device++)
    if (fms_cluster.gpu[device] / fms_cluster.instances == number) return true;
  return false;
}

FMS_LOADED int nvmlDeviceGetHandleByPciBusId_v2(const char *bus, fms_card **card) {
  static fms_card cards[FMS_MOST_DEVICES];
  const int number = (int)strtol(strchr(bus, ':') + 1, NULL, 16);
  if (number >= FMS_MOST_DEVICES || (fms_cluster.nvml == FMS_NVML_CONFINED && !is_seen(number)))
    return FMS_NVML_NOT_FOUND;
  const bool is_own = number == fms_cluster.gpu[fms_current_device()] / fms_cluster.instances;
  cards[number] = (fms_card){number, is_own, is_own ? fms_cluster.fault : FMS_HEALTHY};
  *card = &cards[number];
  return 0;
}

FMS_LOADED int nvmlSystemGetDriverVersion(char *version, unsigned size) {
  snprintf(version, size, "%s", fms_cluster.driver);
  return 0;
}

static bool is_slowed(const fms_card *card) {
  return card->fault >= FMS_SW_THERMAL && card->fault <= FMS_CLOCK_SETTING;
}

FMS_LOADED int nvmlDeviceGetMaxClockInfo(const fms_card *card, int clock, unsigned *mhz) {
  (void)card;
  return fms_tell(mhz, clock == SM_CLOCK ? SM_MHZ : MEMORY_MHZ);
}

FMS_LOADED int nvmlDeviceGetApplicationsClock(const fms_card *card, int clock, unsigned *mhz) {
  if (clock != SM_CLOCK) return FMS_NVML_UNSUPPORTED;
  return fms_tell(mhz, card->fault == FMS_CLOCK_SETTING ? SM_MHZ / 2 : SM_MHZ);
}

FMS_LOADED int nvmlDeviceGetClockInfo(const fms_card *card, int clock, unsigned *mhz) {
  if (card->fault == FMS_IDLE) return fms_tell(mhz, 1);
  if (clock != SM_CLOCK) return fms_tell(mhz, MEMORY_MHZ);
  return fms_tell(mhz, is_slowed(card) ? SM_MHZ / 2 : SM_MHZ);
}

static unsigned reasons_of(fms_card_fault fault, int reading) {
  switch (fault) {
  case FMS_IDLE: return 0x1;
  case FMS_CLOCK_SETTING: return 0x2;
  case FMS_HW_SLOWDOWN: return 0x8;
  case FMS_CLOCK_CHANGES: return reading % 2 ? 0x8 : 0;
  case FMS_SW_THERMAL: return 0x20;
  case FMS_HW_THERMAL: return 0x48;
  case FMS_POWER_BRAKE: return 0x88;
  default: return 0;
  }
}

FMS_LOADED int nvmlDeviceGetCurrentClocksEventReasons(const fms_card *card,
                                                      unsigned long long *reasons) {
  enum { AT_POWER_CAP = 0x4 };
  static int readings;
  const bool stays = fms_cluster.power_cap == FMS_CAP_STAYS;
  if (++readings > MOST_READINGS && stays)
    fms_fault("the program goes on waiting for the power cap to pass");
  const bool is_passing =
      fms_cluster.power_cap == FMS_CAP_PASSES && readings < READINGS_UNTIL_PASSED;
  *reasons = reasons_of(card->fault, readings) | (stays || is_passing ? AT_POWER_CAP : 0);
  return 0;
}

FMS_LOADED int nvmlDeviceGetTemperature(const fms_card *card, int sensor, unsigned *celsius) {
  if (sensor != 0) return FMS_NVML_INVALID;
  return fms_tell(celsius,
                  card->fault == FMS_SW_THERMAL || card->fault == FMS_HW_THERMAL ? 90 : 50);
}

FMS_LOADED int nvmlDeviceGetEnforcedPowerLimit(const fms_card *card, unsigned *milliwatts) {
  return fms_tell(milliwatts, 1000 * (card->is_own ? (unsigned)fms_cluster.watts : 100));
}

/* Each card draws a watt more than the one before. */
static unsigned milliwatts_of(const fms_card *card) {
  return 1000 * (unsigned)(WATTS + card->number);
}

FMS_LOADED int nvmlDeviceGetPowerUsage(const fms_card *card, unsigned *milliwatts) {
  return fms_tell(milliwatts, milliwatts_of(card));
}

static long long nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000LL + now.tv_nsec;
}

FMS_LOADED int nvmlDeviceGetTotalEnergyConsumption(const fms_card *card,
                                                   unsigned long long *millijoules) {
  *millijoules = (unsigned long long)(1e-9 * (double)nanoseconds() * milliwatts_of(card));
  return 0;
}

FMS_LOADED int nvmlDeviceGetTotalEccErrors(const fms_card *card, int is_uncorrected,
                                           int is_for_life, unsigned long long *count) {
  static int readings;
  *count = is_for_life ? 1000 : 0;
  if (!is_uncorrected && card->fault == FMS_CORRECTED) *count += 5;
  if (is_uncorrected && card->fault == FMS_UNCORRECTED) *count += 2;
  if (is_uncorrected && card->fault == FMS_NEW_UNCORRECTED) *count += readings++ > 0;
  return 0;
}

FMS_LOADED int nvmlDeviceGetRemappedRows(const fms_card *card, unsigned *corrected,
                                         unsigned *uncorrected, unsigned *is_pending,
                                         unsigned *has_failed) {
  if (fms_cluster.nvml == FMS_NVML_OLD || fms_cluster.instances > 1) return FMS_NVML_UNSUPPORTED;
  *uncorrected = *is_pending = card->fault == FMS_REPAIR_PENDING;
  *corrected = *is_pending ? REPAIRS - 1 : 0;
  return fms_tell(has_failed, card->fault == FMS_REMAPPING_FAILED);
}

/* Negative if it is not supported. Timers of slowdowns hold some time from before the run. */
static long long field_of(const fms_card *card, unsigned id, unsigned scope) {
  enum { RETIRED_SBE = 29, RETIRED_DBE, RETIRED_PENDING, POWER_POLICY = 74, THERMAL_POLICY };
  enum { FIRST_NEWER = 147, INSTANT_POWER = 186, SW_THERMAL = 269, HW_THERMAL, POWER_BRAKE };
  enum { EARLIER_NANOSECONDS = 7000 };
  const bool is_old = fms_cluster.nvml == FMS_NVML_OLD,
             is_pending = card->fault == FMS_REPAIR_PENDING;
  if (is_old ? id >= FIRST_NEWER : id <= RETIRED_PENDING) return -1;
  switch (id) {
  case RETIRED_SBE: return is_pending ? REPAIRS - 1 : 0;
  case RETIRED_DBE:
  case RETIRED_PENDING: return is_pending;
  case THERMAL_POLICY:
  case SW_THERMAL: return card->fault == FMS_BRIEF_THERMAL ? nanoseconds() : EARLIER_NANOSECONDS;
  case POWER_POLICY:
  case HW_THERMAL:
  case POWER_BRAKE: return EARLIER_NANOSECONDS;
  case INSTANT_POWER: return milliwatts_of(card);
  default: return fms_link_field(card, id, scope);
  }
}

typedef struct field {
  unsigned id, scope;
  long long timestamp, latency;
  int type, error;
  unsigned long long value;
} field;

/* A value of 32 bits leaves the rest of its union undefined. */
FMS_LOADED int nvmlDeviceGetFieldValues(const fms_card *card, int count, field *fields) {
  enum { OF_32_BITS = 1, OF_64_BITS = 3 };
  for (field *f = fields; f < fields + count; f++) {
    const long long value = field_of(card, f->id, f->scope);
    f->error = value < 0 ? FMS_NVML_UNSUPPORTED : 0;
    f->type = value > UINT32_MAX ? OF_64_BITS : OF_32_BITS;
    f->value = (unsigned long long)value | (f->type == OF_32_BITS ? 0xbadULL << 32 : 0);
  }
  return 0;
}
