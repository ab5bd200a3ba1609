/* A run of an exchange. */
#include "exchange/exchange.h"

#include "core/clock.h"
#include "exchange/messages.h"

#define EACH_BUSY_ROUTE(route, routes, route_count)                                                \
  for (fmi_route *const *(route) = (routes); (route) < (routes) + (route_count); (route)++)        \
    if ((*(route))->links.count > 0)

/* Sets the messages on their way, as far as that does not block. */
static fm_status dispatch(fmi_route *const *routes, int count) {
  EACH_BUSY_ROUTE(route, routes, count) FM_TRY((*route)->transport->start(*route));
  return FM_OK;
}

/* All routes send before any waits to receive. */
static fm_status collect(fmi_route *const *routes, int count) {
  EACH_BUSY_ROUTE(route, routes, count) {
    if ((*route)->transport->send) FM_TRY((*route)->transport->send(*route));
  }
  EACH_BUSY_ROUTE(route, routes, count) FM_TRY((*route)->transport->receive(*route));
  return FM_OK;
}

static fm_status meet_neighbours(fmi_route *const *routes, int count) {
  EACH_BUSY_ROUTE(route, routes, count) FM_TRY(fmi_messages_post(*route, NULL));
  EACH_BUSY_ROUTE(route, routes, count) FM_TRY(fmi_messages_wait(*route));
  return FM_OK;
}

/* Waits for the context, and adds the time since `*start` to `*total`. */
static fm_status lap(fm_context *ctx, double *start, double *total) {
  FM_TRY(fm_context_sync(ctx));
  double end = fmi_seconds();
  if (total) *total += end - *start;
  *start = end;
  return FM_OK;
}

fm_status fmi_routes_probe(fm_context *ctx, fmi_route *const *routes, int count, double *seconds) {
  double start = fmi_seconds();
  FM_TRY(dispatch(routes, count));
  FM_TRY(collect(routes, count));
  return lap(ctx, &start, seconds);
}

const char *fmi_exchange_obstacle(const fm_exchange *exchange) {
  for (int k = 0; k < exchange->route_count; k++)
    if (!exchange->routes[k]->transport->is_on_stream)
      return "the host passes the messages, as with every transport but nccl";
  return exchange->ctx->times ? "fm_context_profile is timing the exchanges" : NULL;
}

static fm_status check_capture(const char *who, const fm_exchange *e) {
  const char *obstacle = fmi_exchange_obstacle(e);
  return obstacle ? fmi_context_refuse_capture(who, e->ctx, obstacle) : FM_OK;
}

fm_status fm_exchange_begin(fm_exchange *exchange) {
  fm_exchange *e = exchange;
  FM_REQUIRE(e, "fm_exchange_begin: exchange is NULL");
  FM_REQUIRE(!e->has_begun, "fm_exchange_begin: the last run has not ended; call fm_exchange_end");
  FM_TRY(fmi_context_ready(__func__, e->ctx));
  FM_TRY(check_capture(__func__, e));
  fm_phase_times *times = e->ctx->times;
  double start = 0;
  if (times) FM_TRY(lap(e->ctx, &start, NULL));
  FM_TRY(e->cargo->pack(e->load, e->side));
  if (!times) FM_TRY(dispatch(e->routes, e->route_count));
  e->has_begun = true;
  if (e->cargo->keep) FM_TRY(e->cargo->keep(e->load));
  return times ? lap(e->ctx, &start, &times->pack) : FM_OK;
}

static fm_status collect_in_phases(fm_exchange *e, double *start, fm_phase_times *times) {
  FM_TRY(lap(e->ctx, start, NULL));
  if (!e->links.count) return FM_OK;
  FM_TRY(meet_neighbours(e->routes, e->route_count));
  FM_TRY(lap(e->ctx, start, &times->wait));
  FM_TRY(fmi_routes_probe(e->ctx, e->routes, e->route_count, &times->transfer));
  return lap(e->ctx, start, NULL);
}

fm_status fm_exchange_end(fm_exchange *exchange) {
  fm_exchange *e = exchange;
  FM_REQUIRE(e, "fm_exchange_end: exchange is NULL");
  FM_REQUIRE(e->has_begun, "fm_exchange_end: no run has begun; call fm_exchange_begin");
  FM_TRY(check_capture(__func__, e));
  fm_phase_times *times = e->ctx->times;
  double start = 0;
  int side = e->side;
  e->has_begun = false;
  e->side = (side + 1) % e->sides;
  FM_TRY(times ? collect_in_phases(e, &start, times) : collect(e->routes, e->route_count));
  FM_TRY(fmi_context_ready(__func__, e->ctx));
  FM_TRY(e->cargo->unpack(e->load, side));
  return times ? lap(e->ctx, &start, &times->pack) : FM_OK;
}

fm_status fm_exchange_run(fm_exchange *exchange) {
  FM_TRY(fm_exchange_begin(exchange));
  return fm_exchange_end(exchange);
}

void fm_context_profile(fm_context *ctx, fm_phase_times *times) {
  ctx->times = times;
}
