/* NVML: a card's PCIe link, its NVLinks and NVLink-C2C. */
#include "nvml.h"

#include <stdio.h>

enum { LANES = 16, GENERATION = 4, LOST_LINKS = 2, C2C_LINKS = 10, C2C_MEGABYTES = 40000 };

FMS_LOADED int nvmlDeviceGetMaxPcieLinkWidth(const fms_card *card, unsigned *width) {
  (void)card;
  return fms_tell(width, LANES);
}

FMS_LOADED int nvmlDeviceGetMaxPcieLinkGeneration(const fms_card *card, unsigned *generation) {
  (void)card;
  return fms_tell(generation, GENERATION);
}

/* Beside NVLink-C2C, PCIe carries no data and has one lane. */
FMS_LOADED int nvmlDeviceGetCurrPcieLinkWidth(const fms_card *card, unsigned *width) {
  if (fms_cluster.has_c2c) return fms_tell(width, 1);
  return fms_tell(width, card->fault == FMS_NARROW_PCIE ? LANES / 2 : LANES);
}

FMS_LOADED int nvmlDeviceGetCurrPcieLinkGeneration(const fms_card *card, unsigned *generation) {
  if (card->fault == FMS_IDLE) return fms_tell(generation, 1);
  return fms_tell(generation, card->fault == FMS_SLOW_PCIE ? GENERATION - 1 : GENERATION);
}

/* Cards share a PCIe switch in twos, and a NUMA node in fours. */
FMS_LOADED int nvmlDeviceGetTopologyCommonAncestor(const fms_card *a, const fms_card *b,
                                                   unsigned *level) {
  enum { ONE_SWITCH = 10, NODE = 40, SYSTEM = 50 };
  if (a->number / 2 == b->number / 2) return fms_tell(level, ONE_SWITCH);
  return fms_tell(level, a->number / 4 == b->number / 4 ? NODE : SYSTEM);
}

static bool has_switches(void) {
  return fms_cluster.peers == FMS_PEERS_ALL;
}

static unsigned links_present(void) {
  return has_switches() ? 18 : 12;
}

static unsigned links_active(const fms_card *card) {
  if (fms_cluster.peers == FMS_PEERS_NONE) return 0;
  return links_present() - (card->fault == FMS_LOST_NVLINKS ? LOST_LINKS : 0);
}

FMS_LOADED int nvmlDeviceGetNvLinkState(const fms_card *card, unsigned link, unsigned *is_active) {
  if (link >= links_present()) return FMS_NVML_INVALID;
  return fms_tell(is_active, link < links_active(card));
}

FMS_LOADED int nvmlDeviceGetNvLinkRemoteDeviceType(const fms_card *card, unsigned link,
                                                   unsigned *type) {
  enum { GPU = 0, SWITCH = 2 };
  if (link >= links_active(card)) return FMS_NVML_UNSUPPORTED;
  return fms_tell(type, has_switches() ? SWITCH : GPU);
}

typedef struct pci_info {
  char legacy_bus[16];
  unsigned domain, bus_number, device, device_id, subsystem_id;
  char bus[32];
} pci_info;

/* A virtual machine does not see the switches. */
FMS_LOADED int nvmlDeviceGetNvLinkRemotePciInfo_v2(const fms_card *card, unsigned link,
                                                   pci_info *end) {
  if (link >= links_active(card)) return FMS_NVML_UNSUPPORTED;
  *end = (pci_info){.bus = "FFFFFFFF:FF:FF.0"};
  if (!has_switches()) snprintf(end->bus, sizeof end->bus, "00000000:%02X:00.0", card->number ^ 1);
  return 0;
}

long long fms_link_field(const fms_card *card, unsigned id, unsigned link) {
  enum { COUNT = 91, TO_SWITCHES = 147, STATE = 165, C2C_COUNT = 170, C2C_SPEED = 172 };
  switch (id) {
  case COUNT: return links_present();
  case TO_SWITCHES: return has_switches() ? links_active(card) : 0;
  case STATE: return link < links_active(card);
  case C2C_COUNT: return fms_cluster.has_c2c ? C2C_LINKS : -1;
  case C2C_SPEED: return fms_cluster.has_c2c ? C2C_MEGABYTES : -1;
  default: return -1;
  }
}
