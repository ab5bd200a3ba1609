/* c[i][j] is the sum over k of a[i][k] b[j][k]. Equal rows give equal sums, so each is worked out
 * once. That holds for any inputs, and is quick for the generated ones, which repeat a few rows. */
#include "reference/reference.h"

#include <math.h>

/* An input, without its repeated rows. */
typedef struct matrix {
  int64_t distinct;
  int64_t *number; /* for each row: which of the distinct ones it is */
  int64_t *row;    /* for each of those: the first row that is like it */
  double *values;  /* of those */
} matrix;

static void find_distinct_rows(const char *data, int64_t n, int64_t row_bytes, matrix *m) {
  for (int64_t row = 0; row < n; row++) {
    int64_t number = 0;
    while (number < m->distinct && memcmp(data + row * row_bytes, data + m->row[number] * row_bytes,
                                          (size_t)row_bytes) != 0)
      number++;
    if (number == m->distinct) m->row[m->distinct++] = row;
    m->number[row] = number;
  }
}

/* False without memory. Clear `m` even then. */
static bool read_matrix(const fm_arrays *arrays, int k, int64_t n, matrix *m) {
  const fm_type type = arrays->problem->array[k].type;
  const int size = fm_type_size(type);
  m->number = calloc((size_t)n, sizeof *m->number);
  m->row = calloc((size_t)n, sizeof *m->row);
  if (!m->number || !m->row) return false;
  find_distinct_rows(arrays->in[k], n, n * size, m);
  m->values = calloc((size_t)(m->distinct * n) + 1, sizeof *m->values);
  for (int64_t i = 0; m->values && i < m->distinct * n; i++) {
    const uint64_t bits = fmv_bits(arrays->in[k], size, m->row[i / n] * n + i % n);
    m->values[i] = fmv_float_of(type, bits);
  }
  return m->values;
}

static void clear_matrix(matrix *m) {
  free(m->number);
  free(m->row);
  free(m->values);
}

static double dot(const double *x, const double *y, int64_t n) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t k = 0; k < n; k++) sum += x[k] * y[k];
  return sum;
}

/* The kernel adds the first two products, and subtracts and adds the rest in turn. */
static void multiply(const fm_arrays *arrays, int64_t n, const matrix *a, const matrix *b,
                     double *sums) {
  const fm_type type = arrays->problem->array[2].type;
  const double products_left = fm_case_count(arrays->c, "products") % 2 ? 1 : 2;
#pragma omp parallel for
  for (int64_t i = 0; i < a->distinct; i++)
    for (int64_t j = 0; j < b->distinct; j++)
      sums[i * b->distinct + j] = products_left * dot(a->values + i * n, b->values + j * n, n);
#pragma omp parallel for
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < n; j++) {
      const double sum = sums[a->number[i] * b->distinct + b->number[j]];
      fmv_set_bits(arrays->out[2], fm_type_size(type), i * n + j, fmv_round_double(type, sum));
    }
}

/* Without memory it writes nothing, which fails the case. */
void fmv_machine_tensor(const fm_arrays *arrays) {
  const int64_t n = fm_case_count(arrays->c, "n");
  matrix a = {0}, b = {0};
  const bool are_read = read_matrix(arrays, 0, n, &a) && read_matrix(arrays, 1, n, &b);
  double *sums = are_read ? calloc((size_t)(a.distinct * b.distinct) + 1, sizeof *sums) : NULL;
  if (sums) multiply(arrays, n, &a, &b, sums);
  free(sums);
  clear_matrix(&a);
  clear_matrix(&b);
}
