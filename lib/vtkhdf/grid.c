/* A dense grid as VTK's ImageData, with a point for each cell. VTK's x is its fastest axis, and is
 * the grid's first, so the file holds the axes in reverse. */
#include "grid/grid.h"
#include "vtkhdf/file.h"

enum { X, Y, Z, AXES };

typedef struct image {
  int64_t extent[AXES][2]; /* the first and the last index */
  double spacing[AXES];
  double direction[AXES][AXES]; /* each column is one of the image's axes */
} image;

/* VTK's readers disagree about an axis of one point that comes before a longer one. So the image
 * has the grid's longer axes first, and is turned to lie where it belongs. */
static void order_axes(const int64_t *shape, int *grid_axis) {
  int count = 0;
  for (int axis = 0; axis < AXES; axis++)
    if (shape[axis] > 1) grid_axis[count++] = axis;
  for (int axis = 0; axis < AXES; axis++)
    if (shape[axis] <= 1) grid_axis[count++] = axis;
}

static fm_status describe_image(fmi_vtk_file *file, image *m) {
  const fmi_vtk_facts *facts = &file->facts;
  int grid_axis[AXES] = {0};
  order_axes(facts->shape, grid_axis);
  for (int axis = 0; axis < AXES; axis++) {
    m->extent[axis][1] = facts->shape[grid_axis[axis]] - 1;
    m->spacing[axis] = facts->spacing[grid_axis[axis]];
    m->direction[grid_axis[axis]][axis] = 1;
  }
  /* Reversing the last axis, which then has one point, makes a reflection a rotation. */
  const bool is_reflected = grid_axis[Y] != (grid_axis[X] + 1) % AXES;
  if (is_reflected) m->direction[grid_axis[Z]][Z] = -1;
  FM_TRY(fmi_vtk_add_type(file, "ImageData"));
  FM_TRY(fmi_vtk_add_attribute(file, "WholeExtent", FM_I64, 2 * AXES, m->extent));
  FM_TRY(fmi_vtk_add_attribute(file, "Origin", FM_F64, AXES, facts->low));
  FM_TRY(fmi_vtk_add_attribute(file, "Spacing", FM_F64, AXES, m->spacing));
  return fmi_vtk_add_attribute(file, "Direction", FM_F64, AXES * AXES, m->direction);
}

static fm_status reversed_window(const fm_grid *grid, int patch, int entry, fmi_window *window) {
  const int ndim = grid->geometry->info.ndim;
  const fm_box owned = grid->geometry->patches.at[patch].owned;
  int order[AXES + 2];
  for (int axis = 0; axis < ndim + 2; axis++) order[axis] = axis < ndim ? ndim - 1 - axis : axis;
  for (int axis = 0; axis < ndim; axis++) window->origin[axis] = owned.begin[order[axis]];
  return fm_view_permute(fmi_grid_view(grid, patch, &grid->field->views[entry], owned), order,
                         &window->view);
}

static fm_status add_entry(fmi_vtk_file *file, const fm_grid *grid, int entry,
                           fmi_window *windows) {
  const fm_geometry *info = &grid->geometry->info;
  const int patches = grid->geometry->patches.count;
  int64_t extent[AXES];
  for (int axis = 0; axis < info->ndim; axis++) extent[axis] = info->shape[info->ndim - 1 - axis];
  for (int k = 0; k < patches; k++) FM_TRY(reversed_window(grid, k, entry, &windows[k]));
  return fmi_vtk_add_entry(file, &grid->field->layout.entry[entry], info->ndim, extent, windows,
                           patches);
}

static fm_status add_entries(fmi_vtk_file *file, const fm_grid *grid) {
  fmi_window *windows = fmi_calloc((size_t)grid->geometry->patches.count, sizeof *windows);
  fm_status status = windows ? FM_OK : FM_ERROR_MEMORY;
  for (int entry = 0; status == FM_OK && entry < grid->field->layout.count; entry++)
    status = add_entry(file, grid, entry, windows);
  free(windows);
  return status;
}

static fmi_vtk_file file_for(const char *who, const fm_grid *grid) {
  const fmi_geometry *g = grid->geometry;
  fmi_vtk_file file = fmi_vtk_file_for(who, g->ctx, g->comm, FMI_DENSE_GRID, &g->info);
  file.facts.points = file.facts.shape[X] * file.facts.shape[Y] * file.facts.shape[Z];
  return file;
}

fm_status fm_grid_save_vtkhdf(const fm_grid *grid, const char *path,
                              const fm_vtkhdf_options *options) {
  FM_REQUIRE(grid, "fm_grid_save_vtkhdf: grid is NULL");
  fmi_vtk_file file = file_for(__func__, grid);
  image m = {0};
  fm_status status = fmi_vtk_begin_save(&file, FM_OK, path, options);
  if (status == FM_OK) status = describe_image(&file, &m);
  if (status == FM_OK) status = add_entries(&file, grid);
  return fmi_vtk_end_save(&file, status);
}

fm_status fm_grid_load_vtkhdf(fm_grid *grid, const char *path, double *time) {
  FM_REQUIRE(grid, "fm_grid_load_vtkhdf: grid is NULL");
  fmi_vtk_file file = file_for(__func__, grid);
  fm_status status = fmi_vtk_begin_load(&file, FM_OK, path);
  if (status == FM_OK) status = add_entries(&file, grid);
  FM_TRY(fmi_vtk_end_load(&file, status));
  if (time) *time = file.facts.time;
  return FM_OK;
}
