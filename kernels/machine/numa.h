/* A host's NUMA nodes. Only those with both CPUs and memory count: Grace also lists each GPU's
 * memory as a node, and some processors have nodes without memory. `sysfs` is fmk_sysfs(). */
#ifndef FMK_NUMA_H
#define FMK_NUMA_H

#include "machine/sysfs.h"

#include <sched.h>

enum { FMK_MOST_NUMA_NODES = 64 };

/* The arrays are indexed by a node's place in the order of the nodes' numbers. */
typedef struct fmk_numa {
  int count;                       /* 0 if sysfs does not tell */
  int number[FMK_MOST_NUMA_NODES]; /* as Linux and numactl count them */
  cpu_set_t cores[FMK_MOST_NUMA_NODES];
  int distance[FMK_MOST_NUMA_NODES][FMK_MOST_NUMA_NODES]; /* 10 to itself; 0 if unknown */
} fmk_numa;

void fmk_numa_read(const char *sysfs, fmk_numa *numa);

/* The place of the node with that number, or -1 if it is not among them. */
int fmk_numa_place(const fmk_numa *numa, int number);

/* The number of the node that a PCI device is attached to, or -1 if that is unknown. On a host with
 * one node it is that node, though Linux says -1 there. `bus` is as CUDA or NVML writes it. */
int fmk_numa_node_of_bus(const char *sysfs, const fmk_numa *numa, const char *bus);

#endif
