/* CUDA IPC, and the side streams on which messages travel. */
#include "backend/cuda/device.h"

#include <string.h>

/* The driver exports whole pages of this size, so nothing else may lie in them. */
enum { EXPORTED_PAGE = 2 << 20 };

_Static_assert(sizeof(cudaIpcMemHandle_t) <= sizeof(fmi_handle), "a handle must fit");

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

/* Without priority, a kernel that sends would wait for all blocks of the one that it overlaps. */
static cudaError_t create(fmi_side_stream *stream) {
  int lowest, highest;
  CUDA_TRY(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  CUDA_TRY(cudaStreamCreateWithPriority((cudaStream_t *)&stream->handle, cudaStreamNonBlocking,
                                        highest));
  return cudaEventCreateWithFlags((cudaEvent_t *)&stream->event, cudaEventDisableTiming);
}

static fm_status open_stream(fm_context *ctx, fmi_side_stream *stream) {
  int previous = enter(ctx);
  return leave(ctx, previous, "create a stream", create(stream));
}

static void close_stream(fm_context *ctx, fmi_side_stream *stream) {
  int previous = enter(ctx);
  if (stream->event) cudaEventDestroy(stream->event);
  if (stream->handle) cudaStreamDestroy(stream->handle);
  leave(ctx, previous, "destroy a stream", cudaSuccess);
  *stream = (fmi_side_stream){0};
}

static fm_status fork_stream(fm_context *ctx, const fmi_side_stream *stream) {
  return fmi_cuda_follow(ctx, stream->handle, ctx->stream, stream->event);
}

static fm_status join_stream(fm_context *ctx, const fmi_side_stream *stream) {
  return fmi_cuda_follow(ctx, ctx->stream, stream->handle, stream->event);
}

static fm_status copy(fm_context *ctx, const fmi_side_stream *stream, void *dst, const void *src,
                      size_t bytes) {
  if (bytes == 0) return FM_OK;
  int previous = enter(ctx);
  return leave(ctx, previous, "stage messages",
               cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, stream->handle));
}

static fm_status drain(fm_context *ctx, const fmi_side_stream *stream) {
  return fmi_cuda_finish(ctx, stream->handle);
}

static fm_status poll_stream(fm_context *ctx, const fmi_side_stream *stream, bool *is_done) {
  int previous = enter(ctx);
  const cudaError_t error = cudaStreamQuery(stream->handle);
  *is_done = error == cudaSuccess;
  return leave(ctx, previous, "finish queued work",
               error == cudaErrorNotReady ? cudaSuccess : error);
}

const fmi_transit fmi_cuda_transit = {
    .share = share,
    .unshare = unshare,
    .map = map,
    .unmap = unmap,
    .open_stream = open_stream,
    .close_stream = close_stream,
    .fork = fork_stream,
    .join = join_stream,
    .copy = copy,
    .drain = drain,
    .poll = poll_stream,
    .enter_device = enter_device,
    .leave_device = leave_device,
};
