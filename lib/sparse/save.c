/* A sparse grid as .npy files. Each rank reads or writes one range of the cells, which is put in
 * order where the context computes. */
#include "sparse/save.h"

#include "io/npy_lists.h"
#include "sparse/c_order.h"
#include "sparse/delivery.h"
#include "view/view.h"

/* Sets a list for each entry. */
static void list_values(const fm_sparse *g, const char *const *paths, const fm_field *points,
                        fmi_npy_list *lists) {
  for (int k = 0; k < fmi_sparse_entries(g); k++)
    lists[k] =
        (fmi_npy_list){paths ? paths[k] : NULL, fmi_view_squeeze(fmi_points_values(points, k), 1)};
}

fm_status fmi_sparse_new_indices(const fm_sparse *g, int64_t count, fmi_uploads *work,
                                 fm_view *indices) {
  const int64_t extent[] = {count, g->store.view.ndim};
  fm_view list;
  FM_TRY(fmi_work_list(g->ctx, work, FM_I64, extent[0] * extent[1], &list));
  return fm_view_wrap(g->ctx, FM_SPACE_DEFAULT, list.data, FM_I64, 2, extent, NULL, indices);
}

static fm_status list_indices(const fm_sparse *g, const fm_field *points, fmi_uploads *work,
                              fm_view *indices) {
  FM_TRY(fmi_sparse_new_indices(g, points->count, work, indices));
  const fmi_list_job job = {
      .view = g->store.view, .ids = fmi_points_ids(points), .numbers = indices->data};
  return fm_launch(g->ctx, &fmi_index_of_position, points->count, NULL, 0, &job, sizeof job);
}

/* Only a flush is told how buffered cells are to be merged. */
static fm_status check_save(const char *who, const fm_sparse *g) {
  FM_TRY(fmi_sparse_ready(who, g));
  FM_REQUIRE(
      g->buffer.batches.count == 0,
      "%s: some inserts are still buffered, and would be left out; call fm_sparse_flush first",
      who);
  return FM_OK;
}

fm_status fmi_sparse_list_cells(const char *who, const fm_sparse *g, fm_field **points,
                                fmi_uploads *work, fm_view *indices) {
  FM_TRY(fmi_points_in_c_order(who, g, check_save(who, g), points));
  return list_indices(g, *points, work, indices);
}

fm_status fm_sparse_save(const fm_sparse *grid, const char *points_path,
                         const char *const *value_paths) {
  FM_REQUIRE(grid, "fm_sparse_save: grid is NULL");
  fm_field *points = NULL;
  fmi_uploads work = {0};
  fmi_npy_list lists[1 + FM_MAX_SLOTS] = {{.path = points_path}};
  fm_status status = fmi_sparse_list_cells(__func__, grid, &points, &work, &lists->items);
  if (status == FM_OK) list_values(grid, value_paths, points, lists + 1);
  status = fmi_npy_lists_save(__func__, grid->ctx, grid->comm, status, lists,
                              1 + fmi_sparse_entries(grid));
  fmi_uploads_clear(grid->ctx, &work);
  fm_field_destroy(points);
  return status;
}

/* Collective. Makes a list with the background of this rank's range of the indices. */
static fm_status load_indices(const char *who, const fm_sparse *g, const char *path,
                              fmi_item_range range, fm_field **points) {
  fmi_uploads work = {0};
  fmi_npy_list indices = {.path = path};
  fm_status status = fmi_sparse_new_indices(g, range.count, &work, &indices.items);
  status = fmi_npy_lists_load(who, g->ctx, g->comm, status, &indices, 1, range);
  if (status == FM_OK) status = fmi_points_read(who, g, &indices.items, true, points);
  if (status == FM_OK) status = fmi_points_fill(g, *points);
  fmi_uploads_clear(g->ctx, &work);
  return status;
}

fm_status fm_sparse_load(fm_sparse *grid, const char *points_path, const char *const *value_paths) {
  FM_REQUIRE(grid, "fm_sparse_load: grid is NULL");
  fm_status status = FM_OK;
  if (!points_path) status = FM_FAIL(FM_ERROR_ARGUMENT, "fm_sparse_load: points_path is NULL");
  fmi_item_range range;
  FM_TRY(fmi_npy_lists_divide(__func__, grid->comm, status, points_path, &range));
  fm_field *points = NULL;
  fmi_npy_list values[FM_MAX_SLOTS];
  status = load_indices(__func__, grid, points_path, range, &points);
  if (status == FM_OK) list_values(grid, value_paths, points, values);
  status = fmi_npy_lists_load(__func__, grid->ctx, grid->comm, status, values,
                              fmi_sparse_entries(grid), range);
  status = fmi_points_route_once(__func__, grid, grid->decomposition, status, &points);
  return fmi_points_buffer(grid, status, points);
}
