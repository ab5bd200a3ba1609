/* What the files of a sparse grid share, whatever their format. Indices are (n, ndim) of i64 in the
 * context's space, and last until `work` is cleared. */
#ifndef FMI_SPARSE_SAVE_H
#define FMI_SPARSE_SAVE_H

#include "sparse/points.h"

/* Room for the indices of `count` cells. */
fm_status fmi_sparse_new_indices(const fm_sparse *g, int64_t count, fmi_uploads *work,
                                 fm_view *indices);

/* Collective, but the ranks do not agree on a failure of its last step. Gives each rank a range of
 * the active cells in C order, with their values. Destroy the list even if this fails. */
fm_status fmi_sparse_list_cells(const char *who, const fm_sparse *g, fm_field **points,
                                fmi_uploads *work, fm_view *indices);

#endif
