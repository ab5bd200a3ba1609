/* Where devices lie in a host's PCI tree, and how far apart. */
#ifndef FMB_PCI_H
#define FMB_PCI_H

#include "machine/numa.h"

/* In the words of nvidia-smi topo, nearest first. */
typedef enum fmb_pci_path {
  FMB_PATH_PIX,  /* through one PCIe switch at most */
  FMB_PATH_PXB,  /* through several */
  FMB_PATH_PHB,  /* through a host bridge */
  FMB_PATH_NODE, /* between the host bridges of a NUMA node */
  FMB_PATH_SYS,  /* between NUMA nodes */
  FMB_PATH_UNKNOWN
} fmb_pci_path;

/* "PIX" and so on; empty for an unknown path. */
const char *fmb_pci_path_name(fmb_pci_path path);

typedef struct fmb_pci_place {
  char chain[256]; /* from the host bridge down, as "pci0000:17/0000:17:01.0/..."; or empty */
  int numa_node;   /* or -1 */
} fmb_pci_place;

/* The place of the device that a folder of sysfs describes, or that a link there leads to. */
fmb_pci_place fmb_pci_place_of(const char *sysfs, const fmk_numa *numa, const char *folder);

fmb_pci_path fmb_pci_path_between(const fmb_pci_place *a, const fmb_pci_place *b);

#endif
