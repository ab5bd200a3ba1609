/* The cells that a case's axis `domain` makes active. Axes are z, y and x. */
#ifndef FMK_REGION_H
#define FMK_REGION_H

#include "axes.h"

typedef struct fmk_region {
  const uint8_t
      *mask; /* a byte for each cell, in C order; without one, the shell or else the box */
  int64_t inner, outer; /* squared; `outer` is -1 for a box */
  int32_t shape[3], ndim;
  int64_t cells;
} fmk_region;

FM_INLINE int64_t fmk_region_position(const fmk_region *r, int32_t z, int32_t y, int32_t x) {
  return ((int64_t)z * r->shape[1] + y) * r->shape[2] + x;
}

FM_INLINE bool fmk_region_has(const fmk_region *r, int32_t z, int32_t y, int32_t x) {
  if (r->mask) return r->mask[fmk_region_position(r, z, y, x)];
  if (r->outer < 0) return true;
  int64_t dz = z - r->shape[0] / 2, dy = y - r->shape[1] / 2, dx = x - r->shape[2] / 2,
          square = dz * dz + dy * dy + dx * dx;
  return square >= r->inner && square < r->outer;
}

/* Sets that share of a zeroed mask of the region's shape to 1, in random overlapping spheres. */
FM_EXTERN void fmk_region_add_spheres(const fmk_region *r, uint8_t *mask, int64_t percent);

/* The latest region is kept, and the result lasts until another is asked for. */
FM_EXTERN fm_status fmk_region_of(const fm_case *c, const fmk_region **region);

/* What sparse.remove takes: the box from a third of each axis on, or every third cell of that. */
typedef enum fmk_choice { FMK_ALL_CELLS, FMK_CORNER, FMK_SOME_OF_CORNER } fmk_choice;

/* Counts the chosen cells, and if `indices` is given lists them in C order, in the grid's own axes.
 */
FM_EXTERN fm_status fmk_region_list(const fmk_region *r, fmk_choice choice, int64_t *indices,
                                    int64_t *count);

#endif
