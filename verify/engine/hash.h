/* The hashes behind inputs and checksums. Stored checksums depend on them. */
#ifndef FMV_HASH_H
#define FMV_HASH_H

#include <fieldmark/api.h>

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

FM_INLINE uint64_t fmv_hash_name(const char *name, uint64_t seed) {
  return XXH3_64bits_withSeed(name, strlen(name), seed);
}

FM_INLINE uint64_t fmv_hash(uint64_t key, uint64_t a, uint64_t b) {
  uint64_t words[] = {a, b};
  return XXH3_64bits_withSeed(words, sizeof words, key);
}

#endif
