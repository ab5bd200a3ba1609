/* Works out a brick's edges for a given length of run and size of buffers, and lays the buffers
 * out. The edges first grow along the destination's axes, and then along the source's. They are
 * then adjusted to keep runs aligned, and to divide the piece evenly. */
#include "copy/brick_shape.h"

enum {
  PATCH_EDGE = 4, /* the rearrangement works best on edges that are multiples of this */
  LEAST_MULTIPLES_IN_EDGE = 2, /* an edge is only rounded to what fits into it this often */
  LEAST_OVERLAPS_IN_EDGE = 3,  /* bricks overlap by at most a third */
  LEAST_LINES_TO_ALIGN = 4,    /* in a run; padding a shorter one would waste its buffer */
  LEAST_SHRINK = 16 /* a brick whose buffers are too large loses at least 1/16 of its units */
};

static fmi_brick_layout side_of(const fmi_piece *piece, fmi_side which) {
  fmi_brick_layout side = {.unit_bytes = fmi_piece_unit_bytes(piece, which),
                           .address = fmi_address(fmi_piece_origin(piece, which))};
  for (int k = 0; k < piece->ndim; k++) {
    side.stride[k] = fmi_abs(fmi_axis_stride(&piece->axis[k], which));
    if (side.stride[k] == 0) continue;
    int at = side.ndim++;
    for (; at > 0 && side.stride[side.order[at - 1]] > side.stride[k]; at--)
      side.order[at] = side.order[at - 1];
    side.order[at] = k;
  }
  return side;
}

fmi_brick fmi_brick_of(const fmi_piece *piece, const fmi_tuning *tuning) {
  fmi_brick brick = {
      .piece = piece, .src = side_of(piece, FMI_SRC), .dst = side_of(piece, FMI_DST)};
  brick.src.loads_sectors = tuning->warp_threads > 0;
  brick.src.buffer_line = brick.dst.buffer_line = tuning->buffer_line;
  return brick;
}

/* Lengthens a side's runs to about `run_units`, or as far as a brick of `most_units` allows. */
static void lengthen_runs(fmi_brick *brick, const fmi_brick_layout *side, int64_t run_units,
                          int64_t most_units) {
  int64_t volume = 1;
  for (int k = 0; k < brick->piece->ndim; k++) volume *= brick->edge[k];
  int64_t wanted = run_units; /* in indices of the current axis */
  for (int at = 0; at < side->ndim; at++) {
    const int k = side->order[at];
    const int64_t extent = brick->piece->axis[k].extent, cross_section = volume / brick->edge[k];
    const int64_t longest = fmi_min(extent, most_units / cross_section);
    brick->edge[k] = fmi_max(brick->edge[k], fmi_min(wanted, longest));
    if (brick->edge[k] < extent) break;
    volume = cross_section * extent;
    wanted = (wanted + extent / 2) / extent;
  }
}

static int cut_axis_of(const fmi_brick *brick, const fmi_brick_layout *side) {
  for (int at = 0; at < side->ndim; at++) {
    const int k = side->order[at];
    if (brick->edge[k] < brick->piece->axis[k].extent) return k;
  }
  return FMI_NO_AXIS;
}

/* The indices of the destination's cut axis that cover a sector. Bricks can overlap by that only if
 * the axis is part of their runs, and their edge along it is long enough. Otherwise this is 0. */
static int64_t overlap_of(const fmi_brick *brick) {
  const fmi_brick_layout *dst = &brick->dst;
  if (dst->cut_axis == FMI_NO_AXIS) return 0;
  int64_t inner_bytes = dst->unit_bytes;
  for (int at = 0; dst->order[at] != dst->cut_axis; at++) {
    if (dst->stride[dst->order[at]] != inner_bytes) return 0;
    inner_bytes *= brick->edge[dst->order[at]];
  }
  if (dst->stride[dst->cut_axis] != inner_bytes) return 0;
  const int64_t overlap = fmi_ceil_div(FMI_SECTOR, inner_bytes);
  return brick->edge[dst->cut_axis] >= LEAST_OVERLAPS_IN_EDGE * overlap ? overlap : 0;
}

/* What the edge along axis k must be a multiple of, for a side's runs to start as well aligned in
 * every brick as the side's address and outer strides allow. */
static int64_t aligning_multiple(const fmi_brick *brick, const fmi_brick_layout *side, int k) {
  if (k != side->cut_axis) return 1;
  int64_t bits = side->address;
  for (int outer = 0; outer < brick->piece->ndim; outer++)
    if (side->stride[outer] > side->stride[k]) bits |= side->stride[outer];
  const int alignment = fmi_alignment(bits, FMI_GPU_LINE);
  return alignment / fmi_alignment(side->stride[k], alignment);
}

/* Rounds the edge along a cut axis down to keep runs aligned. Then shortens it as far as it can
 * without needing another brick, so that the last brick repeats little of its neighbour's work. */
static void adjust_edge(fmi_brick *brick, int k) {
  int64_t multiple =
      fmi_max(aligning_multiple(brick, &brick->dst, k), aligning_multiple(brick, &brick->src, k));
  if (brick->edge[k] >= FMI_WARP) multiple = fmi_max(multiple, PATCH_EDGE);
  while (multiple > 1 && LEAST_MULTIPLES_IN_EDGE * multiple > brick->edge[k]) multiple /= 2;
  const int64_t aligned_edge = brick->edge[k] / multiple * multiple;

  const int64_t overlap = k == brick->dst.cut_axis ? brick->overlap : 0;
  const int64_t distance = brick->piece->axis[k].extent - overlap;
  const int64_t bricks = fmi_ceil_div(distance, aligned_edge - overlap);
  const int64_t even_edge = fmi_ceil_div(distance, bricks) + overlap;
  brick->edge[k] = fmi_min(fmi_round_up(even_edge, multiple), aligned_edge);
}

static void choose_edges(fmi_brick *brick, int64_t dst_run, bool may_overlap, int64_t most_units) {
  fmi_brick_layout *src = &brick->src, *dst = &brick->dst;
  for (int k = 0; k < brick->piece->ndim; k++) brick->edge[k] = 1;
  lengthen_runs(brick, dst, dst_run / dst->unit_bytes, most_units);
  lengthen_runs(brick, src, most_units, most_units);
  const bool spans_source = cut_axis_of(brick, src) == FMI_NO_AXIS;
  if (spans_source) lengthen_runs(brick, dst, most_units, most_units);

  src->cut_axis = cut_axis_of(brick, src);
  dst->cut_axis = cut_axis_of(brick, dst);
  brick->overlap = may_overlap ? overlap_of(brick) : 0;
  if (dst->cut_axis != FMI_NO_AXIS) adjust_edge(brick, dst->cut_axis);
  if (src->cut_axis != FMI_NO_AXIS && src->cut_axis != dst->cut_axis)
    adjust_edge(brick, src->cut_axis);
}

/* A number with the alignment that the lowest address of every brick has on one side. */
static int64_t origin_bits(const fmi_brick *brick, const fmi_brick_layout *side) {
  int64_t bits = side->address;
  for (int k = 0; k < brick->piece->ndim; k++) {
    const fmi_axis *axis = &brick->piece->axis[k];
    const int64_t edge = brick->edge[k];
    const bool is_reversed = side == &brick->src && axis->src < 0;
    if (is_reversed) bits |= (edge - 1) * axis->src;
    if (edge < axis->extent)
      bits |= (edge | fmi_brick_advance(brick, k) | axis->extent) * side->stride[k];
  }
  return bits;
}

/* Leading axes join the run as long as they leave no gap of more than `most_gap` bytes. A run has
 * the same strides in its buffer as in memory, so it also ends before an axis whose stride would
 * put all its indices into the same few banks. */
static void lay_out_run(const fmi_brick *brick, fmi_brick_layout *side, int64_t most_gap) {
  side->run = side->unit_bytes;
  for (side->run_ndim = 0; side->run_ndim < side->ndim; side->run_ndim++) {
    const int k = side->order[side->run_ndim];
    if (brick->edge[k] == 1) continue;
    const bool leaves_gap = side->stride[k] > side->run + most_gap;
    const bool is_aligned = (side->start_bits | side->stride[k]) % FMI_VECTOR == 0;
    const bool conflicts_in_banks = is_aligned && side->run % (FMI_GPU_LINE / 2) == 0;
    if (leaves_gap || conflicts_in_banks) break;
    side->buffer_stride[k] = (int32_t)side->stride[k];
    side->run += (brick->edge[k] - 1) * side->stride[k];
  }
}

/* On the host, a vector that straddles two cache lines costs twice, so long runs keep their place
 * within a line.
 *
 * On a GPU, an asynchronous load asks the L2 cache for a sector twice unless that is also an
 * aligned 32 bytes of shared memory. Keeping sectors aligned leaves less freedom to pad against
 * bank conflicts. On an H200 it gains 1 to 2% if units are wide, or if runs start at so many
 * alignments that they spread over the banks by themselves. Otherwise it loses. */
static int phase_bytes_of(const fmi_brick_layout *side) {
  if (side->buffer_line && side->run >= (int64_t)LEAST_LINES_TO_ALIGN * side->buffer_line)
    return side->buffer_line;
  const bool is_wide = side->unit_bytes >= 2 * FMI_WORD;
  const bool spreads = fmi_alignment(side->start_bits, FMI_SECTOR) <= 2 * side->unit_bytes;
  return side->loads_sectors && (is_wide || spreads) ? FMI_SECTOR : FMI_VECTOR;
}

/* The stride in the buffer of an axis whose indices take `bytes` each. It equals the stride in
 * memory modulo the side's phase. Against conflicts in banks or cache sets, it has an odd number of
 * whole vectors, or with a larger phase, it is not a multiple of twice that. */
static int32_t padded_stride(const fmi_brick_layout *side, int k, int64_t bytes) {
  const int64_t vectors = fmi_ceil_div(bytes, FMI_VECTOR), beyond = side->stride[k] % FMI_VECTOR;
  const int phase = side->phase_bytes;
  if (phase == FMI_VECTOR) return (int32_t)((vectors | 1) * FMI_VECTOR + beyond);
  int32_t stride = (int32_t)(vectors * FMI_VECTOR + beyond);
  while (stride % phase != side->stride[k] % phase || stride % (2 * phase) == 0)
    stride += FMI_VECTOR;
  return stride;
}

static void lay_out_outer_axes(const fmi_brick *brick, fmi_brick_layout *side) {
  for (int at = side->run_ndim; at < side->ndim; at++)
    if (brick->edge[side->order[at]] > 1) side->start_bits |= side->stride[side->order[at]];
  int64_t used = fmi_most_lead(side->start_bits, FMI_VECTOR) + side->run;
  side->phase_bytes = phase_bytes_of(side);
  side->runs = 1;
  for (int at = side->run_ndim; at < side->ndim; at++) {
    const int k = side->order[at];
    if (brick->edge[k] == 1) continue;
    side->buffer_stride[k] = padded_stride(side, k, used);
    used += (brick->edge[k] - 1) * side->buffer_stride[k];
    side->runs *= brick->edge[k];
  }
  used += side->phase_bytes - FMI_VECTOR;
  /* FMI_WORDS reads the word that holds the byte after the last. */
  side->buffer_bytes = (int32_t)fmi_round_up(used + 1, FMI_GPU_LINE);
}

static void lay_out_buffer(const fmi_brick *brick, fmi_brick_layout *side, int64_t most_gap) {
  for (int k = 0; k < brick->piece->ndim; k++) side->buffer_stride[k] = 0;
  side->start_bits = origin_bits(brick, side);
  lay_out_run(brick, side, most_gap);
  lay_out_outer_axes(brick, side);
}

static bool dst_run_ends_with_cut_axis(const fmi_brick *brick) {
  const int k = brick->dst.cut_axis;
  return brick->dst.run == brick->edge[k] * brick->dst.stride[k];
}

/* The buffers' padding is known only once the edges are, so this shrinks the brick until it fits.
 */
void fmi_brick_shape(fmi_brick *brick, int64_t dst_run, bool may_overlap, int64_t most_bytes) {
  int64_t most_units = most_bytes / (brick->src.unit_bytes + brick->dst.unit_bytes);
  for (;;) {
    choose_edges(brick, dst_run, may_overlap, most_units);
    lay_out_buffer(brick, &brick->src, FMI_SECTOR); /* a gap in a sector is read in any case */
    lay_out_buffer(brick, &brick->dst, 0);
    const int64_t bytes = fmi_brick_buffer_bytes(brick);
    if (bytes > most_bytes) {
      const int64_t in_proportion = most_units * most_bytes / bytes;
      most_units = fmi_min(in_proportion, most_units - most_units / LEAST_SHRINK - 1);
    } else if (brick->overlap && !dst_run_ends_with_cut_axis(brick)) {
      may_overlap = false;
    } else {
      return;
    }
  }
}
