#include "machine/pci.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Below a switch's upstream port lie a downstream port and then the device. */
enum { DEPTH_OF_A_SWITCH = 2 };

const char *fmb_pci_path_name(fmb_pci_path path) {
  static const char *const names[] = {"PIX", "PXB", "PHB", "NODE", "SYS", ""};
  return names[path];
}

fmb_pci_place fmb_pci_place_of(const char *sysfs, const fmk_numa *numa, const char *folder) {
  fmb_pci_place place = {0};
  char *path = realpath(folder, NULL);
  for (const char *at = path; at && !*place.chain && (at = strstr(at, "/pci")); at++)
    if (fnmatch("/pci[0-9a-f]*:[0-9a-f][0-9a-f]/*", at, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
      snprintf(place.chain, sizeof place.chain, "%s", at + 1);
  place.numa_node = fmk_numa_node_of_bus(sysfs, numa, path ? strrchr(path, '/') + 1 : "");
  free(path);
  return place;
}

static int depth_of(const char *chain) {
  int depth = 1;
  for (; *chain; chain++) depth += *chain == '/';
  return depth;
}

static int shared_depth(const char *a, const char *b) {
  for (int depth = 0;; depth++) {
    const size_t length = strcspn(a, "/");
    if (strcspn(b, "/") != length || strncmp(a, b, length) != 0) return depth;
    if (!a[length] || !b[length]) return depth + 1;
    a += length + 1;
    b += length + 1;
  }
}

fmb_pci_path fmb_pci_path_between(const fmb_pci_place *a, const fmb_pci_place *b) {
  if (!*a->chain || !*b->chain) return FMB_PATH_UNKNOWN;
  const int shared = shared_depth(a->chain, b->chain);
  if (shared == 0) {
    if (a->numa_node < 0 || b->numa_node < 0) return FMB_PATH_UNKNOWN;
    return a->numa_node == b->numa_node ? FMB_PATH_NODE : FMB_PATH_SYS;
  }
  if (shared == 1) return FMB_PATH_PHB;
  const bool share_a_switch = depth_of(a->chain) - shared <= DEPTH_OF_A_SWITCH &&
                              depth_of(b->chain) - shared <= DEPTH_OF_A_SWITCH;
  return share_a_switch ? FMB_PATH_PIX : FMB_PATH_PXB;
}
