#include "ops/stencil.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define HEAD(name, args_type, reach)                                                               \
  (name, args_type, it, args, FM_READS(FMI_STENCIL_SRC, fm_real, reach),                           \
   FM_WRITES(FMI_STENCIL_DST, fm_real, FM_BECOMES(FMI_STENCIL_SRC)))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The next term. A sum starts from -0, which changes no first term. */
#define ADD_TAP(z, y, x)                                                                           \
  (sum = fm_fma(sizeof(fm_real) == sizeof(float) ? (fm_real)args->narrow[tap]                      \
                                                 : (fm_real)args->wide[tap],                       \
                FM_IN(fm_real, it, FMI_STENCIL_SRC, fm_near3(it, z, y, x)), sum),                  \
   tap++)

/* Every cell on the axes, up to the radius. */
#define STAR(ndim, radius)                                                                         \
  FM_REAL_CELL_KERNEL(HEAD(fmi_star##ndim##_##radius, fmi_weights, FM_STAR##ndim(radius)), {       \
    const int planes = (ndim) > 2 ? (radius) : 0, rows = (ndim) > 1 ? (radius) : 0;                \
    fm_real sum = (fm_real)-0.0;                                                                   \
    int tap = 0;                                                                                   \
    FM_UNROLL for (int z = -planes; z < 0; z++) ADD_TAP(z, 0, 0);                                  \
    FM_UNROLL for (int y = -rows; y < 0; y++) ADD_TAP(0, y, 0);                                    \
    FM_UNROLL for (int x = -(radius); x <= (radius); x++) ADD_TAP(0, 0, x);                        \
    FM_UNROLL for (int y = 1; y <= rows; y++) ADD_TAP(0, y, 0);                                    \
    FM_UNROLL for (int z = 1; z <= planes; z++) ADD_TAP(z, 0, 0);                                  \
    FM_OUT(fm_real, it, FMI_STENCIL_DST, it.index) = sum;                                          \
  })

/* Every cell within a radius of 1. */
#define CUBE(ndim)                                                                                 \
  FM_REAL_CELL_KERNEL(HEAD(fmi_cube##ndim, fmi_weights, FM_BOX##ndim(1)), {                        \
    const int planes = (ndim) > 2;                                                                 \
    fm_real sum = (fm_real)-0.0;                                                                   \
    int tap = 0;                                                                                   \
    FM_UNROLL for (int k = 9 - 9 * planes; k < 18 + 9 * planes; k++)                               \
        ADD_TAP(k / 9 - 1, k / 3 % 3 - 1, k % 3 - 1);                                              \
    FM_OUT(fm_real, it, FMI_STENCIL_DST, it.index) = sum;                                          \
  })

STAR(1, 1)
STAR(1, 2)
STAR(1, 3)
STAR(1, 4)
STAR(2, 1)
STAR(2, 2)
STAR(2, 3)
STAR(2, 4)
STAR(3, 1)
STAR(3, 2)
STAR(3, 3)
STAR(3, 4)
CUBE(2)
CUBE(3)

/* Its launches narrow the reach to that of the taps. */
FM_REAL_CELL_KERNEL(HEAD(fmi_scattered, fmi_taps, FM_BOX3(FMI_FURTHEST_TAP)), {
  fm_real sum = (fm_real)-0.0;
  for (const fmi_tap *tap = args->at; tap < args->at + args->count; tap++) {
    const int64_t neighbour = fm_near3(it, tap->offset[0], tap->offset[1], tap->offset[2]);
    sum = fm_fma((fm_real)tap->weight, FM_IN(fm_real, it, FMI_STENCIL_SRC, neighbour), sum);
  }
  FM_OUT(fm_real, it, FMI_STENCIL_DST, it.index) = sum;
})
