/* A transport is a way to carry messages, and has one file in transport/. A route is one transport
 * at work for some links of one exchange. */
#ifndef FMI_TRANSPORT_H
#define FMI_TRANSPORT_H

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
  int64_t send_bytes, receive_bytes; /* of the next run's messages */
  int64_t send_room, receive_room;   /* of the boxes; a plan raises them to the messages' bytes */

  /* In the context's space, aligned to FM_ALIGNMENT. */
  char *outbox[FMI_SIDES], *inbox[FMI_SIDES];
} fmi_link;

static inline int64_t fmi_link_bytes(const fmi_link *link, bool sends) {
  return sends ? link->send_bytes : link->receive_bytes;
}

static inline int64_t fmi_link_room(const fmi_link *link, bool sends) {
  return sends ? link->send_room : link->receive_room;
}

typedef FMI_LIST(fmi_link) fmi_links;

/* An exchange's own MPI communicator, so that runs of several exchanges may interleave. */
typedef struct fmi_channel {
  MPI_Comm mpi;
  MPI_Datatype unit; /* FM_ALIGNMENT bytes, which a message past 2 GiB is counted in */
} fmi_channel;

typedef struct fmi_route {
  const struct fmi_transport *transport;
  fm_context *ctx;
  fmi_links links;
  fmi_channel channel;    /* borrowed */
  MPI_Request *requests;  /* two for each link */
  fmi_side_stream stream; /* on a GPU */
  void *state;            /* the transport's; it starts zeroed */
} fmi_route;

typedef struct fmi_transport {
  fm_transport id;
  const char *name;
  size_t state_bytes;
  int sides;         /* of its boxes */
  bool is_on_stream; /* whether a run only queues work, so that a graph can hold it */

  /* Collective, but need not agree on its status. It gives the route's links their boxes. One that
   * was not asked for by name may drop the links that it cannot serve. */
  fm_status (*open)(fmi_route *route, const fm_comm *comm, bool is_asked_for);

  /* A run, on a route with links. `start` follows the packing, and does not block. `send`, if there
   * is one, may wait for the packing. After `receive`, the context's work finds the inboxes full.
   */
  fm_status (*start)(fmi_route *route);
  fm_status (*send)(fmi_route *route);
  fm_status (*receive)(fmi_route *route);

  /* Both follow a failed `open` too. `disconnect`, if there is one, lets go of other ranks' memory,
   * and all ranks have done that before any closes. */
  void (*disconnect)(fmi_route *route);
  void (*close)(fmi_route *route);
} fmi_transport;

extern const fmi_transport fmi_staged_transport, fmi_direct_transport, fmi_ipc_transport,
    fmi_nccl_transport;

/* `id` is not FM_TRANSPORT_AUTO. */
const fmi_transport *fmi_transport_of(fm_transport id);

/* Collective, and agrees on `status`. Gives the transport that was asked for, or for
 * FM_TRANSPORT_AUTO the one that the environment names. Ranks that differ are refused. */
fm_status fmi_transport_choose(const char *who, const fm_comm *comm, fm_status status,
                               fm_transport asked, fm_transport *chosen);

/* Adds to the message of a chosen transport's failure who chose it. */
void fmi_transport_blame(const char *who, fm_transport asked, fm_transport chosen);

/* Both are collective. Close a channel even if opening it fails. */
fm_status fmi_channel_open(const fm_comm *comm, fmi_channel *channel);
void fmi_channel_close(fmi_channel *channel);

/* Closes and frees a route whose work is done, and whose memory no other rank has mapped. */
void fmi_route_close(fmi_route *route);

/* Collective. Closes routes whose work is done. */
void fmi_routes_close(const fmi_channel *channel, fmi_route *const *routes, int count);

#endif
