#include "sort/kernels.h"

FM_INLINE void *key_at(const fm_slot *keys, int64_t i) {
  return fm_slot_at(keys, FM_ADDRESS_TILED, i, 0, 0, 0);
}

FM_INLINE uint64_t bits_of_key(const fm_slot *keys, int64_t i) {
  const void *key = key_at(keys, i);
  const int size = fm_type_size(keys->type);
  if (size == 1) return *(const uint8_t *)key;
  if (size == 2) return *(const uint16_t *)key;
  return fmi_word_load(key, size, 0);
}

/* The codes of floats lie above and below that of zero, by their magnitudes. Both zeros share one
 * code, and so do all NaNs. */
FM_INLINE uint64_t code_of_nan(const fmi_coding *coding) {
  return coding->sign + coding->infinity + 1;
}

FM_INLINE uint64_t code_of_float(const fmi_coding *coding, uint64_t bits) {
  const uint64_t magnitude = bits & ~coding->sign;
  if (magnitude > coding->infinity) return code_of_nan(coding);
  return bits & coding->sign ? coding->sign - magnitude : coding->sign + magnitude;
}

/* Where floats share a code, the key itself tells which it was. */
FM_INLINE uint64_t float_of_code(const fmi_coding *coding, uint64_t code, int64_t i) {
  const uint64_t sign = coding->sign;
  if (code == sign || code == code_of_nan(coding))
    return bits_of_key(&coding->keys,
                       (int64_t)fmi_word_load(coding->indices, coding->index_size, i));
  return code > sign ? code - sign : (sign - code) | sign;
}

FM_ELEMENT_KERNEL(fmi_encode_keys, fmi_coding, it, coding) {
  const int64_t i = it.index;
  if (coding->codes) {
    const uint64_t bits = bits_of_key(&coding->keys, i);
    const uint64_t code = coding->infinity ? code_of_float(coding, bits) : bits ^ coding->sign;
    fmi_word_store(coding->codes, coding->code_size, i, code);
  }
  if (coding->indices) fmi_word_store(coding->indices, coding->index_size, i, (uint64_t)i);
}

FM_ELEMENT_KERNEL(fmi_decode_keys, fmi_coding, it, coding) {
  const uint64_t code = fmi_word_load(coding->codes, coding->code_size, it.index);
  const uint64_t bits =
      coding->infinity ? float_of_code(coding, code, it.index) : code ^ coding->sign;
  void *key = key_at(&coding->sorted, it.index);
  const int size = fm_type_size(coding->sorted.type);
  if (size == 1)
    *(uint8_t *)key = (uint8_t)bits;
  else if (size == 2)
    *(uint16_t *)key = (uint16_t)bits;
  else
    fmi_word_store(key, size, 0, bits);
}
