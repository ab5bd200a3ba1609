/* Within a node, a rank packs straight into its neighbour's inbox, which it has mapped: by CUDA
 * IPC, or as shared memory on the host. An empty message then says that the inbox is full. */
#include "exchange/messages.h"

enum { OFFER_TAG = 1 };

/* What a rank tells a neighbour while they connect. */
typedef struct offer {
  fmi_handle handle;
  int64_t bytes, inbox; /* of its shared memory, or 0; and where this link's inboxes start */
  int64_t has_mapped;
} offer;

typedef struct neighbour {
  offer ours, theirs;
  char *mapped; /* its shared memory */
} neighbour;

typedef struct ipc {
  char *shared; /* the inboxes */
  int64_t shared_bytes;
  fmi_handle handle;
  neighbour *neighbours; /* one for each link that the route began with */
  int neighbour_count;
} ipc;

/* Even an empty box has an address of its own. */
static int64_t side_bytes(int64_t bytes) {
  return fmi_box_room(bytes + 1);
}

static fm_status swap_offers(fmi_route *route, neighbour *neighbours) {
  MPI_Comm mpi = route->channel.mpi;
  MPI_Request *request = route->requests;
  for (int k = 0; k < route->links.count; k++) {
    const int rank = route->links.at[k].rank, bytes = sizeof(offer);
    neighbour *n = &neighbours[k];
    FM_TRY(fmi_mpi("connect",
                   MPI_Irecv(&n->theirs, bytes, MPI_BYTE, rank, OFFER_TAG, mpi, request++)));
    FM_TRY(
        fmi_mpi("connect", MPI_Isend(&n->ours, bytes, MPI_BYTE, rank, OFFER_TAG, mpi, request++)));
  }
  return fmi_messages_wait(route);
}

static void offer_inboxes(const fmi_route *route, const fm_comm *comm, ipc *own) {
  for (int k = 0; k < route->links.count; k++) {
    const fmi_link *link = &route->links.at[k];
    if (!fmi_comm_shares_node(comm, link->rank)) continue;
    own->neighbours[k].ours.inbox = own->shared_bytes;
    own->shared_bytes += FMI_SIDES * side_bytes(link->receive_room);
  }
  if (own->shared_bytes == 0) return;
  own->shared =
      route->ctx->ops->transit->share(route->ctx, (size_t)own->shared_bytes, &own->handle);
  for (int k = 0; own->shared && k < route->links.count; k++) {
    if (!fmi_comm_shares_node(comm, route->links.at[k].rank)) continue;
    own->neighbours[k].ours.handle = own->handle;
    own->neighbours[k].ours.bytes = own->shared_bytes;
  }
}

static void unmap(fm_context *ctx, neighbour *n) {
  if (n->mapped) ctx->ops->transit->unmap(ctx, n->mapped, (size_t)n->theirs.bytes);
  n->mapped = NULL;
}

/* Leaves a neighbour mapped if both ends can map each other. */
static fm_status map_neighbours(fmi_route *route, neighbour *neighbours) {
  fm_context *ctx = route->ctx;
  neighbour *end = neighbours + route->links.count;
  FM_TRY(swap_offers(route, neighbours));
  for (neighbour *n = neighbours; n < end; n++) {
    if (n->ours.bytes && n->theirs.bytes)
      n->mapped = ctx->ops->transit->map(ctx, &n->theirs.handle, (size_t)n->theirs.bytes);
    n->ours.has_mapped = n->mapped != NULL;
  }
  FM_TRY(swap_offers(route, neighbours));
  for (neighbour *n = neighbours; n < end; n++)
    if (!n->theirs.has_mapped) unmap(ctx, n);
  return FM_OK;
}

/* If IPC was asked for, only the links to other nodes may be dropped. */
static fm_status open_route(fmi_route *route, const fm_comm *comm, bool is_asked_for) {
  ipc *own = route->state;
  own->neighbours = fmi_calloc((size_t)route->links.count, sizeof *own->neighbours);
  const fm_status status = own->neighbours ? FM_OK : FM_ERROR_MEMORY;
  FM_TRY(fmi_agreed(status, fmi_comm_agree(comm, status)));
  own->neighbour_count = route->links.count;
  fm_error_set("the other end cannot share or map memory");
  offer_inboxes(route, comm, own);
  FM_TRY(map_neighbours(route, own->neighbours));
  route->links.count = 0;
  for (int k = 0; k < own->neighbour_count; k++) {
    const neighbour *n = &own->neighbours[k];
    fmi_link link = route->links.at[k];
    if (!n->mapped && is_asked_for && fmi_comm_shares_node(comm, link.rank))
      return FM_FAIL(FM_ERROR_UNSUPPORTED, "IPC with rank %d does not work: %s", link.rank,
                     fm_error_message());
    if (!n->mapped) continue;
    for (int side = 0; side < FMI_SIDES; side++) {
      link.inbox[side] = own->shared + n->ours.inbox + side * side_bytes(link.receive_room);
      link.outbox[side] = n->mapped + n->theirs.inbox + side * side_bytes(link.send_room);
    }
    route->links.at[route->links.count++] = link;
  }
  return FM_OK;
}

static fm_status start(fmi_route *route) {
  return fmi_messages_start(route, NULL);
}

static fm_status send_signals(fmi_route *route) {
  return fmi_messages_send(route, NULL);
}

static void disconnect(fmi_route *route) {
  const ipc *own = route->state;
  for (int k = 0; k < own->neighbour_count; k++) unmap(route->ctx, &own->neighbours[k]);
}

static void close_route(fmi_route *route) {
  ipc *own = route->state;
  if (own->shared)
    route->ctx->ops->transit->unshare(route->ctx, own->shared, (size_t)own->shared_bytes,
                                      &own->handle);
  free(own->neighbours);
}

const fmi_transport fmi_ipc_transport = {
    .id = FM_TRANSPORT_IPC,
    .name = "ipc",
    .state_bytes = sizeof(ipc),
    .sides = FMI_SIDES,
    .open = open_route,
    .start = start,
    .send = send_signals,
    .receive = fmi_messages_wait,
    .disconnect = disconnect,
    .close = close_route,
};
