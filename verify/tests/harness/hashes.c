/* Stored checksums rest on XXH3, which the checker spells out for itself. */
#include "engine/hash.h"

#include "fixture.h"

TEST(the_hash_of_two_words_is_xxh3s) {
  uint64_t words[] = {0, 0};
  for (uint64_t seed = 0, round = 0; round < 1000; round++) {
    const uint64_t hash = fmv_hash_bytes(words, sizeof words, seed);
    assert_int_equal(fmv_hash(fmv_key_of_seed(seed), words[0], words[1]), hash);
    seed = words[0];
    words[0] = words[1];
    words[1] = hash;
  }
}

GROUP(hashes, CASE(the_hash_of_two_words_is_xxh3s))
