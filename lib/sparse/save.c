/* A sparse grid as .npy files. Each rank reads or writes one range of the cells. */
#include "io/npy_lists.h"
#include "sparse/points.h"
#include "view/view.h"

/* Sets a list for each entry. */
static void list_values(const fm_sparse *g, const char *const *paths, const fmi_points *points,
                        fmi_npy_list *lists) {
  for (int k = 0; k < fmi_sparse_entries(g); k++)
    lists[k] = (fmi_npy_list){paths ? paths[k] : NULL,
                              fmi_view_squeeze(fmi_points_entry(g, points, k), 1)};
}

/* Collective. Room for the indices of `count` cells, which the caller frees. */
static fm_status new_indices(const fm_sparse *g, fm_status status, int64_t count,
                             fm_view *indices) {
  const int64_t ndim = g->store.view.ndim, size = sizeof(int64_t);
  *indices = (fm_view){.data = fmi_calloc((size_t)(count * ndim), (size_t)size),
                       .type = FM_I64,
                       .space = FM_SPACE_HOST,
                       .ndim = 2,
                       .extent = {count, ndim},
                       .stride = {ndim * size, size}};
  return fmi_comm_agree(g->comm, status != FM_OK || indices->data ? status : FM_ERROR_MEMORY);
}

static int rank_by_position(void *user, const int64_t *position) {
  const fm_sparse *g = user;
  return (int)(*position / (fmi_box_cells(g->decomposition->whole) / fm_comm_size(g->comm) + 1));
}

/* Gives each rank the cells of one range of positions, in order. They start with those, and not
 * ids. */
static fm_status sort_in_c_order(const fm_sparse *g, fm_status status, fmi_points *points) {
  const int64_t *shape = g->decomposition->whole.end;
  if (status == FM_OK) status = fmi_points_export(g, points);
  for (int64_t k = 0; k < points->count; k++) {
    int64_t index[FM_MAX_GRID_DIMS] = {0};
    fmi_sparse_index(&g->store.view, *fmi_point(points, k), index);
    *fmi_point(points, k) = (index[0] * shape[1] + index[1]) * shape[2] + index[2];
  }
  FM_TRY(fmi_points_send(g->comm, status, rank_by_position, (void *)g, points));
  return fmi_points_sort(points);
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

fm_status fm_sparse_save(const fm_sparse *grid, const char *points_path,
                         const char *const *value_paths) {
  FM_REQUIRE(grid, "fm_sparse_save: grid is NULL");
  const int ndim = grid->store.view.ndim;
  fmi_points points = {.bytes = grid->point_bytes};
  fm_view indices;
  fm_status status = check_save(__func__, grid);
  status = sort_in_c_order(grid, status, &points);
  status = new_indices(grid, status, points.count, &indices);
  for (int64_t k = 0; status == FM_OK && k < points.count; k++)
    for (int64_t axis = ndim - 1, rest = *fmi_point(&points, k); axis >= 0;
         rest /= grid->decomposition->whole.end[axis--])
      ((int64_t *)indices.data)[k * ndim + axis] = rest % grid->decomposition->whole.end[axis];
  fmi_npy_list lists[1 + FM_MAX_SLOTS] = {{points_path, indices}};
  list_values(grid, value_paths, &points, lists + 1);
  status = fmi_npy_lists_save(__func__, grid->ctx, grid->comm, status, lists,
                              1 + fmi_sparse_entries(grid));
  free(indices.data);
  free(points.at);
  return status;
}

fm_status fm_sparse_load(fm_sparse *grid, const char *points_path, const char *const *value_paths) {
  FM_REQUIRE(grid, "fm_sparse_load: grid is NULL");
  fm_status status = FM_OK;
  if (!points_path) status = FM_FAIL(FM_ERROR_ARGUMENT, "fm_sparse_load: points_path is NULL");
  fmi_npy_range range;
  FM_TRY(fmi_npy_lists_divide(__func__, grid->comm, status, points_path, &range));
  fmi_points points = {.bytes = grid->point_bytes};
  fmi_npy_list indices = {.path = points_path}, values[FM_MAX_SLOTS];
  status = new_indices(grid, FM_OK, range.count, &indices.items);
  status = fmi_npy_lists_load(__func__, grid->ctx, grid->comm, status, &indices, 1, range);
  if (status == FM_OK) status = fmi_points_read(__func__, grid, &indices.items, NULL, &points);
  list_values(grid, value_paths, &points, values);
  status = fmi_npy_lists_load(__func__, grid->ctx, grid->comm, status, values,
                              fmi_sparse_entries(grid), range);
  free(indices.items.data);
  return fmi_points_insert(grid, status, &points);
}
