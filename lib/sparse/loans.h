/* A loan is an active cell of which some rank has a ghost. Patches of one rank share its blocks, so
 * a rank lends to itself only across a period that ends within a block. */
#ifndef FMI_SPARSE_LOANS_H
#define FMI_SPARSE_LOANS_H

#include "sparse/ghost_kernels.h"
#include "sparse/sparse.h"

/* The entries of a list of loans: the ids of the cell and of its ghost, the key, and the borrower.
 */
enum { FMI_LOAN_CELL, FMI_LOAN_GHOST, FMI_LOAN_KEY, FMI_LOAN_RANK, FMI_LOAN_ENTRIES };

/* Blocks. Lists this rank's loans, in the order of their blocks, in a new field in SoA. Without
 * `by_direction`, each has all directions. Destroy the field even if this fails. */
fm_status fmi_loans_list(const fm_sparse *g, fm_ghost_reach reach, bool by_direction,
                         fm_field **loans);

#endif
