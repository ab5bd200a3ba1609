/* A sparse grid as .npy files. Each rank reads or writes one range of the cells. */
#include "io/npy_file.h"
#include "io/npy_parallel.h"
#include "sparse/points.h"
#include "view/view.h"

/* The files of a checkpoint that is being saved: the indices first. */
typedef struct new_files {
  fmi_replacement at[1 + FM_MAX_SLOTS];
  int count;
} new_files;

/* This rank's range of a list that has `all` items: to one more of the new files, or without those
 * from the file. */
static fm_status move_range(const char *who, const fm_sparse *g, const char *path, fm_view range,
                            int64_t first, int64_t all, new_files *files) {
  fmi_npy_share share = {.ctx = g->ctx, .comm = g->comm, .path = path, .whole = range};
  fmi_window window = {range, {first}};
  share.whole.extent[0] = all;
  const fm_status status = FMI_APPEND(&share.windows, &window);
  return files ? fmi_npy_write_together(who, &share, status, &files->at[files->count++])
               : fmi_npy_read_together(who, &share, status);
}

static fm_status move_values(const char *who, const fm_sparse *g, const char *const *paths,
                             const fmi_points *points, int64_t first, int64_t all,
                             new_files *files) {
  for (int k = 0; paths && k < fmi_sparse_entries(g); k++)
    if (paths[k])
      FM_TRY(move_range(who, g, paths[k], fmi_view_squeeze(fmi_points_entry(g, points, k), 1),
                        first, all, files));
  return FM_OK;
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
static fm_status check_save(const char *who, const fm_sparse *g, const char *points_path,
                            const char *const *value_paths) {
  FM_TRY(fmi_sparse_ready(who, g));
  FM_REQUIRE(
      g->buffer.batches.count == 0,
      "%s: some inserts are still buffered, and would be left out; call fm_sparse_flush first",
      who);
  for (int k = 0; value_paths && k < fmi_sparse_entries(g); k++)
    for (int before = -1; value_paths[k] && before < k; before++) {
      const char *other = before < 0 ? points_path : value_paths[before];
      FM_REQUIRE(!other || !fmi_is_same_file(other, value_paths[k]),
                 "%s: %s and %s are one file; each list needs its own", who, other, value_paths[k]);
    }
  return FM_OK;
}

fm_status fm_sparse_save(const fm_sparse *grid, const char *points_path,
                         const char *const *value_paths) {
  FM_REQUIRE(grid, "fm_sparse_save: grid is NULL");
  const int ndim = grid->store.view.ndim;
  fmi_points points = {.bytes = grid->point_bytes};
  fm_view indices;
  new_files files = {0};
  fm_status status = check_save(__func__, grid, points_path, value_paths);
  status = sort_in_c_order(grid, status, &points);
  status = new_indices(grid, status, points.count, &indices);
  int64_t first = points.count, all = points.count;
  for (int64_t k = 0; status == FM_OK && k < points.count; k++)
    for (int64_t axis = ndim - 1, rest = *fmi_point(&points, k); axis >= 0;
         rest /= grid->decomposition->whole.end[axis--])
      ((int64_t *)indices.data)[k * ndim + axis] = rest % grid->decomposition->whole.end[axis];
  if (status == FM_OK) status = fmi_comm_sum(grid->comm, &all, 1);
  if (status == FM_OK && grid->comm)
    status = fmi_mpi("count cells",
                     MPI_Scan(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_SUM, grid->comm->mpi));
  if (status == FM_OK)
    status = move_range(__func__, grid, points_path, indices, first - points.count, all, &files);
  if (status == FM_OK)
    status = move_values(__func__, grid, value_paths, &points, first - points.count, all, &files);
  free(indices.data);
  free(points.at);
  return fmi_npy_commit_together(__func__, grid->comm, status, files.at, files.count);
}

static fm_status count_points(const char *path, int64_t *count) {
  FILE *file = NULL;
  fmi_npy_header header;
  fm_view shape = {0};
  FM_REQUIRE(path, "fm_sparse_load: points_path is NULL");
  fm_status status = fmi_npy_open(path, &file, &header, &shape);
  if (file) fclose(file);
  *count = status == FM_OK && shape.ndim && fm_view_count(&shape) ? shape.extent[0] : 0;
  return status == FM_OK ? FM_OK
                         : FM_FAIL(status, "fm_sparse_load: %s: %s", path, fm_error_message());
}

fm_status fm_sparse_load(fm_sparse *grid, const char *points_path, const char *const *value_paths) {
  FM_REQUIRE(grid, "fm_sparse_load: grid is NULL");
  const int64_t rank = fm_comm_rank(grid->comm), ranks = fm_comm_size(grid->comm);
  int64_t all = 0;
  FM_TRY(fmi_comm_agree(grid->comm, rank ? FM_OK : count_points(points_path, &all)));
  FM_TRY(fmi_comm_broadcast(grid->comm, &all, sizeof all));
  int64_t share = fmi_ceil_div(all, ranks), first = fmi_min(rank * share, all);
  fmi_points points = {.bytes = grid->point_bytes};
  fm_view indices;
  fm_status status = new_indices(grid, FM_OK, fmi_min(share, all - first), &indices);
  if (status == FM_OK) status = move_range(__func__, grid, points_path, indices, first, all, NULL);
  if (status == FM_OK)
    status = fmi_comm_agree(grid->comm, fmi_points_read(__func__, grid, &indices, NULL, &points));
  if (status == FM_OK) status = move_values(__func__, grid, value_paths, &points, first, all, NULL);
  free(indices.data);
  return fmi_points_insert(grid, status, &points);
}
