/* How the ranks, GPUs and network ports of a job are joined. */
#ifndef FMB_TOPOLOGY_H
#define FMB_TOPOLOGY_H

#include "machine/machine.h"

#include <jansson.h>
#include <stdio.h>

/* On rank 0, an object with the `rank_list` and `gpu_list` of docs/formats.md; NULL on the others.
 * Collective. */
json_t *fmb_topology_gather(const fmb_machine *machine);

/* Writes one line if any ranks are bound to cores away from their GPU's NUMA node. */
void fmb_topology_warn(FILE *out, const json_t *topology);

#endif
