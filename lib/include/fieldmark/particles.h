/* Particles are a field with a position entry, on the patches of a grid. A particle is in cell
 * floor((position - low) * (1 / spacing)) of each axis, worked out in the position's type, and
 * belongs to the rank that owns that cell. The domain is [low, high) on a periodic axis, and [low,
 * high] on a fixed one. particle_kernel.h has the kernels that see particles and grids together. */
#ifndef FIELDMARK_PARTICLES_H
#define FIELDMARK_PARTICLES_H

#include <fieldmark/exchange.h>
#include <fieldmark/grid.h>

typedef struct fm_particles fm_particles;

typedef struct fm_particles_options {
  size_t size;
  const fm_field_options *field; /* the layout, SoA by default, where the context computes */
  /* The name of the position entry, "position" by default. It is f32 or f64, with a row for each
   * axis of the grid. */
  const char *position;
  fm_transport transport;
  int reserved;
} fm_particles_options;

#define FM_PARTICLES_OPTIONS FM_SIZED(fm_particles_options)

/* Collective, with the same arguments on every rank. There are no particles yet. They take the
 * context, ranks, domain, patches and ghost widths of `grid`, which need not outlive them. A rank's
 * patches have fewer than 2^31 cells, with their ghosts and padding. `options` may be NULL. */
FM_API fm_status fm_particles_create(const fm_grid *grid, const fm_entry *entries, int entry_count,
                                     const fm_particles_options *options, fm_particles **particles);

/* Collective, and blocks. NULL is allowed. */
FM_API void fm_particles_destroy(fm_particles *particles);

/* This rank's particles, without the ghosts. The field lives as long as they do, and every call for
 * fields takes it. To add particles anywhere in the domain, resize it, write them, and migrate.
 * Resizing or swapping it drops the cell lists and the ghosts. */
FM_API fm_field *fm_particles_field(const fm_particles *particles);

/* Collective. The number of particles on all ranks. */
FM_API fm_status fm_particles_total(const fm_particles *particles, int64_t *count);

/* The calls below block. They may reorder a rank's particles and move its field, so views of that
 * become invalid. Plans stay valid. */

typedef struct fm_migration_options {
  size_t size;
  /* A particle that has left the domain across a fixed edge is an error that names it, unless one
   * of these is set. The second is another field with the same entries and names: the particles are
   * removed, and appended to it on the rank that held them. */
  int removes_leavers;
  int reserved;
  fm_field *leavers;
} fm_migration_options;

#define FM_MIGRATION_OPTIONS FM_SIZED(fm_migration_options)

/* What a migration did on this rank. */
typedef struct fm_migration {
  int64_t sent, received, removed;
} fm_migration;

/* Collective. Wraps positions on periodic axes, and sends each particle to the rank that owns it,
 * however far that is. It drops the cell lists and the ghosts. A position that is NaN or infinite
 * is an error that names the particle. After that error, or if any rank runs out of memory, every
 * rank has the particles that it had. `options` and `done` may be NULL. */
FM_API fm_status fm_particles_migrate(fm_particles *particles, const fm_migration_options *options,
                                      fm_migration *done);

/* Sorts this rank's particles by patch, and then by cell in C order, and makes the cell lists. The
 * order within a cell is unspecified. It is faster when they are nearly in order, and drops the
 * ghosts. A particle that this rank does not own is an error that names it. On failure the
 * particles are as they were. It takes fewer than 2^31 particles on a rank. */
FM_API fm_status fm_particles_sort(fm_particles *particles);

/* Collective. Sorts, and then copies each particle into every ghost cell that mirrors its cell,
 * with its position moved by whole periods where the ghost is. Kernels that visit neighbours need
 * this. Ghosts keep the values that they were copied with. Once a declared kernel has written an
 * entry, a launch that reads it of neighbours is refused until the next get. */
FM_API fm_status fm_particles_ghost_get(fm_particles *particles);

/* The ghosts are the elements that follow the field's own, beyond its count. */
FM_API int64_t fm_particles_ghost_count(const fm_particles *particles);

/* An entry of the ghosts, as a read-only view of shape (ghosts, rows, columns). */
FM_API fm_status fm_particles_ghosts(const fm_particles *particles, int entry, fm_view *view);

/* The cell lists of `box`, which lies within this rank's `patch`-th patch and its ghosts. Both
 * views are read-only, of i32 in the box's shape: a cell holds the elements [begin, end). In a
 * ghost cell those are ghosts. It fails if there are no lists, and does not block. */
FM_API fm_status fm_particles_cells(const fm_particles *particles, int patch, fm_box box,
                                    fm_view *begin, fm_view *end);

/* Both are collective. paths[e] is one .npy file of entry e for all ranks' particles. Its shape is
 * (n), and then the entry's rows and columns as for a grid. The old files stay until all the new
 * ones are complete, and a mixture of two saves never loads. So saving takes every entry. It
 * refuses a position that is not finite, or lies beyond a fixed edge, as loading would.
 *
 * Loading replaces the particles, on any number of ranks, and migrates them. A path may be NULL,
 * but not the position's: that entry is then zero. Floats are converted as by fm_grid_load, but
 * rounding takes no position out of the domain. On failure the particles are as they were. */
FM_API fm_status fm_particles_save(const fm_particles *particles, const char *const *paths);
FM_API fm_status fm_particles_load(fm_particles *particles, const char *const *paths);

#endif
