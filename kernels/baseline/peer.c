#include "baseline/baseline.h"

#include <cuda_runtime_api.h>

#define CUDA_TRY(call) FM_TRY(fmk_cuda_status(#call, (int)(call)))

/* A GPU that another process holds in exclusive-process mode is not a broken one. */
static fm_status make_current(int device) {
  const cudaError_t error = cudaSetDevice(device);
  if (error == cudaSuccess) return FM_OK;
  cudaGetLastError();
  int mode;
  CUDA_TRY(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, device));
  if (error == cudaErrorDevicesUnavailable && mode == cudaComputeModeExclusiveProcess)
    return FM_FAIL(FM_ERROR_UNSUPPORTED,
                   "device %d is in exclusive-process mode, and another process has it", device);
  return fmk_cuda_status("cudaSetDevice", (int)error);
}

/* Makes `from` current. Without access, copies still work, through the host. */
static fm_status reach(int from, int to) {
  FM_TRY(make_current(from));
  if (from != to && cudaDeviceEnablePeerAccess(to, 0) != cudaSuccess) cudaGetLastError();
  return FM_OK;
}

fm_status fmk_vendor_bus_id(int device, char *bus, size_t room) {
  CUDA_TRY(cudaDeviceGetPCIBusId(bus, (int)room, device));
  return FM_OK;
}

fm_status fmk_vendor_peer_alloc(int own, int other, int64_t bytes, void **data) {
  FM_TRY(reach(other, own));
  cudaError_t allocated = cudaMalloc(data, (size_t)bytes);
  FM_TRY(reach(own, other));
  return fmk_cuda_status("cudaMalloc", (int)allocated);
}

fm_status fmk_vendor_peer_free(int own, int other, void *data) {
  if (!data) return FM_OK;
  FM_TRY(make_current(other));
  const cudaError_t freed = cudaFree(data);
  FM_TRY(make_current(own));
  return fmk_cuda_status("cudaFree", (int)freed);
}

fm_status fmk_vendor_peer_copy(fm_context *ctx, void *dst, int to, const void *src, int from,
                               int64_t bytes) {
  CUDA_TRY(cudaMemcpyPeerAsync(dst, to, src, from, (size_t)bytes, fm_context_stream(ctx)));
  return FM_OK;
}
