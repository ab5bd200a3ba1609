/* Each operation of the CUDA back end makes the context's device current, and puts the caller's
 * back. */
#ifndef FMI_DEVICE_H
#define FMI_DEVICE_H

#include "core/context.h"

#include <cuda_runtime_api.h>

#define CUDA_TRY(call)                                                                             \
  do {                                                                                             \
    cudaError_t cuda_error = (call);                                                               \
    if (cuda_error != cudaSuccess) return cuda_error;                                              \
  } while (0)

/* Makes a device current again, unless nothing has opened it. */
void fmi_cuda_return_to(int device);

static inline int enter_device(int device) {
  int previous = device;
  cudaGetDevice(&previous);
  if (previous != device) cudaSetDevice(device);
  return previous;
}

static inline void leave_device(int device, int previous) {
  if (previous != device) fmi_cuda_return_to(previous);
}

static inline int enter(const fm_context *ctx) {
  return enter_device(ctx->device);
}

static inline fm_status leave(fm_context *ctx, int previous, const char *what, cudaError_t error) {
  leave_device(ctx->device, previous);
  if (error == cudaSuccess) return FM_OK;
  cudaGetLastError();
  fm_error_set("CUDA failed to %s on device %d: %s", what, ctx->device, cudaGetErrorString(error));
  return fmi_context_fail(ctx);
}

/* The back end's operations of these names. */
fm_status fmi_cuda_count_devices(int *count);
bool fmi_cuda_is_too_old(int device);
fm_status fmi_cuda_check_device(int device);

/* Fails unless the library's kernels can be loaded on the device, which is the current one. */
fm_status fmi_cuda_check_code(int device);

/* Blocks until a stream's work is done, or one of the context's watches fails. */
fm_status fmi_cuda_finish(fm_context *ctx, cudaStream_t stream);

/* Makes one stream's later work wait for another's so far. `earlier` is on the event's device. */
fm_status fmi_cuda_follow(fm_context *ctx, cudaStream_t later, cudaStream_t earlier,
                          cudaEvent_t event);

extern const fmi_sorting fmi_cuda_sorting;
extern const fmi_transit fmi_cuda_transit;
extern const fmi_graphs fmi_cuda_graphs;

#endif
