/* An exchange is a plan of what goes to which rank. It keeps addresses, so destroy it before what
 * it was planned for. A run allocates nothing, and sends one message to each neighbour rank. */
#ifndef FIELDMARK_EXCHANGE_H
#define FIELDMARK_EXCHANGE_H

#include <fieldmark/comm.h>
#include <fieldmark/context.h>

typedef struct fm_exchange fm_exchange;

/* Asking for one that the machine lacks is FM_ERROR_UNSUPPORTED; a lone rank needs none. On the
 * host back end, IPC is shared memory, staged and direct are plain MPI, and there is no NCCL.
 *
 * The environment variable FIELDMARK_TRANSPORT, if it is auto, staged, direct, ipc or nccl, takes
 * the place of FM_TRANSPORT_AUTO. It is read when an exchange is planned. */
typedef enum fm_transport {
  FM_TRANSPORT_AUTO = 0,   /* IPC wherever it works; elsewhere staged or direct, as timed */
  FM_TRANSPORT_STAGED = 1, /* through pinned memory, with any MPI */
  FM_TRANSPORT_DIRECT = 2, /* CUDA-aware MPI */
  FM_TRANSPORT_IPC = 3,    /* into the neighbour's memory within a node; between nodes as AUTO */
  FM_TRANSPORT_NCCL = 4    /* ordered on the stream, with no host wait; loaded at run time */
} fm_transport;

/* Collective. `begin` queues the packing and returns. `end` blocks until the messages have arrived,
 * or with NCCL has the stream wait for them, and queues the unpacking. Work that is queued between
 * the two runs meanwhile; it must not write what is sent, nor touch what is received.
 *
 * They do not agree on their status: a rank on which one fails should end the job. */
FM_API fm_status fm_exchange_begin(fm_exchange *exchange);
FM_API fm_status fm_exchange_end(fm_exchange *exchange);

/* Both in turn. */
FM_API fm_status fm_exchange_run(fm_exchange *exchange);

/* Collective, and blocks. It ends a run that has begun. NULL is allowed. */
FM_API void fm_exchange_destroy(fm_exchange *exchange);

/* How many of this rank's neighbours a transport serves; FM_TRANSPORT_AUTO counts them all. On the
 * host back end, plain MPI counts as direct. */
FM_API int fm_exchange_neighbours(const fm_exchange *exchange, fm_transport transport);

/* Seconds. */
typedef struct fm_phase_times {
  double pack;     /* packing, unpacking, and copies within the rank */
  double transfer; /* messages, and copies to and from pinned memory */
  double wait;     /* for neighbours to be ready */
} fm_phase_times;

/* Has the context's exchanges add their times to `*times`, until it is called with NULL. They then
 * block after every phase, so nothing overlaps. All ranks must do this alike, between runs. */
FM_API void fm_context_profile(fm_context *ctx, fm_phase_times *times);

#endif
