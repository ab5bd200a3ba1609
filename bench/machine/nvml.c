/* The numbers and structures here are those of NVIDIA's nvml.h, which the build does not need. */
#include "machine/nvml.h"

#include "baseline/symbol.h"

#include <math.h>
#include <stdint.h>

enum { CLOCK_SM = 1, CLOCK_MEMORY = 2, CORE_SENSOR = 0 };
enum { CORRECTED = 0, UNCORRECTED = 1, SINCE_LOAD = 0 };
enum { LINK_ACTIVE = 1, LINK_ASLEEP = 2, END_IS_SWITCH = 2 };

/* NVML_FI_DEV_*. Drivers before CUDA 13.0 Update 1 have settings under the last three numbers. A
 * setting does not rise, so it is never taken for a slowdown. */
enum {
  FIELD_RETIRED_SBE = 29,
  FIELD_RETIRED_DBE = 30,
  FIELD_RETIRED_PENDING = 31,
  FIELD_POWER_POLICY = 74,
  FIELD_THERMAL_POLICY = 75,
  FIELD_NVLINK_COUNT = 91,
  FIELD_NVSWITCH_LINK_COUNT = 147,
  FIELD_NVLINK_STATE = 165,
  FIELD_C2C_COUNT = 170,
  FIELD_C2C_MEGABYTES = 172,
  FIELD_INSTANT_POWER = 186,
  FIELD_SW_THERMAL = 269,
  FIELD_HW_THERMAL = 270,
  FIELD_POWER_BRAKE = 271
};

/* nvmlFieldValue_t */
typedef struct field {
  unsigned id, scope;
  long long timestamp, latency;
  enum { DOUBLE, UNSIGNED, ULONG, ULONG_LONG, LONG_LONG, INT, USHORT } type;
  int error;
  union {
    double real;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
  } value;
} field;

/* nvmlPciInfo_t */
typedef struct pci_info {
  char short_bus[16];
  unsigned numbers[5];
  char bus[32];
} pci_info;

/* How a value is asked for: as a field, or from a function with one of four signatures. */
typedef enum form { FIELD, NUMBER, NUMBER_OF_KIND, COUNTER, ECC_COUNTER } form;

static const struct source {
  form form;
  unsigned kind;
  const char *name, *older_name;
} sources[FMB_NVML_VALUES] = {
    [FMB_NVML_SM_MHZ] = {NUMBER_OF_KIND, CLOCK_SM, .name = "nvmlDeviceGetClockInfo"},
    [FMB_NVML_MEMORY_MHZ] = {NUMBER_OF_KIND, CLOCK_MEMORY, .name = "nvmlDeviceGetClockInfo"},
    [FMB_NVML_TOP_SM_MHZ] = {NUMBER_OF_KIND, CLOCK_SM, .name = "nvmlDeviceGetMaxClockInfo"},
    [FMB_NVML_TOP_MEMORY_MHZ] = {NUMBER_OF_KIND, CLOCK_MEMORY, .name = "nvmlDeviceGetMaxClockInfo"},
    [FMB_NVML_APPLICATION_SM_MHZ] = {NUMBER_OF_KIND, CLOCK_SM,
                                     .name = "nvmlDeviceGetApplicationsClock"},
    [FMB_NVML_CLOCK_REASONS] = {COUNTER, .name = "nvmlDeviceGetCurrentClocksEventReasons",
                                .older_name = "nvmlDeviceGetCurrentClocksThrottleReasons"},
    [FMB_NVML_CELSIUS] = {NUMBER_OF_KIND, CORE_SENSOR, .name = "nvmlDeviceGetTemperature"},
    [FMB_NVML_LIMIT_MILLIWATTS] = {NUMBER, .name = "nvmlDeviceGetEnforcedPowerLimit"},
    [FMB_NVML_INSTANT_MILLIWATTS] = {FIELD, .kind = FIELD_INSTANT_POWER},
    [FMB_NVML_AVERAGE_MILLIWATTS] = {NUMBER, .name = "nvmlDeviceGetPowerUsage"},
    [FMB_NVML_PCIE_WIDTH] = {NUMBER, .name = "nvmlDeviceGetCurrPcieLinkWidth"},
    [FMB_NVML_PCIE_GENERATION] = {NUMBER, .name = "nvmlDeviceGetCurrPcieLinkGeneration"},
    [FMB_NVML_PCIE_MAX_WIDTH] = {NUMBER, .name = "nvmlDeviceGetMaxPcieLinkWidth"},
    [FMB_NVML_PCIE_MAX_GENERATION] = {NUMBER, .name = "nvmlDeviceGetMaxPcieLinkGeneration"},
    [FMB_NVML_NVLINKS] = {FIELD, .kind = FIELD_NVLINK_COUNT},
    [FMB_NVML_NVLINKS_TO_SWITCHES] = {FIELD, .kind = FIELD_NVSWITCH_LINK_COUNT},
    [FMB_NVML_PAGES_RETIRED_FOR_CORRECTED] = {FIELD, .kind = FIELD_RETIRED_SBE},
    [FMB_NVML_PAGES_RETIRED_FOR_UNCORRECTED] = {FIELD, .kind = FIELD_RETIRED_DBE},
    [FMB_NVML_RETIREMENT_PENDING] = {FIELD, .kind = FIELD_RETIRED_PENDING},
    [FMB_NVML_MILLIJOULES] = {COUNTER, .name = "nvmlDeviceGetTotalEnergyConsumption"},
    [FMB_NVML_CORRECTED_ERRORS] = {ECC_COUNTER, CORRECTED, .name = "nvmlDeviceGetTotalEccErrors"},
    [FMB_NVML_UNCORRECTED_ERRORS] = {ECC_COUNTER, UNCORRECTED,
                                     .name = "nvmlDeviceGetTotalEccErrors"},
    [FMB_NVML_POWER_CAP_NANOSECONDS] = {FIELD, .kind = FIELD_POWER_POLICY},
    [FMB_NVML_SW_THERMAL_NANOSECONDS] = {FIELD, .kind = FIELD_SW_THERMAL},
    [FMB_NVML_HW_THERMAL_NANOSECONDS] = {FIELD, .kind = FIELD_HW_THERMAL},
    [FMB_NVML_POWER_BRAKE_NANOSECONDS] = {FIELD, .kind = FIELD_POWER_BRAKE}};

typedef union getter {
  int (*number)(fmb_card *, unsigned *);
  int (*number_of_kind)(fmb_card *, unsigned, unsigned *);
  int (*counter)(fmb_card *, unsigned long long *);
  int (*ecc_counter)(fmb_card *, unsigned, unsigned, unsigned long long *);
} getter;

/* Any function but the first may be missing. Each returns 0 for success. */
static struct {
  int (*card_at)(const char *, fmb_card **);
  int (*fields)(fmb_card *, int, field *);
  int (*remapped_rows)(fmb_card *, unsigned *, unsigned *, unsigned *, unsigned *);
  int (*link_state)(fmb_card *, unsigned, unsigned *);
  int (*end_type)(fmb_card *, unsigned, unsigned *);
  int (*end_device)(fmb_card *, unsigned, pci_info *);
  int (*common_ancestor)(fmb_card *, fmb_card *, unsigned *);
  getter getters[FMB_NVML_VALUES];
  char driver[96];
} nvml;

static void load(void) {
  int (*init)(void), (*driver)(char *, unsigned);
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library || !fmk_find(library, "nvmlInit_v2", &init) || init() != 0) return;
  if (fmk_find(library, "nvmlSystemGetDriverVersion", &driver))
    driver(nvml.driver, sizeof nvml.driver);
  fmk_find(library, "nvmlDeviceGetHandleByPciBusId_v2", &nvml.card_at);
  fmk_find(library, "nvmlDeviceGetFieldValues", &nvml.fields);
  fmk_find(library, "nvmlDeviceGetRemappedRows", &nvml.remapped_rows);
  fmk_find(library, "nvmlDeviceGetNvLinkState", &nvml.link_state);
  fmk_find(library, "nvmlDeviceGetNvLinkRemoteDeviceType", &nvml.end_type);
  fmk_find(library, "nvmlDeviceGetNvLinkRemotePciInfo_v2", &nvml.end_device);
  fmk_find(library, "nvmlDeviceGetTopologyCommonAncestor", &nvml.common_ancestor);
  for (int k = 0; k < FMB_NVML_VALUES; k++) {
    const struct source *source = &sources[k];
    if (source->name && !fmk_find(library, source->name, &nvml.getters[k]) && source->older_name)
      fmk_find(library, source->older_name, &nvml.getters[k]);
  }
}

fmb_card *fmb_nvml_card(const char *bus) {
  static bool has_tried;
  if (!has_tried) load();
  has_tried = true;
  fmb_card *card;
  return nvml.card_at && nvml.card_at(bus, &card) == 0 ? card : NULL;
}

const char *fmb_nvml_driver(void) {
  return nvml.driver;
}

/* None of the fields in use is negative. */
static double value_of(const field *f) {
  if (f->error) return NAN;
  switch (f->type) {
  case DOUBLE: return f->value.real;
  case USHORT: return f->value.u16;
  case UNSIGNED:
  case INT: return f->value.u32;
  default: return (double)f->value.u64;
  }
}

/* Reads a field for each of the first `count` links, in one call of the driver. */
static void read_for_links(fmb_card *card, unsigned id, int count, double *values) {
  field fields[FMB_MOST_NVLINKS];
  for (int k = 0; k < count; k++) fields[k] = (field){.id = id, .scope = (unsigned)k};
  const bool is_told = card && count > 0 && nvml.fields && nvml.fields(card, count, fields) == 0;
  for (int k = 0; k < count; k++) values[k] = is_told ? value_of(&fields[k]) : NAN;
}

static double read_field(fmb_card *card, unsigned id) {
  double value;
  read_for_links(card, id, 1, &value);
  return value;
}

static double call(fmb_card *card, const struct source *source, getter get) {
  unsigned number;
  unsigned long long counter;
  if (!card || !get.number) return NAN;
  switch (source->form) {
  case NUMBER: return get.number(card, &number) ? NAN : (double)number;
  case NUMBER_OF_KIND:
    return get.number_of_kind(card, source->kind, &number) ? NAN : (double)number;
  case COUNTER: return get.counter(card, &counter) ? NAN : (double)counter;
  default: return get.ecc_counter(card, source->kind, SINCE_LOAD, &counter) ? NAN : (double)counter;
  }
}

double fmb_nvml_read(fmb_card *card, fmb_nvml_value value) {
  const struct source *source = &sources[value];
  if (source->form != FIELD) return call(card, source, nvml.getters[value]);
  const double told = read_field(card, source->kind);
  const bool needs_older_field = isnan(told) && source->kind == FIELD_SW_THERMAL;
  return needs_older_field ? read_field(card, FIELD_THERMAL_POLICY) : told;
}

fmb_remapping fmb_nvml_remapping(fmb_card *card) {
  unsigned corrected, uncorrected, is_pending, has_failed;
  if (!card || !nvml.remapped_rows ||
      nvml.remapped_rows(card, &corrected, &uncorrected, &is_pending, &has_failed) != 0)
    return (fmb_remapping){NAN, NAN, NAN};
  return (fmb_remapping){corrected + uncorrected, is_pending != 0, has_failed != 0};
}

static int links_within_bounds(double count) {
  return count > 0 ? (int)fmin(count, FMB_MOST_NVLINKS) : 0;
}

/* Only a link that is up tells its speed. One that is down still counts toward the peak. */
double fmb_nvml_c2c_bytes(fmb_card *card) {
  const int count = links_within_bounds(read_field(card, FIELD_C2C_COUNT));
  double megabytes[FMB_MOST_NVLINKS], fastest = 0;
  read_for_links(card, FIELD_C2C_MEGABYTES, count, megabytes);
  for (int link = 0; link < count; link++) fastest = fmax(fastest, megabytes[link]);
  return fastest > 0 ? 1e6 * fastest * count : NAN;
}

/* Newer cards tell all states at once, as a field. Older ones are asked link by link. */
static void read_states(fmb_card *card, int count, double *states) {
  read_for_links(card, FIELD_NVLINK_STATE, count, states);
  for (int link = 0; nvml.link_state && link < count; link++) {
    unsigned state;
    if (isnan(states[link]) && nvml.link_state(card, (unsigned)link, &state) == 0)
      states[link] = state;
  }
}

static bool is_up(double state) {
  return state == LINK_ACTIVE || state == LINK_ASLEEP;
}

static void follow_link(fmb_card *card, unsigned link, fmb_nvlinks *links) {
  unsigned type;
  pci_info end;
  if (nvml.end_type && nvml.end_type(card, link, &type) == 0 && type == END_IS_SWITCH)
    links->to_switches++;
  else if (nvml.end_device && nvml.end_device(card, link, &end) == 0)
    links->direct += fmk_sysfs_bus_name(end.bus, links->end[links->direct]);
}

fmb_nvlinks fmb_nvml_nvlinks(fmb_card *card) {
  fmb_nvlinks links = {.count = fmb_nvml_read(card, FMB_NVML_NVLINKS)};
  const int count = links_within_bounds(links.count);
  double states[FMB_MOST_NVLINKS];
  bool is_told = links.count == 0;
  read_states(card, count, states);
  for (int link = 0; link < count; link++) {
    is_told |= !isnan(states[link]);
    links.active += is_up(states[link]);
  }
  if (!is_told) links.active = links.to_switches = NAN;
  if (!(links.active > 0)) return links;
  /* Following each link takes a call of the driver, which this spares on a board with switches. */
  if (fmb_nvml_read(card, FMB_NVML_NVLINKS_TO_SWITCHES) >= links.active) {
    links.to_switches = links.active;
    return links;
  }
  for (int link = 0; link < count; link++)
    if (is_up(states[link])) follow_link(card, (unsigned)link, &links);
  return links;
}

/* The levels of nvmlGpuTopologyLevel_t go in tens, from two GPUs on one board. */
fmb_pci_path fmb_nvml_pci_path(fmb_card *card, fmb_card *other) {
  static const fmb_pci_path paths[] = {FMB_PATH_PIX, FMB_PATH_PIX,  FMB_PATH_PXB,
                                       FMB_PATH_PHB, FMB_PATH_NODE, FMB_PATH_SYS};
  unsigned level;
  if (!card || !other || !nvml.common_ancestor || nvml.common_ancestor(card, other, &level) != 0)
    return FMB_PATH_UNKNOWN;
  return level / 10 < sizeof paths / sizeof *paths ? paths[level / 10] : FMB_PATH_UNKNOWN;
}
