/* Launches over the active cells of a sparse grid. */
#include "launch/frames.h"

#include "sparse/sparse.h"

/* Along an axis that the grid lacks, the edge is 1 and all neighbours are absent. */
static fm_status check_reach(const fmi_launch *l, const fm_sparse *g) {
  const fm_sparse_view *view = &g->store.view;
  const fm_decomposition *d = g->decomposition;
  for (int at = 0, axis = view->ndim - 3; at < 3; at++, axis++) {
    const int reach = fmi_launch_reach(l, at), edge = 1 << view->shift[at];
    if (reach == 0) continue;
    FM_REQUIRE(reach <= edge, "%s: %s reaches %d cells, beyond a block's edge of %d", l->who,
               l->body->name, reach, edge);
    const bool has_ghosts = axis >= 0 && (d->ranks > 1 || d->periodic[axis]);
    FM_REQUIRE(!has_ghosts || reach <= d->ghost[axis],
               "%s: %s reaches %d cells along axis %d, beyond the ghost width of %" PRId64, l->who,
               l->body->name, reach, axis, d->ghost[axis]);
  }
  return FM_OK;
}

fm_status fmi_launch_check_sparse(const fmi_launch *launch, fm_sparse *const *grids, int count) {
  FM_TRY(fmi_sparse_require_same_patches(launch->who, grids, count));
  return check_reach(launch, *grids);
}

static fm_status choose_blocks(const char *who, fm_sparse *g, fm_cells cells, fm_sparse_job *job) {
  job->block_count = g->store.view.slots - 1;
  if (cells == FM_CELLS_OWNED) return FM_OK;
  FM_REQUIRE(cells == FM_CELLS_INTERIOR || cells == FM_CELLS_RIM,
             "%s: cells is %d; a sparse grid has owned cells, an interior and a rim", who,
             (int)cells);
  FM_TRY(fmi_sparse_take_census(g));
  const int64_t rim = g->census.rim;
  job->blocks = g->census.blocks + (cells == FM_CELLS_RIM ? 0 : rim);
  job->block_count = cells == FM_CELLS_RIM ? rim : job->block_count - rim;
  return FM_OK;
}

/* A GPU's declared frames count the words of the masks and the table, and tiles, in 32 bits. */
static fm_status check_size(const fmi_launch *l) {
  const fm_sparse_view *view = &l->job.sparse.view;
  int64_t most = view->slots * fmi_max(view->words, FM_TABLE_ROW);
  for (const fm_slot *s = l->job.slot; s < l->job.slot + l->job.slot_count; s++)
    if (s->tile_jump) most = fmi_max(most, s->count >> s->tile_shift);
  FM_REQUIRE(most <= UINT32_MAX,
             "%s: this rank's part of the grid has more than 2^27 blocks or 2^32 tiles", l->who);
  return FM_OK;
}

static const char *grip_obstacle(const fmi_launch *l) {
  const fm_sparse_view *view = &l->job.sparse.view;
  const int32_t *grip = fmi_frame_of(l, FM_FRAME_VECTOR)->cells;
  for (int at = 0; at < 3; at++)
    if (grip[at] > 1 << view->shift[at]) return "a block is too small for vectors";
  if ((int64_t)view->slots << view->bits > UINT32_MAX)
    return "this rank stores too many cells for vectors";
  if (l->job.addressing == FM_ADDRESS_TILED)
    return "a sparse grid takes vectors only without tiles";
  return NULL;
}

fm_status fmi_launch_over_sparse(fmi_launch *launch, fm_sparse *const *grids, int count,
                                 const fm_cell_options *cells) {
  fm_sparse *g = *grids;
  fm_sparse_job *job = &launch->job.sparse;
  FM_TRY(fmi_launch_check_sparse(launch, grids, count));
  FM_TRY(fmi_sparse_require_same_cells(launch->who, grids, count));
  const bool has_cells = fmi_sparse_job(g, cells->box, job);
  FM_TRY(choose_blocks(launch->who, g, cells->cells, job));
  job->has_box = cells->box != NULL;
  launch->job.is_sparse = true;
  if (launch->cuda && launch->declared) {
    FM_TRY(check_size(launch));
    const int64_t block_bytes = fmi_max(fmi_launch_bytes_read(launch), 1) << job->view.bits;
    job->blocks_ahead = (int32_t)(launch->ctx->tuning.prefetch_bytes / block_bytes);
  }
  const int64_t items = launch->job.count = has_cells ? job->block_count << job->view.bits : 0;
  FM_TRY(
      fmi_frame_take_direct(launch, INT64_MAX, launch->cuda ? grip_obstacle(launch) : NULL, items));
  return fmi_frame_cover(launch, items);
}

fm_status fm_sparse_launch(const fm_sparse_kernel *kernel, fm_sparse *grid, const fm_box *box,
                           const void *args, size_t args_bytes) {
  FM_TRY(fmi_sparse_ready(__func__, grid));
  const bool inserts =
      kernel && kernel->version == FM_BODY_VERSION && kernel->domain == FM_OVER_NEW_CELLS;
  fmi_launch l;
  FM_TRY(fmi_launch_begin(__func__, grid->ctx, kernel,
                          inserts ? FM_OVER_NEW_CELLS : FM_OVER_ACTIVE_CELLS, &l));
  FM_TRY(fmi_launch_check_args(__func__, kernel, args, args_bytes));
  if (inserts) return fmi_launch_inserts(&l, grid, box, args);
  FM_TRY(fmi_launch_bind_field(&l, grid->store.field));
  FM_TRY(fmi_launch_check(&l, NULL));
  FM_TRY(fmi_launch_over_sparse(&l, &grid, 1, &(fm_cell_options){.box = box}));
  return fmi_launch_run_alone(&l, args);
}
