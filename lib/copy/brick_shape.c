/* Chooses a brick's edges. Each candidate gives the destination runs of some length, and the source
 * what room is left. The one that a model of the hardware finds cheapest wins. */
#include "copy/brick_shape.h"

#include <math.h>

enum {
  GPU_LINE = 128, /* of the cache, and a row of shared memory's banks */
  LEAST_RUN = 128,
  MOST_RUN = 1024
};

static fmi_brick_face face_of(const fmi_piece *piece, bool source) {
  fmi_brick_face f = {.size = source ? piece->unit.src_size : piece->unit.dst_size,
                      .address = fmi_address(source ? piece->src : piece->dst)};
  for (int k = 0; k < piece->ndim; k++) {
    f.stride[k] = fmi_abs(source ? piece->axis[k].src : piece->axis[k].dst);
    if (f.stride[k] == 0) continue;
    int at = f.ndim++;
    for (; at > 0 && f.stride[f.order[at - 1]] > f.stride[k]; at--) f.order[at] = f.order[at - 1];
    f.order[at] = k;
  }
  return f;
}

fmi_brick fmi_brick_of(const fmi_piece *piece) {
  return (fmi_brick){.piece = piece, .in = face_of(piece, true), .out = face_of(piece, false)};
}

/* Lengthens a face's runs to that many units, or as far as a brick of `most` units allows. */
static void lengthen(fmi_brick *t, const fmi_brick_face *f, int64_t units, int64_t most) {
  int64_t volume = 1;
  for (int k = 0; k < t->piece->ndim; k++) volume *= t->edge[k];
  for (int at = 0; at < f->ndim; at++) {
    const int k = f->order[at];
    const int64_t extent = t->piece->axis[k].extent, others = volume / t->edge[k];
    t->edge[k] = fmi_max(t->edge[k], fmi_min(extent, fmi_min(units, most / others)));
    if (t->edge[k] < extent) break;
    volume = others * extent;
    units = (units + extent / 2) / extent;
  }
}

static int open_axis(const fmi_brick *t, const fmi_brick_face *f) {
  for (int at = 0; at < f->ndim; at++)
    if (t->edge[f->order[at]] < t->piece->axis[f->order[at]].extent) return f->order[at];
  return -1;
}

/* The alignment that a face's runs could have, if the edge along its open axis keeps it. */
static int alignment_of(const fmi_brick *t, const fmi_brick_face *f) {
  int64_t bits = f->address;
  for (int k = 0; k < t->piece->ndim; k++)
    bits |= f->stride[k] > f->stride[f->open] ? f->stride[k] : 0;
  return fmi_alignment(bits, GPU_LINE);
}

/* Evens the bricks out along an open axis, so that the last one overlaps its neighbour little. */
static void even_out(fmi_brick *t, int k) {
  int64_t granule = 1;
  for (int source = 0; source < 2; source++) {
    const fmi_brick_face *f = source ? &t->in : &t->out;
    const int alignment = k == f->open ? alignment_of(t, f) : 1;
    granule = fmi_max(granule, alignment / fmi_alignment(f->stride[k], alignment));
  }
  const int64_t overlap = k == t->out.open ? t->overlap : 0,
                extent = t->piece->axis[k].extent - overlap;
  if (t->edge[k] >= FMI_WARP) granule = fmi_max(granule, 4); /* for a warp's patches, and quads */
  while (granule > 1 && 3 * granule > t->edge[k] + granule) granule /= 2;
  t->edge[k] -= t->edge[k] % granule;
  const int64_t even = fmi_ceil_div(extent, fmi_ceil_div(extent, t->edge[k] - overlap)) + overlap;
  t->edge[k] = fmi_min(fmi_round_up(even, granule), t->edge[k]);
}

/* Leading axes join the run while memory stays contiguous; a source run may take in short gaps.
 * Other axes get a pitch that is an odd number of vectors, which spreads them over the banks. */
static void lay_out(const fmi_brick *t, fmi_brick_face *f, int64_t gap) {
  int64_t bits = f->address;
  for (int k = 0; k < t->piece->ndim; k++) {
    const fmi_axis *axis = &t->piece->axis[k];
    f->image[k] = 0;
    if (f == &t->in && axis->src < 0) bits |= (t->edge[k] - 1) * axis->src;
    if (t->edge[k] < axis->extent)
      bits |= (t->edge[k] | fmi_brick_advance(t, k) | axis->extent) * f->stride[k];
  }
  for (f->run = f->size, f->joined = 0; f->joined < f->ndim; f->joined++) {
    const int k = f->order[f->joined];
    if (t->edge[k] == 1) continue;
    const bool crowds_banks =
        f->run % (GPU_LINE / 2) == 0 && (bits | f->stride[k]) % FMI_VECTOR == 0;
    if (f->stride[k] > f->run + gap || crowds_banks) break;
    f->image[k] = (int32_t)f->stride[k];
    f->run += (t->edge[k] - 1) * f->stride[k];
  }
  for (int at = f->joined; at < f->ndim; at++)
    bits |= t->edge[f->order[at]] > 1 ? f->stride[f->order[at]] : 0;
  int64_t covered = f->run + FMI_VECTOR - fmi_alignment(bits, FMI_VECTOR);
  f->start_bits = bits;
  f->runs = 1;
  for (int at = f->joined; at < f->ndim; at++) {
    const int k = f->order[at];
    if (t->edge[k] == 1) continue;
    f->image[k] =
        (int32_t)((fmi_ceil_div(covered, FMI_VECTOR) | 1) * FMI_VECTOR + f->stride[k] % FMI_VECTOR);
    covered += (t->edge[k] - 1) * f->image[k];
    f->runs *= t->edge[k];
  }
  f->bytes = (int32_t)fmi_round_up(covered + 1, GPU_LINE); /* words are read to one past the end */
}

/* Bricks can leave partial sectors to their neighbours only if each run takes in the open axis. */
static int64_t overlap_of(const fmi_brick *t) {
  const fmi_brick_face *f = &t->out;
  if (f->open < 0) return 0;
  int64_t run = f->size;
  for (int at = 0; f->order[at] != f->open; run *= t->edge[f->order[at++]])
    if (f->stride[f->order[at]] != run) return 0;
  const int64_t overlap = fmi_ceil_div(FMI_SECTOR, run);
  return f->stride[f->open] == run && t->edge[f->open] >= 3 * overlap ? overlap : 0;
}

static void shape(fmi_brick *t, int64_t run, bool overlaps, int64_t most_bytes) {
  for (int64_t most = most_bytes / (t->in.size + t->out.size);;) {
    for (int k = 0; k < t->piece->ndim; k++) t->edge[k] = 1;
    lengthen(t, &t->out, run / t->out.size, most);
    lengthen(t, &t->in, most, most);
    if (open_axis(t, &t->in) < 0) lengthen(t, &t->out, most, most);
    t->in.open = open_axis(t, &t->in);
    t->out.open = open_axis(t, &t->out);
    t->overlap = overlaps ? overlap_of(t) : 0;
    if (t->out.open >= 0) even_out(t, t->out.open);
    if (t->in.open >= 0 && t->in.open != t->out.open) even_out(t, t->in.open);
    lay_out(t, &t->in, FMI_SECTOR);
    lay_out(t, &t->out, 0);
    const int64_t bytes = t->in.bytes + t->out.bytes;
    if (bytes > most_bytes)
      most = fmi_min(most * most_bytes / bytes, most - most / 16 - 1);
    else if (t->overlap && t->out.run != t->edge[t->out.open] * t->out.stride[t->out.open])
      overlaps = false;
    else
      return;
  }
}

/* The pieces of `size` bytes that a face touches, on average. */
static double touched(const fmi_brick_face *f, int size) {
  return (double)(f->runs * (f->run + size - fmi_alignment(f->start_bits, size))) / size;
}

/* In arbitrary units, fitted to the times of a hundred permutations on an H200. The
 * L2 cache is the limit there, so the shuffle does not count. */
static double cost_of(const fmi_brick *t, const fmi_tuning *tuning) {
  const fmi_brick_face *in = &t->in, *out = &t->out;
  const double per_run = fmi_brick_is_ragged(t) && !t->overlap ? 64 : 24;
  double cost = 17 * touched(in, GPU_LINE) + 17 * (double)in->runs + 13 * touched(out, GPU_LINE) +
                1.5 * touched(out, FMI_SECTOR) + per_run * (double)out->runs;
  for (int k = 0; k < t->piece->ndim; k++) cost *= (double)fmi_bricks_along(t, k);
  return in->bytes + out->bytes > tuning->image_goal * 11 / 10 ? 1.08 * cost : cost;
}

static void try_shape(fmi_brick *best, double *least, const fmi_tuning *tuning, int64_t run,
                      int64_t most_bytes) {
  fmi_brick t = *best;
  for (int overlaps = 0; overlaps < 2; overlaps++) {
    shape(&t, run, overlaps, fmi_min(most_bytes, tuning->image_most));
    const double cost = cost_of(&t, tuning);
    if (cost < *least) {
      *least = cost;
      *best = t;
    }
    if (!tuning->reads_partial_sectors || !fmi_brick_is_ragged(&t)) break;
  }
}

void fmi_brick_choose(fmi_brick *brick, const fmi_tuning *tuning) {
  static const int eightieths[] = {88, 72, 110}; /* of the goal: five, six and four blocks */
  const int size = brick->out.size;
  const int64_t bytes = fmi_piece_units(brick->piece) * size;
  double least = INFINITY;
  if (bytes >= tuning->long_read_from) {
    shape(brick, FMI_LONG_RUN, false, tuning->image_most);
    return;
  }
  try_shape(brick, &least, tuning,
            size == 1  ? LEAST_RUN
            : size < 8 ? FMI_LONG_RUN
                       : 2 * FMI_LONG_RUN,
            tuning->image_goal * *eightieths / 80);
  if (bytes < tuning->search_bytes) return;
  for (int k = 0; k < 3; k++)
    for (int64_t run = LEAST_RUN; run <= MOST_RUN; run += run / (fmi_is_power_of_two(run) ? 2 : 3))
      try_shape(brick, &least, tuning, run, tuning->image_goal * eightieths[k] / 80);
}
