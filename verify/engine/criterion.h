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

/* What the reference says of one scalar. */
typedef struct fmv_expectation {
  uint64_t bits;
  double magnitude; /* a negative one stands for the scalar's own */
  double unrounded; /* the f32 that a half was rounded from, or NaN */
} fmv_expectation;

/* Either array may be NULL. */
FM_INLINE fmv_expectation fmv_expectation_at(uint64_t bits, const double *magnitudes,
                                             const float *unrounded, int64_t place) {
  const fmv_expectation expected = {bits, magnitudes ? magnitudes[place] : 0,
                                    unrounded ? unrounded[place] : NAN};
  return expected;
}

FM_INLINE double fmv_spacing_at(fm_type type, double value) {
  const double size = fabs(value);
  return fmv_float_of(type, fmv_next_above(type, fmv_round_double(type, size))) - size;
}

/* How far a float may be from its expected value; for a half, before it is rounded, if the
 * reference has given that value. */
FM_INLINE double fmv_tolerance(const fmv_criterion *c, fmv_expectation expected) {
  if (!c->has_bound) return 0;
  const bool is_unrounded = !isnan(expected.unrounded);
  const double value = is_unrounded ? expected.unrounded : fmv_float_of(c->type, expected.bits);
  const double magnitude = expected.magnitude < 0 ? fabs(value) : expected.magnitude;
  double tolerance = c->bound.absolute + c->bound.relative * magnitude;
  if (c->bound.ulps > 0)
    tolerance += c->bound.ulps * fmv_spacing_at(is_unrounded ? FM_F32 : c->type, value);
  return isfinite(value) && isfinite(tolerance) ? tolerance : 0;
}

FM_INLINE double fmv_error(fm_type type, uint64_t bits, uint64_t expected) {
  if (fm_type_is_float(type)) return fabs(fmv_float_of(type, bits) - fmv_float_of(type, expected));
  const uint64_t a = fmv_extend(type, bits), b = fmv_extend(type, expected);
  const bool is_above = fm_type_is_unsigned(type) ? a > b : (int64_t)a > (int64_t)b;
  return (double)(is_above ? a - b : b - a);
}

/* For bits that differ from the expected ones. Rounding keeps the order of values, so the halves
 * that a value within the bound can round to are those between the roundings of its two ends. */
FM_INLINE bool fmv_passes(const fmv_criterion *c, uint64_t bits, fmv_expectation expected) {
  if (!fm_type_is_float(c->type)) return false;
  const double value = fmv_float_of(c->type, bits), right = fmv_float_of(c->type, expected.bits);
  if (c->takes_any_nan && isnan(value) && isnan(right)) return true;
  if (!c->has_bound) return false;
  const double tolerance = fmv_tolerance(c, expected);
  if (isnan(expected.unrounded)) return fabs(value - right) <= tolerance;
  const uint64_t least = fmv_half_bits(c->type, expected.unrounded - tolerance);
  const uint64_t most = fmv_half_bits(c->type, expected.unrounded + tolerance);
  return value >= fmv_half_value(c->type, least) && value <= fmv_half_value(c->type, most);
}

/* What an output holds before a call: never a value that would pass. */
FM_INLINE uint64_t fmv_poison_for(const fmv_criterion *c, uint64_t expected) {
  const uint64_t a_nan = UINT64_MAX;
  return c->has_bound && !isnan(fmv_float_of(c->type, expected)) ? a_nan : ~expected;
}

#endif
