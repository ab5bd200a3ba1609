/* Starts a rank of this folder's programs. */
#ifndef FMS_RANK_H
#define FMS_RANK_H

#include "require.h"

#include <fieldmark/comm_mpi.h>
#include <fieldmark/context.h>

/* It takes a device as a user's program would. */
static inline void start_rank(fm_comm **comm, fm_context **ctx) {
  fm_context_options where = FM_CONTEXT_OPTIONS;
  int visible;
  OK(fm_comm_create(MPI_COMM_WORLD, comm));
  OK(fm_device_count(&visible));
  where.backend = FM_BACKEND_CUDA;
  where.device = fm_choose_device(fm_comm_node_rank(*comm), visible);
  OK(fm_context_create(&where, ctx));
}

#endif
