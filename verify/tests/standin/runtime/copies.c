/* The run time's own copies and fills. Each is a box of planes, rows and bytes. */
#include "cluster.h"
#include "devices.h"
#include "memory.h"
#include "streams.h"

#include <string.h>

typedef struct side {
  char *data;
  size_t row_pitch, plane_pitch;
} side;

typedef struct box {
  const char *call;
  side dst, src; /* without a source, it is a fill */
  struct cudaExtent extent;
  int byte;
  bool names_devices;
  bool is_staged; /* the source's bytes follow the box in its task */
} box;

static side side_of(struct cudaPitchedPtr pitched) {
  return (side){pitched.ptr, pitched.pitch, pitched.pitch * pitched.ysize};
}

static size_t span_of(const box *b, const side *s) {
  return (b->extent.depth - 1) * s->plane_pitch + (b->extent.height - 1) * s->row_pitch +
         b->extent.width;
}

static const fms_block *block_of(const box *b, const side *s) {
  return fms_block_for(b->call, s->data, span_of(b, s));
}

static char *row_of(const side *s, size_t plane, size_t row) {
  return (char *)fms_backing(s->data) + plane * s->plane_pitch + row * s->row_pitch;
}

static int simulated_ms(const fms_block *dst, const fms_block *src) {
  if (!dst || !src || dst->device == src->device) return 0;
  const int from = fms_cluster.gpu[src->device], to = fms_cluster.gpu[dst->device];
  const bool is_slow = from == fms_cluster.slow_gpu || to == fms_cluster.slow_gpu;
  return (fms_are_peers(from, to) ? 1 : 5) * (is_slow ? 2 : 1);
}

/* The blocks are looked up again, since they may have been freed meanwhile. */
static bool run_box(fms_task *task) {
  box b = *(const box *)task->arguments;
  if (b.is_staged) b.src.data = task->arguments + sizeof b;
  const fms_block *dst = block_of(&b, &b.dst), *src = block_of(&b, &b.src);
  if (b.names_devices) fms_count.simulated_ms += simulated_ms(dst, src);
  for (size_t plane = 0; plane < b.extent.depth; plane++)
    for (size_t row = 0; row < b.extent.height; row++)
      if (b.src.data)
        memmove(row_of(&b.dst, plane, row), row_of(&b.src, plane, row), b.extent.width);
      else
        memset(row_of(&b.dst, plane, row), b.byte, b.extent.width);
  return true;
}

static bool is_on_device(const fms_block *block) {
  return block && block->kind != FMS_PINNED;
}

static bool is_out_of_reach(const fms_block *block) {
  return block && !fms_reaches(fms_current_device(), block);
}

static void count_copy(const fms_block *dst, const fms_block *src, size_t bytes) {
  if (!is_on_device(dst) || !is_on_device(src) || is_out_of_reach(dst) || is_out_of_reach(src))
    fms_count.host_bytes += (int64_t)bytes;
  else if (dst->device != src->device)
    fms_count.peer_bytes += (int64_t)bytes;
}

/* As in CUDA, a pageable source is read at once, and the host waits for a pageable destination.
 * Only a copy that `names_devices` may go through the host for lack of peer access. */
static cudaError_t queue_box(box b, cudaStream_t given, bool names_devices) {
  FMS_LOCK();
  fms_stream *stream = fms_stream_for(b.call, given);
  b.names_devices = names_devices;
  const size_t bytes = b.extent.width * b.extent.height * b.extent.depth;
  if (bytes == 0) return cudaSuccess;
  const fms_block *dst = block_of(&b, &b.dst), *src = block_of(&b, &b.src);
  const fms_block *far = is_out_of_reach(dst) ? dst : src;
  if (is_out_of_reach(far) && !names_devices)
    fms_fault("%s on device %d touched memory of device %d without peer access", b.call,
              stream->device, far->device);
  if (!b.src.data && !dst) return fms_refuse(cudaErrorInvalidValue);
  if (b.src.data) count_copy(dst, src, bytes);

  b.is_staged = b.src.data && !src && !stream->capture;
  const size_t staged_bytes = b.is_staged ? span_of(&b, &b.src) : 0;
  fms_task *task = fms_task_create(run_box, &b, sizeof b, staged_bytes);
  if (b.is_staged) memcpy(task->arguments + sizeof b, b.src.data, staged_bytes);
  FMS_TRY(fms_queue(stream, task));
  return dst || stream->capture ? cudaSuccess : cudaStreamSynchronize(stream);
}

static box line_of(const char *call, void *dst, const void *src, size_t bytes) {
  return (box){.call = call, .dst.data = dst, .src.data = (char *)src, .extent = {bytes, 1, 1}};
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t bytes, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
  (void)kind;
  return queue_box(line_of(__func__, dst, src, bytes), stream, false);
}

cudaError_t cudaMemcpyPeerAsync(void *dst, int to, const void *src, int from, size_t bytes,
                                cudaStream_t stream) {
  FMS_LOCK();
  const fms_block *target = fms_block_at(dst), *source = fms_block_at(src);
  if (!is_on_device(target) || !is_on_device(source) || target->device != to ||
      source->device != from)
    fms_fault("%s was given memory that is not on the devices that it names", __func__);
  return queue_box(line_of(__func__, dst, src, bytes), stream, true);
}

cudaError_t cudaMemcpy3DAsync(const struct cudaMemcpy3DParms *copy, cudaStream_t stream) {
  const box b = {.call = __func__,
                 .dst = side_of(copy->dstPtr),
                 .src = side_of(copy->srcPtr),
                 .extent = copy->extent};
  return queue_box(b, stream, false);
}

cudaError_t cudaMemsetAsync(void *dst, int byte, size_t bytes, cudaStream_t stream) {
  box b = line_of(__func__, dst, NULL, bytes);
  b.byte = byte;
  return queue_box(b, stream, false);
}

cudaError_t cudaMemset3DAsync(struct cudaPitchedPtr dst, int byte, struct cudaExtent extent,
                              cudaStream_t stream) {
  const box b = {.call = __func__, .dst = side_of(dst), .extent = extent, .byte = byte};
  return queue_box(b, stream, false);
}
