/* A sparse grid as a vertex for each active cell, in C order. A load takes their indices, which are
 * stored apart, since coordinates round. */
#include "sparse/delivery.h"
#include "sparse/save.h"
#include "vtkhdf/vertices.h"

#include <math.h>

static fmi_vtk_file file_for(const char *who, const fm_sparse *g) {
  fm_geometry geometry = {.ndim = g->store.view.ndim};
  for (int axis = 0; axis < geometry.ndim; axis++)
    geometry.shape[axis] = g->decomposition->whole.end[axis];
  return fmi_vtk_file_for(who, g->ctx, g->comm, FMI_SPARSE_GRID, &geometry);
}

static fm_status add_cells(fmi_vtk_file *file, const fm_sparse *g, const fm_field *cells,
                           fm_view indices, fmi_item_range range) {
  const fm_view whole = {.type = FM_I32, .ndim = 2, .extent = {range.all, indices.extent[1]}};
  FM_TRY(fmi_vtk_add_set(file, "fieldmark/Indices", whole));
  FM_TRY(fmi_vtk_add_items(file, indices, range.first));
  return fmi_vtk_add_field(file, g->store.field->layout.entry, cells, 1, range);
}

/* Turns indices into coordinates, with the rounding of a dense grid's. */
static void place_points(const fmi_vtk_facts *facts, double (*points)[FM_MAX_GRID_DIMS],
                         int64_t count) {
  for (int64_t k = 0; k < count; k++)
    for (int axis = 0; axis < facts->ndim; axis++)
      points[k][axis] = fma(points[k][axis], facts->spacing[axis], facts->low[axis]);
}

static fm_status describe(fmi_vtk_file *file, const fm_sparse *g, fm_field **cells,
                          fmi_uploads *work, fmi_vertices *vertices) {
  fm_view indices;
  fmi_item_range range;
  const fm_status status = fmi_sparse_list_cells(file->who, g, cells, work, &indices);
  FM_TRY(fmi_agreed(status, fmi_comm_agree(g->comm, status)));
  FM_TRY(fmi_range_in_rank_order(g->comm, (*cells)->count, &range));
  FM_TRY(fmi_vtk_add_vertices(file, indices, FM_F64, range, vertices));
  place_points(&file->facts, vertices->points, range.count);
  return add_cells(file, g, *cells, indices, range);
}

fm_status fm_sparse_save_vtkhdf(const fm_sparse *grid, const char *path,
                                const fm_vtkhdf_options *options) {
  FM_REQUIRE(grid, "fm_sparse_save_vtkhdf: grid is NULL");
  fmi_vtk_file file = file_for(__func__, grid);
  fm_field *cells = NULL;
  fmi_uploads work = {0};
  fmi_vertices vertices = {0};
  fm_status status = fmi_vtk_begin_save(&file, FM_OK, path, options);
  if (status == FM_OK) status = describe(&file, grid, &cells, &work, &vertices);
  status = fmi_vtk_end_save(&file, status);
  fmi_vertices_clear(&vertices);
  fmi_uploads_clear(grid->ctx, &work);
  fm_field_destroy(cells);
  return status;
}

static fm_status make_room(fmi_vtk_file *file, const fm_sparse *g, fm_field **cells,
                           fmi_uploads *work, fm_view *indices) {
  const fmi_item_range range = fmi_even_range(g->comm, file->facts.points);
  FM_TRY(fmi_sparse_new_indices(g, range.count, work, indices));
  FM_TRY(fmi_points_create(g, range.count, true, cells));
  return add_cells(file, g, *cells, *indices, range);
}

/* Checks the indices, and gives the cells their ids. */
static fm_status identify(const char *who, const fm_sparse *g, const fm_view *indices,
                          fm_field *cells) {
  fm_field *ids = NULL;
  fm_status status = fmi_points_read(who, g, indices, false, &ids);
  if (status == FM_OK) status = fm_copy(g->ctx, fmi_points_id_list(cells), fmi_points_id_list(ids));
  fm_field_destroy(ids);
  return status;
}

fm_status fm_sparse_load_vtkhdf(fm_sparse *grid, const char *path, double *time) {
  FM_REQUIRE(grid, "fm_sparse_load_vtkhdf: grid is NULL");
  fmi_vtk_file file = file_for(__func__, grid);
  fm_field *cells = NULL;
  fmi_uploads work = {0};
  fm_view indices = {0};
  fm_status status = fmi_vtk_begin_load(&file, FM_OK, path);
  if (status == FM_OK) status = make_room(&file, grid, &cells, &work, &indices);
  status = fmi_agreed(status, fmi_vtk_end_load(&file, status));
  if (status == FM_OK) status = identify(__func__, grid, &indices, cells);
  fmi_uploads_clear(grid->ctx, &work);
  status = fmi_points_route_once(__func__, grid, grid->decomposition, status, &cells);
  FM_TRY(fmi_points_buffer(grid, status, cells));
  if (time) *time = file.facts.time;
  return FM_OK;
}
