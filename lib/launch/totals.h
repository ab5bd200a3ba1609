/* Finishes a launch's reductions. Each block has left a partial result. Those are reduced in a
 * fixed order, and then the ranks' totals are, so every run gives the same bits. */
#ifndef FMI_TOTALS_H
#define FMI_TOTALS_H

#include "comm/nccl_communicator.h"
#include "launch/launch.h"

/* How the ranks' totals are combined: on the stream with NCCL, and otherwise on the host. While it
 * is zeroed, a reduction covers this rank only. */
typedef struct fmi_totals {
  const fm_comm *comm; /* once it is planned */
  fmi_nccl_user nccl;
  fm_scalar *own; /* with NCCL, on the device: this rank's total of each reduction */
  fm_scalar *all; /* and what is gathered from `own`, one rank after another */
  int reductions;
} fmi_totals;

/* Collective, and blocks. Chooses the transport, and connects NCCL if that is the one. */
fm_status fmi_totals_plan(const fmi_launch *launch, const fm_comm *comm, fm_transport transport,
                          fmi_totals *totals);
void fmi_totals_clear(fm_context *ctx, fmi_totals *totals);

/* Whether no total has to pass through the host, so that a graph can hold the reductions. */
static inline bool fmi_totals_are_on_stream(const fmi_totals *totals) {
  return !totals->comm || totals->own;
}

/* Collective. Reduces the partial results into results[slot]. `status` is the caller's so far.
 * The ranks agree on it only if their totals are combined on the host. */
fm_status fmi_totals_finish(const fmi_launch *launch, fmi_totals *totals, fm_status status,
                            const fmi_partials *partials, const fm_view *results);

/* Collective, and agrees on `status`. Replaces each rank's result of a reduction by the total. */
fm_status fmi_total_over_ranks(const fm_comm *comm, fm_status status, const fm_declaration *d,
                               fm_scalar *value);

#endif
