/* NCCL's sends and receives. A group becomes tasks of its stream: first all sends, which never wait
 * for their peers, and then all receives. An abort ends them all. */
#include "nccl_messages.h"

#include "cluster.h"
#include "devices.h"
#include "memory.h"
#include "streams.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* The values of ncclDataType_t. */
enum { UINT8 = 1, INT32 = 2, UINT32 = 3, INT64 = 4, UINT64 = 5, FLOAT32 = 7, FLOAT64 = 8 };

enum { GROUPS_BEFORE_BREAKING = 2 };

typedef struct message {
  fms_communicator *c;
  void *data;
  size_t bytes;
  int peer, type;
  bool adds, is_lost;
} message;

static _Thread_local struct {
  int depth;
  fms_communicator *c;
  fms_stream *stream;
  fms_tasks sends, receives;
} group;

static void *bytes_of(const message *m) {
  fms_block_for("NCCL", m->data, m->bytes);
  return fms_backing(m->data);
}

static const char *name_of(const message *m, int from, int to, int64_t number) {
  static char name[96];
  snprintf(name, sizeof name, "%s-%d-%d-%" PRId64, m->c->name, from, to, number);
  return name;
}

static bool run_send(fms_task *task) {
  const message *m = (const message *)task->arguments;
  fms_communicator *c = m->c;
  if (!c->is_aborted && !m->is_lost)
    fms_post(name_of(m, c->rank, m->peer, c->sent[m->peer]++), bytes_of(m), m->bytes);
  return true;
}

size_t fms_nccl_size_of(int type) {
  if (type == UINT8) return 1;
  if (type == INT32 || type == UINT32 || type == FLOAT32) return 4;
  if (type == INT64 || type == UINT64 || type == FLOAT64) return 8;
  fms_fault("the stand-in's NCCL lacks type %d", type);
}

static bool collect_and_add(const char *name, const message *m) {
  void *terms = fms_new(m->bytes), *sums = bytes_of(m);
  const bool has_arrived = fms_collect(name, terms, m->bytes, true);
  const size_t size = fms_nccl_size_of(m->type);
  if (size == 1) fms_fault("the stand-in's NCCL does not sum bytes");
  for (size_t i = 0; has_arrived && i < m->bytes / size; i++) {
    if (m->type == FLOAT32)
      ((float *)sums)[i] += ((float *)terms)[i];
    else if (m->type == FLOAT64)
      ((double *)sums)[i] += ((double *)terms)[i];
    else if (size == 4)
      ((uint32_t *)sums)[i] += ((uint32_t *)terms)[i];
    else
      ((uint64_t *)sums)[i] += ((uint64_t *)terms)[i];
  }
  free(terms);
  return has_arrived;
}

static bool run_receive(fms_task *task) {
  const message *m = (const message *)task->arguments;
  fms_communicator *c = m->c;
  if (c->is_aborted) return true;
  if (m->is_lost && fms_cluster.nccl == FMS_NCCL_BREAKS)
    c->state = fms_nccl_fail(FMS_NCCL_REMOTE_ERROR, "the network has failed");
  if (m->is_lost) return false;
  const char *name = name_of(m, m->peer, c->rank, c->received[m->peer]);
  const bool has_arrived =
      m->adds ? collect_and_add(name, m) : fms_collect(name, bytes_of(m), m->bytes, true);
  c->received[m->peer] += has_arrived;
  return has_arrived;
}

FMS_LOADED int ncclGroupStart(void) {
  group.depth++;
  return FMS_NCCL_SUCCESS;
}

static cudaError_t queue_all(fms_tasks *tasks) {
  cudaError_t error = cudaSuccess;
  for (fms_task *next; tasks->first; tasks->first = next) {
    next = tasks->first->next;
    if (fms_queue(group.stream, tasks->first) != cudaSuccess) error = cudaGetLastError();
  }
  return error;
}

FMS_LOADED int ncclGroupEnd(void) {
  FMS_LOCK();
  if (--group.depth > 0 || !group.c) return FMS_NCCL_SUCCESS;
  const cudaError_t sent = queue_all(&group.sends), received = queue_all(&group.receives);
  group.c->groups++;
  group.c = NULL;
  if (sent == cudaSuccess && received == cudaSuccess) return FMS_NCCL_SUCCESS;
  return fms_nccl_fail(FMS_NCCL_INVALID_USAGE, "the stream does not take work");
}

static bool loses_messages(const fms_communicator *c) {
  return fms_cluster.nccl == FMS_NCCL_MUTE ||
         (fms_cluster.nccl == FMS_NCCL_BREAKS && c->groups >= GROUPS_BEFORE_BREAKING);
}

static int add(const char *call, bool sends, message m, cudaStream_t given) {
  FMS_LOCK();
  fms_stream *stream = fms_stream_for(call, given);
  fms_require_current(call, "a communicator", m.c->device);
  if (m.c->is_aborted || m.c->state == FMS_NCCL_IN_PROGRESS)
    fms_fault("%s was given a communicator that has not started, or is aborted", call);
  const fms_block *block = fms_block_for(call, m.data, m.bytes);
  if (!block || !fms_reaches(m.c->device, block))
    fms_fault("%s was given memory that device %d cannot reach", call, m.c->device);
  if (group.c && (group.c != m.c || group.stream != stream))
    fms_fault("the stand-in's NCCL takes one communicator and stream in a group");

  ncclGroupStart();
  group.c = m.c;
  group.stream = stream;
  m.is_lost = loses_messages(m.c);
  fms_task *task = fms_task_create(sends ? run_send : run_receive, &m, sizeof m, 0);
  task->is_prompt = sends;
  fms_tasks_append(sends ? &group.sends : &group.receives, task);
  return ncclGroupEnd();
}

FMS_LOADED int ncclSend(const void *data, size_t count, int type, int peer, fms_communicator *c,
                        cudaStream_t stream) {
  const message m = {c, (void *)data, count * fms_nccl_size_of(type), peer, type, .adds = false};
  return add(__func__, true, m, stream);
}

FMS_LOADED int ncclRecv(void *data, size_t count, int type, int peer, fms_communicator *c,
                        cudaStream_t stream) {
  const message m = {c, data, count * fms_nccl_size_of(type), peer, type, .adds = false};
  return add(__func__, false, m, stream);
}

int fms_receive_and_add(void *data, size_t count, int type, int peer, fms_communicator *c,
                        cudaStream_t stream) {
  const message m = {c, data, count * fms_nccl_size_of(type), peer, type, .adds = true};
  return add("a reduction", false, m, stream);
}
