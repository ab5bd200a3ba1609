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

/* For a type that is f16 or bf16. */
FM_INLINE float fm_half_load(fm_type type, const void *at) {
  return type == FM_F16 ? fm_f16_to_float(*(const fm_f16 *)at)
                        : fm_bf16_to_float(*(const fm_bf16 *)at);
}

FM_INLINE void fm_half_store(fm_type type, void *at, float value) {
  if (type == FM_F16)
    *(fm_f16 *)at = fm_f16_from_float(value);
  else
    *(fm_bf16 *)at = fm_bf16_from_float(value);
}

FM_INLINE fm_scalar fm_scalar_load(fm_type type, const void *at) {
  fm_scalar value;
  switch (type) {
  case FM_F32: value.f = *(const float *)at; break;
  case FM_F64: value.f = *(const double *)at; break;
  case FM_F16:
  case FM_BF16: value.f = fm_half_load(type, at); break;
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

/* A value that was loaded as type `from`, as a float that rounds to the same half as it does. */
FM_INLINE float fm_scalar_for_half(fm_type from, fm_scalar value) {
  if (from == FM_F64) return fm_round_to_odd(value.f);
  if (fm_type_is_float(from)) return (float)value.f;
  const bool is_negative = !fm_type_is_unsigned(from) && value.i < 0;
  uint64_t magnitude = is_negative ? 0 - value.u : value.u;
  /* A double holds 53 bits. Of a longer integer's lowest 11, it only matters whether any is set. */
  const uint64_t low_bits = 0x7FF;
  if (magnitude >> 53 && magnitude & low_bits) magnitude = (magnitude | (low_bits + 1)) & ~low_bits;
  const float rounded = fm_round_to_odd((double)magnitude);
  return is_negative ? -rounded : rounded;
}

/* Stores a value that was loaded as type `from`, by the rules of fm_convert. */
FM_INLINE void fm_scalar_store(fm_type type, void *at, fm_type from, fm_scalar value) {
  bool is_float = fm_type_is_float(from), is_unsigned = fm_type_is_unsigned(from);
  if (type == FM_F32) {
    *(float *)at = is_float ? (float)value.f : is_unsigned ? (float)value.u : (float)value.i;
  } else if (type == FM_F64) {
    *(double *)at = is_float ? value.f : is_unsigned ? (double)value.u : (double)value.i;
  } else if (fm_type_is_half(type)) {
    fm_half_store(type, at, fm_scalar_for_half(from, value));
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
