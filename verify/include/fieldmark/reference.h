/* Pairs a kernel with the reference that it is checked against. */
#ifndef FIELDMARK_REFERENCE_H
#define FIELDMARK_REFERENCE_H

#include <fieldmark/kernel.h>

/* A case's arrays, by position, each whole and packed in C order. An in-place array has both an
 * input and an output. */
typedef struct fm_arrays {
  const fm_case *c;
  const fm_problem *problem;
  const void *const *in;
  void *const *out;
  const int64_t *count; /* of scalars */
  /* For each float output with a relative bound: what the bound is relative to, such as the sum of
   * the magnitudes of the terms. A value that is left alone stands for the output's own. */
  double *const *magnitude;
} fm_arrays;

/* The obvious loop, in higher precision where it rounds, sharing no code with the kernel. */
typedef void (*fm_reference)(const fm_arrays *arrays);

typedef struct fm_checked_kernel {
  const fm_kernel *kernel;
  fm_reference reference;
} fm_checked_kernel;

/* fieldmark's own kernels. */
FM_API const fm_checked_kernel *fm_catalogue(int *count);

#endif
