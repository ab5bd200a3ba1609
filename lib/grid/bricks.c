/* Lists the boxes of a launch and numbers their bricks. */
#include "core/context.h"
#include "grid/geometry.h"

#include <fieldmark/memory.h>

#include <string.h>

enum { SECTOR_CELLS = 8, LEAST_BAND_BRICKS = 4 };

typedef struct draft {
  const fmi_geometry *g;
  fm_box limit;
  int64_t band;
  fm_bricks *all;
  FMI_LIST(fm_cell_box) boxes;
} draft;

static fm_status add_band(draft *d, int k, fm_box cells) {
  const fm_patch *patch = &d->g->patches.at[k];
  const fmi_patch_place *place = &d->g->places[k];
  const int ndim = d->g->info.ndim;
  fm_bricks *t = d->all;
  fm_cell_box box = {.first = place->first,
                     .plane = ndim == 3 ? place->pitch[0] : 0,
                     .row = ndim > 1 ? place->pitch[ndim - 2] : 0,
                     .end = {1, 1, 1},
                     .owned = {1, 1, 1},
                     .patch = (int32_t)patch->number,
                     .first_brick = t->count};
  for (int axis = 0, at = 3 - ndim; at < 3; axis++, at++) {
    int64_t origin = patch->owned.begin[axis];
    box.origin[at] = (int32_t)origin;
    box.owned[at] = (int32_t)(patch->owned.end[axis] - origin);
    box.begin[at] = (int32_t)(cells.begin[axis] - origin);
    box.end[at] = (int32_t)(cells.end[axis] - origin);
  }
  int64_t bricks[3];
  for (int at = 0; at < 3; at++)
    bricks[at] = fmi_ceil_div((int64_t)box.end[at] - (box.begin[at] & (at == 2 ? t->x_mask : -1)),
                              fmi_max(t->extent[at], 1));
  FM_REQUIRE(bricks[0] * bricks[1] * bricks[2] <= INT32_MAX - (int64_t)t->count,
             "the launch needs more than 2^31 - 1 blocks; make them larger");
  box.bricks_y = fmi_divisor_of(bricks[1]);
  box.bricks_x = fmi_divisor_of(bricks[2]);
  t->count += (uint32_t)(bricks[0] * bricks[1] * bricks[2]);
  t->cells += fmi_box_cells(cells);
  return FMI_APPEND(&d->boxes, &box);
}

static fm_status add_box(draft *d, int k, fm_box cells) {
  cells = fmi_box_meet(cells, d->limit);
  if (fmi_box_is_empty(cells)) return FM_OK;
  const int32_t *brick = d->all->extent;
  if (!d->band || cells.end[0] - cells.begin[0] <= brick[0]) return add_band(d, k, cells);
  const int64_t end = cells.end[1], rows = end - cells.begin[1],
                layer = rows * (cells.end[2] - cells.begin[2]) /
                        fmi_max((int64_t)brick[1] * brick[2], 1),
                even = fmi_ceil_div(rows, fmi_max(fmi_max(layer / d->band, 1) * brick[1], 1)),
                height = fmi_max(even, LEAST_BAND_BRICKS) * brick[1];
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

static fm_status plan(const char *who, const fmi_geometry *g, const fmi_cut *cut, fm_bricks *t) {
  *t = (fm_bricks){.x_mask = -fmi_alignment(cut->extent[2], SECTOR_CELLS)};
  memcpy(t->extent, cut->extent, sizeof t->extent);
  draft d = {g, cut->box, cut->band, t, {0}};
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && k < g->patches.count; k++) {
    const fm_patch *patch = &g->patches.at[k];
    fm_box interior = g->places[k].interior;
    status = cut->cells == FM_CELLS_RIM
                 ? add_rim(&d, k, patch->owned, interior)
                 : add_box(&d, k,
                           cut->cells == FM_CELLS_OWNED      ? patch->owned
                           : cut->cells == FM_CELLS_INTERIOR ? interior
                                                             : patch->with_ghosts);
  }
  void *table = NULL;
  t->box_count = d.boxes.count;
  if (t->box_count == 1) t->only = *d.boxes.at;
  if (status != FM_OK) fm_error_set("%s: %s", who, fm_error_message());
  if (status == FM_OK && t->box_count > 1)
    status = fmi_context_refuse_capture(who, g->ctx,
                                        "the first launch of its kind uploads a table; make a "
                                        "plan, or launch once before the capture");
  if (status == FM_OK && t->box_count > 1)
    status = fmi_upload(g->ctx, d.boxes.at, t->box_count * (int64_t)sizeof t->only, &table);
  if (status == FM_OK)
    t->boxes = table;
  else
    fm_free(g->ctx, FM_SPACE_DEFAULT, table);
  free(d.boxes.at);
  return status;
}

static void let_go(fm_context *ctx, fmi_kept_bricks *kept) {
  if (--kept->holders > 0) return;
  fm_free(ctx, FM_SPACE_DEFAULT, (void *)kept->bricks.boxes);
  free(kept);
}

void fmi_cuts_clear(fm_context *ctx, fmi_cuts *cuts) {
  for (int k = 0; k < cuts->count; k++) let_go(ctx, cuts->at[k]);
  free(cuts->at);
  *cuts = (fmi_cuts){0};
}

/* Its place in the list, or -1. */
static int find(const fmi_cuts *cuts, const fmi_cut *cut) {
  int k = cuts->count - 1;
  while (k >= 0 && memcmp(&cuts->at[k]->cut, cut, sizeof *cut) != 0) k--;
  return k;
}

static fm_status append(fmi_cuts *cuts, fmi_kept_bricks *kept) {
  return FMI_APPEND(cuts, &kept); /* NOLINT(bugprone-sizeof-expression): it lists pointers */
}

static fm_status hold(fmi_cuts *cuts, fmi_kept_bricks *kept) {
  for (int k = 0; k < cuts->count; k++)
    if (cuts->at[k] == kept) return FM_OK;
  FM_TRY(append(cuts, kept));
  kept->holders++;
  return FM_OK;
}

static fmi_kept_bricks *move_to_end(fmi_cuts *cuts, int from) {
  fmi_kept_bricks *moved = cuts->at[from];
  for (int k = from; k + 1 < cuts->count; k++) cuts->at[k] = cuts->at[k + 1];
  return cuts->at[cuts->count - 1] = moved;
}

/* The oldest makes way, except in a capture, where its table must not be freed. */
static fm_status add_latest(const char *who, fmi_geometry *g, const fmi_cut *cut) {
  fmi_kept_bricks *made = fmi_calloc(1, sizeof *made);
  if (!made) return FM_ERROR_MEMORY;
  *made = (fmi_kept_bricks){.cut = *cut, .holders = 1};
  fm_status status = plan(who, g, cut, &made->bricks);
  while (status == FM_OK && g->latest.count >= FMI_KEPT_CUTS && !fmi_context_is_capturing(g->ctx)) {
    let_go(g->ctx, move_to_end(&g->latest, 0));
    g->latest.count--;
  }
  if (status == FM_OK) status = append(&g->latest, made);
  if (status != FM_OK) let_go(g->ctx, made);
  return status;
}

fm_status fmi_geometry_cut(const char *who, fmi_geometry *g, const fmi_cut *cut, fmi_cuts *held,
                           fm_bricks *bricks) {
  const int own = held ? find(held, cut) : -1;
  if (own >= 0) {
    *bricks = held->at[own]->bricks;
    return FM_OK;
  }
  const int place = find(&g->latest, cut);
  if (place >= 0)
    move_to_end(&g->latest, place);
  else
    FM_TRY(add_latest(who, g, cut));
  fmi_kept_bricks *kept = g->latest.at[g->latest.count - 1];
  *bricks = kept->bricks;
  if (bricks->boxes && fmi_context_is_capturing(g->ctx)) FM_TRY(hold(&g->captured, kept));
  return held ? hold(held, kept) : FM_OK;
}
