/* The exchanges of a grid. Planning is collective, with the same arguments on every rank. A run
 * packs in one launch and unpacks in one; patches of one rank copy directly. */
#ifndef FIELDMARK_GRID_EXCHANGE_H
#define FIELDMARK_GRID_EXCHANGE_H

#include <fieldmark/exchange.h>
#include <fieldmark/grid.h>

/* What the ghosts beyond a face of the grid hold, on an axis that is not periodic. */
typedef enum fm_boundary_kind {
  FM_BOUNDARY_KEPT = 0,     /* what the caller put there */
  FM_BOUNDARY_CONSTANT = 1, /* `value` in every component, converted as by fm_convert */
  FM_BOUNDARY_MIRROR = 2,   /* ghost -1 - i is cell i, so the gradient at the face is 0 (Neumann) */
  /* As KEPT, but the caller has filled both grids of a time step alike, edges and corners too. It
   * saves a copy in each call of fm_plan_step. */
  FM_BOUNDARY_PRESET = 3
} fm_boundary_kind;

typedef struct fm_boundary {
  fm_boundary_kind kind;
  double value;
} fm_boundary;

/* By axis, the low face and then the high one. Those of a periodic axis are ignored. Where faces
 * meet, the last axis that is constant or a mirror decides. */
typedef struct fm_boundaries {
  fm_boundary face[FM_MAX_GRID_DIMS][2];
} fm_boundaries;

typedef struct fm_exchange_options {
  size_t size;
  const int *entries; /* the positions of those to exchange; NULL for all */
  int entry_count;
  fm_transport transport;
  fm_ghost_reach reach;
  int reserved;
  const fm_boundaries *boundaries; /* of every entry, in the ghost get of a dense grid; copied */
} fm_exchange_options;

#define FM_EXCHANGE_OPTIONS FM_SIZED(fm_exchange_options)

/* Fills each ghost from the cell that it mirrors. Those that mirror a cell of their own rank are
 * filled by `begin`, as are the boundaries. `options` may be NULL. */
FM_API fm_status fm_grid_plan_get(fm_grid *grid, const fm_exchange_options *options,
                                  fm_exchange **exchange);

/* Combines each ghost into the cell that it mirrors, at `end`, and leaves the ghosts as they are. A
 * cell takes its ghosts in the order of their patches' numbers, and within a patch in C order. */
FM_API fm_status fm_grid_plan_put(fm_grid *grid, fm_op op, const fm_exchange_options *options,
                                  fm_exchange **exchange);

/* Copies the cells of `src` to `dst`, which has the same context, ranks, shape and entries, and any
 * decomposition, ghosts and layout. Its ghosts are left alone. */
FM_API fm_status fm_grid_plan_remap(fm_grid *dst, const fm_grid *src,
                                    const fm_exchange_options *options, fm_exchange **exchange);

#endif
