/* Lists of a sparse grid's cells, where its context computes. A list is a field in SoA: the cells'
 * ids, and then, if it has values, the grid's entries. Destroy one even if making it fails. */
#ifndef FMI_POINTS_H
#define FMI_POINTS_H

#include "sparse/point_kernels.h"
#include "sparse/sparse.h"
#include "sparse/work.h"

/* Of undefined contents. */
fm_status fmi_points_create(const fm_sparse *g, int64_t count, bool has_values, fm_field **points);

/* Blocks. A list with a point for each flag that is not zero. Its ids are those flags' numbers. */
fm_status fmi_points_choose(const fm_sparse *g, fm_view flags, bool has_values, fm_field **points);

/* Blocks. A caller's points, as fm_sparse_insert takes them. Any values are undefined. */
fm_status fmi_points_read(const char *who, const fm_sparse *g, const fm_view *indices,
                          bool has_values, fm_field **points);

/* Blocks. This rank's active cells, with their values. */
fm_status fmi_points_export(const fm_sparse *g, fm_field **points);

/* Sets the values of all points to the background. */
fm_status fmi_points_fill(const fm_sparse *g, fm_field *points);

/* Sets them to those elements of a field with the grid's entries. */
fm_status fmi_points_gather(fm_field *points, const fm_field *from, fm_view elements);

/* Collective. Buffers points that this rank owns, and takes the list. `status` is the caller's so
 * far. */
fm_status fmi_points_buffer(fm_sparse *g, fm_status status, fm_field *points);

static inline bool fmi_points_have_values(const fm_field *points) {
  return points->layout.count > 1;
}
static inline int64_t *fmi_points_ids(const fm_field *points) {
  return points->views->data;
}
static inline fm_view fmi_points_id_list(const fm_field *points) {
  fm_view ids = fmi_field_range(points, 0, 0, points->count);
  ids.ndim = 1;
  return ids;
}
static inline fm_view fmi_points_values(const fm_field *points, int entry) {
  return fmi_field_range(points, 1 + entry, 0, points->count);
}

#endif
