/* The lists, masks and dense grids from which cases insert or remove cells. All lie where the
 * context computes, and belong to the state. */
#ifndef FMK_SOURCES_H
#define FMK_SOURCES_H

#include "sparse/family.h"

/* Sets `points` to this rank's even share of a list, whoever owns those. */
fm_status fmk_sparse_list_points(const fm_run *run, const fmk_cell_list *all, fmk_sparse *s);

/* Makes the source that the axis `by` names, of all the domain. Its values are those without a
 * salt. The second gives the most memory that this and inserting from it take, on all ranks. */
fm_status fmk_sparse_make_source(const fm_run *run, fmk_sparse *s);
double fmk_sparse_source_bytes(const fm_case *c, const fmk_region *r);

/* fmk_sparse_sow, from that source. */
fm_status fmk_sparse_sow_from_source(fmk_sparse *s);

#endif
