#include "backend/cuda/device.h"

#include <dlfcn.h>
#include <pthread.h>

/* The driver's cuDevicePrimaryCtxGetState. The run time has no call that asks without opening. */
static int (*get_state)(int device, unsigned *flags, int *is_active);

static void find_get_state(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (driver) *(void **)&get_state = dlsym(driver, "cuDevicePrimaryCtxGetState");
}

/* A thread that has never chosen a device is on device 0. Since CUDA 12, setting a device opens it,
 * so going back there would cost every rank of a node some hundred MB of that GPU. */
static bool is_in_use(int device) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (device != 0) return true;
  pthread_once(&once, find_get_state);
  unsigned flags;
  int is_active = 0;
  return get_state && get_state(device, &flags, &is_active) == 0 && is_active;
}

void fmi_cuda_return_to(int device) {
  if (is_in_use(device)) cudaSetDevice(device);
}

static fm_status check_watches(const fm_context *ctx) {
  for (const fmi_watch *watch = ctx->watches; watch; watch = watch->next)
    FM_TRY(watch->check(watch->subject));
  return FM_OK;
}

fm_status fmi_cuda_finish(fm_context *ctx, cudaStream_t stream) {
  const int previous = enter(ctx);
  for (bool is_busy = ctx->watches != NULL; is_busy;) {
    is_busy = cudaStreamQuery(stream) == cudaErrorNotReady;
    if (check_watches(ctx) == FM_OK) continue;
    leave_device(ctx->device, previous);
    return fmi_context_fail(ctx);
  }
  return leave(ctx, previous, "finish queued work", cudaStreamSynchronize(stream));
}

fm_status fmi_cuda_follow(fm_context *ctx, cudaStream_t later, cudaStream_t earlier,
                          cudaEvent_t event) {
  int previous = enter(ctx);
  cudaError_t error = cudaEventRecord(event, earlier);
  if (error == cudaSuccess) error = cudaStreamWaitEvent(later, event, 0);
  return leave(ctx, previous, "order two streams", error);
}
