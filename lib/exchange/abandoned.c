#include "exchange/abandoned.h"

void fmi_exchange_abandon(fm_exchange *exchange, const fm_comm *comm) {
  fm_exchange *e = exchange;
  if (!e || fm_comm_size(comm) == 1) {
    fm_exchange_destroy(e);
    return;
  }
  e->ctx->ops->sync(e->ctx);
  if (e->cargo) e->cargo->destroy(e->load);
  e->abandoned.ops = e->ctx->ops;
  e->abandoned.device = e->ctx->device;
  int mapped_routes = 0;
  for (int k = 0; k < e->route_count; k++) {
    fmi_route *route = e->routes[k];
    if (route->transport->disconnect) {
      route->transport->disconnect(route);
      e->routes[mapped_routes++] = route;
    } else {
      fmi_route_close(route);
    }
  }
  e->route_count = mapped_routes;
  e->abandoned.next = comm->abandoned->first;
  comm->abandoned->first = e;
}

/* Freeing shared memory and a side stream takes no more of a context than its device. */
static void free_remains(fm_exchange *e) {
  fm_context device = {.ops = e->abandoned.ops, .device = e->abandoned.device};
  for (int k = 0; k < e->route_count; k++) {
    e->routes[k]->ctx = &device;
    fmi_route_close(e->routes[k]);
  }
  fmi_channel_close(&e->channel);
  free(e->links.at);
  free(e);
}

/* The highest serial below `bound` that this rank has abandoned, or 0. */
static int64_t latest_below(const fmi_abandoned *list, int64_t bound) {
  int64_t latest = 0;
  for (const fm_exchange *e = list->first; e; e = e->abandoned.next)
    if (e->serial < bound) latest = fmi_max(latest, e->serial);
  return latest;
}

static void free_serial(fmi_abandoned *list, int64_t serial) {
  for (fm_exchange **link = &list->first; *link; link = &(*link)->abandoned.next) {
    fm_exchange *e = *link;
    if (e->serial != serial) continue;
    *link = e->abandoned.next;
    free_remains(e);
    return;
  }
}

/* Ranks go down their lists together. A serial above the least is one that some rank lacks. */
fm_status fmi_abandoned_collect(const fm_comm *comm) {
  fmi_abandoned *list = comm->abandoned;
  for (int64_t bound = list->last_serial + 1; bound > 1;) {
    int64_t least, most;
    FM_TRY(fmi_comm_range(comm, latest_below(list, bound), &least, &most));
    const bool is_shared = least > 0 && least == most;
    if (is_shared) free_serial(list, least);
    bound = is_shared ? least : least + 1;
  }
  return FM_OK;
}
