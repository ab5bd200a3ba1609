#include "sparse/sow.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define SOW(T, type)                                                                               \
  FM_INSERT_KERNEL(fmk_sow_##type, fmk_sowing, it, sowing) {                                       \
    if (!fmk_region_has(&sowing->region, it.z, it.y, it.x)) return;                                \
    const int64_t element = fm_insert(it);                                                         \
    FM_OUT(T, it, 0, element) =                                                                    \
        (T)((((uint32_t)fmk_position_in(sowing->region.shape, it.z, it.y, it.x) + sowing->salt) &  \
             0xffffff) +                                                                           \
            1);                                                                                    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

SOW(float, f32)
SOW(double, f64)

FM_INSERT_KERNEL(fmk_activate, fmk_region, it, region) {
  if (fmk_region_has(region, it.z, it.y, it.x)) fm_insert(it);
}
