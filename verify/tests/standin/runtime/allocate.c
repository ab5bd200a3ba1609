/* The calls that allocate and free. */
#include "cluster.h"
#include "devices.h"
#include "graphs.h"
#include "ipc.h"
#include "streams.h"

#include <stdlib.h>

struct CUmemPoolHandle_st {
  int device;
};

static size_t free_bytes(void) {
  return FMS_DEVICE_BYTES - fms_bytes_in_use(fms_current_device());
}

static cudaError_t allocate(fms_kind kind, size_t bytes, void **data) {
  FMS_TRY(fms_open_current());
  if (bytes > (kind == FMS_PINNED ? FMS_DEVICE_BYTES : free_bytes()))
    return fms_refuse(cudaErrorMemoryAllocation);
  *data = bytes ? fms_block_create(kind, bytes, -1)->data : NULL;
  return cudaSuccess;
}

static fms_block *block_to_free(const char *call, void *data, fms_kind kind) {
  fms_block *block = fms_block_at(data);
  if (!block || block->data != data || block->kind != kind || block->is_freed)
    fms_fault("%s was given memory that is freed already, or not of its kind", call);
  fms_require_current(call, "memory", block->device);
  return block;
}

static cudaError_t free_now(const char *call, void *data, fms_kind kind) {
  FMS_LOCK();
  FMS_TRY(fms_open_current());
  if (!data) return cudaSuccess;
  FMS_TRY(fms_refuse_while_capturing());
  fms_block *block = block_to_free(call, data, kind);
  if (kind == FMS_PLAIN && fms_is_mapped_elsewhere(block))
    fms_fault("memory was freed while another process still has an IPC mapping of it");
  fms_device_finish(block->device);
  fms_block_destroy(block);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **data, size_t bytes) {
  FMS_LOCK();
  FMS_TRY(fms_refuse_while_capturing());
  return allocate(FMS_PLAIN, bytes, data);
}

cudaError_t cudaFree(void *data) {
  return free_now(__func__, data, FMS_PLAIN);
}

/* With unified addressing, all pinned memory is portable and mapped. */
cudaError_t cudaHostAlloc(void **data, size_t bytes, unsigned flags) {
  (void)flags;
  FMS_LOCK();
  FMS_TRY(fms_refuse_while_capturing());
  FMS_TRY(allocate(FMS_PINNED, bytes, data));
  fms_count.pinned_bytes += (int64_t)bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void *data) {
  return free_now(__func__, data, FMS_PINNED);
}

cudaError_t cudaMemGetInfo(size_t *available, size_t *total) {
  FMS_LOCK();
  FMS_TRY(fms_open_current());
  *available = free_bytes();
  *total = FMS_DEVICE_BYTES;
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties) {
  if (!fms_cluster.has_pools) return fms_refuse(cudaErrorNotSupported);
  fms_require_current(__func__, "the location", properties->location.id);
  FMS_TRY(fms_open_current());
  *pool = fms_new(sizeof **pool);
  (*pool)->device = properties->location.id;
  return cudaSuccess;
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr attribute,
                                    void *value) {
  (void)attribute, (void)value;
  fms_require_current(__func__, "a pool", pool->device);
  return cudaSuccess;
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept) {
  (void)kept;
  fms_require_current(__func__, "a pool", pool->device);
  return cudaSuccess;
}

cudaError_t cudaMemPoolDestroy(cudaMemPool_t pool) {
  fms_require_current(__func__, "a pool", pool->device);
  free(pool);
  return cudaSuccess;
}

cudaError_t cudaMallocFromPoolAsync(void **data, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  FMS_LOCK();
  fms_require_current(__func__, "a pool", pool->device);
  fms_stream_for(__func__, stream);
  return allocate(FMS_POOLED, bytes, data);
}

static bool run_free(fms_task *task) {
  fms_block_destroy(*(fms_block **)task->arguments);
  return true;
}

/* Memory that a graph frees stays mapped, for its next launch. */
cudaError_t cudaFreeAsync(void *data, cudaStream_t given) {
  FMS_LOCK();
  fms_stream *stream = fms_stream_for(__func__, given);
  fms_block *block = block_to_free(__func__, data, FMS_POOLED);
  block->is_freed = true;
  if (stream->capture) return cudaSuccess;
  return fms_queue(stream, fms_task_create(run_free, &block, sizeof(fms_block *), 0));
}
