/* Gives each link of an exchange its route, and with that its boxes. */
#include "exchange/exchange.h"

#include "exchange/abandoned.h"
#include "exchange/cuda_aware.h"

enum { PROBES = 3 };

static void free_route(fmi_route *route) {
  if (!route) return;
  if (route->stream.handle) route->ctx->ops->transit->close_stream(route->ctx, &route->stream);
  free(route->state);
  free(route->requests);
  free(route->links.at);
  free(route);
}

void fmi_route_close(fmi_route *route) {
  route->transport->close(route);
  free_route(route);
}

void fmi_routes_close(const fmi_channel *channel, fmi_route *const *routes, int count) {
  if (count == 0) return;
  for (int k = 0; k < count; k++)
    if (routes[k]->transport->disconnect) routes[k]->transport->disconnect(routes[k]);
  MPI_Barrier(channel->mpi);
  for (int k = 0; k < count; k++) fmi_route_close(routes[k]);
}

static bool has_route(const fm_exchange *e, int rank) {
  for (int k = 0; k < e->route_count; k++)
    if (fmi_links_find(&e->routes[k]->links, rank)) return true;
  return false;
}

/* A route for the links that have none. Free it even if this fails. */
static fm_status create_route(const fm_exchange *e, const fmi_transport *transport,
                              fmi_route **made) {
  fmi_route *route = *made = fmi_calloc(1, sizeof *route);
  if (!route) return FM_ERROR_MEMORY;
  *route = (fmi_route){.transport = transport, .ctx = e->ctx, .channel = e->channel};
  for (int k = 0; k < e->links.count; k++)
    if (!has_route(e, e->links.at[k].rank)) FM_TRY(FMI_APPEND(&route->links, &e->links.at[k]));
  route->requests = fmi_calloc(2 * (size_t)route->links.count, sizeof(MPI_Request));
  route->state = fmi_calloc(1, transport->state_bytes);
  if (!route->requests || !route->state) return FM_ERROR_MEMORY;
  const fmi_transit *transit = e->ctx->ops->transit;
  if (!transit->open_stream || route->links.count == 0) return FM_OK;
  return transit->open_stream(e->ctx, &route->stream);
}

/* Collective. The host has nothing to stage. */
static fm_status open_route(const fm_exchange *e, const fm_comm *comm, fm_transport id,
                            bool is_asked_for, fmi_route **opened) {
  if (id == FM_TRANSPORT_STAGED && e->ctx->backend == FM_BACKEND_HOST) id = FM_TRANSPORT_DIRECT;
  fmi_route *route;
  fm_status status = create_route(e, fmi_transport_of(id), &route);
  status = fmi_agreed(status, fmi_comm_agree(comm, status));
  if (status != FM_OK) {
    free_route(route);
    return status;
  }
  status = fmi_comm_agree(comm, route->transport->open(route, comm, is_asked_for));
  if (status == FM_OK)
    *opened = route;
  else
    fmi_routes_close(&e->channel, &route, 1);
  return status;
}

static void adopt(fm_exchange *e, fmi_route *route) {
  e->routes[e->route_count++] = route;
  for (int k = 0; k < route->links.count; k++) {
    *fmi_links_find(&e->links, route->links.at[k].rank) = route->links.at[k];
    e->sides = (int)fmi_max(e->sides, route->transport->sides);
  }
}

static fm_status add_route(fm_exchange *e, const fm_comm *comm, fm_transport id,
                           bool is_asked_for) {
  fmi_route *route;
  FM_TRY(open_route(e, comm, id, is_asked_for, &route));
  adopt(e, route);
  return FM_OK;
}

/* Both carry the exchange's own messages a few times. */
static fm_status race(const fm_comm *comm, fmi_route *const *rivals, int *winner) {
  int64_t best[2] = {INT64_MAX, INT64_MAX};
  for (int k = 0; k < 2 * PROBES; k++) {
    double seconds = 0;
    FM_TRY(fmi_comm_agree(comm, fmi_routes_probe(rivals[k % 2]->ctx, &rivals[k % 2], 1, &seconds)));
    int64_t nanoseconds = (int64_t)(seconds * 1e9);
    FM_TRY(fmi_comm_max(comm, &nanoseconds));
    best[k % 2] = fmi_min(best[k % 2], nanoseconds);
  }
  *winner = best[1] <= best[0];
  return FM_OK;
}

/* Neither is always the faster. */
static fm_status add_direct_or_staged(fm_exchange *e, const fm_comm *comm) {
  fmi_route *rivals[2];
  int winner = 0;
  FM_TRY(open_route(e, comm, FM_TRANSPORT_DIRECT, false, &rivals[0]));
  fm_status status = open_route(e, comm, FM_TRANSPORT_STAGED, false, &rivals[1]);
  if (status == FM_OK) {
    status = race(comm, rivals, &winner);
    fmi_routes_close(&e->channel, &rivals[!winner], 1);
  }
  adopt(e, rivals[winner]);
  return status;
}

/* An MPI that is not CUDA-aware crashes on device memory. Only a user who asks for the direct
 * transport takes that risk. */
static fm_status add_route_beyond_ipc(fm_exchange *e, const fm_comm *comm) {
  int64_t links_left = e->links.count - (*e->routes)->links.count;
  FM_TRY(fmi_comm_max(comm, &links_left));
  if (links_left == 0) return FM_OK;
  int64_t cannot_race =
      e->ctx->backend != FM_BACKEND_CUDA || fmi_mpi_cuda_awareness() != FMI_CUDA_AWARE;
  FM_TRY(fmi_comm_max(comm, &cannot_race));
  return cannot_race ? add_route(e, comm, FM_TRANSPORT_STAGED, false)
                     : add_direct_or_staged(e, comm);
}

fm_status fmi_exchange_route(fm_exchange *exchange, const fm_comm *comm, fm_transport transport) {
  FM_TRY(fmi_abandoned_collect(comm));
  exchange->serial = ++comm->abandoned->last_serial;
  FM_TRY(fmi_channel_open(comm, &exchange->channel));
  if (transport != FM_TRANSPORT_AUTO && transport != FM_TRANSPORT_IPC)
    return add_route(exchange, comm, transport, true);
  FM_TRY(add_route(exchange, comm, FM_TRANSPORT_IPC, transport == FM_TRANSPORT_IPC));
  return add_route_beyond_ipc(exchange, comm);
}
