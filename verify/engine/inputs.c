#include "engine/inputs.h"

#include "engine/hash.h"
#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { FEISTEL_ROUNDS = 4, LEAST_EXPONENT = -8, EXPONENTS = 80, MOST_ALIKE = 64 };

/* A Feistel network permutes the next even power of two; it is repeated until it lands in range. */
static uint64_t permute(uint64_t key, uint64_t i, uint64_t count) {
  int half = count > 2 ? (65 - __builtin_clzll(count - 1)) / 2 : 1;
  uint64_t mask = (UINT64_C(1) << half) - 1;
  do {
    for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++)
      i = (i & mask) << half | ((i >> half ^ fmv_hash(key, i & mask, round)) & mask);
  } while (i >= count);
  return i;
}

static uint64_t in_range(const fm_array *array, uint64_t random) {
  double value = array->low + (array->high - array->low) * (double)(random >> 11) * 0x1p-53;
  uint64_t bits = fmv_round(array->type, value);
  return fmv_float_of(array->type, bits) < array->high ? bits : fmv_round(array->type, array->low);
}

static uint64_t at_any_scale(fm_type type, uint64_t random, uint64_t choice) {
  if (!fm_type_is_float(type)) return (random >> (choice >> 1) % 64) ^ -(choice & 1);
  double value = ldexp(1 + (double)(random >> 12) * 0x1p-52,
                       LEAST_EXPONENT + (int)((choice >> 1) % EXPONENTS));
  return fmv_round(type, choice & 1 ? -value : value);
}

FM_INLINE uint64_t input_at(const fm_array *array, uint64_t key, uint64_t i, uint64_t count,
                            bool small_integers) {
  if (array->input == FM_INPUT_PERMUTATION) return permute(key, i, count);
  uint64_t random = fmv_hash(key, i, 0);
  if (array->input == FM_INPUT_WIDE) return at_any_scale(array->type, random, fmv_hash(key, i, 1));
  if (array->input == FM_INPUT_ONE_BYTE) return (random & 0xff) * UINT64_C(0x0101010101010101);
  if (array->input == FM_INPUT_BITS || !fm_type_is_float(array->type)) return random;
  if (small_integers) return fmv_round(array->type, (random & 1 ? -1 : 1) * (random & 2 ? 2 : 1));
  return in_range(array, random);
}

/* How many scalars at each end are the plain ones. Parts of two permutations make none. */
static int64_t count_alike(const fm_array *array, int64_t count, fmv_draw draw) {
  if (draw != FMV_LOOKALIKE || array->input == FM_INPUT_PERMUTATION) return 0;
  return count / 4 < MOST_ALIKE ? count / 4 : MOST_ALIKE;
}

void fmv_generate(const fm_array *array, int64_t count, uint64_t seed, fmv_draw draw, void *data) {
  const fm_array own = *array;
  const uint64_t plain_key = fmv_hash_name(own.name, seed),
                 drawn_key = fmv_hash_name(own.name, fmv_seed_of(seed, draw));
  const int64_t alike = count_alike(array, count, draw);
  const bool small_integers = draw == FMV_SMALL_INTEGERS;
  const int size = fm_type_size(own.type);
#pragma omp parallel for firstprivate(own) if (count > FMV_PARALLEL)
  for (int64_t i = 0; i < count; i++) {
    const uint64_t key = i < alike || i >= count - alike ? plain_key : drawn_key;
    fmv_set_bits(data, size, i, input_at(&own, key, (uint64_t)i, (uint64_t)count, small_integers));
  }
}

fm_status fmv_check_input(const fm_array *array, int64_t count, const void *data) {
  if (array->input != FM_INPUT_PERMUTATION) return FM_OK;
  bool *seen = calloc((size_t)count + 1, sizeof *seen);
  if (!seen) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  int64_t i = 0;
  for (; i < count; i++) {
    uint64_t index = fmv_bits(data, fm_type_size(array->type), i);
    if (index >= (uint64_t)count || seen[index]) break;
    seen[index] = true;
  }
  free(seen);
  FM_REQUIRE(i == count,
             "%s must hold each of 0 to %" PRId64 " once; element %" PRId64
             " is repeated or out of range",
             array->name, count - 1, i);
  return FM_OK;
}
