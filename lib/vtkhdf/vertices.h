/* Points as VTK's UnstructuredGrid, with one vertex cell for each, so that filters take them. */
#ifndef FMI_VTKHDF_VERTICES_H
#define FMI_VTKHDF_VERTICES_H

#include "vtkhdf/file.h"

/* Host memory that a file's windows lie in. It starts zeroed, and is cleared after the file ends.
 */
typedef struct fmi_vertices {
  void *points;         /* x, y and z of each of this rank's */
  int32_t *numbers;     /* of those, within their pieces */
  int64_t *piece_sizes; /* of all pieces */
} fmi_vertices;

/* Adds a rank's range of the points. `coordinates` is (n, ndim) in any space, and is stored as
 * `type`. Until the file ends, the caller may change `vertices->points`. */
fm_status fmi_vtk_add_vertices(fmi_vtk_file *file, fm_view coordinates, fm_type type,
                               fmi_item_range range, fmi_vertices *vertices);

void fmi_vertices_clear(fmi_vertices *vertices);

#endif
