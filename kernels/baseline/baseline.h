/* What CUDA's own libraries offer, as baselines. Each call queues work on the context's stream, or
 * returns FM_ERROR_UNSUPPORTED if its library is not installed. */
#ifndef FMK_BASELINE_H
#define FMK_BASELINE_H

#include <fieldmark/view.h>

/* cudaMemcpyAsync, or cudaMemcpy3DAsync for up to three dimensions with contiguous rows. */
FM_EXTERN fm_status fmk_vendor_copy(fm_context *ctx, fm_view dst, fm_view src);

/* cudaMemset3DAsync, for the same views. */
FM_EXTERN fm_status fmk_vendor_set(fm_context *ctx, fm_view dst, uint8_t byte);

/* cudaDeviceGetPCIBusId. */
FM_EXTERN fm_status fmk_vendor_bus_id(int device, char *bus, size_t room);

/* Memory on another device, with peer access both ways where the two allow it, and
 * cudaMemcpyPeerAsync. The device `own` is left current. */
FM_EXTERN fm_status fmk_vendor_peer_alloc(int own, int other, int64_t bytes, void **data);
FM_EXTERN fm_status fmk_vendor_peer_free(int own, int other, void *data);
FM_EXTERN fm_status fmk_vendor_peer_copy(fm_context *ctx, void *dst, int to, const void *src,
                                         int from, int64_t bytes);

/* cuBLAS geam: dst[i][j] = src[j][i], for floats with contiguous rows. */
FM_EXTERN fm_status fmk_vendor_transpose(fm_context *ctx, fm_view dst, fm_view src);

/* cuBLAS dot of two packed float vectors, into device memory. */
FM_EXTERN fm_status fmk_vendor_dot(fm_context *ctx, fm_view result, fm_view a, fm_view b);

typedef enum fmk_precision { FMK_F16, FMK_BF16, FMK_TF32, FMK_F64 } fmk_precision;

/* c = alpha a b^T + beta c, for packed matrices of n x n on the device. All but f64 are summed and
 * written in f32. */
typedef struct fmk_product {
  fmk_precision precision;
  int64_t n;
  const void *a, *b;
  void *c;
  double alpha, beta;
} fmk_product;

/* cuBLAS GemmEx. The first call says whether the GPU would multiply in that precision. */
FM_EXTERN fm_status fmk_vendor_product_require(fm_context *ctx, fmk_precision precision);
FM_EXTERN fm_status fmk_vendor_product(fm_context *ctx, const fmk_product *product);

/* cuSPARSE's y = A x for CSR with 32-bit indices, all on the device. Planning includes its
 * analysis. Close the plan even if that fails. */
typedef struct fmk_vendor_spmv {
  int64_t rows, columns, entries;
  fm_type type;
  void *starts, *indices, *values, *x, *y;
  void *matrix, *vectors[2], *work; /* the plan's own; they start as NULL */
} fmk_vendor_spmv;

FM_EXTERN fm_status fmk_vendor_spmv_plan(fm_context *ctx, fmk_vendor_spmv *plan);
FM_EXTERN fm_status fmk_vendor_spmv_run(fm_context *ctx, const fmk_vendor_spmv *plan);
FM_EXTERN fm_status fmk_vendor_spmv_close(fm_context *ctx, fmk_vendor_spmv *plan);

/* Turns a cudaError_t into a status. */
FM_EXTERN fm_status fmk_cuda_status(const char *what, int error);

/* A call into CUDA code, which a build for the host alone lacks and never reaches. */
#ifdef FM_KERNELS_HAVE_CUDA
#define FMK_ON_CUDA(call) (call)
#else
#define FMK_ON_CUDA(call)                                                                          \
  ((void)sizeof(call), FM_FAIL(FM_ERROR_UNSUPPORTED, "this build has no CUDA back end"))
#endif

#endif
