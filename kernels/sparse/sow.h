/* The kernels that make the cells of a region active. */
#ifndef FMK_SOW_H
#define FMK_SOW_H

#include "sparse/region.h"

/* (position + salt) mod 2^24 + 1, which a float holds exactly. */
FM_INLINE uint32_t fmk_sown_value(uint32_t position, uint32_t salt) {
  return ((position + salt) & 0xffffff) + 1;
}

/* Inserts the region's cells, with that value in the one entry. */
typedef struct fmk_sowing {
  fmk_region region;
  uint32_t salt;
} fmk_sowing;
FM_DECLARE_SPARSE_KERNEL(fmk_sow_f32);
FM_DECLARE_SPARSE_KERNEL(fmk_sow_f64);

/* Gives active cells the same values: from those without a salt, if they have any. */
typedef struct fmk_salting {
  fmk_sowing sowing;
  bool has_values;
} fmk_salting;
FM_DECLARE_SPARSE_KERNEL(fmk_salt_f32);
FM_DECLARE_SPARSE_KERNEL(fmk_salt_f64);

/* Writes no values, for a grid of any entries. Its argument is the region. */
FM_DECLARE_SPARSE_KERNEL(fmk_activate);

#endif
