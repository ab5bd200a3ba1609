/* Conversion between scalar types that are known only at run time, in host and device code. With
 * constant types it folds to the plain cast. */
#ifndef FIELDMARK_SCALAR_H
#define FIELDMARK_SCALAR_H

#include <fieldmark/type.h>

/* A value of any type, widened without loss: `f` for floats, `i` or `u` for integers. */
typedef union fm_scalar {
  double f;
  int64_t i;
  uint64_t u;
} fm_scalar;

FM_INLINE fm_scalar fm_scalar_load(fm_type type, const void *at) {
  fm_scalar value;
  switch (type) {
  case FM_F32: value.f = *(const float *)at; break;
  case FM_F64: value.f = *(const double *)at; break;
  case FM_I8: value.i = *(const int8_t *)at; break; /* NOLINT: it is a number, not a character */
  case FM_I16: value.i = *(const int16_t *)at; break;
  case FM_I32: value.i = *(const int32_t *)at; break;
  case FM_U8: value.u = *(const uint8_t *)at; break;
  case FM_U16: value.u = *(const uint16_t *)at; break;
  case FM_U32: value.u = *(const uint32_t *)at; break;
  default: value.u = *(const uint64_t *)at; break;
  }
  return value;
}

/* A float as the bits of an integer type: truncated and saturated, with NaN as 0. */
FM_INLINE uint64_t fm_scalar_saturate(fm_type type, double value) {
  int bits = 8 * fm_type_size(type);
  bool is_unsigned = fm_type_is_unsigned(type);
  uint64_t most = UINT64_MAX >> ((64 - bits + !is_unsigned) & 63);
  if (value != value) return 0;
  if (value >= (double)most) return most;
  if (is_unsigned) return value > 0 ? (uint64_t)value : 0;
  return value <= -(double)most - 1 ? ~most : (uint64_t)(int64_t)value;
}

/* Stores a value that was loaded as type `from`, by the rules of fm_convert. */
FM_INLINE void fm_scalar_store(fm_type type, void *at, fm_type from, fm_scalar value) {
  bool is_float = fm_type_is_float(from), is_unsigned = fm_type_is_unsigned(from);
  if (type == FM_F32) {
    *(float *)at = is_float ? (float)value.f : is_unsigned ? (float)value.u : (float)value.i;
  } else if (type == FM_F64) {
    *(double *)at = is_float ? value.f : is_unsigned ? (double)value.u : (double)value.i;
  } else {
    uint64_t bits = is_float ? fm_scalar_saturate(type, value.f) : value.u;
    switch (fm_type_size(type)) {
    case 1: *(uint8_t *)at = (uint8_t)bits; break;
    case 2: *(uint16_t *)at = (uint16_t)bits; break;
    case 4: *(uint32_t *)at = (uint32_t)bits; break;
    default: *(uint64_t *)at = bits; break;
    }
  }
}

#endif
