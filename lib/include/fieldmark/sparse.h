/* A sparse grid stores only the blocks of cells in which some are active, in 1 to 3 dimensions. Its
 * cells have the entries of a field, and absent ones read as the background. Calls that add or
 * remove cells block, and need only be made where they concern a rank's patches unless they are
 * collective. Cells stay where the context computes, and go between ranks by FM_TRANSPORT_AUTO. */
#ifndef FIELDMARK_SPARSE_H
#define FIELDMARK_SPARSE_H

#include <fieldmark/grid_exchange.h>
#include <fieldmark/sparse_view.h>

typedef struct fm_sparse fm_sparse;

typedef struct fm_sparse_options {
  size_t size;
  const fm_comm *comm; /* borrowed */
  /* Patches are cut between blocks; so must the caller's own boxes be. No ghost is wider than a
   * block. */
  const fm_decomposition_options *decomposition;
  const fm_field_options *field; /* the layout, SoA by default, where the context computes */
  const void *const *background; /* as for fm_field_fill; zero by default */
  /* The most blocks that launches may insert between two flushes. By default the buffer grows. */
  int64_t insert_blocks;
  int edge; /* a power of two from 2, for up to 4096 cells in a block: 8 in three dimensions, 16 in
               two, 256 in one */
  int reserved;
} fm_sparse_options;

#define FM_SPARSE_OPTIONS FM_SIZED(fm_sparse_options)

/* Collective, with the same arguments on every rank. It has up to FM_MAX_SLOTS entries, and no
 * active cell yet. `options`, and each pointer in it, may be NULL. */
FM_API fm_status fm_sparse_create(fm_context *ctx, int ndim, const int64_t *shape,
                                  const fm_entry *entries, int entry_count,
                                  const fm_sparse_options *options, fm_sparse **grid);

/* Collective. A grid with the model's shape, patches and active cells, which can share launches
 * with it. All its cells start as its background. Without `entries` it has the model's, and then by
 * default the model's background too. Without `field` it has the model's layout. */
FM_API fm_status fm_sparse_create_like(const fm_sparse *model, const fm_entry *entries,
                                       int entry_count, const fm_field_options *field,
                                       const void *const *background, fm_sparse **grid);

/* Frees as fm_free does, and waits for no other rank. NULL is allowed. */
FM_API void fm_sparse_destroy(fm_sparse *grid);

/* These last until the set of blocks changes, and the decomposition until a rebalance. */
FM_API fm_sparse_view fm_sparse_blocks(const fm_sparse *grid);
FM_API const fm_field *fm_sparse_field(const fm_sparse *grid);
FM_API const fm_decomposition *fm_sparse_decomposition(const fm_sparse *grid);

/* Collective. Buffers any rank's points on the ranks that own them. `points` is (n, ndim), of any
 * integer type in any space. values[e] is (n, rows, columns) for entry e; without `values`, they
 * get the background. Repeats count in the order of the ranks, and then of each list. */
FM_API fm_status fm_sparse_insert(fm_sparse *grid, fm_view points, const fm_view *values);

/* Collective. Likewise, with the background, for each cell of `mask` that is not zero. Its first
 * cell has the index `origin`, or 0 if that is NULL. A rank with nothing to add gives an empty one.
 */
FM_API fm_status fm_sparse_insert_mask(fm_sparse *grid, const int64_t *origin, fm_view mask);

/* Collective. Makes the buffered cells active. A cell that is active already, or comes again, is
 * merged in order by ops[e] for entry e, or replaced if `ops` is NULL. On failure the grid and the
 * buffer are as they were. */
FM_API fm_status fm_sparse_flush(fm_sparse *grid, const fm_op *ops);

/* Removed cells read as the background at once; their blocks stay until they are reclaimed. The
 * first is collective, and takes points as fm_sparse_insert does. */
FM_API fm_status fm_sparse_remove(fm_sparse *grid, fm_view points);
FM_API fm_status fm_sparse_remove_box(fm_sparse *grid, fm_box box);
FM_API fm_status fm_sparse_reclaim(fm_sparse *grid);

/* Drops all cells, ghosts and buffered inserts, but keeps the buffer's memory. */
FM_API fm_status fm_sparse_clear(fm_sparse *grid);

/* Collective. The active cells in `box`, or in all the grid if that is NULL, and the blocks that
 * hold them, over all ranks. Either result may be NULL. */
FM_API fm_status fm_sparse_total(const fm_sparse *grid, const fm_box *box, int64_t *cells,
                                 int64_t *blocks);

/* Collective, and blocks. fm_reduce over an entry's active cells in `box`, or in all the grid if
 * that is NULL. Ghosts and absent cells never count. `result` is in any space. It has one element,
 * or one for each component in C order. Every rank gets the same bits; those of a sum of floats
 * depend on the decomposition and on which blocks are stored. */
FM_API fm_status fm_sparse_reduce(fm_view result, const fm_sparse *grid, int entry,
                                  const fm_box *box, fm_op op);

/* Likewise fm_dot, of two entries of one shape and type. They are of one grid, or of two that can
 * share launches. */
FM_API fm_status fm_sparse_dot(fm_view result, const fm_sparse *a, int a_entry, const fm_sparse *b,
                               int b_entry, const fm_box *box);

/* Reads an entry at points, (n, ndim) of i64, into `values`, (n, rows, columns). It sees this
 * rank's cells and ghosts. `found`, if given, is (n) of u8, and gets 1 for each of those. With all
 * views where the context computes it only queues; otherwise it blocks. */
FM_API fm_status fm_sparse_lookup(const fm_sparse *grid, int entry, fm_view points, fm_view values,
                                  const fm_view *found);

/* Sets a scalar entry of each active cell to 1 if it lacks a neighbour within `reach`, and else to
 * 0. The ghosts must be up to date. */
FM_API fm_status fm_sparse_tag(fm_sparse *grid, int entry, fm_ghost_reach reach);

/* All the calls below are collective, and block.
 *
 * Brings the ghosts up to date with all inserts, removals and values. `options` may be NULL. */
FM_API fm_status fm_sparse_ghost_get(fm_sparse *grid, const fm_exchange_options *options);

/* These bring the set of ghosts up to date, and plan a cheaper exchange of values alone. Once any
 * rank's cells have changed, all must plan again: on that rank, a run refuses. New ghosts start as
 * the background. A put combines a cell's ghosts in the order of their ranks. */
FM_API fm_status fm_sparse_plan_get(fm_sparse *grid, const fm_exchange_options *options,
                                    fm_exchange **exchange);
FM_API fm_status fm_sparse_plan_put(fm_sparse *grid, fm_op op, const fm_exchange_options *options,
                                    fm_exchange **exchange);

/* Cuts the grid anew, into one patch for each rank with about as many active blocks, and moves the
 * cells. It drops the ghosts. Nothing may be buffered. */
FM_API fm_status fm_sparse_rebalance(fm_sparse *grid);

/* To and from a dense grid of the same context, ranks, shape and entries, in any decomposition. The
 * first sets all its own cells. The second buffers those where the scalar entry `mask` is not zero,
 * or with -1 those that differ from the background. */
FM_API fm_status fm_sparse_to_grid(fm_grid *dense, const fm_sparse *grid);
FM_API fm_status fm_sparse_from_grid(fm_sparse *grid, const fm_grid *dense, int mask);

/* The active cells as .npy files: their indices, (n, ndim) of i64 in C order, and for each entry
 * whose path is not NULL its values, (n) and then its rows and columns as for a dense grid. The old
 * files stay until all the new ones are complete, and the indices are absent while the values
 * change, so a mixture of two saves never loads. Saving refuses a grid whose inserts are not
 * flushed. Loading takes any order, converts floats as fm_grid_load does, and buffers as
 * fm_sparse_insert does. */
FM_API fm_status fm_sparse_save(const fm_sparse *grid, const char *points_path,
                                const char *const *value_paths);
FM_API fm_status fm_sparse_load(fm_sparse *grid, const char *points_path,
                                const char *const *value_paths);

#endif
