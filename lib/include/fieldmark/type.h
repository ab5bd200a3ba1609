/* The scalar types. */
#ifndef FIELDMARK_TYPE_H
#define FIELDMARK_TYPE_H

#include <fieldmark/api.h>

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
  FM_U64 = 10
} fm_type;

FM_INLINE bool fm_type_is_valid(fm_type type) {
  return type >= FM_F32 && type <= FM_U64;
}

/* Bytes in one scalar of a valid type. */
FM_INLINE int fm_type_size(fm_type type) {
  return type == FM_F32 ? 4 : type == FM_F64 ? 8 : 1 << (((unsigned)type - FM_I8) & 3);
}

FM_INLINE bool fm_type_is_float(fm_type type) {
  return type == FM_F32 || type == FM_F64;
}

FM_INLINE bool fm_type_is_unsigned(fm_type type) {
  return type >= FM_U8;
}

/* "f32", "u8" and so on; "invalid" if `type` is not a type. */
FM_API const char *fm_type_name(fm_type type);

#endif
