/* Builds the map from positions to cells. */
#include "particles/particles.h"

#include "grid/box_search.h"

#include <fieldmark/memory.h>

#include <inttypes.h>

/* The same axis in both types. A periodic one leaves out its high end. */
static void describe_axis(const fmi_geometry *g, int axis, fm_particle_map *map) {
  const double low = g->info.low[axis], high = g->high[axis];
  const double cells = (double)g->info.shape[axis];
  const double intervals = g->info.periodic[axis] ? cells : cells - 1;
  const double scale = high > low && intervals > 0 ? intervals / (high - low) : 1;
  fm_particle_axis_f64 wide = {low, high, scale, intervals};
  fm_particle_axis_f32 narrow = {(float)low, (float)high, (float)scale, (float)intervals};
  if (g->info.periodic[axis]) {
    wide.top = nextafter(wide.top, -INFINITY);
    wide.last = nextafter(wide.last, 0);
    narrow.top = nextafterf(narrow.top, -INFINITY);
  }
  if (narrow.last > wide.last) narrow.last = nextafterf(narrow.last, 0);
  map->f64[axis] = wide;
  map->f32[axis] = narrow;
  map->fixed_cells[axis] = g->info.periodic[axis] ? 0 : (int32_t)g->info.shape[axis];
  map->ghost[axis] = (int32_t)g->info.ghost[axis];
}

static fm_status check_axis(const char *who, const fmi_geometry *g, const fm_particle_map *map,
                            int axis) {
  const fm_particle_axis_f32 *narrow = &map->f32[axis];
  const bool fits_narrow =
      isfinite(narrow->top - narrow->low) && narrow->top >= narrow->low && isnormal(narrow->scale);
  FM_REQUIRE(map->type == FM_F32 ? fits_narrow : isnormal(map->f64[axis].scale),
             "%s: positions of %s cannot tell the cells of axis %d apart, whose domain is [%.17g, "
             "%.17g]",
             who, fm_type_name(map->type), axis, g->info.low[axis], g->high[axis]);
  return FM_OK;
}

static fm_particle_patch describe_patch(const fmi_geometry *g, int k) {
  const fm_box owned = g->patches.at[k].owned;
  fm_particle_patch patch = {.zero = (uint32_t)g->places[k].first};
  FMI_EACH_AXIS(axis) {
    patch.begin[axis] = (int32_t)owned.begin[axis];
    patch.end[axis] = (int32_t)owned.end[axis];
    patch.pitch[axis] = (uint32_t)g->places[k].pitch[axis];
    patch.zero -= (uint32_t)patch.begin[axis] * patch.pitch[axis];
  }
  return patch;
}

/* Linear weights reach the next cell too, so the last ghost has none. */
static fm_box covered_by(const fmi_geometry *g, int k) {
  fm_box box = g->patches.at[k].with_ghosts;
  for (int axis = 0; axis < g->info.ndim; axis++) box.end[axis]--;
  return box;
}

static fm_status upload_patches(const fmi_geometry *g, fm_particle_patch *patches,
                                fm_box_node *leaves, fm_particle_map *map) {
  const int count = g->patches.count;
  for (int k = 0; k < count; k++) patches[k] = describe_patch(g, k);
  FM_TRY(fmi_upload(g->ctx, patches, count * (int64_t)sizeof *patches, (void **)&map->patches));
  for (int k = 0; k < count; k++) leaves[k] = fmi_box_leaf(g->patches.at[k].owned, k);
  FM_TRY(fmi_box_search_build(g->ctx, leaves, count, (fm_box_node **)&map->owned));
  for (int k = 0; k < count; k++) leaves[k] = fmi_box_leaf(covered_by(g, k), k);
  return fmi_box_search_build(g->ctx, leaves, count, (fm_box_node **)&map->covered);
}

fm_status fmi_particle_map_init(const char *who, const fmi_geometry *g, fm_type type,
                                fm_particle_map *map) {
  const int count = g->patches.count;
  *map = (fm_particle_map){.type = type, .ndim = g->info.ndim, .patch_count = count};
  FM_REQUIRE(g->elements < INT32_MAX,
             "%s: this rank's patches have %" PRId64
             " cells with their ghosts and padding; particles take fewer than 2^31 - 1",
             who, g->elements);
  for (int axis = 0; axis < g->info.ndim; axis++) {
    describe_axis(g, axis, map);
    FM_TRY(check_axis(who, g, map, axis));
  }
  if (count == 1) map->only = describe_patch(g, 0);
  if (count <= 1) return FM_OK;
  fm_particle_patch *patches = fmi_calloc((size_t)count, sizeof *patches);
  fm_box_node *leaves = fmi_calloc((size_t)count, sizeof *leaves);
  const fm_status status =
      patches && leaves ? upload_patches(g, patches, leaves, map) : FM_ERROR_MEMORY;
  free(patches);
  free(leaves);
  return status;
}

void fmi_particle_map_clear(fm_context *ctx, fm_particle_map *map) {
  fm_free(ctx, FM_SPACE_DEFAULT, (void *)map->patches);
  fm_free(ctx, FM_SPACE_DEFAULT, (void *)map->owned);
  fm_free(ctx, FM_SPACE_DEFAULT, (void *)map->covered);
}
