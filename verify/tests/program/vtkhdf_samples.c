/* Usage: [mpirun] fieldmark_vtkhdf_samples host|cuda
 *
 * Saves the files that test_vtk_reader.py reads, in the current folder. Each has an entry of every
 * type, whose values follow from the point's indices. */
#include <fieldmark/comm_mpi.h>
#include <fieldmark/fieldmark.h>

#include <stdio.h>
#include <stdlib.h>

enum { TYPES = 12, MOST_CELLS = 512, MOST_COMPONENTS = 6, AXES = FM_MAX_GRID_DIMS };

typedef struct sample {
  const char *name;
  int ndim;
  int64_t shape[AXES];
} sample;

typedef struct cells {
  int64_t count, index[MOST_CELLS][AXES];
} cells;

static const double low[AXES] = {-1, 2, 0.5}, spacing[AXES] = {0.25, 0.5, 2};
static fm_context *ctx;
static fm_comm *comm;
static fm_entry entries[TYPES + 1];

static void require(fm_status status) {
  if (status == FM_OK) return;
  fprintf(stderr, "%s\n", fm_error_message());
  MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

/* Every `step`-th cell of a box, in C order. */
static cells cells_of(fm_box box, int64_t step) {
  cells list = {0};
  int64_t at[AXES], number = 0;
  for (at[0] = box.begin[0]; at[0] < box.end[0]; at[0]++)
    for (at[1] = box.begin[1]; at[1] < box.end[1]; at[1]++)
      for (at[2] = box.begin[2]; at[2] < box.end[2]; at[2]++)
        if (number++ % step == 0) memcpy(list.index[list.count++], at, sizeof at);
  return list;
}

/* `view` has the cells' axes, and then the entry's. */
static void write_values(fm_view view, const cells *list) {
  static double values[MOST_CELLS * MOST_COMPONENTS];
  const int64_t components = view.extent[view.ndim - 2] * view.extent[view.ndim - 1];
  for (int64_t k = 0; k < list->count * components; k++) {
    const int64_t *at = list->index[k / components];
    values[k] = (double)((at[0] + 7 * at[1] + 31 * at[2] + 13 * (k % components)) % 101);
  }
  fm_view source;
  require(fm_view_wrap(NULL, FM_SPACE_HOST, values, FM_F64, view.ndim, view.extent, NULL, &source));
  require(fm_convert(ctx, view, source));
}

static fm_view axes_of(void *rows, fm_type type, int64_t count, int ndim) {
  fm_view view;
  require(fm_view_wrap(NULL, FM_SPACE_HOST, rows, type, 2, (int64_t[]){count, AXES}, NULL, &view));
  require(fm_view_slice(view, 1, 0, ndim, &view));
  return view;
}

static const char *path_for(const char *kind, const sample *s, int64_t step) {
  static char path[64];
  snprintf(path, sizeof path, "%s-%s-%d.vtkhdf", kind, s->name, (int)step);
  return path;
}

static fm_grid *new_grid(const sample *s) {
  const fm_decomposition_options cut = {sizeof cut, .periodic = {1, 1, 1}};
  fm_grid_options options = {sizeof options, .comm = comm, .decomposition = &cut};
  for (int axis = 0; axis < s->ndim; axis++) {
    options.low[axis] = low[axis];
    options.high[axis] = low[axis] + (double)s->shape[axis] * spacing[axis];
  }
  fm_grid *grid;
  require(fm_grid_create(ctx, s->ndim, s->shape, entries, TYPES, &options, &grid));
  for (int patch = 0; patch < fm_grid_patch_count(grid); patch++) {
    const fm_box box = fm_grid_patches(grid)[patch].owned;
    const cells list = cells_of(box, 1);
    for (int entry = 0; entry < TYPES; entry++) {
      fm_view view;
      require(fm_grid_view(grid, patch, entry, box, &view));
      write_values(view, &list);
    }
  }
  return grid;
}

static void write_field(fm_field *field, const cells *list, fm_view *views) {
  require(fm_field_resize(field, list->count));
  for (int entry = 0; entry < TYPES; entry++) {
    require(fm_field_entry_at(field, entry, &views[entry]));
    write_values(views[entry], list);
  }
}

static void save_sparse(const sample *s, cells *list, const char *path, fm_vtkhdf_options options) {
  fm_sparse *grid;
  fm_field *values;
  fm_view views[TYPES];
  const fm_sparse_options made = {sizeof made, .comm = comm, .edge = 2};
  require(fm_sparse_create(ctx, s->ndim, s->shape, entries, TYPES, &made, &grid));
  require(fm_field_create(ctx, entries, TYPES, NULL, &values));
  write_field(values, list, views);
  require(fm_sparse_insert(grid, axes_of(list->index, FM_I64, list->count, s->ndim), views));
  require(fm_sparse_flush(grid, NULL));
  memcpy(options.low, low, sizeof low);
  memcpy(options.spacing, spacing, sizeof spacing);
  require(fm_sparse_save_vtkhdf(grid, path, &options));
  fm_field_destroy(values);
  fm_sparse_destroy(grid);
}

static void save_particles(const fm_grid *grid, const cells *list, const char *path,
                           fm_vtkhdf_options options) {
  static double positions[MOST_CELLS][AXES];
  const int ndim = fm_grid_geometry(grid)->ndim;
  fm_particles *particles;
  fm_view views[TYPES], view;
  entries[TYPES] =
      (fm_entry){.name = "position", .type = ndim == 2 ? FM_F32 : FM_F64, .rows = ndim};
  require(fm_particles_create(grid, entries, TYPES + 1, NULL, &particles));
  write_field(fm_particles_field(particles), list, views);
  for (int64_t k = 0; k < list->count; k++)
    for (int axis = 0; axis < AXES; axis++)
      positions[k][axis] = low[axis] + (double)list->index[k][axis] * spacing[axis];
  require(fm_field_entry_at(fm_particles_field(particles), TYPES, &view));
  require(fm_view_index(view, 2, 0, &view));
  require(fm_convert(ctx, view, axes_of(positions, FM_F64, list->count, ndim)));
  require(fm_particles_migrate(particles, NULL, NULL));
  require(fm_particles_save_vtkhdf(particles, path, &options));
  fm_particles_destroy(particles);
}

/* The points are every `step`-th cell, or none for 0. With 3, there are several pieces. */
static void save_points(const sample *s, const fm_grid *grid, int64_t step) {
  const fm_vtkhdf_options options = {sizeof options, .piece_points = step == 3 ? 16 : 0};
  const fm_box whole = {.end = {s->shape[0], s->shape[1], s->shape[2]}};
  cells list = step && fm_comm_rank(comm) == 0 ? cells_of(whole, step) : (cells){0};
  save_sparse(s, &list, path_for("sparse", s, step), options);
  save_particles(grid, &list, path_for("particles", s, step), options);
}

static void save_all(void) {
  static const sample samples[] = {{"7x6x5", 3, {7, 6, 5}}, {"9x4", 2, {9, 4, 1}},
                                   {"11", 1, {11, 1, 1}},   {"4x1x3", 3, {4, 1, 3}},
                                   {"1x5x2", 3, {1, 5, 2}}, {"1x6", 2, {1, 6, 1}},
                                   {"1", 1, {1, 1, 1}}};
  for (int k = 0; k < (int)(sizeof samples / sizeof *samples); k++) {
    const sample *s = &samples[k];
    const fm_vtkhdf_options options = {sizeof options, .time = k / 10.0,
                                       .series = "dense.vtkhdf.series"};
    fm_grid *grid = new_grid(s);
    require(fm_grid_save_vtkhdf(grid, path_for("dense", s, 1), &options));
    if (k < AXES) save_points(s, grid, 2);
    if (k == 0) save_points(s, grid, 3);
    if (k == 0) save_points(s, grid, 0);
    fm_grid_destroy(grid);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  const bool on_gpu = argc == 2 && strcmp(argv[1], "cuda") == 0;
  const fm_context_options options = {sizeof options,
                                      .backend = on_gpu ? FM_BACKEND_CUDA : FM_BACKEND_HOST};
  for (int k = 0; k < TYPES; k++) {
    const fm_type type = (fm_type)(k + 1);
    entries[k] =
        (fm_entry){type == FM_U8 ? "m/s" : fm_type_name(type), type, 1 + k % 3, 1 + k % 2, 0};
  }
  require(fm_comm_create(MPI_COMM_WORLD, &comm));
  require(fm_context_create(&options, &ctx));
  save_all();
  fm_context_destroy(ctx);
  fm_comm_destroy(comm);
  return MPI_Finalize();
}
