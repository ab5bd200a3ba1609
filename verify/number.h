/* Scalars of packed arrays, in the precision of the references. */
#ifndef FMV_NUMBER_H
#define FMV_NUMBER_H

#include "bits.h"

/* Below this many scalars a loop stays on one thread. */
#define FMV_PARALLEL 20000

/* The value of any scalar. A long double holds every 64-bit integer exactly. */
FM_INLINE long double fmv_value_of(fm_type type, uint64_t bits) {
  if (fm_type_is_float(type)) return fmv_float_of(type, bits);
  return fm_type_is_unsigned(type) ? (long double)bits
                                   : (long double)(int64_t)fmv_extend(type, bits);
}

/* The position of an index in a list of them in C order, or -1. It tries `guess` first. */
FM_INLINE int64_t fmv_find_cell(const int64_t *cells, int64_t count, int ndim, const int64_t *index,
                                int64_t guess) {
  for (int64_t low = 0, high = count, middle = guess >= 0 && guess < count ? guess : 0; low < high;
       middle = (low + high) / 2) {
    int axis = 0;
    while (axis < ndim && cells[middle * ndim + axis] == index[axis]) axis++;
    if (axis == ndim) return middle;
    if (cells[middle * ndim + axis] < index[axis])
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

/* As fmv_round_double, with one rounding. */
FM_INLINE uint64_t fmv_round(fm_type type, long double value) {
  if (fm_type_is_half(type) && isfinite((double)value) && (double)value != value) {
    const int spacing = fmv_half_spacing_exponent(type, (double)value);
    value = ldexpl(rintl(ldexpl(value, -spacing)), spacing);
  }
  return fmv_round_double(type, type == FM_F32 ? (float)value : (double)value);
}

/* The bits of a value that the type holds, or for a float of the nearest. */
FM_INLINE uint64_t fmv_bits_of(fm_type type, long double value) {
  if (fm_type_is_float(type)) return fmv_round(type, value);
  return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

#endif
