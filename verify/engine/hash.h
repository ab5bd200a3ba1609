/* The hash behind inputs and checksums: XXH3 with a seed, of two 64-bit words. Stored checksums
 * depend on it. It is spelled out here so that a GPU can compute it too. */
#ifndef FMV_HASH_H
#define FMV_HASH_H

#include <fieldmark/api.h>

/* What XXH3 makes of a seed, for each of the two words. */
typedef struct fmv_key {
  uint64_t first, second;
} fmv_key;

FM_EXTERN fmv_key fmv_key_of_seed(uint64_t seed);

/* The key whose seed is the XXH3 of a name. */
FM_EXTERN fmv_key fmv_key_of_name(const char *name, uint64_t seed);

/* XXH3 of any bytes. */
FM_EXTERN uint64_t fmv_hash_bytes(const void *data, size_t bytes, uint64_t seed);

FM_INLINE uint64_t fmv_reverse_bytes(uint64_t x) {
  const uint64_t even_bytes = UINT64_C(0x00ff00ff00ff00ff), even_pairs = UINT64_C(0xffff0000ffff);
  x = (x & even_bytes) << 8 | (x >> 8 & even_bytes);
  x = (x & even_pairs) << 16 | (x >> 16 & even_pairs);
  return x << 32 | x >> 32;
}

FM_INLINE uint64_t fmv_hash(fmv_key key, uint64_t first, uint64_t second) {
  const uint64_t a = first ^ key.first, b = second ^ key.second, length = 2 * sizeof a;
  const __uint128_t product = (__uint128_t)a * b;
  uint64_t mixed = length + fmv_reverse_bytes(a) + b + (uint64_t)(product ^ product >> 64);
  mixed = (mixed ^ mixed >> 37) * UINT64_C(0x165667919e3779f9);
  return mixed ^ mixed >> 32;
}

#endif
