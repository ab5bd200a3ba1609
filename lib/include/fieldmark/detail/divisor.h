/* Division by a number that is fixed for a launch. The library makes the divisors. */
#ifndef FIELDMARK_DETAIL_DIVISOR_H
#define FIELDMARK_DETAIL_DIVISOR_H

#include <fieldmark/api.h>

/* Divides numbers below 2^31 by a multiplication and a shift. With l = ceil(log2 d) and
 * m = ceil(2^(31+l) / d), m * d exceeds 2^(31+l) by less than 2^l: too little to reach the next
 * quotient. */
typedef struct fm_divisor {
  uint32_t value, multiplier, shift;
} fm_divisor;

/* Replaces `*number` by its quotient and returns the remainder. */
FM_INLINE uint32_t fm_divide(uint32_t *number, fm_divisor by) {
  uint32_t quotient = (uint32_t)((uint64_t)*number * by.multiplier >> by.shift);
  uint32_t remainder = *number - quotient * by.value;
  *number = quotient;
  return remainder;
}

#endif
