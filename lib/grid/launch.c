/* Launches write-once kernels over a grid's cells. */
#include "view/launch.h"

#include "core/context.h"
#include "core/options.h"
#include "grid/grid.h"

#include <string.h>

enum { MOST_THREADS = 1024, MOST_DEPTH = 64, THREADS = 256, MOST_WIDTH = 64, PLANES = 6 };

/* Rows of up to two warps. A thread takes a few planes, so that neighbours are found in the cache.
 */
static void default_block(const fmi_geometry *g, int32_t *tile) {
  int ndim = g->info.ndim;
  int64_t width = g->patches.count
                      ? g->patches.at->owned.end[ndim - 1] - g->patches.at->owned.begin[ndim - 1]
                      : 1;
  tile[2] = ndim == 1 ? THREADS : (int32_t)fmi_min(INT64_C(1) << fmi_log2(width), MOST_WIDTH);
  tile[0] = PLANES;
  tile[1] = THREADS / tile[2];
}

static fm_status choose_tile(const fmi_geometry *g, const fm_cell_kernel *kernel, const int *block,
                             int32_t *tile) {
  int ndim = g->info.ndim;
  int64_t threads = 1;
  bool is_set = false;
  for (int axis = 0; axis < ndim; axis++) {
    FM_REQUIRE(
        block[axis] >= 0 && block[axis] <= (ndim - axis == 3 ? MOST_DEPTH : MOST_THREADS),
        "fm_grid_launch: block[%d] is %d; it can be up to %d, or %d on the first of three axes",
        axis, block[axis], MOST_THREADS, MOST_DEPTH);
    is_set |= block[axis] > 0;
    threads *= fmi_max(block[axis], 1);
  }
  FM_REQUIRE(threads <= MOST_THREADS, "fm_grid_launch: a block of %d threads; the limit is %d",
             (int)threads, MOST_THREADS);
  if (g->ctx->limits.lanes == 1) return FM_OK;
  if (kernel->tile[2])
    memcpy(tile, kernel->tile, sizeof kernel->tile);
  else if (!is_set)
    default_block(g, tile);
  else
    for (int at = 0; at < 3; at++)
      tile[at] = at + ndim < 3 ? 1 : (int32_t)fmi_max(block[at + ndim - 3], 1);
  return FM_OK;
}

fm_status fm_grid_launch(const fm_cell_kernel *kernel, fm_grid *const *grids, int grid_count,
                         const fm_cell_options *options, const void *args, size_t args_bytes) {
  fm_cell_options chosen;
  FM_TRY(fmi_options_read(__func__, options, &chosen, sizeof chosen));
  FM_REQUIRE(kernel, "fm_grid_launch: kernel is NULL");
  FM_REQUIRE(grids && grid_count > 0 && *grids, "fm_grid_launch: it needs a grid");
  fmi_geometry *g = (*grids)->geometry;
  FM_TRY(fmi_context_ready(__func__, g->ctx));
  FM_TRY(fmi_launch_check(__func__, g->ctx, kernel->name, kernel->cuda, kernel->args_bytes, args,
                          args_bytes));

  fm_cell_launch launch = {.slots = fmi_launch_begin(g->ctx, g->elements)};
  for (int k = 0; k < grid_count; k++) {
    FM_TRY(fmi_grid_check_alike(__func__, *grids, grids[k]));
    const fm_field *field = grids[k]->field;
    FM_REQUIRE(launch.slots.slot_count + field->layout.count <= FM_MAX_SLOTS,
               "fm_grid_launch: the grids have more than %d entries together", FM_MAX_SLOTS);
    for (int entry = 0; entry < field->layout.count; entry++)
      fmi_launch_add(&launch.slots, field->views[entry]);
  }
  memcpy(launch.low, g->info.low, sizeof launch.low);
  memcpy(launch.spacing, g->info.spacing, sizeof launch.spacing);
  int32_t tile[3] = FMI_HOST_TILE;
  FM_TRY(choose_tile(g, kernel, chosen.block, tile));
  launch.block_depth = g->info.ndim == 3 && *chosen.block ? *chosen.block : 1;
  FM_TRY(fmi_geometry_tile(__func__, g, &chosen, tile, 0, &launch.tiling));
  return launch.tiling.tiles ? g->ctx->ops->launch_cells(g->ctx, kernel, &launch, args) : FM_OK;
}
