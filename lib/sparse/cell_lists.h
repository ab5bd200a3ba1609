/* The lists of cells behind a planned exchange of a sparse grid. */
#ifndef FMI_SPARSE_CELL_LISTS_H
#define FMI_SPARSE_CELL_LISTS_H

#include "sparse/ghosts.h"

/* Consecutive cells of a list that have one rank at the other end, and one set of directions. */
typedef struct fmi_cell_run {
  int rank;
  uint32_t directions;
  int64_t count;
} fmi_cell_run;

/* Elements in the order of the ranks at the other end. Both ends list a pair's cells in one order.
 */
typedef struct fmi_cell_list {
  fm_view elements;
  fmi_cell_run *runs; /* on the host */
  int run_count;
} fmi_cell_list;

enum { FMI_LENT, FMI_GHOSTS };

/* Collective. Brings the set of ghosts up to date, and fills the two lists, which start zeroed.
 * Without `by_direction`, each rank has one run, with all directions. `status` is the caller's so
 * far. The elements last until `memory` is cleared. Free the runs even if this fails. */
fm_status fmi_cell_lists_make(fm_sparse *g, const fmi_ghost_request *request, bool by_direction,
                              fm_status status, fmi_uploads *memory, fmi_cell_list *lists);

#endif
