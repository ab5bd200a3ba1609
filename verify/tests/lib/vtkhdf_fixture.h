/* What the tests of VTKHDF files share. */
#ifndef FMT_VTKHDF_FIXTURE_H
#define FMT_VTKHDF_FIXTURE_H

#include "lib/grids.h"

/* The path of a file in a new shared folder. Without HDF5 it skips the test. */
const char *new_vtkhdf_path(void);

/* Another path in that folder, which lasts until the next call. */
const char *path_beside(const char *name);

/* A grid with one entry, whose cells hold their numbers plus `added_to_all`, and whose ghosts hold
 * -1. The entry may be NULL for an f64. */
fm_grid *numbered_grid(const fm_entry *entry, int ndim, const int64_t *shape);

/* Overwrites such a grid, loads it, and expects those values. Returns the file's time. */
double expect_numbers_from(fm_grid *grid, const char *path);

/* A sparse grid of 40x50 with a scalar of `type` and a matrix, and no cell yet. */
fm_sparse *new_sparse_plane(fm_context *context, fm_type type, int edge);

/* Makes `count` of its cells active; and expects those alone, with their values. */
void add_plane_cells(fm_sparse *grid, int64_t count);
void expect_plane_cells(const fm_sparse *grid, int64_t count);

/* On rank 0. */
void write_text(const char *path, const char *text);

#endif
