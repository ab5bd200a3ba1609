/* The ranks that share a distributed object. comm_mpi.h makes one from an MPI communicator.
 * Everywhere, NULL stands for a lone process, which needs no MPI.
 *
 * A call that is collective must be made by every rank, and such calls in one order. Those that
 * create, plan, reduce, save or load return the same status on every rank, unless what names
 * the ranks is itself at fault: a NULL grid or plan, or options of a wrong size. */
#ifndef FIELDMARK_COMM_H
#define FIELDMARK_COMM_H

#include <fieldmark/status.h>

typedef struct fm_comm fm_comm;

/* Collective. Destroy what was made over it first, and any graph that holds its exchanges. NULL is
 * allowed. */
FM_API void fm_comm_destroy(fm_comm *comm);

FM_API int fm_comm_rank(const fm_comm *comm);
FM_API int fm_comm_size(const fm_comm *comm);

/* This rank's place among those on its node. */
FM_API int fm_comm_node_rank(const fm_comm *comm);

/* The CUDA device for a rank, of the `visible` ones that fm_device_count gives: a node's ranks take
 * in turn those that are not too old for this build. That honours CUDA_VISIBLE_DEVICES. */
FM_API int fm_choose_device(int node_rank, int visible);

#endif
