/* A router is an exchange whose sizes change from run to run: each run sends any elements of a
 * field to any ranks. Only the counts pass through the host, and the elements take the transport.
 * It keeps its buffers and connections, and plans again only when a run outgrows them. */
#ifndef FIELDMARK_ROUTER_H
#define FIELDMARK_ROUTER_H

#include <fieldmark/exchange.h>
#include <fieldmark/field.h>

typedef struct fm_router fm_router;

/* Collective. `comm` is borrowed, and NULL for a lone process. */
FM_API fm_status fm_router_create(fm_context *ctx, const fm_comm *comm, fm_transport transport,
                                  fm_router **router);

/* Collective, and blocks. NULL is allowed. */
FM_API void fm_router_destroy(fm_router *router);

/* Collective, and blocks. Sends element i of `src` to the rank ranks[i], which may be its own, or
 * nowhere if that is -1. Each rank appends what it gets to `dst`: in the order of the senders, and
 * then in their own. The two are different fields of the router's context, in any layouts, with the
 * same entries on all ranks. `ranks` is a list of i32 where the context computes.
 *
 * Ranks agree on the status. After an error in the arguments, or if any rank runs out of memory,
 * no field's elements have changed. */
FM_API fm_status fm_router_send(fm_router *router, fm_field *dst, const fm_field *src,
                                fm_view ranks);

#endif
