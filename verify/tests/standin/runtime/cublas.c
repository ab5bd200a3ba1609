/* cuBLAS's matrix product, in the one form that fieldmark asks for. Sums are rounded to the
 * output's type and tf32 inputs are cut short, so inputs that are too large give wrong results here
 * too. */
#include "cluster.h"
#include "devices.h"
#include "kernels.h"

#include <library_types.h>
#include <math.h>
#include <string.h>

/* The values of cuBLAS's enums. */
enum { SUCCESS = 0, EXECUTION_FAILED = 13, AS_IS = 0, TRANSPOSED = 1 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_TF32 = 77 };

enum { SLIPPING_PRODUCT = 3, BITS_THAT_TF32_LACKS = (1 << 13) - 1 };

typedef struct handle {
  cudaStream_t stream;
  int device;
  bool are_scalars_on_device;
  int64_t products;
} handle;

/* Matrices are stored by columns. */
typedef struct product {
  int n;
  const void *a, *b;
  void *c;
  cudaDataType input;
  double alpha, beta;
  bool is_wrong;
} product;

FMS_LOADED int cublasCreate_v2(handle **made) {
  if (fms_open_current() != cudaSuccess) return EXECUTION_FAILED;
  *made = fms_new(sizeof **made);
  (*made)->device = fms_current_device();
  return SUCCESS;
}

FMS_LOADED int cublasSetStream_v2(handle *h, cudaStream_t stream) {
  h->stream = stream;
  return SUCCESS;
}

FMS_LOADED int cublasSetPointerMode_v2(handle *h, int mode) {
  h->are_scalars_on_device = mode;
  return SUCCESS;
}

static float float_of(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

/* An f16's exponent and fraction, put into an f32, give its value over 2^112. */
static double element(cudaDataType type, const void *data, int i) {
  if (type == CUDA_R_64F) return ((const double *)data)[i];
  if (type == CUDA_R_32F)
    return float_of(((const uint32_t *)data)[i] & ~(uint32_t)BITS_THAT_TF32_LACKS);
  const uint32_t bits = ((const uint16_t *)data)[i];
  if (type == CUDA_R_16BF) return float_of(bits << 16);
  return 0x1p112 * float_of((bits & 0x8000) << 16 | (bits & 0x7fff) << 13);
}

static bool run_product(fms_task *task) {
  const product *p = (const product *)task->arguments;
  const int n = p->n;
  const bool is_wide = p->input == CUDA_R_64F;
  for (int i = 0; i < n * n; i++) {
    double sum = 0;
    if (p->beta != 0) sum = p->beta * (is_wide ? ((double *)p->c)[i] : ((float *)p->c)[i]);
    for (int k = 0; k < n; k++) {
      sum += p->alpha * element(p->input, p->a, i % n * n + k) *
             element(p->input, p->b, i / n * n + k);
      if (!is_wide) sum = (float)sum;
    }
    if (p->is_wrong && i == n * n - 1) sum += p->alpha;
    if (is_wide)
      ((double *)p->c)[i] = sum;
    else
      ((float *)p->c)[i] = (float)sum;
  }
  return true;
}

static bool uses_tensor_cores(cudaDataType input, cudaDataType output, int compute) {
  if (input == CUDA_R_64F) return output == CUDA_R_64F && compute == COMPUTE_64F;
  return output == CUDA_R_32F && compute == (input == CUDA_R_32F ? COMPUTE_TF32 : COMPUTE_32F);
}

static double scalar_of(cudaDataType type, const void *scalar) {
  return type == CUDA_R_64F ? *(const double *)scalar : *(const float *)scalar;
}

FMS_LOADED int cublasGemmEx(handle *h, int a_form, int b_form, int m, int n, int k,
                            const void *alpha, const void *a, cudaDataType a_type, int a_pitch,
                            const void *b, cudaDataType b_type, int b_pitch, const void *beta,
                            void *c, cudaDataType c_type, int c_pitch, int compute, int algorithm) {
  (void)algorithm;
  fms_require_current(__func__, "a handle", h->device);
  const bool is_square = m == n && k == n && a_pitch == n && b_pitch == n && c_pitch == n;
  if (!is_square || a_form != TRANSPOSED || b_form != AS_IS || h->are_scalars_on_device)
    fms_fault("the stand-in's cuBLAS takes a^T b of packed squares, with scalars on the host");
  if (a_type != b_type || !uses_tensor_cores(a_type, c_type, compute))
    fms_fault("%s was given types that are not for the tensor cores", __func__);
  fms_require_not_pageable(__func__, a);
  fms_require_not_pageable(__func__, b);
  fms_require_not_pageable(__func__, c);
  const bool slips = ++h->products == SLIPPING_PRODUCT && fms_cluster.cublas == FMS_CUBLAS_SLIPS;
  const product p = {n,
                     a,
                     b,
                     c,
                     a_type,
                     scalar_of(c_type, alpha),
                     scalar_of(c_type, beta),
                     .is_wrong = slips || fms_cluster.cublas == FMS_CUBLAS_ERRS};
  return FMS_LAUNCH(__func__, h->stream, run_product, p) == cudaSuccess ? SUCCESS
                                                                        : EXECUTION_FAILED;
}
