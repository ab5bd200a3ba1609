#ifndef FMV_INPUTS_H
#define FMV_INPUTS_H

#include <fieldmark/kernel.h>

typedef enum fmv_draw {
  FMV_PLAIN,
  /* Inputs from a range become -2, -1, 1 or 2, whose sums are exact in any order. */
  FMV_SMALL_INTEGERS,
  /* Other values than the plain ones, but for a few at each end. A kernel that looks at those to
   * see whether anything has changed is then wrong. */
  FMV_LOOKALIKE
} fmv_draw;

/* The seed behind most of a draw's values. */
FM_INLINE uint64_t fmv_seed_of(uint64_t seed, fmv_draw draw) {
  return draw == FMV_LOOKALIKE ? ~seed : seed;
}

/* Fills a packed array. */
void fmv_generate(const fm_array *array, int64_t count, uint64_t seed, fmv_draw draw, void *data);

/* Refuses loaded data that the kernel could not take safely. */
fm_status fmv_check_input(const fm_array *array, int64_t count, const void *data);

#endif
