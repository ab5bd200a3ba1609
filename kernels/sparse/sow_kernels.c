#include "sparse/sow.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SOW(T, type)                                                                               \
  FM_INSERT_KERNEL(fmk_sow_##type, fmk_sowing, it, sowing) {                                       \
    if (!fmk_region_has(&sowing->region, it.z, it.y, it.x)) return;                                \
    const int64_t element = fm_insert(it);                                                         \
    const int64_t position = fmk_position_in(sowing->region.shape, it.z, it.y, it.x);              \
    FM_OUT(T, it, 0, element) = (T)fmk_sown_value((uint32_t)position, sowing->salt);               \
  }                                                                                                \
  FM_SPARSE_KERNEL(fmk_salt_##type, fmk_salting, it, salting) {                                    \
    const int64_t position =                                                                       \
        salting->has_values ? (int64_t)FM_IN(T, it, 0, it.index) - 1                               \
                            : fmk_position_in(salting->sowing.region.shape, it.z, it.y, it.x);     \
    FM_OUT(T, it, 0, it.index) = (T)fmk_sown_value((uint32_t)position, salting->sowing.salt);      \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

SOW(float, f32)
SOW(double, f64)

FM_INSERT_KERNEL(fmk_activate, fmk_region, it, region) {
  if (fmk_region_has(region, it.z, it.y, it.x)) fm_insert(it);
}
