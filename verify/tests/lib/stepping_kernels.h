#ifndef FMT_STEPPING_KERNELS_H
#define FMT_STEPPING_KERNELS_H

#include <fieldmark/cell.h>

/* All entries are u32. Each step scrambles its inputs and the cell's place, so that any wrong one
 * shows. The argument is a u32 that is scrambled in too. */
enum { STATE, NEXT, GIVEN, SUM, MOST };

FM_INLINE uint32_t scramble(uint32_t so_far, uint32_t value) {
  const uint32_t product = (so_far ^ value) * 0x9e3779b1U;
  return product ^ product >> 15;
}

FM_INLINE uint32_t scramble_place(uint32_t salt, const int64_t *global) {
  return scramble(salt, (uint32_t)(global[0] * 65537 + global[1] * 257 + global[2]));
}

/* A star of radius 1 on three axes, and GIVEN at the cell. It also reduces the new states. */
FM_DECLARE_CELL_KERNEL(churn_star);

/* A box of radius 1 on two axes, of both STATE and GIVEN. */
FM_DECLARE_CELL_KERNEL(churn_box);

/* A star of radius 2 on one axis, which updates NEXT, and leaves it alone where GIVEN is even. */
FM_DECLARE_CELL_KERNEL(churn_line);

#endif
