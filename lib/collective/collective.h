/* The inside of a collective's plan. */
#ifndef FMI_COLLECTIVE_H
#define FMI_COLLECTIVE_H

#include "collective/half_sum.h"
#include "exchange/nccl_team.h"

#include <fieldmark/collective.h>

struct fm_collective {
  fm_context *ctx;
  const fm_comm *comm;
  fm_collective_op op;
  fm_type type;
  fm_transport transport;
  int64_t count, src_bytes, dst_bytes;

  void *outbox, *inbox; /* what MPI is given on a GPU */
  fmi_nccl_seat seat;
  fmi_half_sum half_sum;
};

/* Collective. A plan like `whole`, for one stage of it. The caller destroys it, also on failure. */
fm_status fmi_collective_open_stage(const fm_collective *whole, fm_collective_op op, int64_t count,
                                    fm_transport asked, fm_transport wish, fm_collective **stage);

/* The opening is local, and `close` follows a failed one too. */
fm_status fmi_collective_open_mpi(fm_collective *plan);
fm_status fmi_collective_run_mpi(const fm_collective *plan, void *dst, const void *src);
void fmi_collective_close_mpi(fm_collective *plan);

/* Both are collective. */
fm_status fmi_collective_open_nccl(fm_collective *plan);
fm_status fmi_collective_run_nccl(fm_collective *plan, void *dst, const void *src);

#endif
