/* Lists the boxes of a launch and numbers their tiles. */
#include "core/context.h"
#include "grid/geometry.h"

#include <fieldmark/memory.h>

#include <string.h>

enum { SECTOR_CELLS = 8, LEAST_BAND_TILES = 4 };

typedef struct draft {
  const fmi_geometry *g;
  fm_box limit;
  int64_t band;
  fm_tiling *tiling;
  FMI_LIST(fm_cell_box) boxes;
} draft;

static fm_status add_band(draft *d, int k, fm_box cells) {
  const fm_patch *patch = &d->g->patches.at[k];
  const fmi_patch_place *place = &d->g->places[k];
  fm_tiling *t = d->tiling;
  fm_cell_box box = {.first = place->first,
                     .plane = t->ndim == 3 ? place->pitch[0] : 0,
                     .row = t->ndim > 1 ? place->pitch[t->ndim - 2] : 0,
                     .end = {1, 1, 1},
                     .owned = {1, 1, 1},
                     .patch = (int32_t)patch->number,
                     .first_tile = t->tiles};
  for (int axis = 0, at = 3 - t->ndim; at < 3; axis++, at++) {
    int64_t origin = patch->owned.begin[axis];
    box.origin[at] = (int32_t)origin;
    box.owned[at] = (int32_t)(patch->owned.end[axis] - origin);
    box.begin[at] = (int32_t)(cells.begin[axis] - origin);
    box.end[at] = (int32_t)(cells.end[axis] - origin);
  }
  int64_t tiles[3];
  for (int at = 0; at < 3; at++)
    tiles[at] = fmi_ceil_div((int64_t)box.end[at] - (box.begin[at] & (at == 2 ? t->x_mask : -1)),
                             fmi_max(t->tile[at], 1));
  FM_REQUIRE(tiles[0] * tiles[1] * tiles[2] <= INT32_MAX - (int64_t)t->tiles,
             "the launch needs more than 2^31 - 1 blocks; make them larger");
  box.tiles_y = fmi_divisor_of(tiles[1]);
  box.tiles_x = fmi_divisor_of(tiles[2]);
  t->tiles += (uint32_t)(tiles[0] * tiles[1] * tiles[2]);
  t->cells += fmi_box_cells(cells);
  return FMI_APPEND(&d->boxes, &box);
}

static fm_status add_box(draft *d, int k, fm_box cells) {
  cells = fmi_box_meet(cells, d->limit);
  if (fmi_box_is_empty(cells)) return FM_OK;
  const int32_t *tile = d->tiling->tile;
  if (!d->band || cells.end[0] - cells.begin[0] <= tile[0]) return add_band(d, k, cells);
  const int64_t end = cells.end[1], rows = end - cells.begin[1],
                layer =
                    rows * (cells.end[2] - cells.begin[2]) / fmi_max((int64_t)tile[1] * tile[2], 1),
                even = fmi_ceil_div(rows, fmi_max(fmi_max(layer / d->band, 1) * tile[1], 1)),
                height = fmi_max(even, LEAST_BAND_TILES) * tile[1];
  for (; cells.begin[1] < end; cells.begin[1] += height) {
    cells.end[1] = fmi_min(cells.begin[1] + height, end);
    FM_TRY(add_band(d, k, cells));
  }
  return FM_OK;
}

/* Peels two slabs off each axis in turn. */
static fm_status add_rim(draft *d, int k, fm_box rest, fm_box interior) {
  if (fmi_box_is_empty(interior)) return add_box(d, k, rest);
  FMI_EACH_AXIS(axis) {
    fm_box low = rest, high = rest;
    rest.begin[axis] = low.end[axis] = interior.begin[axis];
    rest.end[axis] = high.begin[axis] = interior.end[axis];
    FM_TRY(add_box(d, k, low));
    FM_TRY(add_box(d, k, high));
  }
  return FM_OK;
}

static fm_status plan(const fmi_geometry *g, const fmi_tiling_key *key, fm_tiling *t) {
  *t = (fm_tiling){.ndim = g->info.ndim, .x_mask = -fmi_alignment(key->tile[2], SECTOR_CELLS)};
  memcpy(t->tile, key->tile, sizeof t->tile);
  for (int axis = 0; axis < t->ndim; axis++)
    t->ghost[axis + 3 - t->ndim] = (int32_t)g->info.ghost[axis];
  draft d = {g, key->box, key->band, t, {0}};
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && k < g->patches.count; k++) {
    const fm_patch *patch = &g->patches.at[k];
    fm_box interior = g->places[k].interior;
    status = key->cells == FM_CELLS_RIM
                 ? add_rim(&d, k, patch->owned, interior)
                 : add_box(&d, k,
                           key->cells == FM_CELLS_OWNED      ? patch->owned
                           : key->cells == FM_CELLS_INTERIOR ? interior
                                                             : patch->with_ghosts);
  }
  void *table = NULL;
  t->box_count = d.boxes.count;
  if (t->box_count == 1) t->only = *d.boxes.at;
  if (status == FM_OK && t->box_count > 1)
    status = fmi_upload(g->ctx, d.boxes.at, t->box_count * (int64_t)sizeof t->only, &table);
  if (status == FM_OK)
    t->boxes = table;
  else
    fm_free(g->ctx, FM_SPACE_DEFAULT, table);
  free(d.boxes.at);
  return status;
}

fm_status fmi_geometry_tile(const char *who, fmi_geometry *g, const fm_cell_options *options,
                            const int32_t *tile, int band, fm_tiling *tiling) {
  static const fm_box everything = {{INT64_MIN, INT64_MIN, INT64_MIN},
                                    {INT64_MAX, INT64_MAX, INT64_MAX}};
  FM_REQUIRE((unsigned)options->cells <= FM_CELLS_RIM, "%s: cells is %d, which is not an fm_cells",
             who, (int)options->cells);
  fmi_kept_tiling wanted = {
      .key = {fmi_box_of(options->box ? *options->box : everything, g->info.ndim),
              (int32_t)options->cells,
              {tile[0], tile[1], tile[2]},
              band}};
  int k = 0;
  while (k < g->kept_count && memcmp(&g->kept[k].key, &wanted.key, sizeof wanted.key) != 0) k++;
  if (k < g->kept_count) {
    wanted = g->kept[k];
  } else {
    fm_status status = plan(g, &wanted.key, &wanted.tiling);
    if (status != FM_OK) return FM_FAIL(status, "%s: %s", who, fm_error_message());
    if (k < FMI_KEPT_TILINGS)
      g->kept_count++;
    else
      fm_free(g->ctx, FM_SPACE_DEFAULT, (void *)g->kept[--k].tiling.boxes);
  }
  memmove(g->kept + 1, g->kept, (size_t)k * sizeof wanted);
  *g->kept = wanted;
  *tiling = wanted.tiling;
  return FM_OK;
}
