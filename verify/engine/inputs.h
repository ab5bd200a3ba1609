#ifndef FMV_INPUTS_H
#define FMV_INPUTS_H

#include <fieldmark/kernel.h>

/* Fills a packed array. With `small_integers`, inputs from a range become -2, -1, 1 or 2, whose
 * sums are exact in any order. */
void fmv_generate(const fm_array *array, int64_t count, uint64_t seed, bool small_integers,
                  void *data);

/* Refuses loaded data that the kernel could not take safely. */
fm_status fmv_check_input(const fm_array *array, int64_t count, const void *data);

#endif
