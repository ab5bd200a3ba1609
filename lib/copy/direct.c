/* Plans pieces that go from memory to memory without an image. */
#include "copy/strategy.h"

enum { MOST_ITEMS = 1 << 30, MOST_RUN = INT32_MAX - (1 << 20) };

uint32_t fmi_part_blocks(const fmi_part *part) {
  return (uint32_t)fmi_ceil_div(part->items, FMI_THREADS);
}

/* Gives the part its axes, with the loop on `loop` in a multiple of `granule` groups. */
static void set_axes(fmi_part *part, const fmi_axis *axis, int ndim, int loop, int trips,
                     int granule) {
  int64_t extent = axis[loop].extent, groups = fmi_round_up(fmi_ceil_div(extent, trips), granule);
  part->loop = (fmi_loop){groups * axis[loop].dst, groups * axis[loop].src, loop, (uint32_t)extent,
                          (uint32_t)groups};
  part->ndim = ndim;
  part->items = 1;
  for (int k = 0; k < ndim; k++) {
    part->axis[k] = (fmi_walk_axis){axis[k].dst, axis[k].src,
                                    fmi_divisor_of(k == loop ? groups : axis[k].extent)};
    part->items *= part->axis[k].extent.value;
  }
}

/* The innermost axis that is long enough, outside those that a block's threads take; failing that,
 * the longest. */
static int choose_loop(const fmi_axis *axis, int ndim, int trips) {
  int longest = 0;
  int64_t inside = 1;
  for (int k = 0; k < ndim; inside *= axis[k++].extent) {
    if (axis[k].extent >= 8 * (int64_t)trips &&
        inside * axis[k].extent >= (int64_t)FMI_THREADS * trips)
      return k;
    if (axis[k].extent > axis[longest].extent) longest = k;
  }
  return longest;
}

/* Longer rows start their vectors on a sector or a cache line, so that warps do not share one. */
static void plan_rows(fmi_part *part, const fmi_piece *piece) {
  part->run = fmi_piece_run(piece);
  part->grain = part->run >= 2048 ? 128 : part->run >= 512 ? 32 : FMI_VECTOR;
  int64_t dst_bits = 0,
          relative_bits = piece->src ? fmi_address(piece->src) - fmi_address(piece->dst) : 0;
  for (int k = 1; k < piece->ndim; k++) {
    dst_bits |= piece->axis[k].dst;
    relative_bits |= piece->axis[k].src - piece->axis[k].dst;
  }
  part->load_width = fmi_alignment(relative_bits, FMI_VECTOR);
  part->has_gaps = piece->ndim > 1 && piece->axis[1].dst != part->run &&
                   (fmi_address(piece->dst) | dst_bits | part->run) % FMI_SECTOR != 0;
  int alignment = fmi_alignment(dst_bits, part->grain);
  int64_t most_lead = part->grain - alignment + fmi_address(piece->dst) % alignment;
  fmi_axis axis[FMI_MAX_AXES] = {
      {fmi_round_up(most_lead + part->run, part->grain) / FMI_VECTOR, 0, 0}};
  for (int k = 1; k < piece->ndim; k++) axis[k] = piece->axis[k];
  int loop = choose_loop(axis, piece->ndim, FMI_VECTORS_PER_THREAD);
  set_axes(part, axis, piece->ndim, loop, FMI_VECTORS_PER_THREAD,
           loop == 0 ? part->grain / FMI_VECTOR : 1);
}

static void plan_units(fmi_part *part, const fmi_piece *piece) {
  static const fmi_axis lone = {1, 0, 0};
  const fmi_axis *axis = piece->ndim ? piece->axis : &lone;
  int ndim = piece->ndim ? piece->ndim : 1, loop = choose_loop(axis, ndim, FMI_TRIPS);
  set_axes(part, axis, ndim, loop, FMI_TRIPS,
           loop == 0 && axis->extent >= FMI_THREADS * (int64_t)FMI_TRIPS ? 32 : 1);
}

/* The bytes [begin, end) of each of a fill's runs. */
static fm_status add_bytes(fmi_parts *parts, fmi_piece piece, int64_t begin, int64_t end) {
  piece.dst += begin;
  piece.axis[0].extent = (end - begin) / piece.unit.dst_size;
  return begin < end ? fmi_parts_add(parts, &piece, true) : FM_OK;
}

fm_status fmi_parts_add_fill(fmi_parts *parts, const fmi_piece *piece) {
  int64_t run = fmi_piece_run(piece), strides = 0;
  for (int k = 1; k < piece->ndim; k++) strides |= piece->axis[k].dst;
  if (piece->ndim < 2 || run < FMI_LONG_RUN || strides % FMI_SECTOR != 0)
    return fmi_parts_add(parts, piece, true);
  int64_t begin = -fmi_address(piece->dst) & (FMI_SECTOR - 1),
          end = run - (run - begin) % FMI_SECTOR;
  FM_TRY(add_bytes(parts, *piece, 0, begin));
  FM_TRY(add_bytes(parts, *piece, end, run));
  return add_bytes(parts, *piece, begin, end);
}

fm_status fmi_parts_add(fmi_parts *parts, const fmi_piece *piece, bool may_use_rows) {
  int64_t run = fmi_piece_run(piece), units = fmi_piece_units(piece);
  bool rows = may_use_rows && run >= (int64_t)FMI_LEAST_ROW * piece->unit.dst_size;
  if ((rows ? units * piece->unit.dst_size / FMI_VECTOR * 2 : units) > MOST_ITEMS ||
      (rows && run > MOST_RUN)) {
    fmi_piece half = *piece;
    while (half.axis[half.ndim - 1].extent == 1) half.ndim--;
    fmi_axis *outer = &half.axis[rows && run > MOST_RUN ? 0 : half.ndim - 1];
    int64_t extent = outer->extent;
    outer->extent = extent / 2;
    FM_TRY(fmi_parts_add(parts, &half, may_use_rows));
    half.dst += outer->extent * outer->dst;
    if (half.src) half.src += outer->extent * outer->src;
    outer->extent = extent - outer->extent;
    return fmi_parts_add(parts, &half, may_use_rows);
  }
  fmi_part part = {
      .dst = piece->dst, .src = piece->src, .pattern = piece->pattern, .unit = piece->unit};
  fmi_piece_bounds(piece, false, &(const char *){NULL}, &part.dst_end);
  if (piece->src) fmi_piece_bounds(piece, true, &part.src_begin, &part.src_end);
  (rows ? plan_rows : plan_units)(&part, piece);
  return FMI_APPEND(parts, &part);
}
