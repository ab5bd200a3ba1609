/* Sends lists of a sparse grid's cells or blocks to other ranks, without leaving the context's
 * space. All calls are collective. `status` is the caller's so far, which all ranks agree on. Each
 * replaces a list by what all ranks have for this one, in the order of those ranks, and then in
 * their own. Destroy the list even if that fails. A lone rank's stays as it is. */
#ifndef FMI_SPARSE_DELIVERY_H
#define FMI_SPARSE_DELIVERY_H

#include "sparse/points.h"

/* To the owners of the points, with the router that the grid keeps. */
fm_status fmi_points_route(const char *who, fm_sparse *g, fm_status status, fm_field **points);

/* These two move much of a grid at once, so their router and its buffers last only for the call.
 * The first goes to the owners in any decomposition, and the second to a list of ranks. */
fm_status fmi_points_route_once(const char *who, const fm_sparse *g, const fm_decomposition *owners,
                                fm_status status, fm_field **points);
fm_status fmi_sparse_send_once(const char *who, const fm_sparse *g, fm_status status, fm_view ranks,
                               fm_field **list);

#endif
