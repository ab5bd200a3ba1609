/* For kernels that take entries of any type and shape. */
#ifndef FMI_SPARSE_SCALARS_H
#define FMI_SPARSE_SCALARS_H

#include "core/combine.h"

FM_INLINE void *fmi_scalar_at(const fm_slot *entry, int64_t element, int64_t row, int64_t column) {
  return fm_slot_at(entry, FM_ADDRESS_TILED, element, row, column, 0);
}

/* Copies all components of an element to one of another slot with the same shape and type. */
FM_INLINE void fmi_copy_element(const fm_slot *dst, int64_t to, const fm_slot *src, int64_t from) {
  for (int32_t row = 0; row < dst->rows; row++)
    for (int32_t column = 0; column < dst->columns; column++)
      fmi_combine_into(FM_OP_REPLACE, dst->type, fmi_scalar_at(dst, to, row, column),
                       fmi_scalar_at(src, from, row, column));
}

#endif
