/* The shape of a piece's tile, and of its two images. */
#ifndef FMI_TILE_SHAPE_H
#define FMI_TILE_SHAPE_H

#include "copy/strategy.h"

/* One side's view of the tile. */
typedef struct fmi_tile_face {
  int size;
  int64_t address;
  int64_t stride[FMI_MAX_AXES];  /* not negative */
  int order[FMI_MAX_AXES], ndim; /* by stride, without broadcast axes */

  int open;   /* the first axis in that order which the tile does not span, or -1 */
  int joined; /* how many axes in that order make up a run */
  int32_t image[FMI_MAX_AXES], bytes; /* the image's strides, and its size */
  int64_t run, runs;
  int64_t start_bits; /* the addresses at which runs start, or-ed */
} fmi_tile_face;

typedef struct fmi_tile {
  const fmi_piece *piece;
  fmi_tile_face in, out;
  int64_t edge[FMI_MAX_AXES];
  int64_t overlap; /* of neighbouring tiles, on the destination's open axis */
} fmi_tile;

/* A tile with no edges yet. */
fmi_tile fmi_tile_of(const fmi_piece *piece);

void fmi_tile_choose(fmi_tile *tile, const fmi_limits *limits);

/* Whether the destination's runs start or end within sectors. */
static inline bool fmi_tile_is_ragged(const fmi_tile *tile) {
  return (tile->out.start_bits | tile->out.run) % FMI_SECTOR != 0;
}

/* From one tile to the next along an axis. */
static inline int64_t fmi_tile_advance(const fmi_tile *tile, int axis) {
  return tile->edge[axis] - (axis == tile->out.open ? tile->overlap : 0);
}

static inline int64_t fmi_tiles_along(const fmi_tile *tile, int axis) {
  const int64_t rest = tile->piece->axis[axis].extent - tile->edge[axis];
  return rest ? fmi_ceil_div(rest, fmi_tile_advance(tile, axis)) + 1 : 1;
}

#endif
