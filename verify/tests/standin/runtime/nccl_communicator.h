/* The stand-in's NCCL. Ranks meet, and leave their messages, in files of the cluster's folder. */
#ifndef FMS_NCCL_COMMUNICATOR_H
#define FMS_NCCL_COMMUNICATOR_H

#include "call.h"

#include <stdatomic.h>

enum { FMS_MOST_RANKS = 16 };

/* The values of ncclResult_t. */
enum {
  FMS_NCCL_SUCCESS = 0,
  FMS_NCCL_SYSTEM_ERROR = 2,
  FMS_NCCL_INVALID_USAGE = 5,
  FMS_NCCL_REMOTE_ERROR = 6,
  FMS_NCCL_IN_PROGRESS = 7
};

/* Never freed, since queued work may still name it. */
typedef struct fms_communicator {
  char name[32];
  int rank, ranks, device;
  int state;
  atomic_bool is_aborted;
  int64_t groups;                                         /* queued */
  int64_t sent[FMS_MOST_RANKS], received[FMS_MOST_RANKS]; /* messages, by peer */
} fms_communicator;

/* Returns the result, and keeps the words for ncclGetLastError. */
int fms_nccl_fail(int result, const char *words);

/* A file appears whole, or not at all. Reading says whether it is there. */
void fms_post(const char *name, const void *data, size_t bytes);
bool fms_collect(const char *name, void *data, size_t bytes, bool removes);

#endif
