/* The exchange engine. It moves one message each way between neighbour ranks; its cargo fills and
 * empties them. */
#ifndef FMI_EXCHANGE_H
#define FMI_EXCHANGE_H

#include "core/context.h"
#include "core/list.h"
#include "exchange/comm.h"

#include <fieldmark/exchange.h>

/* With IPC a rank packs into its neighbour's inbox, and runs take two sides in turn. That needs no
 * acknowledgement: a neighbour's next message says that it has unpacked the last. */
enum { FMI_SIDES = 2 };

/* Both ends list each other, even if one sends nothing. */
typedef struct fmi_link {
  int rank;
  int64_t send_bytes, receive_bytes;

  /* In the context's space, aligned to FM_ALIGNMENT. */
  char *outbox[FMI_SIDES], *inbox[FMI_SIDES];
  char *mapped; /* the neighbour's shared memory, if IPC serves it */
  int64_t mapped_bytes;
} fmi_link;

typedef FMI_LIST(fmi_link) fmi_links;

/* Each queues its work. `keep`, if given, moves what stays on the rank, and follows `pack`. */
typedef struct fmi_cargo {
  fm_status (*pack)(void *load, int side);
  fm_status (*keep)(void *load);
  fm_status (*unpack)(void *load, int side);
  void (*destroy)(void *load);
} fmi_cargo;

struct fm_exchange {
  fm_context *ctx;
  const fmi_cargo *cargo;
  void *load;
  fmi_links links;
  int sides, side;
  bool has_begun;

  MPI_Comm mpi;      /* its own, so that runs of several exchanges may interleave */
  MPI_Datatype unit; /* FM_ALIGNMENT bytes, which a message past 2 GiB is counted in */
  MPI_Request *requests;
  void *copier;

  /* The inboxes that neighbours map. */
  char *shared;
  int64_t shared_bytes;
  fmi_handle handle;

  /* For the other links: all outboxes and then all inboxes, and their copy in pinned memory. */
  char *boxes, *pinned;
  int64_t out_bytes, in_bytes;
  bool boxes_are_shared, stages;
};

/* Collective. Makes an exchange with boxes for `links`, whose rank and bytes are set, and takes the
 * list. `status` is the caller's so far, which all ranks agree on first. The caller then sets the
 * cargo, and ends with fmi_exchange_finish. */
fm_status fmi_exchange_create(const char *who, fm_context *ctx, const fm_comm *comm,
                              fm_transport transport, fm_status status, fmi_links links,
                              fm_exchange **exchange);

/* Collective. Agrees on `status`, and hands the exchange out or destroys it. */
fm_status fmi_exchange_finish(const fm_comm *comm, fm_status status, fm_exchange *made,
                              fm_exchange **exchange);

FM_INLINE fm_status fmi_check_put_op(const char *who, fm_op op) {
  FM_REQUIRE(op >= FM_OP_SUM && op <= FM_OP_REPLACE,
             "%s: op %d is not a sum, minimum, maximum or replacement", who, (int)op);
  return FM_OK;
}

/* The link to a rank, in a list that is in order of rank. */
fmi_link *fmi_links_find(const fmi_links *links, int rank);

/* A run of the messages alone, timed, for choosing between transports. */
fm_status fmi_exchange_probe(fm_exchange *exchange, double *seconds);

#endif
