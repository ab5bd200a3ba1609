/* What has been seen of a GPU's health over a run. */
#ifndef FMB_HEALTH_H
#define FMB_HEALTH_H

#include "machine/machine.h"

#include <jansson.h>

/* docs/formats.md describes each under its key. */
typedef enum fmb_vital {
  FMB_LOWEST_SM_MHZ,
  FMB_LOWEST_MEMORY_MHZ,
  FMB_PEAK_WATTS,
  FMB_HOTTEST_CELSIUS,
  FMB_REASONS, /* a set of the bits below */
  FMB_SW_THERMAL_MS,
  FMB_CORRECTED_ERRORS,
  FMB_UNCORRECTED_ERRORS,
  FMB_RETIRED_PAGES,
  FMB_REMAPPED_ROWS,
  FMB_REPAIR_PENDING,
  FMB_REMAPPING_FAILED,
  FMB_PCIE_WIDTH,
  FMB_PCIE_GENERATION,
  FMB_PCIE_MAX_WIDTH,
  FMB_PCIE_MAX_GENERATION,
  FMB_NVLINKS,
  FMB_MAX_NVLINKS,
  FMB_NVLINKS_TO_SWITCHES,
  FMB_VITALS
} fmb_vital;

/* Why a card holds its clocks down, with NVML's values. */
enum {
  FMB_IDLE = 0x1,
  FMB_CLOCK_SETTING = 0x2,
  FMB_POWER_CAP = 0x4,
  FMB_HW_SLOWDOWN = 0x8,
  FMB_SW_THERMAL = 0x20,
  FMB_HW_THERMAL = 0x40,
  FMB_POWER_BRAKE = 0x80,
  FMB_THROTTLING =
      FMB_POWER_CAP | FMB_HW_SLOWDOWN | FMB_SW_THERMAL | FMB_HW_THERMAL | FMB_POWER_BRAKE
};

/* NaN stands for what the card has not told. */
typedef struct fmb_health {
  double vital[FMB_VITALS];
} fmb_health;

fmb_health fmb_health_unknown(void);

/* Takes in a reading: it keeps the lowest, the highest or the union, as suits the vital. */
void fmb_health_note(fmb_health *health, fmb_vital vital, double value);

json_t *fmb_health_json(const fmb_health *health, const fmb_seat *seat);

/* Takes in all of such an object. Returns false if it is not one for that seat's GPU. */
bool fmb_health_note_json(fmb_health *health, const fmb_seat *seat, const json_t *object);

/* The nearest integer, or null for NaN. */
json_t *fmb_json_count(double value);

#endif
