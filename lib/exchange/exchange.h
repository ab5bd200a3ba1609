/* The exchange engine. It moves one message each way between neighbour ranks; its cargo fills and
 * empties them, and its routes carry them. */
#ifndef FMI_EXCHANGE_H
#define FMI_EXCHANGE_H

#include "exchange/transport.h"

/* Each queues its work. `keep`, if given, moves what stays on the rank, and follows `pack`. */
typedef struct fmi_cargo {
  fm_status (*pack)(void *load, int side);
  fm_status (*keep)(void *load);
  fm_status (*unpack)(void *load, int side);
  void (*destroy)(void *load);
} fmi_cargo;

/* One for IPC, and one for the links that are left. */
enum { FMI_MOST_ROUTES = 2 };

struct fm_exchange {
  fm_context *ctx;
  const fmi_cargo *cargo;
  void *load;
  fmi_links links;
  int sides, side;
  bool has_begun;

  fmi_channel channel;
  fmi_route *routes[FMI_MOST_ROUTES]; /* as many on every rank, even if they have no links */
  int route_count;

  int64_t serial; /* from 1, among the exchanges of its fm_comm; the same on every rank */
  struct {
    fm_exchange *next;
    const fmi_backend *ops; /* of the context, which may be gone */
    int device;
  } abandoned;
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

/* Sets the sizes of a link's messages from the next run on, within its room. Both ends must. */
void fmi_exchange_resize(fm_exchange *exchange, int rank, int64_t send_bytes,
                         int64_t receive_bytes);

/* Why a graph cannot hold a run, or NULL if it can. All ranks give the same. */
const char *fmi_exchange_obstacle(const fm_exchange *exchange);

/* Collective. Gives each link of a new exchange its route and its boxes. */
fm_status fmi_exchange_route(fm_exchange *exchange, const fm_comm *comm, fm_transport transport);

/* A run of some routes' messages alone. It blocks, and adds the time that it took. */
fm_status fmi_routes_probe(fm_context *ctx, fmi_route *const *routes, int count, double *seconds);

#endif
