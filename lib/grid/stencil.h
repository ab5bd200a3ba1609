/* A stencil, as the back ends get it. Axes are z, y and x, as in tiling.h. */
#ifndef FMI_STENCIL_H
#define FMI_STENCIL_H

#include "copy/step.h"

#include <fieldmark/stencil.h>

/* The first two have a tuned kernel on a GPU, where 16 bytes of a row are adjacent and aligned. */
typedef enum fmi_pattern {
  FMI_STAR, /* every cell on the axes, up to one radius */
  FMI_CUBE, /* every cell within a radius of 1 */
  FMI_SCATTERED
} fmi_pattern;

enum { FMI_MOST_RADIUS = 4 };

/* With three axes and a radius of 1, a block may also be so wide, for short rows. */
enum { FMI_NARROW_WIDTH = 16, FMI_MIDDLE_WIDTH = 20 };

/* The terms, in the order in which they are added. */
typedef struct fmi_taps {
  int32_t count;
  int16_t offset[FM_MAX_STENCIL_POINTS][3];
  double weight[FM_MAX_STENCIL_POINTS]; /* already rounded to the entries' type */
} fmi_taps;

/* The slots are of one component each. */
typedef struct fmi_stencil {
  fm_tiling tiling;
  fm_slot dst, src;
  fmi_pattern pattern;
  int32_t radius, width;
} fmi_stencil;

/* A tuned block has this many threads along x, each with 16 bytes of this many rows. */
#define FMI_STENCIL_WIDTH(ndim) ((ndim) == 1 ? FMI_THREADS : FMI_WARP)
#define FMI_STENCIL_ROWS(ndim, radius, size)                                                       \
  ((ndim) == 1 ? 1 : (ndim) == 2 || ((radius) > 1 && (size) == 4) ? 4 : 2)

#define FMI_STENCIL_SUM(T)                                                                         \
  T sum = (T)-0.0;                                                                                 \
  for (int k = 0; k < taps->count; k++) {                                                          \
    const int16_t *to = taps->offset[k];                                                           \
    const T *term =                                                                                \
        (const T *)fm_slot_at(&job->src, FM_ADDRESS_TILED,                                         \
                              element + to[0] * box->plane + to[1] * box->row + to[2], 0, 0, 0);   \
    sum = fm_fma((T)taps->weight[k], *term, sum);                                                  \
  }                                                                                                \
  *(T *)fm_slot_at(&job->dst, FM_ADDRESS_TILED, element, 0, 0, 0) =                                \
      sum /* NOLINT(bugprone-macro-parentheses) */

/* One cell, for any pattern and layout. A sum starts from -0, which changes no first term. */
FM_INLINE void fmi_stencil_cell(const fmi_stencil *job, const fmi_taps *taps,
                                const fm_cell_box *box, int64_t element) {
  if (job->src.type == FM_F32) {
    FMI_STENCIL_SUM(float);
  } else {
    FMI_STENCIL_SUM(double);
  }
}

#endif
