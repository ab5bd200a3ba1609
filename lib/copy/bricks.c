/* Plans a tiled transpose (copy/brick_table.h). It is for pieces whose two sides are contiguous
 * along different axes, and on a GPU also for units that are too narrow to reach the speed of
 * memory one at a time.
 *
 * Once the brick has its shape, this writes the thread maps of its loads and stores,
 * and orders the bricks so that those which share cache lines run at about the same time. */
#include "copy/brick_shape.h"

enum {
  LEAST_BYTES = 32 << 10, /* less is not worth a launch of its own */
  MOST_UNBANDED = 400,    /* bricks that the L2 cache of an H200 holds, with room to spare */
  MOST_BAND = 128
};

/* A box with the given axis within a run, and then the axes that count a side's runs. */
static fmi_map_box box_of_runs(const fmi_brick *brick, const fmi_brick_layout *side,
                               fmi_map_axis within_run) {
  fmi_map_box box = {0};
  fmi_map_box_add(&box, within_run);
  for (int at = side->run_ndim; at < side->ndim; at++) {
    const int k = side->order[at];
    if (brick->edge[k] > 1)
      fmi_map_box_add(&box,
                      (fmi_map_axis){brick->edge[k], side->stride[k], side->buffer_stride[k]});
  }
  return box;
}

static fmi_brick_side plan_side(const fmi_tuning *tuning, const fmi_brick *brick,
                                const fmi_brick_layout *side) {
  const int64_t covered = fmi_most_lead(side->start_bits, FMI_VECTOR) + side->run;
  const int64_t vector = tuning->warp_threads ? FMI_VECTOR : fmi_round_up(covered, FMI_VECTOR);
  const fmi_map_axis vectors = {fmi_ceil_div(covered, vector), vector, vector};
  const fmi_map_box box = box_of_runs(brick, side, vectors);
  fmi_brick_side table = {.phase_mask = side->phase_bytes - 1,
                          .run = (int32_t)side->run,
                          .vector_bytes = (int32_t)vector,
                          .has_only_vectors = !fmi_runs_are_unaligned(side, FMI_VECTOR),
                          .span = side->run,
                          .map = fmi_map_interleaved(tuning, &box, FMI_LONG_RUN / FMI_VECTOR)};
  if (table.map.loop_axis == 0) table.run_step = table.map.buffer_step;
  for (int k = 1; k < box.ndim; k++) table.span += (box.axis[k].extent - 1) * box.axis[k].memory;
  return table;
}

static void plan_loads(const fmi_tuning *tuning, const fmi_brick *brick, fmi_bricks *table) {
  const fmi_piece *piece = brick->piece;
  table->load = plan_side(tuning, brick, &brick->src);
  fmi_piece_bounds(piece, FMI_SRC, &table->src_begin, &table->src_end);
  /* Along a reversed axis, the brick's last index has its lowest address. */
  table->src = piece->src;
  for (int k = 0; k < piece->ndim; k++) {
    if (piece->axis[k].src >= 0) continue;
    table->src += (brick->edge[k] - 1) * piece->axis[k].src;
    table->src_origin += (int32_t)(brick->edge[k] - 1) * brick->src.buffer_stride[k];
  }
}

static void plan_stores(const fmi_tuning *tuning, const fmi_brick *brick, fmi_bricks *table) {
  table->dst = brick->piece->dst;
  table->store = plan_side(tuning, brick, &brick->dst);
  table->store.buffer_start = brick->src.buffer_bytes;
  table->trims = brick->overlap > 0;
  if (table->trims) table->store.has_only_vectors = false;

  const fmi_map_axis two_ends = {.extent = 2};
  const fmi_map_box ends = box_of_runs(brick, &brick->dst, two_ends);
  table->run_ends = fmi_map_interleaved(tuning, &ends, 2);

  const char *begin, *end;
  fmi_piece_bounds(brick->piece, FMI_DST, &begin, &end);
  const bool is_dense = end - begin <= fmi_piece_bytes(brick->piece);
  table->has_gaps = !is_dense && fmi_runs_are_unaligned(&brick->dst, FMI_SECTOR);
}

static void add_grid_axis(const fmi_brick *brick, int k, fmi_bricks *table) {
  const fmi_axis *axis = &brick->piece->axis[k];
  const int64_t bricks = fmi_bricks_along(brick, k);
  if (bricks == 1) return;
  table->grid[table->grid_ndim++] = (fmi_brick_axis){.advance = fmi_brick_advance(brick, k),
                                                     .last_start = axis->extent - brick->edge[k],
                                                     .dst = axis->dst,
                                                     .src = axis->src,
                                                     .bricks = fmi_divisor_of(bricks)};
}

/* Orders the bricks, and returns how many blocks they need. If that is above INT32_MAX, the table
 * is of no use.
 *
 * A host thread goes along the source, where its next brick continues the runs that it has just
 * read. On a GPU, bricks go in the destination's order. But memory is read in pairs of sectors, and
 * where the source's runs are not aligned to those, neighbours along its cut axis share some. That
 * axis then comes second, and a long first axis is cut into bands, so that they find the pairs in
 * the cache.
 */
static int64_t plan_grid(const fmi_tuning *tuning, const fmi_brick *brick, fmi_bricks *table) {
  int64_t bricks = 1;
  for (int k = 0; k < brick->piece->ndim; k++) bricks *= fmi_bricks_along(brick, k);
  if (bricks == 1 || bricks > INT32_MAX) return bricks;

  const bool follows_source = tuning->runs_blocks_in_turn && brick->src.cut_axis != FMI_NO_AXIS;
  const int first = follows_source ? brick->src.cut_axis : brick->dst.cut_axis;
  const bool shares_reads = fmi_runs_are_unaligned(&brick->src, 2 * FMI_SECTOR);
  const int second =
      shares_reads && brick->src.cut_axis != first ? brick->src.cut_axis : FMI_NO_AXIS;
  if (first != FMI_NO_AXIS) add_grid_axis(brick, first, table);
  if (second != FMI_NO_AXIS) add_grid_axis(brick, second, table);
  for (int k = 0; k < brick->piece->ndim; k++)
    if (k != first && k != second) add_grid_axis(brick, k, table);

  const int64_t along_first = table->grid[0].bricks.value;
  const bool needs_bands =
      tuning->has_shared_cache && second != FMI_NO_AXIS && along_first > MOST_UNBANDED;
  const int64_t bands = needs_bands ? fmi_ceil_div(along_first, MOST_BAND) : 1;
  const int64_t band = fmi_ceil_div(along_first, bands);
  table->band = fmi_divisor_of(band);
  table->bands = fmi_divisor_of(bands);
  return bricks / along_first * band * bands;
}

/* Whether the orders of the two sides' axes differ before their common axes make a long run. A
 * broadcast axis that only comes before the source's last is no such difference. */
static bool is_transpose(const fmi_brick *brick) {
  const fmi_brick_layout *src = &brick->src, *dst = &brick->dst;
  int64_t common_run = fmi_min(src->unit_bytes, dst->unit_bytes);
  for (int at = 0; at < src->ndim && common_run < FMI_LONG_RUN; at++) {
    if (src->order[at] != dst->order[at]) {
      const bool is_broadcast = src->stride[dst->order[at]] == 0;
      return !is_broadcast || at + 1 < src->ndim;
    }
    common_run *= brick->piece->axis[at].extent;
  }
  return false;
}

/* Says whether the piece should go through bricks, and if so gives them their shape. */
static bool choose_bricks(const fmi_tuning *tuning, fmi_brick *brick) {
  const bool transposes = is_transpose(brick);
  const bool is_narrow = fmi_min(brick->src.unit_bytes, brick->dst.unit_bytes) < FMI_WORD;
  if (!transposes && !(tuning->warp_threads && is_narrow)) return false;
  fmi_brick_choose(brick, tuning);
  /* Narrow units gain from bricks only if those can move them in vectors. */
  const bool stores_vectors = brick->dst.run / FMI_SECTOR >= 2;
  const bool loads_vectors = brick->src.ndim == 0 || brick->src.run >= FMI_VECTOR;
  return transposes || (stores_vectors && loads_vectors);
}

bool fmi_bricks_plan(const fmi_tuning *tuning, const fmi_piece *piece, fmi_bricks *table,
                     fmi_step *step) {
  const int64_t bytes = fmi_piece_bytes(piece);
  if (!piece->src || bytes < LEAST_BYTES || fmi_piece_run(piece) >= FMI_LONG_RUN) return false;
  fmi_brick brick = fmi_brick_of(piece, tuning);
  if (!choose_bricks(tuning, &brick)) return false;

  *table = (fmi_bricks){.unit = piece->unit};
  plan_loads(tuning, &brick, table);
  plan_stores(tuning, &brick, table);
  fmi_brick_plan_rearrangement(tuning, &brick, table);
  const int64_t blocks = plan_grid(tuning, &brick, table);
  *step = (fmi_step){.strategy = FMI_BRICKS,
                     .blocks = (uint32_t)blocks,
                     .buffer_bytes = fmi_brick_buffer_bytes(&brick),
                     .converts = fmi_unit_converts(piece->unit),
                     .bytes = bytes,
                     .table_bytes = sizeof *table};
  return blocks <= INT32_MAX;
}
