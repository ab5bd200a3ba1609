/* Grids and particles as VTKHDF files, which ParaView opens, and from which a run restarts on any
 * number of ranks. Axes 0, 1 and 2 are ParaView's x, y and z. docs/vtkhdf.md describes the files.
 *
 * Saves and loads are collective, with the same arguments on every rank, and block. All ranks must
 * reach the path. In a build without HDF5 they fail with FM_ERROR_UNSUPPORTED. */
#ifndef FIELDMARK_VTKHDF_H
#define FIELDMARK_VTKHDF_H

#include <fieldmark/particles.h>
#include <fieldmark/sparse.h>

/* Whether this build has HDF5. */
FM_API bool fm_vtkhdf_is_built(void);

typedef struct fm_vtkhdf_options {
  size_t size;
  double time; /* finite; a load gives it back */
  /* A list of files and their times, which ParaView opens as a time series. Its path ends with
   * ".series", as in "u.vtkhdf.series", and the saved file lies in its folder or below. The file
   * is added to it once it is complete, in place of those whose time is the same or later. */
  const char *series;
  /* A sparse grid has no domain, so cell i of an axis is shown at low + i * spacing. A spacing of 0
   * means 1. Dense grids and particles have their own domain, and refuse these. */
  double low[FM_MAX_GRID_DIMS], spacing[FM_MAX_GRID_DIMS];
  /* The most sparse cells or particles in one piece of the file: up to 2^30, and 2^26 by default.
   * The ranks of a ParaView server share the pieces out. */
  int64_t piece_points;
} fm_vtkhdf_options;

#define FM_VTKHDF_OPTIONS FM_SIZED(fm_vtkhdf_options)

/* Save all entries, without the ghosts. The old file stays until the new one is complete. They
 * refuse what fm_sparse_save and fm_particles_save do. `options` may be NULL. */
FM_API fm_status fm_grid_save_vtkhdf(const fm_grid *grid, const char *path,
                                     const fm_vtkhdf_options *options);
FM_API fm_status fm_sparse_save_vtkhdf(const fm_sparse *grid, const char *path,
                                       const fm_vtkhdf_options *options);
FM_API fm_status fm_particles_save_vtkhdf(const fm_particles *particles, const char *path,
                                          const fm_vtkhdf_options *options);

/* Load every entry by its name, from a file that the matching call saved, or from the latest file
 * of a series. Floats are converted; other types, and all shapes, must match. A file that is
 * refused changes nothing. `time` may be NULL.
 *
 * A dense grid's ghosts are left alone. Sparse cells are buffered, as by fm_sparse_insert, so flush
 * them. Particles replace the old ones, and are migrated. */
FM_API fm_status fm_grid_load_vtkhdf(fm_grid *grid, const char *path, double *time);
FM_API fm_status fm_sparse_load_vtkhdf(fm_sparse *grid, const char *path, double *time);
FM_API fm_status fm_particles_load_vtkhdf(fm_particles *particles, const char *path, double *time);

#endif
