/* The bodies of the weighted stencil. Each adds its terms in C order. */
#ifndef FMI_STENCIL_H
#define FMI_STENCIL_H

#include <fieldmark/stencil.h>

enum { FMI_STENCIL_SRC, FMI_STENCIL_DST };
enum { FMI_MOST_RADIUS = 4, FMI_MOST_FIXED_TAPS = 27, FMI_FURTHEST_TAP = INT16_MAX };

/* The weights of a star or a cube, in both precisions, so that a body converts none. */
typedef struct fmi_weights {
  double wide[FMI_MOST_FIXED_TAPS];
  float narrow[FMI_MOST_FIXED_TAPS];
} fmi_weights;

typedef struct fmi_tap {
  double weight;
  int16_t offset[3]; /* along z, y and x */
} fmi_tap;

/* Any other pattern. The list is in the context's space. */
typedef struct fmi_taps {
  const fmi_tap *at;
  int32_t count;
} fmi_taps;

#define FMI_DECLARE_STARS(ndim)                                                                    \
  FM_EXTERN const fm_cell_kernel fmi_star##ndim##_1, fmi_star##ndim##_2, fmi_star##ndim##_3,       \
      fmi_star##ndim##_4
FMI_DECLARE_STARS(1);
FMI_DECLARE_STARS(2);
FMI_DECLARE_STARS(3);
FM_DECLARE_CELL_KERNEL(fmi_cube2);
FM_DECLARE_CELL_KERNEL(fmi_cube3);
FM_DECLARE_CELL_KERNEL(fmi_scattered);

#endif
