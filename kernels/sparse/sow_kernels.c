#include "sparse/sow.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type, and the last two are casts or functions. */
#define SOW(type, name, T, WIDEN, NARROW)                                                          \
  FM_INSERT_KERNEL(fmk_sow_##name, fmk_sowing, it, sowing) {                                       \
    if (!fmk_region_has(&sowing->region, it.z, it.y, it.x)) return;                                \
    const int64_t element = fm_insert(it);                                                         \
    const int64_t position = fmk_position_in(sowing->region.shape, it.z, it.y, it.x);              \
    const uint32_t value = fmk_sown_value(type, (uint32_t)position, sowing->salt);                 \
    FM_OUT(T, it, 0, element) = NARROW((float)value);                                              \
  }                                                                                                \
  FM_SPARSE_KERNEL(fmk_salt_##name, fmk_salting, it, salting) {                                    \
    const int64_t position =                                                                       \
        salting->has_values ? (int64_t)WIDEN(FM_IN(T, it, 0, it.index)) - 1                        \
                            : fmk_position_in(salting->sowing.region.shape, it.z, it.y, it.x);     \
    const uint32_t value = fmk_sown_value(type, (uint32_t)position, salting->sowing.salt);         \
    FM_OUT(T, it, 0, it.index) = NARROW((float)value);                                             \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

SOW(FM_F32, f32, float, (float), (float))
SOW(FM_F64, f64, double, (double), (double))
SOW(FM_F16, f16, fm_f16, fm_f16_to_float, fm_f16_from_float)
SOW(FM_BF16, bf16, fm_bf16, fm_bf16_to_float, fm_bf16_from_float)

FM_INSERT_KERNEL(fmk_activate, fmk_region, it, region) {
  if (fmk_region_has(region, it.z, it.y, it.x)) fm_insert(it);
}

#ifndef __CUDACC__

fmk_sowers fmk_sowers_of(fm_type type) {
  switch (type) {
  case FM_F16: return (fmk_sowers){&fmk_sow_f16, &fmk_salt_f16};
  case FM_BF16: return (fmk_sowers){&fmk_sow_bf16, &fmk_salt_bf16};
  case FM_F32: return (fmk_sowers){&fmk_sow_f32, &fmk_salt_f32};
  default: return (fmk_sowers){&fmk_sow_f64, &fmk_salt_f64};
  }
}

#endif
