/* cuBLAS, loaded on first use so that the program runs without it. */
#include "baseline/baseline.h"
#include "baseline/symbol.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <library_types.h>
#include <stdio.h>
#include <stdlib.h>

/* The values of cuBLAS's enums. */
enum { POINTERS_ON_HOST = 0, POINTERS_ON_DEVICE = 1, AS_IS = 0, TRANSPOSED = 1 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_TF32 = 77, DEFAULT_ALGORITHM = -1 };
enum { ALLOCATION_FAILED = 3, WRONG_ARCHITECTURE = 8, NOT_SUPPORTED = 15 };

typedef int (*dot_call)(void *, int64_t, const void *, int64_t, const void *, int64_t, void *);
typedef int (*geam_call)(void *, int, int, int64_t, int64_t, const void *, const void *, int64_t,
                         const void *, const void *, int64_t, void *, int64_t);
typedef int (*gemm_call)(void *, int, int, int, int, int, const void *, const void *, cudaDataType,
                         int, const void *, cudaDataType, int, const void *, void *, cudaDataType,
                         int, int, int);

/* A process works on one device, so one handle serves. */
static struct {
  void *library, *handle;
  int (*create)(void **);
  int (*set_stream)(void *, void *);
  int (*set_pointer_mode)(void *, int);
  dot_call dot[2];
  geam_call geam[2];
  gemm_call gemm;
} blas;

static fm_status check(const char *what, int status) {
  if (status == 0) return FM_OK;
  fm_status kind = FM_ERROR_DEVICE;
  if (status == ALLOCATION_FAILED) kind = FM_ERROR_MEMORY;
  if (status == WRONG_ARCHITECTURE || status == NOT_SUPPORTED) kind = FM_ERROR_UNSUPPORTED;
  return FM_FAIL(kind, "%s failed with cuBLAS status %d", what, status);
}

/* `function` points to a pointer to a function, and is left alone once that is set. */
static fm_status find(const char *name, void *function) {
  void *found;
  memcpy(&found, function, sizeof found);
  if (found || fmk_find(blas.library, name, function)) return FM_OK;
  return FM_FAIL(FM_ERROR_UNSUPPORTED, "cuBLAS lacks %s", name);
}

static fm_status load(void) {
  char name[32];
  snprintf(name, sizeof name, "libcublas.so.%d", CUDART_VERSION / 1000);
  if (!blas.library) blas.library = dlopen(name, RTLD_NOW);
  if (!blas.library) return FM_FAIL(FM_ERROR_UNSUPPORTED, "cuBLAS cannot be loaded: %s", dlerror());
  FM_TRY(find("cublasCreate_v2", &blas.create));
  FM_TRY(find("cublasSetStream_v2", &blas.set_stream));
  FM_TRY(find("cublasSetPointerMode_v2", &blas.set_pointer_mode));
  return check("cublasCreate", blas.create(&blas.handle));
}

static fm_status prepare(const fm_context *ctx, int pointers) {
  if (!blas.handle) FM_TRY(load());
  FM_TRY(check("cublasSetStream", blas.set_stream(blas.handle, fm_context_stream(ctx))));
  return check("cublasSetPointerMode", blas.set_pointer_mode(blas.handle, pointers));
}

fm_status fmk_vendor_dot(fm_context *ctx, fm_view result, fm_view a, fm_view b) {
  FM_TRY(prepare(ctx, POINTERS_ON_DEVICE));
  const bool is_wide = a.type == FM_F64;
  FM_TRY(find(is_wide ? "cublasDdot_v2_64" : "cublasSdot_v2_64", &blas.dot[is_wide]));
  return check("cublas dot",
               blas.dot[is_wide](blas.handle, a.extent[0], a.data, 1, b.data, 1, result.data));
}

fm_status fmk_vendor_transpose(fm_context *ctx, fm_view dst, fm_view src) {
  static const float narrow[] = {0, 1};
  static const double wide[] = {0, 1};
  if (fm_view_count(&dst) == 0) return FM_OK;
  FM_TRY(prepare(ctx, POINTERS_ON_HOST));
  bool is_wide = dst.type == FM_F64;
  FM_TRY(find(is_wide ? "cublasDgeam_64" : "cublasSgeam_64", &blas.geam[is_wide]));
  const void *zero = is_wide ? (const void *)wide : narrow,
             *one = is_wide ? (const void *)(wide + 1) : narrow + 1;
  int64_t size = fm_type_size(dst.type), dst_pitch = dst.stride[0] / size;
  return check("cublas geam", blas.geam[is_wide](blas.handle, TRANSPOSED, AS_IS, dst.extent[1],
                                                 dst.extent[0], one, src.data, src.stride[0] / size,
                                                 zero, dst.data, dst_pitch, dst.data, dst_pitch));
}

/* On an older GPU, cuBLAS would quietly compute in f32. Every GPU has f64, though only some have it
 * on their tensor cores. */
static const struct {
  const char *name;
  cudaDataType input, output;
  int compute, least_capability;
} precisions[] = {[FMK_F16] = {"f16", CUDA_R_16F, CUDA_R_32F, COMPUTE_32F, 7},
                  [FMK_BF16] = {"bf16", CUDA_R_16BF, CUDA_R_32F, COMPUTE_32F, 8},
                  [FMK_TF32] = {"tf32", CUDA_R_32F, CUDA_R_32F, COMPUTE_TF32, 8},
                  [FMK_F64] = {"f64", CUDA_R_64F, CUDA_R_64F, COMPUTE_64F, 0}};

static fm_status prepare_product(const fm_context *ctx) {
  FM_TRY(prepare(ctx, POINTERS_ON_HOST));
  return find("cublasGemmEx", &blas.gemm);
}

fm_status fmk_vendor_product_require(fm_context *ctx, fmk_precision precision) {
  int major;
  const cudaError_t error =
      cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, fm_context_device(ctx));
  FM_TRY(fmk_cuda_status("cudaDeviceGetAttribute", (int)error));
  if (major < precisions[precision].least_capability)
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "tensor cores for %s need compute capability %d.0, and this GPU has %d.x",
                   precisions[precision].name, precisions[precision].least_capability, major);
  const char *override = getenv("NVIDIA_TF32_OVERRIDE");
  if (precision == FMK_TF32 && override && strcmp(override, "0") == 0)
    return FM_FAIL(FM_ERROR_UNSUPPORTED, "NVIDIA_TF32_OVERRIDE=0 has switched tf32 off");
  return prepare_product(ctx);
}

/* cuBLAS stores by columns, and so sees each matrix transposed: it computes c^T = b a^T. */
fm_status fmk_vendor_product(fm_context *ctx, const fmk_product *product) {
  FM_TRY(prepare_product(ctx));
  const float narrow[] = {(float)product->alpha, (float)product->beta};
  const bool is_wide = product->precision == FMK_F64;
  const void *alpha = is_wide ? (const void *)&product->alpha : &narrow[0],
             *beta = is_wide ? (const void *)&product->beta : &narrow[1];
  const cudaDataType input = precisions[product->precision].input,
                     output = precisions[product->precision].output;
  const int n = (int)product->n;
  return check("cublasGemmEx",
               blas.gemm(blas.handle, TRANSPOSED, AS_IS, n, n, n, alpha, product->b, input, n,
                         product->a, input, n, beta, product->c, output, n,
                         precisions[product->precision].compute, DEFAULT_ALGORITHM));
}
