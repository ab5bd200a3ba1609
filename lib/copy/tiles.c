/* Plans pieces that go through a tile: those whose two sides run along different axes, and those
 * whose units are too narrow to reach memory speed one at a time. */
#include "copy/strategy.h"

enum {
  LEAST_BYTES = 32 << 10, /* less is not worth a launch of its own */
  SECTOR = FMI_SECTOR,
  BANK_ROW = 128
};

/* One side's view of the tile. */
typedef struct side {
  int size;
  int64_t stride[FMI_MAX_AXES];  /* not negative */
  int order[FMI_MAX_AXES], ndim; /* by stride, without broadcast axes */
  int32_t image[FMI_MAX_AXES];
  int32_t bytes;
} side;

typedef struct tile {
  const fmi_piece *piece;
  side in, out;
  int64_t edge[FMI_MAX_AXES];
  bool ragged;     /* whether the destination's runs start within sectors */
  int64_t overlap; /* of neighbouring tiles, on the destination's open axis */
} tile;

static side side_of(const fmi_piece *piece, bool source) {
  side s = {.size = source ? piece->unit.src_size : piece->unit.dst_size};
  for (int k = 0; k < piece->ndim; k++) {
    s.stride[k] = fmi_abs(source ? piece->axis[k].src : piece->axis[k].dst);
    if (s.stride[k] == 0) continue;
    int at = s.ndim++;
    for (; at > 0 && s.stride[s.order[at - 1]] > s.stride[k]; at--) s.order[at] = s.order[at - 1];
    s.order[at] = k;
  }
  return s;
}

/* The side's first axis that the tile does not span, or -1, and the bytes that it takes up to
 * there. */
static int open_axis(const tile *t, const side *s, int64_t *reach) {
  *reach = s->size;
  for (int at = 0; at < s->ndim; at++) {
    int k = s->order[at];
    *reach *= t->edge[k];
    if (t->edge[k] < t->piece->axis[k].extent) return k;
  }
  return -1;
}

/* Doubles an edge if there is room. An edge whose runs are short takes what room is left. */
static bool grow(tile *t, int k, int64_t reach, int64_t most_units) {
  if (k < 0) return false;
  int64_t edge = fmi_min(2 * t->edge[k], t->piece->axis[k].extent), room = most_units;
  for (int other = 0; other < t->piece->ndim; other++) room /= other == k ? 1 : t->edge[other];
  if (edge > room && (reach >= FMI_LONG_RUN || 4 * room <= 5 * t->edge[k])) return false;
  t->edge[k] = fmi_min(edge, room);
  return true;
}

/* Doubles the tile along whichever side has the shorter runs, favouring the destination. Then it
 * evens the tiles out, in whole sectors, so that the last one overlaps its neighbour little. */
static void choose_edges(tile *t, int64_t most_units) {
  for (int k = 0; k < t->piece->ndim; k++) t->edge[k] = 1;
  for (bool grown = true; grown;) {
    int64_t in_reach, out_reach;
    int in = open_axis(t, &t->in, &in_reach), out = open_axis(t, &t->out, &out_reach);
    bool out_first =
        in_reach < FMI_LONG_RUN / 2 ? out_reach < FMI_LONG_RUN / 2 : out_reach < 2 * in_reach;
    grown = (out_first && grow(t, out, out_reach, most_units)) ||
            grow(t, in, in_reach, most_units) || grow(t, out, out_reach, most_units);
  }
  int64_t reach;
  int open = open_axis(t, &t->out, &reach);
  bool is_one_run = open >= 0 && reach == t->edge[open] * t->out.stride[open];
  t->overlap = t->ragged && is_one_run && reach >= FMI_LONG_RUN / 2
                   ? fmi_ceil_div(SECTOR, t->out.stride[open])
                   : 0;
  if (t->overlap && 4 * t->overlap > t->edge[open]) t->overlap = 0;
  for (int k = 0; k < t->piece->ndim; k++) {
    int64_t overlap = k == open ? t->overlap : 0, extent = t->piece->axis[k].extent - overlap;
    int64_t even = fmi_ceil_div(extent, fmi_ceil_div(extent, t->edge[k] - overlap)) + overlap;
    int64_t granule = SECTOR / fmi_alignment(t->in.stride[k] | t->out.stride[k], SECTOR);
    if (t->ragged) granule = fmi_min(granule, 4);
    t->edge[k] = fmi_min(fmi_round_up(even, granule), t->edge[k]);
  }
}

/* From one tile to the next along an axis. */
static int64_t advance_of(const tile *t, int k) {
  int64_t reach;
  return t->edge[k] - (k == open_axis(t, &t->out, &reach) ? t->overlap : 0);
}

/* Leading axes join the run while memory stays contiguous; a source run may take in short gaps.
 * Other axes get a pitch that is an odd number of slots, which spreads them over the banks. */
static void lay_out_image(const tile *t, const fmi_limits *limits, side *s, const char *base,
                          bool source, fmi_tiles *tiles) {
  fmi_tile_side *table = source ? &tiles->in : &tiles->out;
  int64_t bits = fmi_address(base), run = s->size;
  for (int k = 0; k < t->piece->ndim; k++) {
    s->image[k] = 0;
    if (t->edge[k] < t->piece->axis[k].extent)
      bits |= (t->edge[k] | advance_of(t, k) | t->piece->axis[k].extent) * s->stride[k];
  }
  int at = 0;
  for (; at < s->ndim; at++) {
    int k = s->order[at];
    if (t->edge[k] == 1) continue;
    bool crowds_banks = run % (BANK_ROW / 2) == 0 && (bits | s->stride[k]) % FMI_SLOT == 0;
    if (s->stride[k] > run + (source ? SECTOR : 0) || crowds_banks) break;
    s->image[k] = (int32_t)s->stride[k];
    run += (t->edge[k] - 1) * s->stride[k];
  }
  for (int rest = at; rest < s->ndim; rest++)
    bits |= t->edge[s->order[rest]] > 1 ? s->stride[s->order[rest]] : 0;
  int64_t most_lead = FMI_SLOT - fmi_alignment(bits, FMI_SLOT), covered = run;
  int64_t slot = limits->lanes > 1 ? FMI_SLOT : fmi_round_up(most_lead + run, FMI_SLOT);
  fmi_axis axis[FMI_MAX_AXES + 1] = {{fmi_ceil_div(most_lead + run, slot), slot, slot}};
  int ndim = 1;
  *table = (fmi_tile_side){.run = (int32_t)run,
                           .slot_bytes = (int32_t)slot,
                           .whole = !most_lead && run % FMI_SLOT == 0,
                           .reach = run};
  for (; at < s->ndim; at++) {
    int k = s->order[at];
    if (t->edge[k] == 1) continue;
    int64_t pitch =
        (fmi_ceil_div(covered + most_lead, FMI_SLOT) | 1) * FMI_SLOT + s->stride[k] % FMI_SLOT;
    s->image[k] = (int32_t)pitch;
    covered += (t->edge[k] - 1) * pitch;
    table->reach += (t->edge[k] - 1) * s->stride[k];
    axis[ndim++] = (fmi_axis){t->edge[k], s->stride[k], pitch};
  }
  int64_t groups = fmi_sweep_plan(limits, axis, ndim, FMI_LONG_RUN / FMI_SLOT, &table->sweep);
  table->slot_step = table->sweep.loop_axis == 0 ? (int32_t)(groups * slot) : 0;
  axis[0] = (fmi_axis){2, 0, 0};
  if (!source) fmi_sweep_plan(limits, axis, ndim, 2, &tiles->ends);
  s->bytes = (int32_t)fmi_round_up(covered + most_lead, BANK_ROW);
}

/* Tiles go in destination order. If neighbours share sectors of the source, its open axis comes
 * second, so that they meet in the cache. */
static int64_t plan_grid(const tile *t, fmi_tiles *table) {
  int64_t reach, blocks = 1;
  int first = open_axis(t, &t->out, &reach),
      second = table->in.whole ? -1 : open_axis(t, &t->in, &reach);
  for (int at = -2; at < t->piece->ndim; at++) {
    int k = at == -2 ? first : at == -1 ? second : at;
    if (k < 0 || (at > -2 && k == first) || (at > -1 && k == second)) continue;
    const fmi_axis *axis = &t->piece->axis[k];
    int64_t tiles = fmi_ceil_div(axis->extent - t->edge[k], advance_of(t, k)) + 1;
    if (tiles == 1) continue;
    if ((blocks *= tiles) > INT32_MAX) return blocks;
    int g = table->grid_ndim++;
    table->grid[g].edge = advance_of(t, k);
    table->grid[g].last = axis->extent - t->edge[k];
    table->grid[g].dst = axis->dst;
    table->grid[g].src = axis->src;
    table->grid[g].tiles = fmi_divisor_of(tiles);
  }
  return blocks;
}

/* Whether the units can move as aligned 4x4 blocks of the axes `a` (source) and `b`. */
static bool fits_quads(const tile *t, const fmi_limits *limits, const fmi_tiles *table, int a,
                       int b) {
  const fmi_piece *piece = t->piece;
  int64_t width = piece->unit.dst_size, bits = fmi_address(table->dst) | fmi_address(table->src);
  if (fmi_unit_converts(piece->unit) || !(limits->quad_widths & width) || a == b ||
      piece->axis[a].src != width || piece->axis[b].dst != width)
    return false;
  for (int k = 0; k < piece->ndim; k++)
    bits |= (k == a ? 0 : piece->axis[k].src) | (k == b ? 0 : piece->axis[k].dst);
  return bits % (4 * width) == 0 &&
         (t->edge[a] | t->edge[b] | piece->axis[a].extent | piece->axis[b].extent) % 4 == 0;
}

/* A warp takes a patch of 4 units along the source by 8 along the destination, which meets few
 * banks twice in either image. */
static void plan_shuffle(const tile *t, const fmi_limits *limits, fmi_tiles *table) {
  const fmi_piece *piece = t->piece;
  fmi_axis all[FMI_MAX_AXES], axis[FMI_MAX_AXES + 1];
  for (int k = 0; k < piece->ndim; k++) {
    bool reversed = piece->axis[k].src < 0;
    all[k] = (fmi_axis){t->edge[k], t->out.image[k], reversed ? -t->in.image[k] : t->in.image[k]};
    if (reversed) table->src_origin += (int32_t)(t->edge[k] - 1) * t->in.image[k];
  }
  int b = 0, a = t->in.ndim ? t->in.order[0] : 0, ndim = 0;
  table->quad = fits_quads(t, limits, table, a, b);
  if (table->quad) {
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
static bool orders_differ(const tile *t) {
  int64_t run = fmi_min(t->in.size, t->out.size);
  for (int at = 0; at < t->in.ndim && run < FMI_LONG_RUN; at++) {
    if (t->in.order[at] != t->out.order[at])
      return t->piece->axis[t->out.order[at]].src != 0 || at + 1 < t->in.ndim;
    run *= t->piece->axis[at].extent;
  }
  return false;
}

static bool is_ragged(const fmi_piece *piece) {
  int64_t bits = fmi_address(piece->dst), run = piece->unit.dst_size;
  for (int k = 0; k < piece->ndim; run *= piece->axis[k++].extent)
    if (piece->axis[k].dst != run || run >= FMI_LONG_RUN) bits |= piece->axis[k].dst;
  return bits % SECTOR != 0;
}

bool fmi_tiles_plan(const fmi_limits *limits, const fmi_piece *piece, fmi_tiles *tiles,
                    fmi_step *step) {
  int64_t bytes = fmi_piece_units(piece) * piece->unit.dst_size;
  if (!piece->src || bytes < LEAST_BYTES || fmi_piece_run(piece) >= FMI_LONG_RUN) return false;
  tile t = {.piece = piece, .in = side_of(piece, true), .out = side_of(piece, false)};
  t.ragged = limits->lanes > 1 && is_ragged(piece);
  bool transposes = orders_differ(&t);
  if (!transposes && (limits->lanes == 1 || fmi_min(t.in.size, t.out.size) >= 4)) return false;

  *tiles = (fmi_tiles){.dst = piece->dst, .unit = piece->unit};
  fmi_piece_bounds(piece, true, &tiles->src_begin, &tiles->src_end);
  int64_t goal = fmi_min(limits->image_goal, limits->image_most);
  for (int64_t units = goal / (t.in.size + t.out.size);; units = units * 3 / 4) {
    choose_edges(&t, units);
    tiles->src = piece->src;
    for (int k = 0; k < piece->ndim; k++)
      tiles->src += (t.edge[k] - 1) * fmi_min(piece->axis[k].src, 0);
    lay_out_image(&t, limits, &t.in, tiles->src, true, tiles);
    lay_out_image(&t, limits, &t.out, tiles->dst, false, tiles);
    if (t.in.bytes + t.out.bytes <= fmi_min(goal + goal / 5, limits->image_most)) break;
  }
  if (!transposes && (tiles->out.run < 2 * SECTOR || (t.in.ndim && tiles->in.run < FMI_SLOT)))
    return false;
  int64_t reach;
  open_axis(&t, &t.out, &reach);
  tiles->trims = t.overlap && tiles->out.run == reach;
  const char *begin, *end;
  fmi_piece_bounds(piece, false, &begin, &end);
  tiles->has_gaps = t.ragged && end - begin > bytes;
  tiles->out.whole &= !tiles->trims;
  tiles->out.start = t.in.bytes;
  int64_t blocks = plan_grid(&t, tiles);
  plan_shuffle(&t, limits, tiles);
  *step = (fmi_step){.strategy = FMI_TILES,
                     .blocks = (uint32_t)blocks,
                     .image_bytes = t.in.bytes + t.out.bytes,
                     .converts = fmi_unit_converts(piece->unit),
                     .bytes = bytes,
                     .table_bytes = sizeof *tiles};
  return blocks <= INT32_MAX;
}
