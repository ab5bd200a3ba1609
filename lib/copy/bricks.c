/* Plans pieces that go through a brick: those whose two sides run along different axes, and those
 * whose units are too narrow to reach memory speed one at a time. */
#include "copy/brick_shape.h"

enum {
  LEAST_BYTES = 32 << 10, /* less is not worth a launch of its own */
  MOST_BAND = 128,
  MOST_UNBANDED = 400,  /* bricks that the cache holds, with room to spare */
  LEAST_WORDS_BYTES = 8 /* a shorter source row moves unit by unit */
};

static void plan_side(const fmi_brick *t, const fmi_tuning *tuning, bool source,
                      fmi_bricks *bricks) {
  const fmi_brick_face *f = source ? &t->in : &t->out;
  fmi_brick_side *table = source ? &bricks->in : &bricks->out;
  const int64_t most_lead = FMI_VECTOR - fmi_alignment(f->start_bits, FMI_VECTOR),
                vector = tuning->warp_threads ? FMI_VECTOR
                                              : fmi_round_up(most_lead + f->run, FMI_VECTOR);
  fmi_axis axis[FMI_MAX_AXES + 1] = {{fmi_ceil_div(most_lead + f->run, vector), vector, vector}};
  int ndim = 1;
  *table =
      (fmi_brick_side){.start = source ? 0 : t->in.bytes,
                       .run = (int32_t)f->run,
                       .vector_bytes = (int32_t)vector,
                       .whole = !most_lead && f->run % FMI_VECTOR == 0 && (source || !t->overlap),
                       .reach = f->run};
  for (int at = f->joined; at < f->ndim; at++) {
    const int k = f->order[at];
    if (t->edge[k] == 1) continue;
    table->reach += (t->edge[k] - 1) * f->stride[k];
    axis[ndim++] = (fmi_axis){t->edge[k], f->stride[k], f->image[k]};
  }
  const int64_t groups =
      fmi_sweep_plan(tuning, axis, ndim, FMI_LONG_RUN / FMI_VECTOR, &table->sweep);
  table->vector_step = table->sweep.loop_axis == 0 ? (int32_t)(groups * vector) : 0;
  axis[0] = (fmi_axis){2, 0, 0};
  if (!source) fmi_sweep_plan(tuning, axis, ndim, 2, &bricks->ends);
}

/* Bricks go in destination order. If neighbours share pairs of sectors of the source, its open axis
 * comes second, and the first is cut into bands, so that they meet in the cache. */
static int64_t plan_grid(const fmi_brick *t, const fmi_tuning *tuning, fmi_bricks *table) {
  const int first = t->out.open,
            second = (t->in.start_bits | t->in.run) % (2 * (int64_t)FMI_SECTOR) ? t->in.open : -1;
  int64_t blocks = 1;
  for (int at = -2; at < t->piece->ndim; at++) {
    const int k = at == -2 ? first : at == -1 ? second : at;
    if (k < 0 || (at > -2 && k == first) || (at > -1 && k == second)) continue;
    const fmi_axis *axis = &t->piece->axis[k];
    const int64_t bricks = fmi_bricks_along(t, k);
    if (bricks == 1) continue;
    if ((blocks *= bricks) > INT32_MAX) return blocks;
    const int g = table->grid_ndim++;
    table->grid[g].edge = fmi_brick_advance(t, k);
    table->grid[g].last = axis->extent - t->edge[k];
    table->grid[g].dst = axis->dst;
    table->grid[g].src = axis->src;
    table->grid[g].bricks = fmi_divisor_of(bricks);
  }
  if (!table->grid_ndim) return blocks;
  const int64_t bricks = table->grid[0].bricks.value,
                bands = tuning->has_shared_cache && second >= 0 && second != first &&
                                bricks > MOST_UNBANDED
                            ? fmi_ceil_div(bricks, MOST_BAND)
                            : 1;
  table->band = fmi_divisor_of(fmi_ceil_div(bricks, bands));
  table->bands = fmi_divisor_of(bands);
  return blocks / bricks * table->band.value * bands;
}

/* Whether bytes can move as aligned 4x4 blocks of the axes `a` (source) and `b`. */
static bool fits_quads(const fmi_brick *t, const fmi_bricks *table, int a, int b) {
  const fmi_piece *piece = t->piece;
  int64_t bits = fmi_address(table->dst) | fmi_address(table->src) | t->edge[a] | t->edge[b] |
                 fmi_brick_advance(t, a) | fmi_brick_advance(t, b) | piece->axis[a].extent |
                 piece->axis[b].extent;
  for (int k = 0; k < piece->ndim; k++)
    bits |= (k == a ? 0 : piece->axis[k].src) | (k == b ? 0 : piece->axis[k].dst);
  return piece->unit.dst_size == 1 && piece->axis[b].dst == 1 && bits % 4 == 0;
}

/* Unless it moves words, a warp takes a patch of 4 units along the source by 8 along the
 * destination, which meets few banks twice in either image. Words would meet many where both sides
 * run along one axis. */
static void plan_shuffle(const fmi_brick *t, const fmi_tuning *tuning, fmi_bricks *table) {
  const fmi_piece *piece = t->piece;
  fmi_axis all[FMI_MAX_AXES] = {{0}}, axis[FMI_MAX_AXES + 1];
  for (int k = 0; k < piece->ndim; k++) {
    bool reversed = piece->axis[k].src < 0;
    all[k] = (fmi_axis){t->edge[k], t->out.image[k], reversed ? -t->in.image[k] : t->in.image[k]};
    if (reversed) table->src_origin += (int32_t)(t->edge[k] - 1) * t->in.image[k];
  }
  int b = 0, a = t->in.ndim ? t->in.order[0] : 0, ndim = 0;
  if (tuning->warp_threads && !fmi_unit_converts(piece->unit) && t->in.size < 4 && a != b &&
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
  if (tuning->warp_threads && a != b && (all[a].extent % 4 == 0 || all[a].extent < 8)) {
    int64_t near = all[a].extent % 4 == 0 ? 4 : all[a].extent;
    axis[ndim++] = (fmi_axis){near, all[a].dst, all[a].src};
    all[a] = (fmi_axis){all[a].extent / near, all[a].dst * near, all[a].src * near};
  }
  for (int k = 0; k < piece->ndim; k++)
    if (all[k].extent > 1 || k == b) axis[ndim++] = all[k];
  fmi_sweep_plan(tuning, axis, ndim, (int)fmi_max(tuning->warp_threads, 1), &table->shuffle);
}

/* Whether the sides part ways before either has run far enough. */
static bool orders_differ(const fmi_brick *t) {
  int64_t run = fmi_min(t->in.size, t->out.size);
  for (int at = 0; at < t->in.ndim && run < FMI_LONG_RUN; at++) {
    if (t->in.order[at] != t->out.order[at])
      return t->piece->axis[t->out.order[at]].src != 0 || at + 1 < t->in.ndim;
    run *= t->piece->axis[at].extent;
  }
  return false;
}

bool fmi_bricks_plan(const fmi_tuning *tuning, const fmi_piece *piece, fmi_bricks *bricks,
                     fmi_step *step) {
  int64_t bytes = fmi_piece_units(piece) * piece->unit.dst_size;
  if (!piece->src || bytes < LEAST_BYTES || fmi_piece_run(piece) >= FMI_LONG_RUN) return false;
  fmi_brick t = fmi_brick_of(piece);
  bool transposes = orders_differ(&t);
  if (!transposes && (!tuning->warp_threads || fmi_min(t.in.size, t.out.size) >= 4)) return false;
  fmi_brick_choose(&t, tuning);
  if (!transposes && (t.out.run < 2 * (int64_t)FMI_SECTOR || (t.in.ndim && t.in.run < FMI_VECTOR)))
    return false;

  const char *begin, *end;
  fmi_piece_bounds(piece, false, &begin, &end);
  *bricks = (fmi_bricks){.dst = piece->dst,
                         .src = piece->src,
                         .unit = piece->unit,
                         .trims = t.overlap > 0,
                         .has_gaps = fmi_brick_is_ragged(&t) && end - begin > bytes};
  fmi_piece_bounds(piece, true, &bricks->src_begin, &bricks->src_end);
  for (int k = 0; k < piece->ndim; k++)
    bricks->src += (t.edge[k] - 1) * fmi_min(piece->axis[k].src, 0);
  plan_side(&t, tuning, true, bricks);
  plan_side(&t, tuning, false, bricks);
  plan_shuffle(&t, tuning, bricks);
  int64_t blocks = plan_grid(&t, tuning, bricks);
  *step = (fmi_step){.strategy = FMI_BRICKS,
                     .blocks = (uint32_t)blocks,
                     .image_bytes = t.in.bytes + t.out.bytes,
                     .converts = fmi_unit_converts(piece->unit),
                     .bytes = bytes,
                     .table_bytes = sizeof *bricks};
  return blocks <= INT32_MAX;
}
