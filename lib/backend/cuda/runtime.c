/* The CUDA back end's table of operations. */
#include "backend/cuda/device.h"
#include "backend/cuda/launchers.h"
#include "core/list.h"

#include <string.h>

typedef struct state {
  bool owns_stream;
  cudaMemPool_t pool; /* NULL where the device has no stream-ordered allocation */
  cudaEvent_t marks[FMI_MARKS];
  cudaEvent_t handover; /* orders the context and a caller's stream */
} state;

static cudaError_t read_tuning(fm_context *ctx) {
  int major, shared, processors;
  CUDA_TRY(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, ctx->device));
  CUDA_TRY(cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, ctx->device));
  CUDA_TRY(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, ctx->device));
  ctx->tuning = fmi_gpu_tuning(major, processors, shared);
  return cudaSuccess;
}

static cudaError_t create_pool(const fm_context *ctx, state *own) {
  int supported;
  CUDA_TRY(cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, ctx->device));
  if (!supported) return cudaSuccess;
  struct cudaMemPoolProps properties = {
      .allocType = cudaMemAllocationTypePinned,
      .location = {.type = cudaMemLocationTypeDevice, .id = ctx->device}};
  uint64_t keep_everything = UINT64_MAX;
  CUDA_TRY(cudaMemPoolCreate(&own->pool, &properties));
  return cudaMemPoolSetAttribute(own->pool, cudaMemPoolAttrReleaseThreshold, &keep_everything);
}

static cudaError_t create_resources(fm_context *ctx, state *own) {
  CUDA_TRY(read_tuning(ctx));
  if (!ctx->stream) {
    cudaStream_t stream;
    CUDA_TRY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ctx->stream = stream;
    own->owns_stream = true;
  }
  for (int k = 0; k < FMI_MARKS; k++)
    CUDA_TRY(cudaEventCreateWithFlags(&own->marks[k], cudaEventDisableTiming));
  CUDA_TRY(cudaEventCreateWithFlags(&own->handover, cudaEventDisableTiming));
  CUDA_TRY(create_pool(ctx, own));
  CUDA_TRY(
      cudaHostAlloc((void **)&ctx->faults.fault, sizeof *ctx->faults.fault, cudaHostAllocMapped));
  memset(ctx->faults.fault, 0, sizeof *ctx->faults.fault);
  CUDA_TRY(cudaMalloc((void **)&ctx->faults.claim, sizeof *ctx->faults.claim));
  return cudaMemsetAsync(ctx->faults.claim, 0, sizeof *ctx->faults.claim, ctx->stream);
}

static fm_status open_context(fm_context *ctx) {
  FM_TRY(fmi_cuda_check_device(ctx->device));
  ctx->state = fmi_calloc(1, sizeof(state));
  if (!ctx->state) return FM_ERROR_MEMORY;
  int previous = enter(ctx);
  cudaError_t error = cudaSetDevice(ctx->device);
  const fm_status status = error == cudaSuccess ? fmi_cuda_check_code(ctx->device) : FM_OK;
  if (error == cudaSuccess && status == FM_OK) error = create_resources(ctx, ctx->state);
  FM_TRY(leave(ctx, previous, "open a context", error));
  return status;
}

static void close_context(fm_context *ctx) {
  state *own = ctx->state;
  if (!own) return;
  int previous = enter(ctx);
  if (ctx->stream) cudaStreamSynchronize(ctx->stream);
  if (ctx->faults.claim) cudaFree(ctx->faults.claim);
  if (ctx->faults.fault) cudaFreeHost(ctx->faults.fault);
  if (own->pool) cudaMemPoolDestroy(own->pool);
  for (int k = 0; k < FMI_MARKS && own->marks[k]; k++) cudaEventDestroy(own->marks[k]);
  if (own->handover) cudaEventDestroy(own->handover);
  if (own->owns_stream) cudaStreamDestroy(ctx->stream);
  leave(ctx, previous, "close a context", cudaSuccess);
  free(own);
}

static fm_status sync_stream(fm_context *ctx) {
  return fmi_cuda_finish(ctx, ctx->stream);
}

static fm_status trim(fm_context *ctx) {
  const state *own = ctx->state;
  int previous = enter(ctx);
  return leave(ctx, previous, "trim the pool",
               own->pool ? cudaMemPoolTrimTo(own->pool, 0) : cudaSuccess);
}

static cudaError_t try_allocate(const fm_context *ctx, fm_space space, size_t bytes, void **data) {
  const state *own = ctx->state;
  if (space == FM_SPACE_PINNED)
    return cudaHostAlloc(data, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
  return own->pool ? cudaMallocFromPoolAsync(data, bytes, own->pool, ctx->stream)
                   : cudaMalloc(data, bytes);
}

static void *allocate(fm_context *ctx, fm_space space, size_t bytes) {
  void *data = NULL;
  int previous = enter(ctx);
  cudaError_t error = try_allocate(ctx, space, bytes, &data);
  /* A size beyond the address space is reported as an invalid value. */
  bool refused = error == cudaErrorMemoryAllocation || error == cudaErrorInvalidValue;
  if (refused) cudaGetLastError();
  leave(ctx, previous, "allocate", refused ? cudaSuccess : error);
  return error == cudaSuccess ? data : NULL;
}

static void release(fm_context *ctx, fm_space space, void *data) {
  const state *own = ctx->state;
  int previous = enter(ctx);
  leave(ctx, previous, "free memory",
        space == FM_SPACE_PINNED ? cudaFreeHost(data)
        : own->pool              ? cudaFreeAsync(data, ctx->stream)
                                 : cudaFree(data));
}

static fm_status copy_bytes(fm_context *ctx, void *dst, const void *src, size_t bytes) {
  int previous = enter(ctx);
  return leave(ctx, previous, "copy bytes",
               cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, ctx->stream));
}

static fm_status put_bytes(fm_context *ctx, void *dst, const void *src, size_t bytes) {
  int previous = enter(ctx);
  cudaError_t error = cudaSuccess;
  for (size_t at = 0; error == cudaSuccess && at < bytes; at += FMI_INLINE_TABLE)
    error =
        fmi_cuda_put((char *)dst + at, (const char *)src + at,
                     bytes - at < FMI_INLINE_TABLE ? bytes - at : FMI_INLINE_TABLE, ctx->stream);
  return leave(ctx, previous, "write a table", error);
}

/* A GPU may also have too many peers already, which is no fault of the context. */
static bool enable_peer(fm_context *ctx, int device) {
  int can_access = 0;
  int previous = enter(ctx);
  cudaError_t error = cudaDeviceCanAccessPeer(&can_access, ctx->device, device);
  if (error == cudaSuccess && can_access) error = cudaDeviceEnablePeerAccess(device, 0);
  if (error != cudaSuccess) cudaGetLastError();
  leave(ctx, previous, "enable peer access", cudaSuccess);
  return can_access && (error == cudaSuccess || error == cudaErrorPeerAccessAlreadyEnabled);
}

static fm_status mark(fm_context *ctx, int number) {
  const state *own = ctx->state;
  int previous = enter(ctx);
  return leave(ctx, previous, "record an event", cudaEventRecord(own->marks[number], ctx->stream));
}

static fm_status wait_for(fm_context *ctx, int number) {
  const state *own = ctx->state;
  int previous = enter(ctx);
  return leave(ctx, previous, "wait for an event", cudaEventSynchronize(own->marks[number]));
}

static fm_status order_streams(fm_context *ctx, void *later, void *earlier) {
  const state *own = ctx->state;
  return fmi_cuda_follow(ctx, later, earlier, own->handover);
}

static fm_status copy(fm_context *ctx, const fmi_step *step) {
  int previous = enter(ctx);
  return leave(ctx, previous, "launch a copy",
               step->strategy == FMI_DIRECT   ? fmi_cuda_direct(step, ctx->stream)
               : step->strategy == FMI_BRICKS ? fmi_cuda_bricks(step, ctx->stream)
                                              : fmi_cuda_records(step, ctx->stream));
}

static fm_status gather(fm_context *ctx, const fmi_indexed *job) {
  int previous = enter(ctx);
  return leave(ctx, previous, "launch a gather", fmi_cuda_gather(job, ctx->faults, ctx->stream));
}

static fm_status move_columns(fm_context *ctx, const fmi_column_move *job, int leg) {
  int previous = enter(ctx);
  return leave(ctx, previous, "launch a gather",
               fmi_cuda_move_columns(job, (fmi_leg)leg, ctx->faults, ctx->stream));
}

static fm_status reduce(fm_context *ctx, const fmi_reduction *job) {
  int previous = enter(ctx);
  return leave(ctx, previous, "launch a reduction", fmi_cuda_reduce(job, ctx->stream));
}

static fm_status launch(fm_context *ctx, const fmi_call *call) {
  int previous = enter(ctx);
  const fm_cuda_body *body = call->variant->cuda();
  const int error = body->launch(call->frame, &call->shape, call->job, call->args, ctx->stream);
  return leave(ctx, previous, "launch a kernel", (cudaError_t)error);
}

static fm_status count_spills(fm_context *ctx, const fm_cuda_body *body, const fm_cuda_frame *frame,
                              int *bytes) {
  int previous = enter(ctx);
  return leave(ctx, previous, "load a kernel", (cudaError_t)body->count_spills(frame, bytes));
}

static fm_status reduce_rows(fm_context *ctx, const fmi_span_job *job) {
  int previous = enter(ctx);
  return leave(ctx, previous, "launch a reduction of rows", fmi_cuda_reduce_rows(job, ctx->stream));
}

static fm_status copy_rows(fm_context *ctx, const fm_rows_view *dst, const fm_rows_view *src) {
  int previous = enter(ctx);
  return leave(ctx, previous, "launch a copy of rows", fmi_cuda_copy_rows(dst, src, ctx->stream));
}

const fmi_backend fmi_cuda_backend = {
    .count_devices = fmi_cuda_count_devices,
    .is_too_old = fmi_cuda_is_too_old,
    .check_device = fmi_cuda_check_device,
    .open = open_context,
    .close = close_context,
    .sync = sync_stream,
    .trim = trim,
    .allocate = allocate,
    .release = release,
    .copy_bytes = copy_bytes,
    .put_bytes = put_bytes,
    .enable_peer = enable_peer,
    .mark = mark,
    .wait = wait_for,
    .order_streams = order_streams,
    .copy = copy,
    .gather = gather,
    .reduce = reduce,
    .launch = launch,
    .reduce_rows = reduce_rows,
    .move_columns = move_columns,
    .count_spills = count_spills,
    .copy_rows = copy_rows,
    .sorting = &fmi_cuda_sorting,
    .transit = &fmi_cuda_transit,
    .graphs = &fmi_cuda_graphs,
};
