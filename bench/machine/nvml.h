/* Reads a card through NVML, if the driver has it. It never changes a setting, and opens no CUDA
 * context. A card may be NULL, and then tells nothing. */
#ifndef FMB_NVML_H
#define FMB_NVML_H

#include "machine/pci.h"

typedef struct fmb_card fmb_card;

/* NULL without NVML, or if the card is closed to this process. MIG instances share their card. */
fmb_card *fmb_nvml_card(const char *bus);

/* Empty without NVML. */
const char *fmb_nvml_driver(void);

typedef enum fmb_nvml_value {
  FMB_NVML_SM_MHZ,
  FMB_NVML_MEMORY_MHZ,
  FMB_NVML_TOP_SM_MHZ,
  FMB_NVML_TOP_MEMORY_MHZ,
  FMB_NVML_APPLICATION_SM_MHZ,
  FMB_NVML_CLOCK_REASONS, /* the bits of nvmlClocksEventReasons */
  FMB_NVML_CELSIUS,
  FMB_NVML_LIMIT_MILLIWATTS,
  FMB_NVML_INSTANT_MILLIWATTS,
  FMB_NVML_AVERAGE_MILLIWATTS, /* over up to a second */
  FMB_NVML_PCIE_WIDTH,
  FMB_NVML_PCIE_GENERATION,
  FMB_NVML_PCIE_MAX_WIDTH,
  FMB_NVML_PCIE_MAX_GENERATION,
  FMB_NVML_NVLINKS, /* active or not */
  FMB_NVML_NVLINKS_TO_SWITCHES,
  FMB_NVML_PAGES_RETIRED_FOR_CORRECTED,
  FMB_NVML_PAGES_RETIRED_FOR_UNCORRECTED,
  FMB_NVML_RETIREMENT_PENDING,

  /* These count from when the driver was loaded. */
  FMB_NVML_MILLIJOULES,
  FMB_NVML_CORRECTED_ERRORS,
  FMB_NVML_UNCORRECTED_ERRORS,
  FMB_NVML_POWER_CAP_NANOSECONDS,
  FMB_NVML_SW_THERMAL_NANOSECONDS,
  FMB_NVML_HW_THERMAL_NANOSECONDS,
  FMB_NVML_POWER_BRAKE_NANOSECONDS,
  FMB_NVML_VALUES
} fmb_nvml_value;

/* Here and below, a number that the card does not tell is NaN. */
double fmb_nvml_read(fmb_card *card, fmb_nvml_value value);

typedef struct fmb_remapping {
  double rows, is_pending, has_failed;
} fmb_remapping;

fmb_remapping fmb_nvml_remapping(fmb_card *card);

/* Bytes a second, one way, that NVLink-C2C can carry in theory; NaN if the card has none. */
double fmb_nvml_c2c_bytes(fmb_card *card);

enum { FMB_MOST_NVLINKS = 36 };

typedef struct fmb_nvlinks {
  double count, active, to_switches;
  int direct; /* how many active links end at a known device that is no switch */
  char end[FMB_MOST_NVLINKS][FMK_BUS_BYTES]; /* those devices, as sysfs names them */
} fmb_nvlinks;

fmb_nvlinks fmb_nvml_nvlinks(fmb_card *card);

/* The path through PCIe between two cards. */
fmb_pci_path fmb_nvml_pci_path(fmb_card *card, fmb_card *other);

#endif
