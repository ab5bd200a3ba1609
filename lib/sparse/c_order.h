/* A sparse grid's active cells in C order, shared among the ranks. */
#ifndef FMI_SPARSE_C_ORDER_H
#define FMI_SPARSE_C_ORDER_H

#include "sparse/points.h"

/* Collective, and agrees on `status`. Gives each rank a range of the cells, of about the same
 * length, with their values. In place of ids, the list has their positions in the whole grid. */
fm_status fmi_points_in_c_order(const char *who, const fm_sparse *g, fm_status status,
                                fm_field **points);

#endif
