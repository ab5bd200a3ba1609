/* The scalar types. */
#ifndef FIELDMARK_TYPE_H
#define FIELDMARK_TYPE_H

#include <fieldmark/half.h>

typedef enum fm_type {
  FM_F32 = 1,
  FM_F64 = 2,
  FM_I8 = 3,
  FM_I16 = 4,
  FM_I32 = 5,
  FM_I64 = 6,
  FM_U8 = 7,
  FM_U16 = 8,
  FM_U32 = 9,
  FM_U64 = 10,
  FM_F16 = 11,
  FM_BF16 = 12
} fm_type;

/* The table of traits: each type's constant, name, C type and kind. The kind is 'f' for a float,
 * 'i' for a signed integer and 'u' for an unsigned one. */
#define FM_EACH_TYPE(DO)                                                                           \
  DO(FM_F32, f32, float, 'f')                                                                      \
  DO(FM_F64, f64, double, 'f')                                                                     \
  DO(FM_I8, i8, int8_t, 'i')                                                                       \
  DO(FM_I16, i16, int16_t, 'i')                                                                    \
  DO(FM_I32, i32, int32_t, 'i')                                                                    \
  DO(FM_I64, i64, int64_t, 'i')                                                                    \
  DO(FM_U8, u8, uint8_t, 'u')                                                                      \
  DO(FM_U16, u16, uint16_t, 'u')                                                                   \
  DO(FM_U32, u32, uint32_t, 'u')                                                                   \
  DO(FM_U64, u64, uint64_t, 'u')                                                                   \
  DO(FM_F16, f16, fm_f16, 'f')                                                                     \
  DO(FM_BF16, bf16, fm_bf16, 'f')

/* Sets of types, with one bit for each, let device code look a trait up without a branch. */
#define FM_TYPE_IF(condition, type) | ((condition) ? 1U << (type) : 0U)
#define FM_TYPE_IF_FLOAT(type, name, T, kind) FM_TYPE_IF((kind) == 'f', type)
#define FM_TYPE_IF_UNSIGNED(type, name, T, kind) FM_TYPE_IF((kind) == 'u', type)
#define FM_TYPE_ALWAYS(type, name, T, kind) FM_TYPE_IF(true, type)
#define FM_TYPE_SIZE_DIGIT(type, name, T, kind) | (uint64_t)sizeof(T) << 4 * (type)

FM_INLINE bool fm_type_is_valid(fm_type type) {
  return (unsigned)type < 32 && (0U FM_EACH_TYPE(FM_TYPE_ALWAYS)) >> type & 1;
}

/* Bytes in one scalar of a valid type. */
FM_INLINE int fm_type_size(fm_type type) {
  return (int)((UINT64_C(0) FM_EACH_TYPE(FM_TYPE_SIZE_DIGIT)) >> 4 * ((unsigned)type & 15) & 15);
}

FM_INLINE bool fm_type_is_float(fm_type type) {
  return (0U FM_EACH_TYPE(FM_TYPE_IF_FLOAT)) >> ((unsigned)type & 31) & 1;
}

FM_INLINE bool fm_type_is_unsigned(fm_type type) {
  return (0U FM_EACH_TYPE(FM_TYPE_IF_UNSIGNED)) >> ((unsigned)type & 31) & 1;
}

FM_CONSTEXPR bool fm_type_is_half(fm_type type) {
  return type == FM_F16 || type == FM_BF16;
}

/* The type that kernels compute in for values stored as `type`: f32 for a half, else that type. */
FM_CONSTEXPR fm_type fm_compute_type(fm_type type) {
  return fm_type_is_half(type) ? FM_F32 : type;
}

/* "f32", "u8" and so on; "invalid" if `type` is not a type. */
FM_API const char *fm_type_name(fm_type type);

#endif
