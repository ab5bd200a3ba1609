/* Random grids for the tests of time steps, and the model that they are held against. */
#ifndef FMT_STEPPING_SCENE_H
#define FMT_STEPPING_SCENE_H

#include "lib/stepping_model.h"

extern model m;

/* Starts the model with a random shape and random faces. */
void choose_domain(int ndim, bool is_sparse);
void replace_faces(fm_boundary_kind kind, fm_boundary_kind by);
grid_plan choose_grid(int64_t ghost);

/* A scene is two grids that hold the model, and the three slots of its kernel. Clearing it clears
 * the model too. */
void set_dense_scene(grid_plan layout, fm_grid **grid, fm_binding *slots);
void clear_dense_scene(fm_grid **grid);
void set_sparse_scene(grid_plan layout, int edge, fm_sparse **grid, fm_binding *slots);
void clear_sparse_scene(fm_sparse **grid);

/* All ranks' active cells come from rank 0. */
fm_sparse *new_sparse_grid(grid_plan layout, int edge);

/* Returns whether the model had an active cell there. */
bool remove_corner(fm_sparse *grid);

/* The grid's first entry holds that one of the model. */
void expect_entry(const fm_grid *grid, int entry);
void expect_sparse(fm_sparse *grid, fm_grid *dense);
void expect_reductions(fm_plan *plan);

#endif
