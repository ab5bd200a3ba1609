/* How both back ends convert and move single scalars. */
#ifndef FMI_CONVERT_H
#define FMI_CONVERT_H

#include <fieldmark/scalar.h>

/* The unsigned type of the same size. A scalar that is moved or compared as that keeps every bit,
 * also of a NaN. */
FM_INLINE fm_type fmi_bits_type(fm_type type) {
  const int size = fm_type_size(type);
  return size == 8 ? FM_U64 : size == 4 ? FM_U32 : size == 2 ? FM_U16 : FM_U8;
}

/* For f32, f16 and bf16. */
FM_INLINE float fmi_float_load(fm_type type, const void *at) {
  return type == FM_F32 ? *(const float *)at : fm_half_load(type, at);
}

FM_INLINE void fmi_float_store(fm_type type, void *at, float value) {
  if (type == FM_F32)
    *(float *)at = value;
  else
    fm_half_store(type, at, value);
}

/* Among those three, values go through a float and not an fm_scalar. That is faster, and leaves
 * alone the signalling NaN of a bf16, which a double would quiet. */
FM_CONSTEXPR bool fmi_converts_in_float(fm_type to, fm_type from) {
  return fm_compute_type(to) == FM_F32 && fm_compute_type(from) == FM_F32;
}

/* By the rules of fm_convert, between two different types. */
FM_INLINE void fmi_convert_scalar(fm_type to, void *dst, fm_type from, const void *src) {
  if (fmi_converts_in_float(to, from))
    fmi_float_store(to, dst, fmi_float_load(from, src));
  else
    fm_scalar_store(to, dst, from, fm_scalar_load(from, src));
}

#endif
