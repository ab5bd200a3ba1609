#include "engine/hash.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* For 9 to 16 bytes, XXH3 takes these words of its secret, two for each word of the input. */
enum { FIRST_SECRET_WORD = 3 };

fmv_key fmv_key_of_seed(uint64_t seed) {
  uint64_t secret[4];
  memcpy(secret, XXH3_kSecret + FIRST_SECRET_WORD * sizeof *secret, sizeof secret);
  return (fmv_key){(secret[0] ^ secret[1]) + seed, (secret[2] ^ secret[3]) - seed};
}

fmv_key fmv_key_of_name(const char *name, uint64_t seed) {
  return fmv_key_of_seed(fmv_hash_bytes(name, strlen(name), seed));
}

uint64_t fmv_hash_bytes(const void *data, size_t bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(data, bytes, seed);
}
