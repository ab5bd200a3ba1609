/* Launches over the cells of a dense grid: their checks, and the choice of a frame.
 *
 * On a GPU, a kernel that reads other planes takes a march. Any other takes the vector frame.
 * Where the layout or the body rules those out, it takes the vector frame for records, or else the
 * scalar one. In these files, axes are z, y and x as in bricks.h, unless they are called the grid's
 * own. */
#include "launch/dense.h"

#include "core/options.h"

#include <inttypes.h>
#include <string.h>

enum {
  MOST_DEPTH = 64, /* of a block's threads */
  HOST_FUSED_STEPS = 4,
  HOST_SHEET_BYTES = 128 << 10, /* of all slots, so that a few planes of them stay in L2 */
  HOST_ROW_CELLS = 4096,
  HOST_VECTOR_CELLS = 8,
  HOST_LEAST_ROWS = 4,
  HOST_ROWS_FOR_EACH_HALO_ROW = 8, /* so that a brick's halo adds at most a quarter */
  HOST_PLANES_FOR_EACH_STEP = 4
};

static fmi_dense_work work_of(const fmi_geometry *g, fm_box limit) {
  fmi_dense_work work = {.geometry = g};
  const fm_box cells = g->patches.count ? fmi_box_meet(g->patches.at->owned, limit) : limit;
  const bool is_typical = g->patches.count && !fmi_box_is_empty(cells);
  for (int at = 0, own_axis = g->info.ndim - 3; at < 3; at++, own_axis++) {
    int64_t extent = 1;
    if (own_axis >= 0)
      extent = is_typical ? cells.end[own_axis] - cells.begin[own_axis] : g->info.shape[own_axis];
    work.extent[at] = fmi_max(extent, 1);
  }
  return work;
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
    FM_REQUIRE(asked >= 0 && asked <= (ndim - axis == 3 ? MOST_DEPTH : FMI_MOST_BLOCK_THREADS),
               "%s: block[%d] is %d; it can be up to %d, or %d on the first of three axes", who,
               axis, asked, FMI_MOST_BLOCK_THREADS, MOST_DEPTH);
    threads *= fmi_max(asked, 1);
  }
  FM_REQUIRE(threads <= FMI_MOST_BLOCK_THREADS, "%s: a block of %d threads; the limit is %d", who,
             (int)threads, FMI_MOST_BLOCK_THREADS);
  return FM_OK;
}

void fmi_shorten_brick(const fmi_launch *l, const fmi_dense_work *work, int least_planes,
                       int32_t *brick) {
  const int64_t wanted_layer = (int64_t)l->ctx->tuning.least_bricks * brick[FMI_Y] * brick[FMI_X];
  while (brick[FMI_Z] / 2 >= least_planes && work->geometry->elements < wanted_layer * brick[FMI_Z])
    brick[FMI_Z] /= 2;
}

bool fmi_launch_has_slot(const fmi_launch *l, fmi_slot_test test) {
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++)
    if (test(&l->declared->at[slot], &l->job.slot[slot])) return true;
  return false;
}

static bool can_wrap(const fm_cuda_frame *frame, int64_t extent) {
  return !frame->function || extent % frame->wrap_multiple == 0;
}

/* The scalar frame wraps any row, but an exchange costs less than losing a faster frame. */
bool fmi_launch_wraps_rows(const fmi_launch *l, int64_t extent) {
  if (!l->cuda || !l->declared) return true;
  const fm_cuda_frame *march = fmi_frame_of(l, FM_FRAME_MARCH);
  const fm_cuda_frame *fastest = march->function ? march : fmi_frame_of(l, FM_FRAME_VECTOR);
  return can_wrap(fastest, extent) && can_wrap(fmi_frame_of(l, FM_FRAME_FUSED), extent);
}

static int64_t cell_bytes_of(const fmi_launch *l) {
  int64_t bytes = 0;
  for (int slot = 0; l->declared && slot < l->job.slot_count; slot++) {
    const fm_declaration *d = &l->declared->at[slot];
    if (fm_declared_per_element(d))
      bytes += (int64_t)fm_type_size(d->type) * fm_declared_components(d);
  }
  return bytes;
}

/* A host thread takes whole rows, and as many of them as keep a few planes in its L2 cache. */
static void cut_for_host(fmi_launch *l, const fmi_dense_work *work, fmi_cut *cut) {
  const fmi_tuning *tuning = &l->ctx->tuning;
  const int steps = l->job.dense.steps;
  const int64_t halo_rows = (int64_t)steps * fmi_launch_reach(l, FMI_Y);
  const int64_t width =
      fmi_min(fmi_round_up(work->extent[FMI_X], HOST_VECTOR_CELLS), HOST_ROW_CELLS);
  const int64_t cached_rows = HOST_SHEET_BYTES / (width * (cell_bytes_of(l) + 1));
  const int64_t least_rows = fmi_max(HOST_ROWS_FOR_EACH_HALO_ROW * halo_rows, HOST_LEAST_ROWS);
  const int planes = steps > 1 ? tuning->fused_march : tuning->wide_march;
  cut->extent[FMI_Z] = fmi_even_share(work->extent[FMI_Z], planes);
  cut->extent[FMI_Y] = fmi_even_share(work->extent[FMI_Y], fmi_max(cached_rows, least_rows));
  cut->extent[FMI_X] = (int32_t)width;
  fmi_shorten_brick(l, work, 1 + HOST_PLANES_FOR_EACH_STEP * (steps - 1), cut->extent);
  fmi_frame_take(l, FM_FRAME_SCALAR, "the kernel declares nothing", work->geometry->elements);
  if (!l->declared) l->frame = (fm_frame)l->job.addressing;
}

static void cut_as_asked(fmi_launch *l, int ndim, const int *block, fmi_cut *cut) {
  for (int at = 0, own_axis = ndim - 3; at < 3; at++, own_axis++) {
    cut->extent[at] = own_axis < 0 ? 1 : (int32_t)fmi_max(block[own_axis], 1);
    l->shape.threads[at] = (uint32_t)cut->extent[at];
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

/* On a small grid with short rows, a thin stencil's march would have too few blocks to hide the
 * wait for its planes. The vector frame loads all that it needs at once. */
static bool is_too_small_to_march(const fmi_launch *l, const fmi_dense_work *work, fm_frame march) {
  const fm_cuda_frame *frame = fmi_frame_of(l, march);
  const int64_t section_cells = (int64_t)frame->brick[0] * frame->brick[1];
  const int64_t busy_cells = section_cells * FMI_LEAST_THIN_PLANES * l->ctx->tuning.least_bricks;
  const bool has_short_rows = 2 * work->extent[FMI_X] <= frame->brick[1];
  return fmi_launch_reach(l, FMI_Z) == 1 && has_short_rows && work->geometry->elements < busy_cells;
}

/* Gives the march for a pass, or FM_FRAMES if none suits. The slabs of a rim are too thin for one,
 * but only a march can fuse steps. */
static fm_status choose_march(const fmi_launch *l, const fmi_dense_work *work, fm_cells cells,
                              fm_frame *march) {
  static const fm_frame for_single_steps[] = {FM_FRAME_MARCH, FM_FRAME_RECORD_MARCH};
  *march = l->job.dense.steps > 1 ? FM_FRAME_FUSED : FM_FRAMES;
  for (int k = 0; k < 2 && *march == FM_FRAMES && cells != FM_CELLS_RIM; k++) {
    const char *obstacle;
    FM_TRY(march_obstacle(l, work->geometry, for_single_steps[k], &obstacle));
    if (!obstacle && !is_too_small_to_march(l, work, for_single_steps[k]))
      *march = for_single_steps[k];
  }
  return FM_OK;
}

static fm_status take_direct_frame(fmi_launch *l, const fmi_geometry *g) {
  const fm_dense_job *job = &l->job.dense;
  const bool cannot_wrap =
      job->wraps[FMI_X] && !can_wrap(fmi_frame_of(l, FM_FRAME_VECTOR), job->shape[FMI_X]);
  const char *obstacle = cannot_wrap ? "periodic rows do not end on a whole vector" : NULL;
  FM_TRY(fmi_frame_take_direct(l, g->row_alignment, obstacle, g->elements));
  if (l->frame != FM_FRAME_SCALAR) return FM_OK;
  FM_TRY(fmi_frame_obstacle(l, FM_FRAME_RECORDS, g->row_alignment, &obstacle));
  if (!obstacle)
    fmi_frame_take(l, FM_FRAME_RECORDS, "the state is a whole, small record", g->elements);
  return FM_OK;
}

static fm_status cut_for_gpu(fmi_launch *l, const fmi_dense_work *work,
                             const fm_cell_options *options, fmi_cut *cut) {
  const fmi_geometry *g = work->geometry;
  fm_frame march;
  FM_TRY(choose_march(l, work, options->cells, &march));
  if (march != FM_FRAMES) {
    fmi_frame_take(l, march, "the kernel reads other planes", g->elements);
    fmi_cut_for_march(l, work, cut);
    return FM_OK;
  }
  FM_TRY(take_direct_frame(l, g));
  if (fmi_frame_of(l, l->frame)->loops && g->info.ndim > 1)
    FM_REQUIRE(most_bytes(l, g, false) <= INT32_MAX, "%s: a row of a patch has more than 2 GiB",
               l->who);
  bool is_asked = false;
  for (int axis = 0; axis < g->info.ndim; axis++) is_asked |= options->block[axis] > 0;
  if (is_asked && !l->declared)
    cut_as_asked(l, g->info.ndim, options->block, cut);
  else
    fmi_cut_for_direct(l, work, cut);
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
  const fmi_dense_work work = work_of(g, cut.box);
  if (launch->cuda)
    FM_TRY(cut_for_gpu(launch, &work, options, &cut));
  else
    cut_for_host(launch, &work, &cut);
  FM_TRY(fmi_geometry_cut(launch->who, g, &cut, launch->held_cuts, &job->bricks));
  launch->job.count = g->elements;
  launch->shape.blocks = job->bricks.count;
  return FM_OK;
}

bool fmi_slot_is_half(const fm_declaration *d, const fm_slot *s) {
  (void)s;
  return fm_type_is_half(d->type);
}

fm_status fmi_launch_most_steps(fmi_launch *launch, const fmi_geometry *g, int *steps,
                                const char **reason) {
  *steps = HOST_FUSED_STEPS;
  *reason = NULL;
  if (!launch->cuda) return FM_OK;
  const fm_cuda_frame *fused = fmi_frame_of(launch, FM_FRAME_FUSED);
  if (!fused->function && fmi_launch_has_slot(launch, fmi_slot_is_half))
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
