#include "reference/reference.h"

#include <math.h>

/* c = p a + q b + r, over as many inputs as there are. A lone operation is left in the inputs' own
 * precision, where it is rounded correctly. */
static void combine(const fm_arrays *arrays, int p, int q, int r) {
  int last = arrays->problem->array_count - 1;
  fm_type type = arrays->problem->array[last].type;
  int size = fm_type_size(type);
#pragma omp parallel for if (arrays->count[last] > FMV_PARALLEL)
  for (int64_t i = 0; i < arrays->count[last]; i++) {
    uint64_t a = p ? fmv_bits(arrays->in[0], size, i) : 0,
             b = q ? fmv_bits(arrays->in[1], size, i) : 0;
    if (fm_type_is_float(type)) {
      const double x = fmv_float_of(type, a), y = fmv_float_of(type, b);
      const long double c = r ? r : !q ? p * x : q == 1 ? x + y : x + (long double)q * y;
      fmv_store(arrays, last, i, c, fabs(p * x) + fabs(q * y));
    } else {
      fmv_set_bits(arrays->out[last], size, i, (uint64_t)p * a + (uint64_t)q * b + (uint64_t)r);
    }
  }
}

void fmv_stream_fill(const fm_arrays *arrays) {
  combine(arrays, 0, 0, 3);
}
void fmv_stream_scale(const fm_arrays *arrays) {
  combine(arrays, 3, 0, 0);
}
void fmv_stream_add(const fm_arrays *arrays) {
  combine(arrays, 1, 1, 0);
}
void fmv_stream_triad(const fm_arrays *arrays) {
  combine(arrays, 1, 3, 0);
}

void fmv_stream_dot(const fm_arrays *arrays) {
  fmv_sum sum = {0};
#pragma omp parallel for reduction(fmv_sum : sum) if (arrays->count[0] > FMV_PARALLEL)
  for (int64_t i = 0; i < arrays->count[0]; i++)
    fmv_sum_add(&sum, arrays->problem->array->type, arrays->in[0], arrays->in[1], i);
  fmv_sum_store(arrays, sum);
}
