#include "ipc.h"

#include "cluster.h"
#include "devices.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct exported {
  int node, gpu, process, file;
  ino_t inode; /* tells the file from a later one with the same descriptor */
  size_t bytes;
} exported;

_Static_assert(sizeof(exported) <= sizeof(cudaIpcMemHandle_t), "a handle must hold it");

static ino_t inode_of(int file) {
  struct stat facts;
  return fstat(file, &facts) == 0 ? facts.st_ino : 0;
}

bool fms_is_mapped_elsewhere(const fms_block *block) {
  return flock(block->file, LOCK_EX | LOCK_NB) != 0;
}

cudaError_t cudaIpcGetMemHandle(cudaIpcMemHandle_t *handle, void *data) {
  FMS_LOCK();
  FMS_TRY(fms_open_current());
  const fms_block *block = fms_block_at(data);
  if (!block || block->data != data || block->kind != FMS_PLAIN)
    return fms_refuse(cudaErrorInvalidValue);
  fms_require_current(__func__, "memory", block->device);
  const exported own = {.node = fms_cluster.node,
                        .gpu = fms_cluster.gpu[block->device],
                        .process = getpid(),
                        .file = block->file,
                        .inode = inode_of(block->file),
                        .bytes = block->bytes};
  *handle = (cudaIpcMemHandle_t){{0}};
  memcpy(handle, &own, sizeof own);
  return cudaSuccess;
}

cudaError_t cudaIpcOpenMemHandle(void **data, cudaIpcMemHandle_t handle, unsigned flags) {
  FMS_LOCK();
  FMS_TRY(fms_open_current());
  exported theirs;
  memcpy(&theirs, &handle, sizeof theirs);
  if (flags != cudaIpcMemLazyEnablePeerAccess || theirs.process == getpid())
    return fms_refuse(cudaErrorInvalidValue);
  if (theirs.node != fms_cluster.node)
    fms_fault("an IPC handle of node %d was opened on node %d", theirs.node, fms_cluster.node);
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/fd/%d", theirs.process, theirs.file);
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0 || inode_of(file) != theirs.inode || flock(file, LOCK_SH | LOCK_NB) != 0)
    fms_fault("an IPC handle was opened after its memory was freed");
  const int gpu = fms_cluster.gpu[fms_current_device()];
  if (gpu != theirs.gpu && !fms_are_peers(gpu, theirs.gpu)) {
    close(file);
    return fms_refuse(cudaErrorPeerAccessUnsupported);
  }
  *data = fms_block_create(FMS_IMPORTED, theirs.bytes, file)->data;
  return cudaSuccess;
}

/* It does not wait for queued work, since CUDA does not promise to. */
cudaError_t cudaIpcCloseMemHandle(void *data) {
  FMS_LOCK();
  fms_block *block = fms_block_at(data);
  if (!block || block->data != data || block->kind != FMS_IMPORTED)
    fms_fault("%s was given an address that is no IPC mapping", __func__);
  fms_require_current(__func__, "a mapping", block->device);
  fms_block_destroy(block);
  return cudaSuccess;
}
