/* No device code runs. In place of each kernel, the stand-in queues a twin: host code that does the
 * same work on the same addresses. */
#ifndef FMS_KERNELS_H
#define FMS_KERNELS_H

#include "streams.h"

#include <fieldmark/status.h>

/* Queues a task as a kernel of that name, which may touch the memory that its device reaches. */
cudaError_t fms_launch(const char *name, void *stream, fms_task *task);

/* The same, for a twin with one struct of arguments. */
#define FMS_LAUNCH(name, stream, run, arguments)                                                   \
  fms_launch(name, stream, fms_task_create(run, &(arguments), sizeof(arguments), 0))

/* For a twin to return: it is done, or else has failed, which is a fault. */
bool fms_succeeds(fm_status status);

/* A twin could read pageable memory, which a GPU cannot. So this is a fault for such an address. */
void fms_require_not_pageable(const char *name, const void *address);

/* It is a fault if a block on the current device cannot have so much shared memory. */
void fms_require_shared(const char *name, size_t bytes);

/* The twin that this thread's next cudaLaunchKernel queues. */
void fms_expect_launch(const char *name, fms_task *task);

#endif
