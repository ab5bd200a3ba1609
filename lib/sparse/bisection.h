/* Recursive coordinate bisection of a sparse grid's active blocks. */
#ifndef FMI_SPARSE_BISECTION_H
#define FMI_SPARSE_BISECTION_H

#include "sparse/balance_kernels.h"
#include "sparse/sparse.h"

/* Collective, and blocks. Makes a decomposition with up to one patch for each rank, from the places
 * that fmi_place_block has set. `status` is the caller's so far. Only the last step may fail on
 * some ranks alone. */
fm_status fmi_sparse_bisect(const fm_sparse *g, fm_status status, fmi_place *places,
                            fm_decomposition **made);

#endif
