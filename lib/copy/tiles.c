/* Plans pieces that go through a tile: those whose two sides run along different axes, and those
 * whose units are too narrow to reach memory speed one at a time. */
#include "copy/tile_shape.h"

enum {
  LEAST_BYTES = 32 << 10, /* less is not worth a launch of its own */
  MOST_BAND = 128,
  MOST_UNBANDED = 400,  /* tiles that the cache holds, with room to spare */
  LEAST_WORDS_BYTES = 8 /* a shorter source row moves unit by unit */
};

static void plan_side(const fmi_tile *t, const fmi_limits *limits, bool source, fmi_tiles *tiles) {
  const fmi_tile_face *f = source ? &t->in : &t->out;
  fmi_tile_side *table = source ? &tiles->in : &tiles->out;
  const int64_t most_lead = FMI_SLOT - fmi_alignment(f->start_bits, FMI_SLOT),
                slot = limits->lanes > 1 ? FMI_SLOT : fmi_round_up(most_lead + f->run, FMI_SLOT);
  fmi_axis axis[FMI_MAX_AXES + 1] = {{fmi_ceil_div(most_lead + f->run, slot), slot, slot}};
  int ndim = 1;
  *table = (fmi_tile_side){.start = source ? 0 : t->in.bytes,
                           .run = (int32_t)f->run,
                           .slot_bytes = (int32_t)slot,
                           .whole = !most_lead && f->run % FMI_SLOT == 0 && (source || !t->overlap),
                           .reach = f->run};
  for (int at = f->joined; at < f->ndim; at++) {
    const int k = f->order[at];
    if (t->edge[k] == 1) continue;
    table->reach += (t->edge[k] - 1) * f->stride[k];
    axis[ndim++] = (fmi_axis){t->edge[k], f->stride[k], f->image[k]};
  }
  const int64_t groups = fmi_sweep_plan(limits, axis, ndim, FMI_LONG_RUN / FMI_SLOT, &table->sweep);
  table->slot_step = table->sweep.loop_axis == 0 ? (int32_t)(groups * slot) : 0;
  axis[0] = (fmi_axis){2, 0, 0};
  if (!source) fmi_sweep_plan(limits, axis, ndim, 2, &tiles->ends);
}

/* Tiles go in destination order. If neighbours share pairs of sectors of the source, its open axis
 * comes second, and the first is cut into bands, so that they meet in the cache. */
static int64_t plan_grid(const fmi_tile *t, const fmi_limits *limits, fmi_tiles *table) {
  const int first = t->out.open,
            second = (t->in.start_bits | t->in.run) % (2 * (int64_t)FMI_SECTOR) ? t->in.open : -1;
  int64_t blocks = 1;
  for (int at = -2; at < t->piece->ndim; at++) {
    const int k = at == -2 ? first : at == -1 ? second : at;
    if (k < 0 || (at > -2 && k == first) || (at > -1 && k == second)) continue;
    const fmi_axis *axis = &t->piece->axis[k];
    const int64_t tiles = fmi_tiles_along(t, k);
    if (tiles == 1) continue;
    if ((blocks *= tiles) > INT32_MAX) return blocks;
    const int g = table->grid_ndim++;
    table->grid[g].edge = fmi_tile_advance(t, k);
    table->grid[g].last = axis->extent - t->edge[k];
    table->grid[g].dst = axis->dst;
    table->grid[g].src = axis->src;
    table->grid[g].tiles = fmi_divisor_of(tiles);
  }
  if (!table->grid_ndim) return blocks;
  const int64_t tiles = table->grid[0].tiles.value,
                bands = limits->lanes > 1 && second >= 0 && second != first && tiles > MOST_UNBANDED
                            ? fmi_ceil_div(tiles, MOST_BAND)
                            : 1;
  table->band = fmi_divisor_of(fmi_ceil_div(tiles, bands));
  table->bands = fmi_divisor_of(bands);
  return blocks / tiles * table->band.value * bands;
}

/* Whether bytes can move as aligned 4x4 blocks of the axes `a` (source) and `b`. */
static bool fits_quads(const fmi_tile *t, const fmi_tiles *table, int a, int b) {
  const fmi_piece *piece = t->piece;
  int64_t bits = fmi_address(table->dst) | fmi_address(table->src) | t->edge[a] | t->edge[b] |
                 fmi_tile_advance(t, a) | fmi_tile_advance(t, b) | piece->axis[a].extent |
                 piece->axis[b].extent;
  for (int k = 0; k < piece->ndim; k++)
    bits |= (k == a ? 0 : piece->axis[k].src) | (k == b ? 0 : piece->axis[k].dst);
  return piece->unit.dst_size == 1 && piece->axis[b].dst == 1 && bits % 4 == 0;
}

/* Unless it moves words, a warp takes a patch of 4 units along the source by 8 along the
 * destination, which meets few banks twice in either image. Words would meet many where both sides
 * run along one axis. */
static void plan_shuffle(const fmi_tile *t, const fmi_limits *limits, fmi_tiles *table) {
  const fmi_piece *piece = t->piece;
  fmi_axis all[FMI_MAX_AXES] = {{0}}, axis[FMI_MAX_AXES + 1];
  for (int k = 0; k < piece->ndim; k++) {
    bool reversed = piece->axis[k].src < 0;
    all[k] = (fmi_axis){t->edge[k], t->out.image[k], reversed ? -t->in.image[k] : t->in.image[k]};
    if (reversed) table->src_origin += (int32_t)(t->edge[k] - 1) * t->in.image[k];
  }
  int b = 0, a = t->in.ndim ? t->in.order[0] : 0, ndim = 0;
  if (limits->lanes > 1 && !fmi_unit_converts(piece->unit) && t->in.size < 4 && a != b &&
      piece->axis[a].src == t->in.size)
    table->moves = fits_quads(t, table, a, b)                     ? FMI_QUADS
                   : t->edge[a] * t->in.size >= LEAST_WORDS_BYTES ? FMI_WORDS
                                                                  : FMI_UNITS;
  if (table->moves == FMI_WORDS) {
    for (int k = 0; k < piece->ndim; k++)
      if (all[k].extent > 1 && k != a) axis[ndim++] = all[k];
    axis[ndim++] = all[a];
    fmi_sweep_plan_in_stretches(axis, ndim, 8 / t->in.size, &table->shuffle);
    for (int k = 0; k < 4; k++) table->dst_steps[k] = (k + 1) * t->out.image[a];
    return;
  }
  if (table->moves == FMI_QUADS) {
    table->quad_dst = (int32_t)all[a].dst;
    table->quad_src = (int32_t)all[b].src;
    all[a] = (fmi_axis){all[a].extent / 4, all[a].dst * 4, all[a].src * 4};
    all[b] = (fmi_axis){all[b].extent / 4, all[b].dst * 4, all[b].src * 4};
  }
  if (limits->lanes > 1 && a != b && (all[a].extent % 4 == 0 || all[a].extent < 8)) {
    int64_t near = all[a].extent % 4 == 0 ? 4 : all[a].extent;
    axis[ndim++] = (fmi_axis){near, all[a].dst, all[a].src};
    all[a] = (fmi_axis){all[a].extent / near, all[a].dst * near, all[a].src * near};
  }
  for (int k = 0; k < piece->ndim; k++)
    if (all[k].extent > 1 || k == b) axis[ndim++] = all[k];
  fmi_sweep_plan(limits, axis, ndim, limits->lanes, &table->shuffle);
}

/* Whether the sides part ways before either has run far enough. */
static bool orders_differ(const fmi_tile *t) {
  int64_t run = fmi_min(t->in.size, t->out.size);
  for (int at = 0; at < t->in.ndim && run < FMI_LONG_RUN; at++) {
    if (t->in.order[at] != t->out.order[at])
      return t->piece->axis[t->out.order[at]].src != 0 || at + 1 < t->in.ndim;
    run *= t->piece->axis[at].extent;
  }
  return false;
}

bool fmi_tiles_plan(const fmi_limits *limits, const fmi_piece *piece, fmi_tiles *tiles,
                    fmi_step *step) {
  int64_t bytes = fmi_piece_units(piece) * piece->unit.dst_size;
  if (!piece->src || bytes < LEAST_BYTES || fmi_piece_run(piece) >= FMI_LONG_RUN) return false;
  fmi_tile t = fmi_tile_of(piece);
  bool transposes = orders_differ(&t);
  if (!transposes && (limits->lanes == 1 || fmi_min(t.in.size, t.out.size) >= 4)) return false;
  fmi_tile_choose(&t, limits);
  if (!transposes && (t.out.run < 2 * (int64_t)FMI_SECTOR || (t.in.ndim && t.in.run < FMI_SLOT)))
    return false;

  const char *begin, *end;
  fmi_piece_bounds(piece, false, &begin, &end);
  *tiles = (fmi_tiles){.dst = piece->dst,
                       .src = piece->src,
                       .unit = piece->unit,
                       .trims = t.overlap > 0,
                       .has_gaps = fmi_tile_is_ragged(&t) && end - begin > bytes};
  fmi_piece_bounds(piece, true, &tiles->src_begin, &tiles->src_end);
  for (int k = 0; k < piece->ndim; k++)
    tiles->src += (t.edge[k] - 1) * fmi_min(piece->axis[k].src, 0);
  plan_side(&t, limits, true, tiles);
  plan_side(&t, limits, false, tiles);
  plan_shuffle(&t, limits, tiles);
  int64_t blocks = plan_grid(&t, limits, tiles);
  *step = (fmi_step){.strategy = FMI_TILES,
                     .blocks = (uint32_t)blocks,
                     .image_bytes = t.in.bytes + t.out.bytes,
                     .converts = fmi_unit_converts(piece->unit),
                     .bytes = bytes,
                     .table_bytes = sizeof *tiles};
  return blocks <= INT32_MAX;
}
