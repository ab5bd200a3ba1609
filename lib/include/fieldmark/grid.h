/* A grid is a box of cells in 1 to 3 dimensions, each with the entries of a field, cut into patches
 * with ghosts and shared among ranks. docs/grids.md gives the address of every scalar. Arrays by
 * axis use their first `ndim` values. Boxes are in global indices; a ghost beyond the edge has an
 * index below 0, or past the shape. */
#ifndef FIELDMARK_GRID_H
#define FIELDMARK_GRID_H

#include <fieldmark/comm.h>
#include <fieldmark/decomposition.h>
#include <fieldmark/field.h>
#include <fieldmark/reduce.h>

typedef struct fm_grid fm_grid;

typedef struct fm_grid_options {
  size_t size;
  const fm_comm *comm; /* borrowed */
  /* The split, the ghost widths and the boundaries. On an axis that is not periodic, ghosts beyond
   * the edge keep what the caller puts there. */
  const fm_decomposition_options *decomposition;
  const fm_field_options *field; /* the layout, SoA by default, where the context computes */
  /* The physical domain. Where the two are equal, the spacing is 1. */
  double low[FM_MAX_GRID_DIMS], high[FM_MAX_GRID_DIMS];
  /* In cells: a power of two up to 2^20. By default 8, or 16 with halves; at least the lanes. */
  int row_alignment;
  int reserved;
} fm_grid_options;

#define FM_GRID_OPTIONS FM_SIZED(fm_grid_options)

/* Collective, with the same arguments on every rank. Cells and ghosts start as zero. `options`, and
 * each pointer in it, may be NULL. */
FM_API fm_status fm_grid_create(fm_context *ctx, int ndim, const int64_t *shape,
                                const fm_entry *entries, int entry_count,
                                const fm_grid_options *options, fm_grid **grid);

/* Collective. A grid on the same patches, which can share launches and stencils with `model`.
 * Without `entries` it has the model's, and without `field` its layout. */
FM_API fm_status fm_grid_create_like(const fm_grid *model, const fm_entry *entries, int entry_count,
                                     const fm_field_options *field, fm_grid **grid);

/* Frees as fm_free does. NULL is allowed. */
FM_API void fm_grid_destroy(fm_grid *grid);

/* Cell i of an axis lies at low + i * spacing. The spacing is the domain's length over n on a
 * periodic axis, and over n - 1 otherwise. Axes beyond `ndim` have one cell and no ghosts. */
typedef struct fm_geometry {
  int ndim;
  int periodic[FM_MAX_GRID_DIMS];
  int64_t shape[FM_MAX_GRID_DIMS], ghost[FM_MAX_GRID_DIMS];
  double low[FM_MAX_GRID_DIMS], spacing[FM_MAX_GRID_DIMS];
} fm_geometry;

/* These live as long as the grid. */
FM_API const fm_geometry *fm_grid_geometry(const fm_grid *grid);
FM_API const fm_decomposition *fm_grid_decomposition(const fm_grid *grid);

/* This rank's cells, ghosts and padding, as one field. It names the entries and the context. */
FM_API const fm_field *fm_grid_field(const fm_grid *grid);

/* This rank's patches, in the order of their numbers. A patch's origin is `owned.begin`. */
FM_API int fm_grid_patch_count(const fm_grid *grid);
FM_API const fm_patch *fm_grid_patches(const fm_grid *grid);

/* An entry over `box`, which lies within this rank's `patch`-th patch and its ghosts. The view's
 * shape is the box's, and then the entry's rows and columns. */
FM_API fm_status fm_grid_view(const fm_grid *grid, int patch, int entry, fm_box box, fm_view *view);

/* Sets an entry of all this rank's cells and ghosts. `value` is host memory that holds one element
 * in C order, or NULL for zeros. */
FM_API fm_status fm_grid_fill(fm_grid *grid, int entry, const void *value);

/* Walks this rank's patches that own a cell of `box`:
 *
 *   for (fm_grid_cursor at = {.box = box}; fm_grid_next(grid, &at);)
 *     FM_TRY(fm_grid_view(grid, at.patch, entry, at.cells, &view)); */
typedef struct fm_grid_cursor {
  fm_box box;
  fm_box cells; /* of `box` that the patch owns */
  int patch;    /* among this rank's */
  int next;     /* starts as 0 */
} fm_grid_cursor;

FM_API bool fm_grid_next(const fm_grid *grid, fm_grid_cursor *cursor);

/* Collective, and blocks. fm_reduce over an entry's cells in `box`, or in all the grid if that is
 * NULL. `result` is in any space. It has one element, or one for each component in C order. Every
 * rank gets the same bits; those of a sum of floats depend on the decomposition. */
FM_API fm_status fm_grid_reduce(fm_view result, const fm_grid *grid, int entry, const fm_box *box,
                                fm_op op);

/* Likewise fm_dot, of two entries of one shape and type on the same patches. */
FM_API fm_status fm_grid_dot(fm_view result, const fm_grid *a, int a_entry, const fm_grid *b,
                             int b_entry, const fm_box *box);

/* Collective, and block. An entry's cells as one .npy file that all ranks can reach, whatever the
 * decomposition. Its shape is the grid's, then the rows and columns of a matrix or the rows of a
 * vector. Saving replaces the file only once it is complete. Loading leaves the ghosts alone. It
 * converts between float types as fm_convert does, and reads a complex number as two reals. */
FM_API fm_status fm_grid_save(const fm_grid *grid, int entry, const char *path);
FM_API fm_status fm_grid_load(fm_grid *grid, int entry, const char *path);

/* Likewise saves an entry whose last axis is two f32 or f64, with that axis as a complex number. */
FM_API fm_status fm_grid_save_complex(const fm_grid *grid, int entry, const char *path);

#endif
