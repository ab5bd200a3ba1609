/* Starting and ending a communicator that does not block. */
#include "nccl_communicator.h"

#include "cluster.h"
#include "devices.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct unique_id {
  char name[128];
} unique_id;

/* The start of ncclConfig_t. */
typedef struct config {
  size_t size;
  unsigned magic, version;
  int is_blocking;
} config;

typedef struct seat {
  int node, gpu;
} seat;

static const char *last_words = "";

int fms_nccl_fail(int result, const char *words) {
  last_words = words;
  return result;
}

void fms_post(const char *name, const void *data, size_t bytes) {
  char draft[PATH_MAX], path[PATH_MAX];
  snprintf(draft, sizeof draft, "%s/draft-%s", fms_cluster.folder, name);
  snprintf(path, sizeof path, "%s/%s", fms_cluster.folder, name);
  FILE *file = fopen(draft, "w");
  if (!file || fwrite(data, 1, bytes, file) != bytes || fclose(file) != 0 ||
      renameat(AT_FDCWD, draft, AT_FDCWD, path) != 0)
    fms_fault("cannot write %s", path);
}

bool fms_collect(const char *name, void *data, size_t bytes, bool removes) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", fms_cluster.folder, name);
  FILE *file = fopen(path, "r");
  if (!file) return false;
  if (fread(data, 1, bytes, file) != bytes || fgetc(file) != EOF)
    fms_fault("a receive of %zu bytes met a send of another size", bytes);
  fclose(file);
  if (removes) remove(path);
  return true;
}

FMS_LOADED int ncclGetVersion(int *version) {
  *version = 22800;
  if (fms_cluster.nccl == FMS_NCCL_OLD) *version = 21000;
  if (fms_cluster.nccl == FMS_NCCL_NEWER) *version = 22900;
  return FMS_NCCL_SUCCESS;
}

FMS_LOADED const char *ncclGetErrorString(int result) {
  return result == FMS_NCCL_SUCCESS ? "no error" : "an error of the stand-in";
}

FMS_LOADED const char *ncclGetLastError(fms_communicator *c) {
  (void)c;
  return last_words;
}

FMS_LOADED int ncclGetUniqueId(unique_id *id) {
  static atomic_int count;
  snprintf(id->name, sizeof id->name, "nccl%d.%d", getpid(), count++);
  return FMS_NCCL_SUCCESS;
}

static const char *seat_name(const fms_communicator *c, int rank) {
  static _Thread_local char name[64];
  snprintf(name, sizeof name, "%s-seat%d", c->name, rank);
  return name;
}

FMS_LOADED int ncclCommInitRankConfig(fms_communicator **made, int ranks, unique_id id, int rank,
                                      const config *options) {
  if (options->is_blocking) fms_fault("a communicator that blocks can hang the job");
  if (ranks > FMS_MOST_RANKS) fms_fault("the stand-in's NCCL takes %d ranks", FMS_MOST_RANKS);
  if (fms_cluster.nccl == FMS_NCCL_REFUSES || fms_open_current() != cudaSuccess)
    return fms_nccl_fail(FMS_NCCL_SYSTEM_ERROR, "no network interface was found");
  fms_communicator *c = *made = fms_new(sizeof *c);
  snprintf(c->name, sizeof c->name, "%.31s", id.name);
  c->rank = rank;
  c->ranks = ranks;
  c->device = fms_current_device();
  const seat own = {fms_cluster.node, fms_cluster.gpu[c->device] / fms_cluster.instances};
  if (fms_cluster.nccl != FMS_NCCL_FAILS && fms_cluster.nccl != FMS_NCCL_STALLS)
    fms_post(seat_name(c, rank), &own, sizeof own);
  return c->state = FMS_NCCL_IN_PROGRESS;
}

/* NCCL refuses two ranks on one card, even on different MIG instances. */
static int state_of_start(const fms_communicator *c) {
  if (fms_cluster.nccl == FMS_NCCL_FAILS)
    return fms_nccl_fail(FMS_NCCL_SYSTEM_ERROR, "the connection was refused");
  seat seats[FMS_MOST_RANKS];
  for (int rank = 0; rank < c->ranks; rank++)
    if (!fms_collect(seat_name(c, rank), &seats[rank], sizeof *seats, false))
      return FMS_NCCL_IN_PROGRESS;
  for (int rank = 0; rank < c->ranks; rank++)
    if (rank != c->rank && memcmp(&seats[rank], &seats[c->rank], sizeof *seats) == 0)
      return fms_nccl_fail(FMS_NCCL_INVALID_USAGE, "Duplicate GPU detected");
  return FMS_NCCL_SUCCESS;
}

FMS_LOADED int ncclCommGetAsyncError(fms_communicator *c, int *state) {
  FMS_LOCK();
  if (c->is_aborted) fms_fault("%s was given a communicator that is aborted", __func__);
  if (c->state == FMS_NCCL_IN_PROGRESS) c->state = state_of_start(c);
  *state = c->state;
  return FMS_NCCL_SUCCESS;
}

FMS_LOADED int ncclCommAbort(fms_communicator *c) {
  fms_require_current(__func__, "a communicator", c->device);
  if (atomic_exchange(&c->is_aborted, true)) fms_fault("a communicator was aborted twice");
  while (fms_cluster.nccl == FMS_NCCL_STALLS) pause();
  return FMS_NCCL_SUCCESS;
}
