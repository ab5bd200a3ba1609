/* CUDA graphs of a context's work. */
#include "backend/cuda/device.h"

static bool is_capturing(const fm_context *ctx) {
  enum cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  const int previous = enter(ctx);
  if (cudaStreamIsCapturing(ctx->stream, &status) != cudaSuccess) cudaGetLastError();
  leave_device(ctx->device, previous);
  return status != cudaStreamCaptureStatusNone;
}

/* The context's own stream may be one that cannot be captured, or one that other threads use too.
 * So the work goes to another meanwhile. */
static cudaError_t capture(fm_context *ctx, fm_status (*queue)(void *work), void *work,
                           fm_status *status, cudaGraph_t *graph) {
  cudaStream_t own = ctx->stream, recorder;
  CUDA_TRY(cudaStreamCreateWithFlags(&recorder, cudaStreamNonBlocking));
  cudaError_t error = cudaStreamBeginCapture(recorder, cudaStreamCaptureModeRelaxed);
  if (error == cudaSuccess) {
    ctx->stream = recorder;
    *status = queue(work);
    ctx->stream = own;
    error = cudaStreamEndCapture(recorder, graph);
  }
  cudaStreamDestroy(recorder);
  return error;
}

static cudaError_t instantiate(const fm_context *ctx, cudaGraph_t graph, void **made) {
  cudaGraphExec_t ready;
  CUDA_TRY(cudaGraphInstantiate(&ready, graph, cudaGraphInstantiateFlagUseNodePriority));
  const cudaError_t error = cudaGraphUpload(ready, ctx->stream);
  if (error == cudaSuccess)
    *made = ready;
  else
    cudaGraphExecDestroy(ready);
  return error;
}

static fm_status record(fm_context *ctx, fm_status (*queue)(void *work), void *work, void **made) {
  fm_status status = FM_OK;
  cudaGraph_t graph = NULL;
  *made = NULL;
  const int previous = enter(ctx);
  cudaError_t error = capture(ctx, queue, work, &status, &graph);
  if (error == cudaSuccess && status == FM_OK) error = instantiate(ctx, graph, made);
  if (graph) cudaGraphDestroy(graph);
  if (error != cudaSuccess) cudaGetLastError();
  if (error != cudaSuccess && status == FM_OK)
    fm_error_set("CUDA cannot make one: %s", cudaGetErrorString(error));
  leave_device(ctx->device, previous);
  return status;
}

static fm_status launch(fm_context *ctx, void *graph) {
  const int previous = enter(ctx);
  return leave(ctx, previous, "launch a graph", cudaGraphLaunch(graph, ctx->stream));
}

static void destroy(fm_context *ctx, void *graph) {
  const int previous = enter(ctx);
  leave(ctx, previous, "destroy a graph", cudaGraphExecDestroy(graph));
}

const fmi_graphs fmi_cuda_graphs = {
    .is_capturing = is_capturing, .record = record, .launch = launch, .destroy = destroy};
