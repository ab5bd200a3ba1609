/* The 16-bit floats, in host and device code. They only store values: arithmetic is done in float.
 *
 *   fm_f16    IEEE 754 binary16: 11 significant bits, and finite values up to 65,504
 *   fm_bf16   bfloat16: 8 significant bits, and the range of a float
 *
 * Their bits are those of CUDA's __half and __nv_bfloat16. Widening is exact. Narrowing rounds to
 * the nearest value, with ties to even; it keeps subnormals, and overflows to infinity. A NaN stays
 * a NaN, but may lose its sign and payload. Both back ends give the same bits. */
#ifndef FIELDMARK_HALF_H
#define FIELDMARK_HALF_H

#include <fieldmark/api.h>

#include <string.h>

typedef struct fm_f16 {
  uint16_t bits;
} fm_f16;

typedef struct fm_bf16 {
  uint16_t bits;
} fm_bf16;

/* For the functions below. The two NaNs are those that a GPU's instructions give. */
enum {
  FM_F32_MAGNITUDE = 0x7FFFFFFF,
  FM_F32_INFINITY = 0x7F800000,
  FM_F32_NAN = 0x7FFFFFFF,
  FM_F16_SIGN = 0x8000,
  FM_F16_INFINITY = 0x7C00,
  FM_F16_LEAST_NORMAL = 0x0400,
  FM_HALF_NAN = 0x7FFF,
  FM_F16_DROPPED_BITS = 13,          /* of a float's fraction */
  FM_F16_BIAS_GAP = (127 - 15) << 23 /* between the two exponents, in a float's bits */
};

FM_INLINE uint32_t fm_float_bits(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

FM_INLINE float fm_float_of_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* Shifts right, rounding to nearest with ties to even. A fraction that overflows carries into the
 * exponent, which is the right result. */
FM_INLINE uint32_t fm_shift_to_nearest(uint32_t bits, int dropped) {
  const uint32_t under_half = (1U << (dropped - 1)) - 1, is_odd = bits >> dropped & 1;
  return (bits + under_half + is_odd) >> dropped;
}

FM_INLINE float fm_f16_to_float(fm_f16 value) {
#ifdef __CUDA_ARCH__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  const uint32_t sign = (uint32_t)(value.bits & FM_F16_SIGN) << 16;
  const int32_t magnitude = value.bits & (FM_F16_SIGN - 1);
  const uint32_t subnormal = fm_float_bits((float)magnitude * 0x1p-24F);
  const uint32_t normal = ((uint32_t)magnitude << FM_F16_DROPPED_BITS) + FM_F16_BIAS_GAP;
  uint32_t bits = magnitude < FM_F16_LEAST_NORMAL ? subnormal : normal;
  bits = magnitude == FM_F16_INFINITY ? (uint32_t)FM_F32_INFINITY : bits;
  return fm_float_of_bits(magnitude > FM_F16_INFINITY ? (uint32_t)FM_F32_NAN : sign | bits);
#endif
}

FM_INLINE fm_f16 fm_f16_from_float(float value) {
  fm_f16 narrow;
#ifdef __CUDA_ARCH__
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
#else
  const uint32_t sign = fm_float_bits(value) >> 16 & FM_F16_SIGN;
  const uint32_t magnitude = fm_float_bits(value) & FM_F32_MAGNITUDE;
  /* Floats just above 1/2 are 2^-24 apart, as f16's subnormals are, so the addition rounds. */
  const uint32_t subnormal =
      fm_float_bits(fm_float_of_bits(magnitude) + 0.5F) - fm_float_bits(0.5F);
  const uint32_t normal = fm_shift_to_nearest(magnitude - FM_F16_BIAS_GAP, FM_F16_DROPPED_BITS);
  uint32_t bits = magnitude < fm_float_bits(0x1p-14F) ? subnormal : normal;
  bits = bits > FM_F16_INFINITY ? (uint32_t)FM_F16_INFINITY : bits;
  narrow.bits = (uint16_t)(magnitude > FM_F32_INFINITY ? (uint32_t)FM_HALF_NAN : sign | bits);
#endif
  return narrow;
}

FM_INLINE float fm_bf16_to_float(fm_bf16 value) {
  return fm_float_of_bits((uint32_t)value.bits << 16);
}

FM_INLINE fm_bf16 fm_bf16_from_float(float value) {
  fm_bf16 narrow;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(value));
#else
  const uint32_t bits = fm_float_bits(value);
  const bool is_nan = (bits & FM_F32_MAGNITUDE) > FM_F32_INFINITY;
  narrow.bits = (uint16_t)(is_nan ? (uint32_t)FM_HALF_NAN : fm_shift_to_nearest(bits, 16));
#endif
  return narrow;
}

/* Rounds to odd: towards zero, and then sets the last bit if anything was lost. Rounding that float
 * to a half gives what rounding the double would, which rounding twice to nearest does not. */
FM_INLINE float fm_round_to_odd(double value) {
  const float nearest = (float)value;
  const bool is_above = nearest > value, is_below = nearest < value;
  const bool went_outwards = value > 0 ? is_above : is_below;
  return fm_float_of_bits((fm_float_bits(nearest) - went_outwards) | (is_above || is_below));
}

FM_INLINE fm_f16 fm_f16_from_double(double value) {
  return fm_f16_from_float(fm_round_to_odd(value));
}

FM_INLINE fm_bf16 fm_bf16_from_double(double value) {
  return fm_bf16_from_float(fm_round_to_odd(value));
}

#endif
