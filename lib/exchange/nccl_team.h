/* A team is the NCCL communicator of an fm_comm's ranks, each on one device. It is slow to start,
 * so the fm_comm keeps it, or the reason why it failed, for all contexts on those devices.
 *
 * Starting and connecting each give up after FIELDMARK_NCCL_TIMEOUT seconds. */
#ifndef FMI_NCCL_TEAM_H
#define FMI_NCCL_TEAM_H

#include "core/context.h"
#include "exchange/comm.h"
#include "exchange/nccl_library.h"

/* In the same order on every rank. It starts zeroed. */
typedef struct fmi_nccl_teams {
  struct fmi_nccl_team *first;
} fmi_nccl_teams;

/* Collective. */
void fmi_nccl_teams_clear(const fm_comm *comm);

/* One use of a team by a context. It starts zeroed, and does not move while it is in use. */
typedef struct fmi_nccl_seat {
  fm_context *ctx;
  struct fmi_nccl_team *team;
  fmi_watch watch;
} fmi_nccl_seat;

/* Collective. Starts the team if need be. Without a working NCCL on all ranks, each gets
 * FM_ERROR_UNSUPPORTED. */
fm_status fmi_nccl_join(fm_context *ctx, const fm_comm *comm, fmi_nccl_seat *seat);

/* The seat's work is done. It may never have joined. */
void fmi_nccl_leave(fmi_nccl_seat *seat);

/* Makes the calls of one group. */
typedef fmi_nccl_result fmi_nccl_calls(const fmi_nccl_library *nccl, void *communicator,
                                       void *stream, const void *work);

/* Collective, agrees on `status`, and blocks. NCCL connects ranks when they first meet, so this
 * runs a group once, on a side stream. A rank without one has nothing to run. */
fm_status fmi_nccl_connect(const fmi_nccl_seat *seat, const fm_comm *comm, fm_status status,
                           const fmi_side_stream *stream, fmi_nccl_calls *calls, const void *work);

/* Queues a group that has been connected. A failure is a fault of the context. */
fm_status fmi_nccl_queue(fmi_nccl_seat *seat, void *stream, fmi_nccl_calls *calls,
                         const void *work);

#endif
