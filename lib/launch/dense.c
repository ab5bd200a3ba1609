/* Launches over the cells of a dense grid: the choice of a frame, and of its brick. */
#include "launch/frames.h"

#include "core/options.h"

#include <inttypes.h>
#include <string.h>

enum {
  MOST_THREADS = 1024,
  MOST_DEPTH = 64,     /* of a block's threads */
  STARTING_ROUNDS = 2, /* what it costs a march to start, in planes */
  MOST_TIERS = 4,
  LEAST_TIER_GAIN_PERCENT = 10,
  HOST_FUSED_STEPS = 4,
  HOST_SHEET_BYTES = 64 << 10, /* of all slots, so that a few planes of them stay in L2 */
  HOST_ROW_CELLS = 4096
};

/* The cells that a launch takes of the first patch, along z, y and x. The others' are mostly alike.
 */
static void typical_extents(const fmi_geometry *g, fm_box limit, int64_t *extent) {
  const fm_box cells = g->patches.count ? fmi_box_meet(g->patches.at->owned, limit) : limit;
  const bool is_typical = g->patches.count && !fmi_box_is_empty(cells);
  for (int at = 0, axis = g->info.ndim - 3; at < 3; at++, axis++) {
    extent[at] = axis < 0 ? 1 : g->info.shape[axis];
    if (axis >= 0 && is_typical) extent[at] = cells.end[axis] - cells.begin[axis];
    extent[at] = fmi_max(extent[at], 1);
  }
}

static void describe_grid(const fmi_geometry *g, const fmi_pass *pass, fm_dense_job *job) {
  job->ndim = g->info.ndim;
  job->steps = (int32_t)fmi_max(pass->steps, 1);
  memcpy(job->low, g->info.low, sizeof job->low);
  memcpy(job->spacing, g->info.spacing, sizeof job->spacing);
  for (int at = 0, axis = job->ndim - 3; at < 3; at++, axis++) {
    job->shape[at] = axis < 0 ? 1 : (int32_t)g->info.shape[axis];
    job->ghost[at] = axis < 0 ? 0 : (int32_t)g->info.ghost[axis];
    job->is_periodic[at] = axis >= 0 && g->info.periodic[axis];
    job->wraps[at] = pass->wraps[at];
  }
}

static fm_status check_reach(const fmi_launch *l, fm_cells cells) {
  const fm_dense_job *job = &l->job.dense;
  for (int at = 0; at < 3; at++) {
    const int reach = fmi_launch_reach(l, at), axis = at + job->ndim - 3;
    FM_REQUIRE(reach == 0 || axis >= 0, "%s: %s reads neighbours on %d axes, but the grid has %d",
               l->who, l->body->name, 3 - at, job->ndim);
    FM_REQUIRE(reach <= job->ghost[at],
               "%s: %s reaches %d cells along axis %d, beyond the ghost width of %d", l->who,
               l->body->name, reach, axis, job->ghost[at]);
    FM_REQUIRE(reach == 0 || cells != FM_CELLS_WITH_GHOSTS,
               "%s: %s reads neighbours, so it cannot compute ghosts", l->who, l->body->name);
  }
  return FM_OK;
}

static fm_status check_options(const char *who, int ndim, const fm_cell_options *options) {
  FM_REQUIRE((unsigned)options->cells <= FM_CELLS_RIM, "%s: cells is %d, which is not an fm_cells",
             who, (int)options->cells);
  int64_t threads = 1;
  for (int axis = 0; axis < ndim; axis++) {
    const int asked = options->block[axis];
    FM_REQUIRE(asked >= 0 && asked <= (ndim - axis == 3 ? MOST_DEPTH : MOST_THREADS),
               "%s: block[%d] is %d; it can be up to %d, or %d on the first of three axes", who,
               axis, asked, MOST_THREADS, MOST_DEPTH);
    threads *= fmi_max(asked, 1);
  }
  FM_REQUIRE(threads <= MOST_THREADS, "%s: a block of %d threads; the limit is %d", who,
             (int)threads, MOST_THREADS);
  return FM_OK;
}

/* Halves the planes of a brick, down to `least`, until all processors have work. */
static void share_out(const fmi_launch *l, const fmi_geometry *g, int least, int32_t *brick) {
  const int64_t wanted = (int64_t)l->ctx->tuning.least_bricks * brick[1] * brick[2];
  while (brick[0] / 2 >= least && g->elements < wanted * brick[0]) brick[0] /= 2;
}

/* The fewest cells in a brick for which it takes as many bricks as with `most`. */
static int32_t even_share(int64_t extent, int64_t most) {
  return (int32_t)fmi_ceil_div(extent, fmi_ceil_div(extent, most));
}

static void cut_for_host(fmi_launch *l, const fmi_geometry *g, const int64_t *extent,
                         fmi_cut *cut) {
  const fmi_tuning *tuning = &l->ctx->tuning;
  const int steps = l->job.dense.steps, halo = steps * fmi_launch_reach(l, 1);
  int64_t cell_bytes = 1;
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++) {
    const fm_declaration *d = &l->declared->at[slot];
    if (fm_declared_per_element(d))
      cell_bytes += (int64_t)fm_type_size(d->type) * fm_declared_components(d);
  }
  const int64_t width = fmi_min(fmi_round_up(extent[2], 8), HOST_ROW_CELLS);
  const int64_t rows =
      fmi_max(HOST_SHEET_BYTES / (width * cell_bytes), fmi_max(8 * (int64_t)halo, 4));
  cut->extent[0] = even_share(extent[0], steps > 1 ? tuning->fused_march : tuning->wide_march);
  cut->extent[1] = even_share(extent[1], rows);
  cut->extent[2] = (int32_t)width;
  share_out(l, g, 1 + 4 * (steps - 1), cut->extent);
  fmi_frame_take(l, FM_FRAME_SCALAR, "the kernel declares nothing", g->elements);
  if (!l->declared) l->frame = (fm_frame)l->job.addressing;
}

static bool has_slot(const fmi_launch *l,
                     bool (*is_such)(const fm_declaration *, const fm_slot *)) {
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++)
    if (is_such(&l->declared->at[slot], &l->job.slot[slot])) return true;
  return false;
}

static bool has_corners(const fm_declaration *d, const fm_slot *s) {
  (void)s;
  return d->has_corners;
}

static bool is_half(const fm_declaration *d, const fm_slot *s) {
  (void)s;
  return fm_type_is_half(d->type);
}

/* Each scalar of such a slot is read once, so neighbouring rows share nothing. */
static bool is_pulled_from_arrays(const fm_declaration *d, const fm_slot *s) {
  return d->pulls && s->stride == fm_type_size(s->type);
}

/* Neighbours use the rest of each sector, so a block should be compact. */
static bool is_read_from_far_records(const fm_declaration *d, const fm_slot *s) {
  return d->reach_z > 0 && s->stride > FM_VECTOR_BYTES;
}

/* As many as leave bricks for all processors. */
static int32_t turns_to_rove(const fmi_launch *l, const fmi_geometry *g, int64_t rows) {
  const fmi_tuning *tuning = &l->ctx->tuning;
  const int64_t threads_wanted = (int64_t)tuning->least_bricks * MOST_THREADS;
  const int64_t most = fmi_min(tuning->roving_turns, fmi_max(g->elements / threads_wanted, 1));
  return even_share(fmi_ceil_div(rows, l->shape.threads[1]), most);
}

/* Spreads the block's threads over the axes, and gives each its grip. */
static void cut_for_direct(fmi_launch *l, const fmi_geometry *g, const int64_t *extent,
                           fmi_cut *cut) {
  const fmi_tuning *tuning = &l->ctx->tuning;
  const fm_cuda_frame *frame = fmi_frame_of(l, l->frame);
  const int32_t *grip = frame->cells;
  uint32_t *threads = l->shape.threads;
  const uint32_t all = threads[2];
  const bool shares_rows = g->info.ndim > 1 && (!l->declared || fmi_launch_reach(l, 1) > 0) &&
                           !has_slot(l, is_pulled_from_arrays);
  int64_t widest = l->frame == FM_FRAME_VECTOR ? FM_WARP_THREADS : tuning->direct_width;
  if (!shares_rows) widest = all;
  if (all == FM_BLOCK_THREADS && has_slot(l, is_read_from_far_records)) {
    threads[0] = (uint32_t)tuning->record_depth;
    widest = tuning->record_width;
  }
  if (frame->roves && fmi_launch_reach(l, 0) > 0) {
    threads[0] = (uint32_t)tuning->record_depth;
    widest = tuning->direct_width;
  }
  const int64_t across = INT64_C(1) << fmi_log2(fmi_ceil_div(extent[2], grip[2]));
  threads[2] = (uint32_t)fmi_min(fmi_min(across, widest), all / threads[0]);
  threads[1] = all / threads[2] / threads[0];
  for (int at = 0; at < 3; at++) cut->extent[at] = (int32_t)threads[at] * grip[at];
  if (frame->roves) cut->extent[1] *= turns_to_rove(l, g, extent[1]);
  if (!l->declared) cut->extent[0] = tuning->direct_planes;
  if (fmi_launch_reach(l, 0) > 0) cut->band = tuning->cached_bricks;
}

static void cut_as_asked(fmi_launch *l, int ndim, const int *block, fmi_cut *cut) {
  for (int at = 0, axis = ndim - 3; at < 3; at++, axis++) {
    cut->extent[at] = axis < 0 ? 1 : (int32_t)fmi_max(block[axis], 1);
    l->shape.threads[at] = (uint32_t)cut->extent[at];
  }
}

/* Long bricks are few, and run in waves of as many as the GPU holds. This counts the rounds until
 * the last has ended, if each also takes `extra` rounds to start. The bricks of the last layer are
 * shorter. Where instructions are the limit, they run beside the last wave at no cost. */
static int64_t rounds_of_waves(const fmi_launch *l, int64_t columns, int64_t extent, int64_t planes,
                               int64_t extra) {
  const fmi_tuning *tuning = &l->ctx->tuning;
  const fm_cuda_frame *frame = fmi_frame_of(l, l->frame);
  const int64_t resident = fmi_min(frame->resident, tuning->shared_most / frame->shared_bytes);
  const int64_t wave = resident * tuning->processors;
  const int64_t last_planes = l->frame == FM_FRAME_FUSED ? extent % planes : 0;
  const int64_t long_bricks = columns * fmi_ceil_div(extent - last_planes, planes);
  const int64_t long_waves = fmi_ceil_div(long_bricks, wave);
  const int64_t long_rounds = planes + extra, short_rounds = last_planes + extra;
  const int64_t idle_places = long_waves * wave - long_bricks;
  const int64_t free_bricks = idle_places * (long_rounds / short_rounds);
  const int64_t late_bricks = last_planes ? fmi_max(columns - free_bricks, 0) : 0;
  return long_waves * long_rounds + fmi_ceil_div(late_bricks, wave) * short_rounds;
}

/* The planes of a brick for which the last wave ends first. */
static int32_t planes_for_waves(const fmi_launch *l, int64_t columns, int64_t extent, int halo,
                                int most) {
  const int64_t extra = 2 * (int64_t)halo + STARTING_ROUNDS;
  int64_t best = 1, least_rounds = INT64_MAX;
  for (int64_t planes = fmi_min(extent, most); planes > 0; planes--) {
    const int64_t rounds = rounds_of_waves(l, columns, extent, planes, extra);
    if (rounds < least_rounds) best = planes, least_rounds = rounds;
  }
  return (int32_t)best;
}

static int64_t columns_of(const int64_t *extent, const int32_t *brick) {
  return fmi_ceil_div(extent[1], brick[1]) * fmi_ceil_div(extent[2], brick[2]);
}

/* A fused block takes as long for a sliver at the end of the rows as for a whole brick. A brick of
 * several tiers (see march.cuh) is narrower and may fit better, but reads shorter runs of memory.
 */
static void choose_tiers(const fm_cuda_frame *frame, const int64_t *extent, int32_t *brick) {
  const int32_t width = frame->cells[2], rims = FM_WARP_THREADS * width - frame->brick[1];
  for (int32_t tiers = 2; tiers <= MOST_TIERS; tiers++) {
    const int32_t tiered[] = {brick[0], tiers * frame->brick[0],
                              FM_WARP_THREADS / tiers * width - rims};
    const int64_t gain = columns_of(extent, brick) - columns_of(extent, tiered);
    if (100 * gain >= LEAST_TIER_GAIN_PERCENT * columns_of(extent, brick))
      memcpy(brick, tiered, sizeof tiered);
  }
}

/* A thin stencil marches only a few planes, so that blocks which share a plane find it in the
 * cache. A wide one, or one of several steps, needs many to pay for its first planes. */
static void cut_for_march(fmi_launch *l, const fmi_geometry *g, const int64_t *extent,
                          fmi_cut *cut) {
  const fmi_tuning *tuning = &l->ctx->tuning;
  const fm_cuda_frame *frame = fmi_frame_of(l, l->frame);
  const int halo = frame->steps * fmi_launch_reach(l, 0);
  cut->extent[0] = 1;
  cut->extent[1] = frame->brick[0];
  cut->extent[2] = frame->brick[1];
  if (l->frame == FM_FRAME_FUSED) choose_tiers(frame, extent, cut->extent);
  if (halo == 1) {
    cut->extent[0] =
        even_share(extent[0], has_slot(l, has_corners) ? tuning->box_march : tuning->thin_march);
    share_out(l, g, 4, cut->extent);
    cut->band = tuning->cached_bricks;
  } else if (halo > 1) {
    const int64_t columns = g->patches.count * columns_of(extent, cut->extent);
    const int most = l->frame == FM_FRAME_FUSED ? tuning->fused_march : tuning->wide_march;
    cut->extent[0] = planes_for_waves(l, columns, extent[0], halo, most);
  }
}

/* The most that a row, or a plane, takes of any slot. */
static double most_bytes(const fmi_launch *l, const fmi_geometry *g, bool of_plane) {
  const int axis = g->info.ndim - (of_plane ? 3 : 2); /* whose pitch that is */
  int64_t cells = 0;
  for (int k = 0; k < g->patches.count; k++) {
    const fm_box all = g->patches.at[k].with_ghosts;
    const int64_t *pitch = g->places[k].pitch;
    cells = fmi_max(cells, axis >= 0 ? pitch[axis] : *pitch * (all.end[0] - all.begin[0]));
  }
  int64_t cell_bytes = 0;
  for (int slot = 0; slot < l->job.slot_count; slot++) {
    const fm_slot *s = &l->job.slot[slot];
    if (fm_declared_per_element(&l->declared->at[slot]))
      cell_bytes = fmi_max(cell_bytes, s->stride + (s->tile_jump >> s->tile_shift) + 1);
  }
  return (double)cells * (double)cell_bytes;
}

/* A march takes offsets within a plane in 32 bits. */
static fm_status march_obstacle(const fmi_launch *l, const fmi_geometry *g, fm_frame frame,
                                const char **obstacle) {
  FM_TRY(fmi_frame_obstacle(l, frame, g->row_alignment, obstacle));
  if (!*obstacle && most_bytes(l, g, true) > INT32_MAX / 2)
    *obstacle = "a plane has more than 1 GiB";
  return FM_OK;
}

/* It does not if many of its threads would lie past the ends of the rows. */
static fm_status suits_march(const fmi_launch *l, const fmi_geometry *g, const int64_t *extent,
                             fm_cells cells, bool *suits) {
  const fm_cuda_frame *march = fmi_frame_of(l, FM_FRAME_MARCH);
  *suits = false;
  if (!march->function || cells == FM_CELLS_RIM) return FM_OK;
  const bool is_wide = fmi_launch_reach(l, 0) > 1;
  const int64_t covered = fmi_round_up(extent[2], march->brick[1]);
  if (8 * extent[2] < (is_wide ? 3 : 5) * covered) return FM_OK;
  const char *obstacle;
  FM_TRY(march_obstacle(l, g, FM_FRAME_MARCH, &obstacle));
  *suits = !obstacle;
  return FM_OK;
}

static fm_status cut_for_gpu(fmi_launch *l, const fmi_geometry *g, const fm_cell_options *options,
                             const int64_t *extent, fmi_cut *cut) {
  const bool is_fused = l->job.dense.steps > 1;
  bool marches = is_fused;
  if (!is_fused) FM_TRY(suits_march(l, g, extent, options->cells, &marches));
  if (marches) {
    fmi_frame_take(l, is_fused ? FM_FRAME_FUSED : FM_FRAME_MARCH, "the kernel reads other planes",
                   g->elements);
    cut_for_march(l, g, extent, cut);
    return FM_OK;
  }
  FM_TRY(fmi_frame_take_direct(l, g->row_alignment, NULL, g->elements));
  if (fmi_frame_of(l, l->frame)->roves && g->info.ndim > 1)
    FM_REQUIRE(most_bytes(l, g, false) <= INT32_MAX, "%s: a row of a patch has more than 2 GiB",
               l->who);
  bool is_asked = false;
  for (int axis = 0; axis < g->info.ndim; axis++) is_asked |= options->block[axis] > 0;
  if (is_asked && !l->declared)
    cut_as_asked(l, g->info.ndim, options->block, cut);
  else
    cut_for_direct(l, g, extent, cut);
  return FM_OK;
}

fm_status fmi_launch_over_grid(fmi_launch *launch, fmi_geometry *g, const fmi_pass *pass) {
  static const fm_box everything = {{INT64_MIN, INT64_MIN, INT64_MIN},
                                    {INT64_MAX, INT64_MAX, INT64_MAX}};
  const fm_cell_options *options = &pass->cells;
  fm_dense_job *job = &launch->job.dense;
  describe_grid(g, pass, job);
  FM_TRY(check_options(launch->who, job->ndim, options));
  FM_TRY(check_reach(launch, options->cells));
  fmi_cut cut = {.box = fmi_box_of(options->box ? *options->box : everything, job->ndim),
                 .cells = (int32_t)options->cells};
  int64_t extent[3];
  typical_extents(g, cut.box, extent);
  if (launch->cuda)
    FM_TRY(cut_for_gpu(launch, g, options, extent, &cut));
  else
    cut_for_host(launch, g, extent, &cut);
  FM_TRY(fmi_geometry_cut(launch->who, g, &cut, launch->held_cuts, &job->bricks));
  launch->job.count = g->elements;
  launch->shape.blocks = job->bricks.count;
  return FM_OK;
}

fm_status fmi_launch_most_steps(fmi_launch *launch, const fmi_geometry *g, int *steps,
                                const char **reason) {
  *steps = HOST_FUSED_STEPS;
  *reason = NULL;
  if (!launch->cuda) return FM_OK;
  const fm_cuda_frame *fused = fmi_frame_of(launch, FM_FRAME_FUSED);
  if (!fused->function && has_slot(launch, is_half))
    *reason = "a GPU does not fuse steps on halves";
  else if (!fused->function)
    *reason = "a thread has no registers for several steps of this kernel";
  else if (!launch->cuda->rounds_as_written)
    *reason = "its file was compiled without -fmad=false -DFM_ROUNDS_AS_WRITTEN";
  else
    FM_TRY(march_obstacle(launch, g, FM_FRAME_FUSED, reason));
  *steps = *reason ? 1 : fused->steps;
  return FM_OK;
}

fm_status fm_grid_launch(const fm_cell_kernel *kernel, fm_grid *const *grids, int grid_count,
                         const fm_cell_options *options, const void *args, size_t args_bytes) {
  fmi_pass pass = {0};
  fmi_launch l;
  FM_TRY(fmi_options_read(__func__, options, &pass.cells, sizeof pass.cells));
  FM_REQUIRE(grids && grid_count > 0 && *grids, "fm_grid_launch: it needs a grid");
  fmi_geometry *g = (*grids)->geometry;
  FM_TRY(fmi_launch_begin(__func__, g->ctx, kernel, FM_OVER_CELLS, &l));
  FM_TRY(fmi_launch_check_args(__func__, kernel, args, args_bytes));
  for (int k = 0; k < grid_count; k++) {
    FM_TRY(fmi_grid_check_alike(__func__, *grids, grids[k]));
    FM_TRY(fmi_launch_bind_field(&l, grids[k]->field));
  }
  FM_TRY(fmi_launch_check(&l, NULL));
  FM_TRY(fmi_launch_over_grid(&l, g, &pass));
  return fmi_launch_run_alone(&l, args);
}
