/* Turns a cube of weights into taps, and picks a kernel and its tile. */
#include "grid/stencil.h"

#include "core/context.h"
#include "core/options.h"
#include "grid/grid.h"
#include "view/launch.h"
#include "view/view.h"

#include <string.h>

#define WHO "fm_grid_stencil"

enum {
  LONG_MARCH = 128,
  LEAST_TILES = 256,
  CACHED_LAYER = 256 /* tiles whose planes stay in a GPU's cache until the next layer wants them */
};

static fm_status check_weights(const fm_geometry *info, const fm_view *weights) {
  FM_TRY(fmi_view_check(WHO, "weights", weights));
  FM_TRY(fmi_view_check_aligned(WHO, "weights", weights));
  FM_REQUIRE(weights->space != FM_SPACE_DEVICE, WHO ": weights must be in host memory");
  FM_REQUIRE(weights->ndim == info->ndim, WHO ": weights is %s, but the grid has %d dimensions",
             fmi_view_text(weights).text, info->ndim);
  for (int axis = 0; axis < info->ndim; axis++)
    FM_REQUIRE(weights->extent[axis] % 2 &&
                   weights->extent[axis] / 2 <= fmi_min(info->ghost[axis], INT16_MAX),
               WHO
               ": weights has the extent %" PRId64
               " on axis %d; it must be odd, and reach no further than the ghost width %" PRId64,
               weights->extent[axis], axis, info->ghost[axis]);
  return FM_OK;
}

/* The weight at a position in C order, and how many of its offsets are not 0. */
static double weight_at(const fm_view *weights, int64_t position, int16_t *offset,
                        int *off_centre) {
  int64_t index[FM_MAX_GRID_DIMS] = {0};
  *off_centre = 0;
  memset(offset, 0, 3 * sizeof *offset);
  for (int axis = weights->ndim - 1, at = 2; axis >= 0; position /= weights->extent[axis--], at--) {
    index[axis] = position % weights->extent[axis];
    offset[at] = (int16_t)(index[axis] - weights->extent[axis] / 2);
    *off_centre += offset[at] != 0;
  }
  double weight;
  fm_scalar_store(FM_F64, &weight, weights->type,
                  fm_scalar_load(weights->type, fm_view_at(weights, index)));
  return weight;
}

static fmi_pattern pattern_of(const fm_view *weights) {
  int64_t radius = weights->extent[0] / 2;
  for (int axis = 1; axis < weights->ndim; axis++)
    if (weights->extent[axis] / 2 != radius) return FMI_SCATTERED;
  if (radius < 1 || radius > FMI_MOST_RADIUS) return FMI_SCATTERED;
  for (int64_t k = 0, count = fm_view_count(weights); k < count; k++) {
    int16_t offset[3];
    int off_centre;
    if (weight_at(weights, k, offset, &off_centre) != 0 && off_centre > 1)
      return radius == 1 ? FMI_CUBE : FMI_SCATTERED;
  }
  return FMI_STAR;
}

static fm_status list_taps(const fm_view *weights, fm_type type, fmi_pattern pattern,
                           fmi_taps *taps) {
  taps->count = 0;
  for (int64_t k = 0, count = fm_view_count(weights); k < count; k++) {
    int16_t offset[3];
    int off_centre;
    double weight = weight_at(weights, k, offset, &off_centre);
    if (pattern == FMI_STAR ? off_centre > 1 : pattern == FMI_SCATTERED && weight == 0) continue;
    FM_REQUIRE(taps->count < FM_MAX_STENCIL_POINTS, WHO ": more than %d weights are not zero",
               FM_MAX_STENCIL_POINTS);
    memcpy(taps->offset[taps->count], offset, sizeof offset);
    taps->weight[taps->count++] = type == FM_F32 ? (float)weight : weight;
  }
  return FM_OK;
}

/* The stride of an axis with one component is never used, and in AoS it is a scalar's size. */
static bool has_aligned_slots(const fmi_geometry *g, const fm_slot *s) {
  const int64_t cells = FMI_SLOT / fm_type_size(s->type),
                row_stride = s->rows > 1 ? s->row_stride : 0,
                column_stride = s->columns > 1 ? s->column_stride : 0;
  return s->stride == fm_type_size(s->type) && g->row_alignment >= cells &&
         (!s->tile_jump || INT64_C(1) << s->tile_shift >= cells) &&
         (fmi_address(s->data) | s->tile_jump | row_stride | column_stride) % FMI_SLOT == 0;
}

/* Where the usual width would leave many threads past the end of a row, one or two narrower tiles
 * cover it. */
static int width_for(int64_t slots) {
  if (slots <= FMI_NARROW_WIDTH) return FMI_NARROW_WIDTH;
  const bool suits_middle =
      slots <= FMI_MIDDLE_WIDTH || (slots > FMI_WARP && slots <= 2 * (int64_t)FMI_MIDDLE_WIDTH);
  return suits_middle ? FMI_MIDDLE_WIDTH : FMI_WARP;
}

/* The tile suits the first patch's rows; the others' are mostly alike.
 *
 * A thin stencil marches only a few planes, so that blocks which share a plane find it in the
 * cache. It needs a few more to pay for its first planes if many threads idle, and a wide one many.
 */
static void choose_tile(const fmi_geometry *g, fmi_stencil *job, int32_t *tile) {
  const int ndim = g->info.ndim, size = fm_type_size(job->src.type);
  if (!has_aligned_slots(g, &job->dst) || !has_aligned_slots(g, &job->src))
    job->pattern = FMI_SCATTERED;
  const bool is_tuned = job->pattern != FMI_SCATTERED;
  const int64_t row =
      g->patches.count ? g->patches.at->owned.end[ndim - 1] - g->patches.at->owned.begin[ndim - 1]
                       : 0;
  const int width = job->width = is_tuned && ndim == 3 && job->radius == 1
                                     ? width_for(fmi_ceil_div(row * size, FMI_SLOT))
                                     : FMI_STENCIL_WIDTH(ndim);
  tile[1] = FMI_THREADS / width * (is_tuned ? FMI_STENCIL_ROWS(ndim, job->radius, size) : 1);
  tile[2] = width * (is_tuned ? FMI_SLOT / size : 1);
  const bool many_idle = 8 * row < 5 * fmi_round_up(row, tile[2]);
  tile[0] = !is_tuned                  ? 1
            : job->radius > 1          ? LONG_MARCH
            : many_idle                ? 10
            : job->pattern == FMI_CUBE ? 8
                                       : 6;
  while (tile[0] > 4 * job->radius + 4 &&
         g->elements < (int64_t)LEAST_TILES * tile[0] * tile[1] * tile[2])
    tile[0] /= 2;
}

fm_status fm_grid_stencil(fm_grid *dst, int dst_entry, const fm_grid *src, int src_entry,
                          fm_view weights, const fm_cell_options *options) {
  fm_cell_options chosen;
  FM_TRY(fmi_options_read(WHO, options, &chosen, sizeof chosen));
  FM_TRY(fmi_grid_check_pair(WHO, dst, dst_entry, src, src_entry));
  fmi_geometry *g = dst->geometry;
  FM_TRY(fmi_context_ready(WHO, g->ctx));
  FM_REQUIRE(dst != src || dst_entry != src_entry, WHO ": it cannot work in place");
  FM_REQUIRE(chosen.cells != FM_CELLS_WITH_GHOSTS, WHO ": it cannot compute ghosts");
  const fm_slot to = fmi_slot_of(dst->field->views[dst_entry]),
                from = fmi_slot_of(src->field->views[src_entry]);
  FM_REQUIRE(fm_type_is_float(to.type), WHO ": the entries are %s; it takes f32 or f64",
             fm_type_name(to.type));
  FM_TRY(check_weights(&g->info, &weights));

  fmi_taps taps;
  fmi_stencil job = {.dst = to,
                     .src = from,
                     .pattern = pattern_of(&weights),
                     .radius = (int32_t)(weights.extent[0] / 2)};
  int32_t tile[3] = FMI_HOST_TILE;
  FM_TRY(list_taps(&weights, to.type, job.pattern, &taps));
  if (g->ctx->limits.lanes > 1) choose_tile(g, &job, tile);
  const bool has_bands = g->ctx->limits.lanes > 1 && g->info.ndim == 3 && job.radius == 1 &&
                         job.pattern != FMI_SCATTERED;
  FM_TRY(fmi_geometry_tile(WHO, g, &chosen, tile, has_bands ? CACHED_LAYER : 0, &job.tiling));
  for (int64_t k = 0; job.tiling.tiles && k < to.rows * to.columns; k++) {
    job.dst.data = fm_slot_at(&to, FM_ADDRESS_STRIDED, 0, k % to.rows, k / to.rows, 0);
    job.src.data = fm_slot_at(&from, FM_ADDRESS_STRIDED, 0, k % to.rows, k / to.rows, 0);
    FM_TRY(g->ctx->ops->stencil(g->ctx, &job, &taps));
  }
  return FM_OK;
}
