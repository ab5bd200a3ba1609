/* The CUDA run time's own copies and fills. */
#include "baseline/baseline.h"

#include <cuda_runtime_api.h>

fm_status fmk_cuda_status(const char *what, int error) {
  return error ? FM_FAIL(FM_ERROR_DEVICE, "%s: %s", what, cudaGetErrorString((cudaError_t)error))
               : FM_OK;
}

static size_t extent_of(const fm_view *view, int from_last) {
  return view->ndim > from_last ? (size_t)view->extent[view->ndim - 1 - from_last] : 1;
}

static struct cudaExtent box_of(const fm_view *view) {
  return (struct cudaExtent){extent_of(view, 0) * (size_t)fm_type_size(view->type),
                             extent_of(view, 1), extent_of(view, 2)};
}

static struct cudaPitchedPtr pitched(const fm_view *view) {
  struct cudaExtent box = box_of(view);
  size_t pitch = view->ndim > 1 ? (size_t)view->stride[view->ndim - 2] : box.width;
  return (struct cudaPitchedPtr){view->data, pitch, box.width,
                                 view->ndim > 2 ? (size_t)view->stride[0] / pitch : box.height};
}

static size_t bytes_of(const fm_view *view) {
  return (size_t)(fm_view_count(view) * fm_type_size(view->type));
}

fm_status fmk_vendor_copy(fm_context *ctx, fm_view dst, fm_view src) {
  cudaStream_t stream = fm_context_stream(ctx);
  if (bytes_of(&dst) == 0) return FM_OK;
  if (fm_view_is_packed(dst) && fm_view_is_packed(src))
    return fmk_cuda_status(
        "cudaMemcpyAsync",
        (int)cudaMemcpyAsync(dst.data, src.data, bytes_of(&dst), cudaMemcpyDefault, stream));
  struct cudaMemcpy3DParms copy = {.srcPtr = pitched(&src),
                                   .dstPtr = pitched(&dst),
                                   .extent = box_of(&dst),
                                   .kind = cudaMemcpyDefault};
  return fmk_cuda_status("cudaMemcpy3DAsync", (int)cudaMemcpy3DAsync(&copy, stream));
}

fm_status fmk_vendor_set(fm_context *ctx, fm_view dst, uint8_t byte) {
  cudaStream_t stream = fm_context_stream(ctx);
  if (bytes_of(&dst) == 0) return FM_OK;
  if (fm_view_is_packed(dst))
    return fmk_cuda_status("cudaMemsetAsync",
                           (int)cudaMemsetAsync(dst.data, byte, bytes_of(&dst), stream));
  return fmk_cuda_status("cudaMemset3DAsync",
                         (int)cudaMemset3DAsync(pitched(&dst), byte, box_of(&dst), stream));
}
