/* The inside of a router, and its runs for the rest of the library. In each call `status` is the
 * caller's so far, which all ranks agree on first; if it is a failure, the other arguments but the
 * router are not looked at. One router may carry different entries in each run. */
#ifndef FMI_ROUTER_H
#define FMI_ROUTER_H

#include "exchange/exchange.h"
#include "exchange/records.h"

#include <fieldmark/router.h>

/* The longest messages to and from a rank: in the current period of runs, and in the one before. */
typedef struct fmi_traffic {
  int64_t sent[2], received[2];
} fmi_traffic;

struct fm_router {
  fm_context *ctx;
  const fm_comm *comm;
  fm_transport transport;
  int rank, ranks;
  fm_exchange *exchange; /* NULL on all ranks after a plan has failed */
  int64_t runs, plans;
  fmi_traffic *traffic; /* by rank */

  /* Of the current run, or the last. Both lists count items by rank, this one included. */
  int64_t *sent, *received;
  int64_t departures, arrivals; /* their sums */
  int64_t record_bytes;

  /* Tables on the host, and their copies in the context's space. */
  int64_t *starts, *device_starts;
  fmi_record_parcel *parcels, *device_parcels;
};

fm_status fmi_router_create(const char *who, fm_context *ctx, const fm_comm *comm,
                            fm_transport transport, fm_status status, fm_router **router);

/* Destroys a router without waiting for other ranks, as fmi_exchange_abandon does. */
void fmi_router_abandon(fm_router *router);

/* fm_router_send. With `elements`, a list in the context's space that is as long as `ranks`, item k
 * is the element elements[k] of `src`, and an element may be sent many times. Afterwards
 * router->received tells how many came from each rank. */
fm_status fmi_router_send(const char *who, fm_router *router, fm_status status, fm_field *dst,
                          const fm_field *src, const int64_t *elements, fm_view ranks);

/* The rest are the steps of that, for a caller that places the arrivals itself, or has more memory
 * to secure once it knows their number. Nothing changes before the last step. */

typedef struct fmi_rank_order {
  /* The items in the stable order of their ranks, in the context's space. The first `dropped` go
   * nowhere. Free it with fm_free, even after a failure. */
  int64_t *items;
  int64_t dropped;
  int64_t stray; /* the first item whose rank does not exist, or -1 */
} fmi_rank_order;

static inline const int64_t *fmi_sent_items(const fmi_rank_order *order) {
  return order->items ? order->items + order->dropped : NULL;
}

/* Refuses a field that is NULL, of another context, or in another space. */
fm_status fmi_router_check_field(const char *who, const char *name, const fm_router *router,
                                 const fm_field *field);

/* Not collective, and blocks. Sorts a checked list of ranks, and sets router->sent. A caller whose
 * items are in the order of their ranks already sets that itself instead. */
fm_status fmi_router_sort(fm_router *router, fm_view ranks, fmi_rank_order *order);

/* Collective. Tells every rank what it will receive, and has boxes ready for it. */
fm_status fmi_router_announce(const char *who, fm_router *router, fm_status status,
                              const fmi_layout *layout);

/* Collective, and blocks. Follows an announcement that succeeded. All departures are read before
 * any arrival is written, so the two ends may be the same elements of one field. */
fm_status fmi_router_deliver(fm_router *router, fm_status status, const fmi_record_end *to,
                             const fmi_record_end *from);

/* Collective. Sizes the exchange's messages for the announced run, and plans again if need be. */
fm_status fmi_router_fit(const char *who, fm_router *router);

#endif
