/* Scalars as bits, for write-once kernels over records that are known only at run time. */
#ifndef FMK_FIELD_BITS_H
#define FMK_FIELD_BITS_H

#include <fieldmark/element.h>

FM_INLINE uint64_t fmk_load_bits(fm_element it, int slot, int64_t i, int64_t row, int64_t column,
                                 int size) {
  if (size == 4) return FM_IN2(uint32_t, it, slot, i, row, column);
  if (size == 8) return FM_IN2(uint64_t, it, slot, i, row, column);
  if (size == 2) return FM_IN2(uint16_t, it, slot, i, row, column);
  return FM_IN2(uint8_t, it, slot, i, row, column);
}

FM_INLINE void fmk_store_bits(fm_element it, int slot, int64_t i, int64_t row, int64_t column,
                              int size, uint64_t bits) {
  if (size == 4)
    FM_OUT2(uint32_t, it, slot, i, row, column) = (uint32_t)bits;
  else if (size == 8)
    FM_OUT2(uint64_t, it, slot, i, row, column) = bits;
  else if (size == 2)
    FM_OUT2(uint16_t, it, slot, i, row, column) = (uint16_t)bits;
  else
    FM_OUT2(uint8_t, it, slot, i, row, column) = (uint8_t)bits;
}

#endif
