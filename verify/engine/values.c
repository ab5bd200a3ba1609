#include "engine/values.h"

#include "engine/host_memory.h"
#include "engine/image.h"
#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Expected outputs are painted with the first byte before the reference runs. A short output may
 * rightly be nothing but that byte, so the second settles it. */
enum { UNWRITTEN = 0x6b, UNWRITTEN_AGAIN = 0x6d };

int64_t fmv_count_of(const fm_array *array) {
  int64_t count = 1;
  for (int axis = 0; axis < array->ndim; axis++)
    if (__builtin_mul_overflow(count, array->shape[axis], &count)) return 0; /* beside a zero */
  return count;
}

static int64_t bytes_of(const fm_array *array) {
  return fmv_count_of(array) * fm_type_size(array->type);
}

bool fmv_has_bound(const fm_array *array) {
  const fm_bound *bound = &array->bound;
  return array->role & FM_ROLE_OUT && fm_type_is_float(array->type) &&
         bound->ulps + bound->absolute + bound->relative > 0;
}

static bool has_magnitudes(const fm_array *array) {
  return fmv_has_bound(array) && array->bound.relative > 0;
}

static bool is_amount(double value) {
  return isfinite(value) && value >= 0;
}

static fm_status check_bound(const fm_array *array, const char *member, double value) {
  FM_REQUIRE(is_amount(value), "the bound of %s has %s = %g; it must be finite, and not negative",
             array->name, member, value);
  return FM_OK;
}

fm_status fmv_problem_check(const fm_problem *problem, const char *kernel) {
  bool has_output = false;
  for (const fm_array *array = problem->array; array < problem->array + problem->array_count;
       array++) {
    has_output |= (array->role & FM_ROLE_OUT) != 0;
    FM_TRY(check_bound(array, "ulps", array->bound.ulps));
    FM_TRY(check_bound(array, "absolute", array->bound.absolute));
    FM_TRY(check_bound(array, "relative", array->bound.relative));
  }
  FM_REQUIRE(is_amount(problem->useful_bytes) && is_amount(problem->flops),
             "%s counts %g useful bytes and %g flops; both must be finite, and not negative",
             kernel, problem->useful_bytes, problem->flops);
  FM_REQUIRE(has_output, "%s has no output to check", kernel);
  return FM_OK;
}

double fmv_values_bytes(const fm_problem *problem) {
  double total = 0;
  for (const fm_array *array = problem->array; array < problem->array + problem->array_count;
       array++) {
    const double bytes = fm_array_bytes(array);
    total += array->role == FM_ROLE_IN_PLACE ? 2 * bytes : bytes;
    if (has_magnitudes(array)) total += bytes / fm_type_size(array->type) * sizeof(double);
  }
  return total;
}

fm_status fmv_values_allocate(fmv_values *values, const fm_problem *problem) {
  for (int k = 0; k < problem->array_count; k++) {
    const fm_array *array = &problem->array[k];
    if (array->role & FM_ROLE_IN) FM_TRY(fmv_host_alloc(bytes_of(array), &values->input[k]));
    if (array->role & FM_ROLE_OUT) FM_TRY(fmv_host_alloc(bytes_of(array), &values->expected[k]));
    if (has_magnitudes(array))
      FM_TRY(fmv_host_alloc(fmv_count_of(array) * (int64_t)sizeof(double),
                            (void **)&values->magnitude[k]));
  }
  return FM_OK;
}

void fmv_values_clear(fmv_values *values, const fm_problem *problem) {
  for (int k = 0; k < problem->array_count; k++) {
    free(values->input[k]);
    free(values->expected[k]);
    free(values->magnitude[k]);
    values->input[k] = values->expected[k] = values->magnitude[k] = NULL;
  }
}

/* A negative magnitude stands for the output's own. */
static void run_reference(const fm_arrays *arrays, fm_reference reference, uint8_t paint) {
  for (int k = 0; k < arrays->problem->array_count; k++) {
    const int64_t count = arrays->count[k];
    double *magnitude = arrays->magnitude[k];
    if (arrays->out[k])
      fmv_image_paint(arrays->out[k], bytes_of(&arrays->problem->array[k]), paint);
    if (!magnitude) continue;
#pragma omp parallel for if (count > FMV_PARALLEL)
    for (int64_t i = 0; i < count; i++) magnitude[i] = -1;
  }
  reference(arrays);
}

static bool is_all(const fm_arrays *arrays, int k, uint8_t paint) {
  const int64_t bytes = bytes_of(&arrays->problem->array[k]);
  return arrays->out[k] && bytes > 0 &&
         fmv_image_first_stain(arrays->out[k], bytes, paint) == bytes;
}

static fm_status check_magnitudes(const fm_arrays *arrays, int k) {
  const fm_array *array = &arrays->problem->array[k];
  const double *magnitude = arrays->magnitude[k];
  const int64_t count = magnitude ? arrays->count[k] : 0;
  int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > FMV_PARALLEL)
  for (int64_t i = 0; i < count; i++) {
    if (isfinite(magnitude[i]) || i > first) continue;
    const uint64_t expected = fmv_bits(arrays->out[k], fm_type_size(array->type), i);
    if (isfinite(fmv_float_of(array->type, expected))) first = i;
  }
  FM_REQUIRE(!magnitude || first == count,
             "the reference gives element %" PRId64 " of %s the magnitude %g, so its bound is not "
             "finite",
             first, array->name, magnitude[first]);
  return FM_OK;
}

fm_status fmv_values_refer(fmv_values *values, const fm_problem *problem, const fm_case *c,
                           fm_reference reference) {
  int64_t count[FM_MAX_ARRAYS];
  bool is_suspect[FM_MAX_ARRAYS], has_suspect = false;
  for (int k = 0; k < problem->array_count; k++) count[k] = fmv_count_of(&problem->array[k]);
  const fm_arrays arrays = {
      c, problem, (const void *const *)values->input, values->expected, count, values->magnitude};
  run_reference(&arrays, reference, UNWRITTEN);
  for (int k = 0; k < problem->array_count; k++)
    has_suspect |= is_suspect[k] = is_all(&arrays, k, UNWRITTEN);
  if (has_suspect) run_reference(&arrays, reference, UNWRITTEN_AGAIN);
  for (int k = 0; k < problem->array_count; k++) {
    FM_REQUIRE(!is_suspect[k] || !is_all(&arrays, k, UNWRITTEN_AGAIN),
               "the reference of %s wrote nothing to its output %s", c->kernel->name,
               problem->array[k].name);
    FM_TRY(check_magnitudes(&arrays, k));
  }
  values->is_expected = true;
  return FM_OK;
}

bool fmv_looks_unwritten(uint64_t bits, int size) {
  const uint64_t painted = UNWRITTEN * UINT64_C(0x0101010101010101);
  return size >= 4 && bits == painted >> (64 - 8 * size);
}

static double spacing_at(fm_type type, double value) {
  double size = fabs(value);
  return type == FM_F32 ? (double)nextafterf((float)size, INFINITY) - size
                        : nextafter(size, INFINITY) - size;
}

double fmv_values_tolerance(const fmv_values *values, const fm_problem *problem, int array,
                            int64_t position) {
  const fm_array *a = &problem->array[array];
  if (values->is_exact || values->follows_steps || !fm_type_is_float(a->type)) return 0;
  double expected =
      fmv_float_of(a->type, fmv_bits(values->expected[array], fm_type_size(a->type), position));
  double magnitude = values->magnitude[array] ? values->magnitude[array][position] : 0;
  double tolerance =
      a->bound.absolute + a->bound.relative * (magnitude < 0 ? fabs(expected) : magnitude);
  if (a->bound.ulps > 0) tolerance += a->bound.ulps * spacing_at(a->type, expected);
  return isfinite(expected) && isfinite(tolerance) ? tolerance : 0;
}

uint64_t fmv_values_poison(const fmv_values *values, const fm_problem *problem, int array,
                           int64_t position) {
  const fm_array *a = &problem->array[array];
  const uint64_t expected = fmv_bits(values->expected[array], fm_type_size(a->type), position),
                 a_nan = UINT64_MAX;
  return fmv_has_bound(a) && !isnan(fmv_float_of(a->type, expected)) ? a_nan : ~expected;
}
