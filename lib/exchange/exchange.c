/* Creating and destroying an exchange. */
#include "exchange/exchange.h"

fm_status fmi_exchange_create(const char *who, fm_context *ctx, const fm_comm *comm,
                              fm_transport transport, fm_status status, fmi_links links,
                              fm_exchange **exchange) {
  if (status == FM_OK) status = fmi_context_refuse_capture(who, ctx, FMI_PLAN_BEFORE_CAPTURE);
  for (int k = 0; k < links.count; k++) {
    fmi_link *link = &links.at[k];
    link->send_room = fmi_max(link->send_room, link->send_bytes);
    link->receive_room = fmi_max(link->receive_room, link->receive_bytes);
  }
  fm_exchange *e = status == FM_OK ? fmi_calloc(1, sizeof *e) : NULL;
  if (e)
    *e = (fm_exchange){
        .ctx = ctx, .links = links, .sides = 1, .channel = {MPI_COMM_NULL, MPI_DATATYPE_NULL}};
  else
    free(links.at);
  if (status == FM_OK && !e) status = FM_ERROR_MEMORY;
  fm_transport chosen;
  status = fmi_transport_choose(who, comm, status, transport, &chosen);
  if (status == FM_OK && e && fm_comm_size(comm) > 1) {
    status = fmi_exchange_route(e, comm, chosen);
    if (status != FM_OK) fmi_transport_blame(who, transport, chosen);
  }
  if (status == FM_OK)
    *exchange = e;
  else
    fm_exchange_destroy(e);
  return status;
}

fm_status fmi_exchange_finish(const fm_comm *comm, fm_status status, fm_exchange *made,
                              fm_exchange **exchange) {
  status = fmi_comm_agree(comm, status);
  if (status == FM_OK)
    *exchange = made;
  else
    fm_exchange_destroy(made);
  return status;
}

void fm_exchange_destroy(fm_exchange *exchange) {
  fm_exchange *e = exchange;
  if (!e) return;
  if (e->has_begun) fm_exchange_end(e);
  e->ctx->ops->sync(e->ctx);
  if (e->cargo) e->cargo->destroy(e->load);
  fmi_routes_close(&e->channel, e->routes, e->route_count);
  fmi_channel_close(&e->channel);
  free(e->links.at);
  free(e);
}

static int by_rank(const void *rank, const void *link) {
  return fmi_compare(*(const int *)rank, ((const fmi_link *)link)->rank);
}

fmi_link *fmi_links_find(const fmi_links *links, int rank) {
  return links->count ? bsearch(&rank, links->at, (size_t)links->count, sizeof *links->at, by_rank)
                      : NULL;
}

static void resize_link(const fmi_links *links, int rank, int64_t send_bytes,
                        int64_t receive_bytes) {
  fmi_link *link = fmi_links_find(links, rank);
  if (!link) return;
  link->send_bytes = send_bytes;
  link->receive_bytes = receive_bytes;
}

void fmi_exchange_resize(fm_exchange *exchange, int rank, int64_t send_bytes,
                         int64_t receive_bytes) {
  resize_link(&exchange->links, rank, send_bytes, receive_bytes);
  for (int k = 0; k < exchange->route_count; k++)
    resize_link(&exchange->routes[k]->links, rank, send_bytes, receive_bytes);
}

int fm_exchange_neighbours(const fm_exchange *exchange, fm_transport transport) {
  if (transport == FM_TRANSPORT_AUTO) return exchange->links.count;
  for (int k = 0; k < exchange->route_count; k++)
    if (exchange->routes[k]->transport->id == transport) return exchange->routes[k]->links.count;
  return 0;
}
