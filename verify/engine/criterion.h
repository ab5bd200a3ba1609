/* Whether a scalar is near enough to the expected one, on the host or on a GPU. */
#ifndef FMV_CRITERION_H
#define FMV_CRITERION_H

#include "bits.h"

#include <fieldmark/kernel.h>

#include <math.h>

typedef struct fmv_criterion {
  fm_type type;
  bool has_bound;     /* whether it is a float that need not always match bit for bit */
  bool takes_any_nan; /* for a NaN */
  fm_bound bound;     /* zero where these values must match all the same */
} fmv_criterion;

FM_INLINE double fmv_spacing_at(fm_type type, double value) {
  const double size = fabs(value);
  return type == FM_F32 ? (double)nextafterf((float)size, INFINITY) - size
                        : nextafter(size, (double)INFINITY) - size;
}

/* How far a float may be from its expected value. A negative magnitude stands for its own. */
FM_INLINE double fmv_tolerance(const fmv_criterion *c, uint64_t expected_bits, double magnitude) {
  if (!c->has_bound) return 0;
  const double expected = fmv_float_of(c->type, expected_bits);
  double tolerance =
      c->bound.absolute + c->bound.relative * (magnitude < 0 ? fabs(expected) : magnitude);
  if (c->bound.ulps > 0) tolerance += c->bound.ulps * fmv_spacing_at(c->type, expected);
  return isfinite(expected) && isfinite(tolerance) ? tolerance : 0;
}

FM_INLINE double fmv_error(fm_type type, uint64_t bits, uint64_t expected) {
  if (fm_type_is_float(type)) return fabs(fmv_float_of(type, bits) - fmv_float_of(type, expected));
  const uint64_t a = fmv_extend(type, bits), b = fmv_extend(type, expected);
  const bool is_above = fm_type_is_unsigned(type) ? a > b : (int64_t)a > (int64_t)b;
  return (double)(is_above ? a - b : b - a);
}

/* For bits that differ from the expected ones by `error`. */
FM_INLINE bool fmv_passes(const fmv_criterion *c, uint64_t bits, uint64_t expected, double error,
                          double magnitude) {
  if (c->takes_any_nan && isnan(fmv_float_of(c->type, bits)) &&
      isnan(fmv_float_of(c->type, expected)))
    return true;
  return c->has_bound && error <= fmv_tolerance(c, expected, magnitude);
}

/* What an output holds before a call: never a value that would pass. */
FM_INLINE uint64_t fmv_poison_for(const fmv_criterion *c, uint64_t expected) {
  const uint64_t a_nan = UINT64_MAX;
  return c->has_bound && !isnan(fmv_float_of(c->type, expected)) ? a_nan : ~expected;
}

#endif
