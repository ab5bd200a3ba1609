/* Collective operations on arrays in a context's memory, through MPI or NCCL. */
#ifndef FIELDMARK_COLLECTIVE_H
#define FIELDMARK_COLLECTIVE_H

#include <fieldmark/exchange.h>
#include <fieldmark/view.h>

typedef struct fm_collective fm_collective;

/* A piece is the plan's `count` scalars. An array of one piece for each rank is in their order. */
typedef enum fm_collective_op {
  FM_ALL_REDUCE = 0,     /* every rank gets the sum of all ranks' pieces */
  FM_ALL_GATHER = 1,     /* every rank gets all ranks' pieces */
  FM_REDUCE_SCATTER = 2, /* each has a piece for each rank, and gets the sum of those for it */
  FM_BROADCAST = 3,      /* every rank gets rank 0's piece */
  FM_ALL_TO_ALL = 4      /* each has a piece for each rank, and gets those for it */
} fm_collective_op;

/* Collective, and blocks. `type` is a float, or an integer of 4 or 8 bytes. `count` is at least 1.
 * Halves are summed in f64, in the order of the ranks, and rounded once. So their sums have the
 * same bits on every transport.
 *
 * FM_TRANSPORT_AUTO is MPI: direct if that is known to take device memory, and otherwise staged.
 * FIELDMARK_TRANSPORT may choose between those two. There is no IPC, and a lone process only
 * copies. With MPI, an array of more than 2^31 - 1 scalars is FM_ERROR_UNSUPPORTED. */
FM_API fm_status fm_collective_plan(fm_context *ctx, const fm_comm *comm, fm_collective_op op,
                                    fm_type type, int64_t count, fm_transport transport,
                                    fm_collective **plan);

/* Collective. Both arrays are packed, in the context's space, and apart. NCCL only queues the work.
 * MPI blocks until this rank's messages have arrived, and queues the last copy. As with an
 * exchange, the ranks do not agree on the status. */
FM_API fm_status fm_collective_run(fm_collective *plan, void *dst, const void *src);

/* Staged, direct or NCCL. On the host back end, plain MPI counts as direct. */
FM_API fm_transport fm_collective_transport(const fm_collective *plan);

/* Waits for queued work. NULL is allowed. */
FM_API void fm_collective_destroy(fm_collective *plan);

#endif
