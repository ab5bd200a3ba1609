/* The kernels that make the cells of a region active. */
#ifndef FMK_SOW_H
#define FMK_SOW_H

#include "sparse/region.h"

/* Inserts the region's cells. The one entry gets (position + salt) mod 2^24 + 1. */
typedef struct fmk_sowing {
  fmk_region region;
  uint32_t salt;
} fmk_sowing;
FM_DECLARE_SPARSE_KERNEL(fmk_sow_f32);
FM_DECLARE_SPARSE_KERNEL(fmk_sow_f64);

/* Writes no values, for a grid of any entries. Its argument is the region. */
FM_DECLARE_SPARSE_KERNEL(fmk_activate);

#endif
