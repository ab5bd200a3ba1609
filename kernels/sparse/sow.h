/* The kernels that make the cells of a region active. */
#ifndef FMK_SOW_H
#define FMK_SOW_H

#include "sparse/region.h"

/* (position + salt) mod 2^24 + 1, which a float holds exactly. A half has fewer bits than 24. */
FM_INLINE uint32_t fmk_sown_value(fm_type type, uint32_t position, uint32_t salt) {
  const int bits = type == FM_BF16 ? 8 : type == FM_F16 ? 11 : 24;
  return (position + salt) % (1U << bits) + 1;
}

/* Inserts the region's cells, with that value in the one entry. */
typedef struct fmk_sowing {
  fmk_region region;
  uint32_t salt;
} fmk_sowing;

/* Gives active cells the same values: from those without a salt, if they have any. */
typedef struct fmk_salting {
  fmk_sowing sowing;
  bool has_values;
} fmk_salting;

/* The kernels with those two arguments, for a float type. */
typedef struct fmk_sowers {
  const fm_sparse_kernel *sow, *salt;
} fmk_sowers;
FM_EXTERN fmk_sowers fmk_sowers_of(fm_type type);

/* Writes no values, for a grid of any entries. Its argument is the region. */
FM_DECLARE_SPARSE_KERNEL(fmk_activate);

#endif
