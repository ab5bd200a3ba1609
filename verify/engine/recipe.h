/* A recipe gives any scalar of an input from its position, on the host or on a GPU. */
#ifndef FMV_RECIPE_H
#define FMV_RECIPE_H

#include "bits.h"
#include "engine/hash.h"

#include <fieldmark/kernel.h>

#include <math.h>

typedef enum fmv_draw {
  FMV_PLAIN,
  /* Inputs from a range become -2, -1, 1 or 2, whose sums are exact in any order. */
  FMV_SMALL_INTEGERS,
  /* Other values than the plain ones, but for a few at each end. A kernel that looks at those to
   * see whether anything has changed is then wrong. */
  FMV_LOOKALIKE
} fmv_draw;

typedef struct fmv_recipe {
  fm_input input;
  fm_type type;
  bool takes_small_integers;
  int half_bits; /* of a position, for a permutation */
  double low, high;
  int64_t count, alike; /* the second is how many scalars at each end take the plain key */
  fmv_key key, plain_key;
} fmv_recipe;

/* The seed behind most of a draw's values. */
FM_INLINE uint64_t fmv_seed_of(uint64_t seed, fmv_draw draw) {
  return draw == FMV_LOOKALIKE ? ~seed : seed;
}

/* `count` is the array's. */
FM_EXTERN fmv_recipe fmv_recipe_of(const fm_array *array, int64_t count, uint64_t seed,
                                   fmv_draw draw);

/* Writes the scalars [first, first + count), on this thread. */
FM_EXTERN void fmv_recipe_fill(const fmv_recipe *recipe, int64_t first, int64_t count, void *data);

/* A Feistel network permutes the next even power of two; it is repeated until it lands in range. */
FM_INLINE uint64_t fmv_recipe_permute(const fmv_recipe *r, uint64_t i) {
  const uint64_t rounds = 4, mask = (UINT64_C(1) << r->half_bits) - 1;
  do {
    for (uint64_t round = 0; round < rounds; round++) {
      const uint64_t low = i & mask, high = i >> r->half_bits;
      i = low << r->half_bits | ((high ^ fmv_hash(r->key, low, round)) & mask);
    }
  } while (i >= (uint64_t)r->count);
  return i;
}

FM_INLINE uint64_t fmv_recipe_in_range(const fmv_recipe *r, uint64_t random) {
  const double value = r->low + (r->high - r->low) * (double)(int64_t)(random >> 11) * 0x1p-53;
  const uint64_t bits = fmv_round_double(r->type, value);
  return fmv_float_of(r->type, bits) < r->high ? bits : fmv_round_double(r->type, r->low);
}

FM_INLINE uint64_t fmv_recipe_at_any_scale(fm_type type, uint64_t random, uint64_t choice) {
  const int least_exponent = -8;
  const uint64_t exponents = type == FM_F16 ? 23 : 80, is_negative = choice & 1,
                 scale = choice >> 1;
  if (!fm_type_is_float(type)) return (random >> scale % 64) ^ (0 - is_negative);
  const double value =
      ldexp(1 + (double)(random >> 12) * 0x1p-52, least_exponent + (int)(scale % exponents));
  return fmv_round_double(type, is_negative ? -value : value);
}

/* A value with a short fraction often lies halfway between two halves. Its neighbours in a wider
 * type show a conversion that rounds twice. */
FM_INLINE uint64_t fmv_recipe_near_a_tie(fm_type type, uint64_t random, uint64_t choice) {
  const int least_exponent = -27, exponents = 44, most_fraction_bits = 23;
  const int fraction_bits = 1 + (uint16_t)choice % most_fraction_bits;
  const int exponent = least_exponent + (uint16_t)(choice >> 16) % exponents;
  const int nudge = fm_type_is_half(type) ? 0 : (uint16_t)(choice >> 32) % 3 - 1;
  const double fraction = ldexp((double)(random >> (64 - fraction_bits)), -fraction_bits);
  const double size = ldexp(1 + fraction, exponent);
  return fmv_round_double(type, choice >> 63 ? -size : size) + (uint64_t)nudge;
}

/* The scalar is in the low bits. The others may be anything. */
FM_INLINE uint64_t fmv_recipe_bits(const fmv_recipe *r, int64_t position) {
  const uint64_t i = (uint64_t)position;
  if (r->input == FM_INPUT_PERMUTATION) return fmv_recipe_permute(r, i);
  const bool is_at_an_end = position < r->alike || position >= r->count - r->alike;
  const fmv_key key = is_at_an_end ? r->plain_key : r->key;
  const uint64_t random = fmv_hash(key, i, 0);
  if (r->input == FM_INPUT_WIDE)
    return fmv_recipe_at_any_scale(r->type, random, fmv_hash(key, i, 1));
  if (r->input == FM_INPUT_ONE_BYTE) return (random & 0xff) * FMV_EVERY_BYTE;
  if (r->input == FM_INPUT_BITS || !fm_type_is_float(r->type)) return random;
  if (r->input == FM_INPUT_TIES) return fmv_recipe_near_a_tie(r->type, random, fmv_hash(key, i, 1));
  if (!r->takes_small_integers) return fmv_recipe_in_range(r, random);
  return fmv_round_double(r->type, (random & 1 ? -1 : 1) * (random & 2 ? 2 : 1));
}

#endif
