#include "reference/reference.h"

#include <math.h>

static int size_of(const fm_arrays *arrays, int k) {
  return fm_type_size(arrays->problem->array[k].type);
}

static int64_t components_of(const fm_arrays *arrays, int k) {
  return arrays->problem->array[k].shape[1] * arrays->problem->array[k].shape[2];
}

typedef enum pattern { FILL, GATHER, SCATTER } pattern;

static void move_elements(const fm_arrays *arrays, pattern how) {
  int entries = arrays->problem->array_count / 2;
  int64_t n = arrays->problem->array[entries].shape[0];
  const int64_t *index = how == FILL ? NULL : arrays->in[arrays->problem->array_count - 1];
  for (int k = 0; k < entries; k++) {
    int64_t bytes = components_of(arrays, k) * size_of(arrays, k);
#pragma omp parallel for if (n > FMV_PARALLEL)
    for (int64_t i = 0; i < n; i++) {
      int64_t to = how == SCATTER ? index[i] : i, from = how == FILL     ? 0
                                                         : how == GATHER ? index[i]
                                                                         : i;
      memcpy((char *)arrays->out[entries + k] + to * bytes,
             (const char *)arrays->in[k] + from * bytes, (size_t)bytes);
    }
  }
}

void fmv_field_fill(const fm_arrays *arrays) {
  move_elements(arrays, FILL);
}
void fmv_field_gather(const fm_arrays *arrays) {
  move_elements(arrays, GATHER);
}
void fmv_field_scatter(const fm_arrays *arrays) {
  move_elements(arrays, SCATTER);
}

void fmv_field_integrate(const fm_arrays *arrays) {
  const double dt = 1.0 / 8;
  const float *m = arrays->in[0], *x = arrays->in[1], *v = arrays->in[2], *f = arrays->in[3];
  float *new_x = arrays->out[1], *new_v = arrays->out[2];
#pragma omp parallel for if (arrays->count[1] > FMV_PARALLEL)
  for (int64_t i = 0; i < arrays->count[1]; i++) {
    double change = dt * f[i] / m[i / 3], velocity = v[i] + change;
    new_v[i] = (float)velocity;
    new_x[i] = (float)(x[i] + dt * velocity);
    arrays->magnitude[2][i] = fabsf(v[i]) + fabs(change);
    arrays->magnitude[1][i] = fabsf(x[i]) + dt * arrays->magnitude[2][i];
  }
}

/* Every element is updated once, so the order of access does not show in the result. */
void fmv_field_update(const fm_arrays *arrays) {
  int entries = arrays->problem->array_count - fm_case_is(arrays->c, "access", "random");
  int64_t n = arrays->problem->array->shape[0];
  bool read[FM_MAX_ENTRIES];
  fm_case_entries(arrays->c, "read", entries, read);
#pragma omp parallel for if (n > FMV_PARALLEL)
  for (int64_t i = 0; i < n; i++) {
    uint64_t sum = 0;
    for (int k = 0; k < entries; k++) {
      int64_t rows = arrays->problem->array[k].shape[1],
              columns = arrays->problem->array[k].shape[2];
      for (int64_t column = 0; read[k] && column < columns; column++)
        for (int64_t row = 0; row < rows; row++)
          sum = 31 * sum +
                fmv_bits(arrays->in[k], size_of(arrays, k), (i * rows + row) * columns + column);
    }
    for (int k = 0; k < entries; k++)
      for (int64_t at = i * components_of(arrays, k);
           arrays->out[k] && at < (i + 1) * components_of(arrays, k); at++)
        fmv_set_bits(arrays->out[k], size_of(arrays, k), at,
                     fmv_bits(arrays->in[k], size_of(arrays, k), at) + sum);
  }
}
