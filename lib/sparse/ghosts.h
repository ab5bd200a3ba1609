/* Finds a sparse grid's ghosts. Patches of one rank share its blocks, so only cells of other ranks
 * and periodic images are ghosts. */
#ifndef FMI_SPARSE_GHOSTS_H
#define FMI_SPARSE_GHOSTS_H

#include "sparse/host_points.h"

/* Consecutive cells of a list that have one rank at the other end, and one set of directions. */
typedef struct fmi_cell_run {
  int rank;
  uint32_t directions;
  int64_t count;
} fmi_cell_run;

/* Elements in the order of the ranks at the other end. Both ends list a pair's cells in one order.
 */
typedef struct fmi_cell_list {
  fmi_points elements;
  FMI_LIST(fmi_cell_run) runs;
} fmi_cell_list;

enum { FMI_LENT, FMI_GHOSTS };

/* Collective. Makes the grid's ghosts those of all ranks' active cells, and fills the two lists,
 * which start zeroed. Without `by_direction`, each rank has one run, with all directions. `status`
 * is the caller's so far. Clear the lists even if this fails. */
fm_status fmi_sparse_find_ghosts(fm_sparse *g, fm_ghost_reach reach, bool by_direction,
                                 fm_status status, fmi_cell_list *lists);
void fmi_cell_lists_clear(fmi_cell_list *lists);

/* The FM_PULLS of each entry, or NULL for one that is read anywhere. */
typedef const int (*const fmi_pulls[FM_MAX_ENTRIES])[3];

/* fm_sparse_plan_get. With `pulls`, a component travels only where it is read across a face. */
fm_status fmi_sparse_plan_get(const char *who, fm_sparse *grid, const fm_exchange_options *options,
                              fmi_pulls pulls, fm_exchange **exchange);

#endif
