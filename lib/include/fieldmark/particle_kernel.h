/* Write-once kernels that see particles and grids together. They are built as element.h says, and
 * run once for each of a rank's particles, which is `it.index`.
 *
 *   FM_PARTICLE_KERNEL(spread, it, FM_READS(X, float, FM_ROWS(3), FM_POSITION), FM_READS(Q, float),
 *                      FM_DEPOSITS(RHO, float, FM_LINEAR)) {
 *     FM_DEPOSIT(float, it, RHO, FM_IN(float, it, Q, it.index));
 *   }
 *
 * A kernel interpolates where the particle is when the body starts, and deposits where it is when
 * the body ends. The cells that the weights reach must lie in one of the rank's patches and its
 * ghosts. A particle that is further away touches no cell, and is a fault: see fm_context_sync.
 * But one that has left the grid across a fixed edge may deposit from any distance. */
#ifndef FIELDMARK_PARTICLE_KERNEL_H
#define FIELDMARK_PARTICLE_KERNEL_H

#include <fieldmark/detail/visit.h>
#include <fieldmark/element.h>
#include <fieldmark/particles.h>

typedef fm_body fm_particle_kernel;

/* One slot has the trait FM_POSITION. A helper that takes `it` is an FM_ELEMENT_HELPER. fm_real is
 * f32 or f64, as positions are. */
#define FM_PARTICLE_KERNEL(...) FM_KERNEL_OVER(FM_OVER_ELEMENTS, __VA_ARGS__)
#define FM_REAL_PARTICLE_KERNEL(head, ...) FM_WIDE_KERNEL_OVER(FM_OVER_ELEMENTS, head, __VA_ARGS__)
#define FM_DECLARE_PARTICLE_KERNEL(name) FM_EXTERN const fm_particle_kernel name

/* The trait of the slot that is the particles' position entry. */
#define FM_POSITION FM_TRAIT(is_position, 1)

/* The slot is an entry of a dense grid on the particles' patches, of float or double. The weights
 * follow its type, and then any FM_ROWS and FM_COLUMNS. Interpolation takes the ghosts as they are.
 * A deposit adds to cells and ghosts, in any order: a ghost put then brings it to the owners. */
#define FM_INTERPOLATES(slot, ...) FM_READS(slot, __VA_ARGS__)
#define FM_DEPOSITS(slot, ...) FM_WRITES(slot, __VA_ARGS__)

/* The cell that lies nearest to the particle, or the higher of two (NGP); and the 2, 4 or 8 cells
 * around it (CIC). */
#define FM_NEAREST FM_TRAIT(weights, FM_WEIGHTS_NEAREST)
#define FM_LINEAR FM_TRAIT(weights, FM_WEIGHTS_LINEAR)

/* A grid's value at the particle. */
#define FM_INTERPOLATE(T, it, slot) FM_IN(T, it, slot, (it).index)
#define FM_INTERPOLATE1(T, it, slot, row) FM_IN1(T, it, slot, (it).index, row)
#define FM_INTERPOLATE2(T, it, slot, row, column) FM_IN2(T, it, slot, (it).index, row, column)

/* Adds to what the particle deposits. */
#define FM_DEPOSIT(T, it, slot, value) ((void)(FM_OUT(T, it, slot, (it).index) += (value)))
#define FM_DEPOSIT1(T, it, slot, row, value)                                                       \
  ((void)(FM_OUT1(T, it, slot, (it).index, row) += (value)))
#define FM_DEPOSIT2(T, it, slot, row, column, value)                                               \
  ((void)(FM_OUT2(T, it, slot, (it).index, row, column) += (value)))

/* A trait of FM_READS: the body also reads this entry of the particles that are up to `cells` away
 * on every axis. Such a kernel does not write the positions. */
#define FM_NEIGHBOURS(cells) FM_ANYWHERE, FM_TRAIT(visited_cells, (cells) + 1)

/* Runs the statement that follows for every other particle and ghost in the cells around the
 * particle's, as far as any slot declares. `other.index` is its element, for the accessors. The
 * launch needs the cell lists and ghosts of fm_particles_ghost_get, or for 0 cells only
 * fm_particles_sort. A particle that has changed its cell since then is a fault. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `other` is being declared. */
#define FM_EACH_NEIGHBOUR(it, other)                                                               \
  for (fm_visit other = fm_visit_begin((it).launch, (it).index); fm_visit_next(&other);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Queues `kernel` for this rank's particles. The slots are their entries, and then those of each of
 * the grids. `args` is as for fm_launch. plan.h binds entries by name, and the results of
 * reductions. */
FM_API fm_status fm_particles_launch(const fm_particle_kernel *kernel, fm_particles *particles,
                                     fm_grid *const *grids, int grid_count, const void *args,
                                     size_t args_bytes);

#endif
