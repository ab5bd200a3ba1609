/* The shape of a brick, and the layout of its two buffers, while they are being planned.
 *
 * Take a side's axes in the order of their strides. A brick spans the first few of them whole, and
 * a part of the next, which is that side's cut axis. In a dense array, those axes together make up
 * one run. The longer the runs of both sides are, the better the accesses coalesce. */
#ifndef FMI_BRICK_SHAPE_H
#define FMI_BRICK_SHAPE_H

#include "copy/strategy.h"

/* The brick as the source or the destination has it. */
typedef struct fmi_brick_layout {
  /* These follow from the piece. */
  int unit_bytes;
  bool loads_sectors; /* whether it is the source of a GPU */
  int buffer_line;    /* see fmi_tuning */
  int64_t address;
  int64_t stride[FMI_MAX_AXES];  /* of each of the piece's axes, without its sign */
  int order[FMI_MAX_AXES], ndim; /* those axes by growing stride, without the broadcast ones */

  /* These follow from the brick's edges. */
  int cut_axis;       /* FMI_NO_AXIS if the brick spans all */
  int run_ndim;       /* how many axes of `order` make up a run */
  int64_t run, runs;  /* the bytes of a run, and their number in a brick */
  int64_t start_bits; /* a number with the alignment that all runs of all bricks start at */
  int phase_bytes;    /* a byte's offset in the buffer equals its address modulo this */
  int32_t buffer_stride[FMI_MAX_AXES], buffer_bytes;
} fmi_brick_layout;

typedef struct fmi_brick {
  const fmi_piece *piece;
  fmi_brick_layout src, dst;
  int64_t edge[FMI_MAX_AXES]; /* its extent along each of the piece's axes */
  int64_t overlap; /* the indices that neighbouring bricks share on the destination's cut axis */
} fmi_brick;

/* A brick that has no edges yet. */
fmi_brick fmi_brick_of(const fmi_piece *piece, const fmi_tuning *tuning);

/* Gives the destination runs of about `dst_run` bytes, and the source the longest runs with which
 * both buffers fit in `most_bytes`. If `may_overlap`, bricks overlap by a sector where they can. */
void fmi_brick_shape(fmi_brick *brick, int64_t dst_run, bool may_overlap, int64_t most_bytes);

/* Gives the brick the shape that should be fastest. */
void fmi_brick_choose(fmi_brick *brick, const fmi_tuning *tuning);

/* Writes the rearrangement of a brick into a table that already has its addresses. */
void fmi_brick_plan_rearrangement(const fmi_tuning *tuning, const fmi_brick *brick,
                                  fmi_bricks *table);

static inline int32_t fmi_brick_buffer_bytes(const fmi_brick *brick) {
  return brick->src.buffer_bytes + brick->dst.buffer_bytes;
}

/* Whether any of a side's runs starts or ends off a multiple of `bytes`. */
static inline bool fmi_runs_are_unaligned(const fmi_brick_layout *side, int bytes) {
  return (side->start_bits | side->run) % bytes != 0;
}

/* From the first index of one brick to that of the next along an axis. */
static inline int64_t fmi_brick_advance(const fmi_brick *brick, int axis) {
  return brick->edge[axis] - (axis == brick->dst.cut_axis ? brick->overlap : 0);
}

static inline int64_t fmi_bricks_along(const fmi_brick *brick, int axis) {
  const int64_t beyond_first = brick->piece->axis[axis].extent - brick->edge[axis];
  return beyond_first ? 1 + fmi_ceil_div(beyond_first, fmi_brick_advance(brick, axis)) : 1;
}

#endif
