/* The shape of a piece's brick, and of its two images. */
#ifndef FMI_BRICK_SHAPE_H
#define FMI_BRICK_SHAPE_H

#include "copy/strategy.h"

/* One side's view of the brick. */
typedef struct fmi_brick_face {
  int size;
  int64_t address;
  int64_t stride[FMI_MAX_AXES];  /* not negative */
  int order[FMI_MAX_AXES], ndim; /* by stride, without broadcast axes */

  int open;   /* the first axis in that order which the brick does not span, or -1 */
  int joined; /* how many axes in that order make up a run */
  int32_t image[FMI_MAX_AXES], bytes; /* the image's strides, and its size */
  int64_t run, runs;
  int64_t start_bits; /* the addresses at which runs start, or-ed */
} fmi_brick_face;

typedef struct fmi_brick {
  const fmi_piece *piece;
  fmi_brick_face in, out;
  int64_t edge[FMI_MAX_AXES];
  int64_t overlap; /* of neighbouring bricks, on the destination's open axis */
} fmi_brick;

/* A brick with no edges yet. */
fmi_brick fmi_brick_of(const fmi_piece *piece);

void fmi_brick_choose(fmi_brick *brick, const fmi_tuning *tuning);

/* Whether the destination's runs start or end within sectors. */
static inline bool fmi_brick_is_ragged(const fmi_brick *brick) {
  return (brick->out.start_bits | brick->out.run) % FMI_SECTOR != 0;
}

/* From one brick to the next along an axis. */
static inline int64_t fmi_brick_advance(const fmi_brick *brick, int axis) {
  return brick->edge[axis] - (axis == brick->out.open ? brick->overlap : 0);
}

static inline int64_t fmi_bricks_along(const fmi_brick *brick, int axis) {
  const int64_t rest = brick->piece->axis[axis].extent - brick->edge[axis];
  return rest ? fmi_ceil_div(rest, fmi_brick_advance(brick, axis)) + 1 : 1;
}

#endif
