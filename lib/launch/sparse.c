/* Plans launches over the active cells of a sparse grid.
 *
 * A launch covers every cell of the chosen blocks, in the order in which they are stored, and its
 * frame skips those that are not active. So the plan is only a list of blocks and a frame. On a GPU
 * that is the vector frame wherever the blocks and the layout allow it: see sparse_grip.cuh. */
#include "launch/frames.h"

#include "sparse/sparse.h"

/* A body may read as far as the next block, and no further than the ghosts. Along an axis that the
 * grid lacks, the edge is 1 and all neighbours are absent. */
static fm_status check_reach(const fmi_launch *l, const fm_sparse *g) {
  const fm_sparse_view *view = &g->store.view;
  const fm_decomposition *d = g->decomposition;
  for (int at = 0; at < 3; at++) {
    const int axis = at + view->ndim - 3; /* among the grid's own, where `at` is z, y or x */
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

/* The census lists the blocks of the rim, and then those of the interior. */
static fm_status choose_blocks(const char *who, fm_sparse *g, fm_cells cells, fm_sparse_job *job) {
  const int64_t all = g->store.view.slots - 1;
  job->block_count = all;
  if (cells == FM_CELLS_OWNED) return FM_OK;
  FM_REQUIRE(cells == FM_CELLS_INTERIOR || cells == FM_CELLS_RIM,
             "%s: cells is %d; a sparse grid has owned cells, an interior and a rim", who,
             (int)cells);
  FM_TRY(fmi_sparse_take_census(g));
  const int64_t rim = g->census.rim;
  job->blocks = g->census.blocks + (cells == FM_CELLS_RIM ? 0 : rim);
  job->block_count = cells == FM_CELLS_RIM ? rim : all - rim;
  return FM_OK;
}

/* Ghosts come from other ranks, or from across a period that ends within a block. */
static bool may_have_ghosts(const fm_sparse *g) {
  const fm_sparse_view *view = &g->store.view;
  bool may_have = g->decomposition->ranks > 1;
  for (int axis = 0, at = 3 - view->ndim; at < 3; axis++, at++)
    may_have |= g->decomposition->periodic[axis] && !fmi_is_seamless(view, at);
  return may_have;
}

/* A GPU's declared frames number the words of the masks, the words of the table and the tiles of a
 * slot in 32 bits. */
static fm_status check_size(const fmi_launch *l) {
  const fm_sparse_view *view = &l->job.sparse.view;
  int64_t most = view->slots * fmi_max(view->words, FM_TABLE_ROW);
  for (const fm_slot *s = l->job.slot; s < l->job.slot + l->job.slot_count; s++)
    if (s->tile_jump) most = fmi_max(most, s->count >> s->tile_shift);
  FM_REQUIRE(most <= UINT32_MAX,
             "%s: this rank's part of the grid has more than 2^27 blocks or 2^32 tiles", l->who);
  return FM_OK;
}

static void plan_prefetch(fmi_launch *l) {
  fm_sparse_job *job = &l->job.sparse;
  const int64_t block_bytes = fmi_max(fmi_launch_bytes_read(l), 1) << job->view.bits;
  job->blocks_ahead = (int32_t)(l->ctx->tuning.prefetch_bytes / block_bytes);
}

static bool fits_in_block(const fmi_launch *l, fm_frame frame) {
  const int32_t *grip = fmi_frame_of(l, frame)->cells;
  for (int at = 0; at < 3; at++) {
    const int edge = 1 << l->job.sparse.view.shift[at];
    if (grip[at] > edge) return false;
  }
  return true;
}

/* In two dimensions, the planar frame is the faster one for a body that is written for three, and
 * wherever a row of a block has at most two vectors. */
static fm_frame choose_vector_frame(const fmi_launch *l) {
  const fm_sparse_view *view = &l->job.sparse.view;
  const fm_cuda_frame *planar = fmi_frame_of(l, FM_FRAME_PLANAR);
  if (view->ndim != 2 || !planar->function) return FM_FRAME_VECTOR;
  const int row_cells = 1 << view->shift[FMI_X];
  const bool has_short_rows = row_cells <= 2 * planar->cells[FMI_X];
  return has_short_rows || fmi_launch_reach(l, FMI_Z) > 0 ? FM_FRAME_PLANAR : FM_FRAME_VECTOR;
}

/* Why the grid rules out a frame that moves vectors, or NULL if it does not. */
static const char *obstacle_in_grid(const fmi_launch *l, fm_frame frame) {
  const fm_sparse_view *view = &l->job.sparse.view;
  if (!fits_in_block(l, frame)) return "a block is too small for vectors";
  if ((int64_t)view->slots << view->bits > UINT32_MAX)
    return "this rank stores too many cells for vectors";
  if (l->job.addressing == FM_ADDRESS_TILED)
    return "a sparse grid takes vectors only without tiles";
  return NULL;
}

/* A grip that fits in a block is aligned in it, so rows need no check of their alignment. */
static fm_status choose_frame(fmi_launch *l) {
  const int64_t items = l->job.count;
  if (!l->cuda || !l->declared) return fmi_frame_take_direct(l, FMI_ANY_ALIGNMENT, NULL, items);
  FM_TRY(check_size(l));
  plan_prefetch(l);
  const fm_frame frame = choose_vector_frame(l);
  return fmi_frame_take_vectors(l, frame, FMI_ANY_ALIGNMENT, obstacle_in_grid(l, frame), items);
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
  /* Without ghosts the two masks are equal, and the frame need read only one. */
  if (!may_have_ghosts(g)) job->view.present = job->view.own;
  launch->job.is_sparse = true;
  launch->job.count = has_cells ? job->block_count << job->view.bits : 0;
  FM_TRY(choose_frame(launch));
  return fmi_frame_cover(launch, launch->job.count);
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
