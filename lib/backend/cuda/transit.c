/* CUDA IPC, and the stream on which messages are staged. */
#include "backend/cuda/device.h"
#include "core/list.h"

#include <string.h>

/* The driver exports whole pages of this size, so nothing else may lie in them. */
enum { EXPORTED_PAGE = 2 << 20 };

_Static_assert(sizeof(cudaIpcMemHandle_t) <= sizeof(fmi_handle), "a handle must fit");

typedef struct copier {
  cudaStream_t stream;
  cudaEvent_t event;
} copier;

static void *unless_refused(fm_context *ctx, int previous, const char *what, cudaError_t error,
                            void *data) {
  leave(ctx, previous, what, cudaSuccess);
  if (error == cudaSuccess) return data;
  cudaGetLastError();
  fm_error_set("CUDA cannot %s on device %d: %s", what, ctx->device, cudaGetErrorString(error));
  return NULL;
}

/* Memory from a stream-ordered pool cannot be exported. */
static void *share(fm_context *ctx, size_t bytes, fmi_handle *handle) {
  void *data = NULL;
  cudaIpcMemHandle_t exported;
  int previous = enter(ctx);
  cudaError_t error = cudaMalloc(&data, (size_t)fmi_round_up((int64_t)bytes, EXPORTED_PAGE));
  if (error == cudaSuccess && handle) error = cudaIpcGetMemHandle(&exported, data);
  if (error == cudaSuccess && handle) memcpy(handle, &exported, sizeof exported);
  if (error != cudaSuccess) cudaFree(data);
  return unless_refused(ctx, previous, "share memory", error, data);
}

static void unshare(fm_context *ctx, void *data, size_t bytes, const fmi_handle *handle) {
  (void)bytes, (void)handle;
  int previous = enter(ctx);
  leave(ctx, previous, "free shared memory", cudaFree(data));
}

static void *map(fm_context *ctx, const fmi_handle *handle, size_t bytes) {
  (void)bytes;
  void *data = NULL;
  cudaIpcMemHandle_t exported;
  memcpy(&exported, handle, sizeof exported);
  int previous = enter(ctx);
  cudaError_t error = cudaIpcOpenMemHandle(&data, exported, cudaIpcMemLazyEnablePeerAccess);
  return unless_refused(ctx, previous, "map another rank's memory", error, data);
}

static void unmap(fm_context *ctx, void *data, size_t bytes) {
  (void)bytes;
  int previous = enter(ctx);
  leave(ctx, previous, "unmap another rank's memory", cudaIpcCloseMemHandle(data));
}

static cudaError_t create(copier *own) {
  CUDA_TRY(cudaStreamCreateWithFlags(&own->stream, cudaStreamNonBlocking));
  return cudaEventCreateWithFlags(&own->event, cudaEventDisableTiming);
}

static fm_status open_copier(fm_context *ctx, void **made) {
  *made = fmi_calloc(1, sizeof(copier));
  if (!*made) return FM_ERROR_MEMORY;
  int previous = enter(ctx);
  return leave(ctx, previous, "create a stream", create(*made));
}

static void close_copier(fm_context *ctx, void *opened) {
  copier *own = opened;
  int previous = enter(ctx);
  if (own->event) cudaEventDestroy(own->event);
  if (own->stream) cudaStreamDestroy(own->stream);
  leave(ctx, previous, "destroy a stream", cudaSuccess);
  free(own);
}

static cudaError_t follow(cudaStream_t later, cudaStream_t earlier, cudaEvent_t event) {
  CUDA_TRY(cudaEventRecord(event, earlier));
  return cudaStreamWaitEvent(later, event, 0);
}

static cudaError_t copy(const copier *own, void *dst, const void *src, size_t bytes) {
  return bytes ? cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, own->stream) : cudaSuccess;
}

static fm_status copy_after(fm_context *ctx, void *opened, void *dst, const void *src,
                            size_t bytes) {
  const copier *own = opened;
  int previous = enter(ctx);
  cudaError_t error = follow(own->stream, ctx->stream, own->event);
  return leave(ctx, previous, "stage messages", error ? error : copy(own, dst, src, bytes));
}

static fm_status drain(fm_context *ctx, void *opened) {
  int previous = enter(ctx);
  return leave(ctx, previous, "pack messages", cudaStreamSynchronize(((copier *)opened)->stream));
}

static fm_status copy_before(fm_context *ctx, void *opened, void *dst, const void *src,
                             size_t bytes) {
  const copier *own = opened;
  int previous = enter(ctx);
  cudaError_t error = copy(own, dst, src, bytes);
  return leave(ctx, previous, "stage messages",
               error ? error : follow(ctx->stream, own->stream, own->event));
}

const fmi_transit fmi_cuda_transit = {share,        unshare,    map,   unmap,      open_copier,
                                      close_copier, copy_after, drain, copy_before};
