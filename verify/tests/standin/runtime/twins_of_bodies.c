/* Twins of write-once kernels: the same body, as compiled for the host, over the launch that was
 * planned for the GPU. CUDA's launch names only the device code. So the linker puts a copy of the
 * back end's table in its place, whose `launch` first says which twin to queue. */
#include "kernels.h"

#include "backend/host/host.h"
#include "sparse/kernels.h"

#include <fieldmark/launch_limits.h>

#include <stdlib.h>

extern const fmi_backend __real_fmi_cuda_backend;
fmi_backend __wrap_fmi_cuda_backend;

#define NAME "a write-once kernel"

typedef struct twin {
  fmi_call call;
  fm_job job;
  fm_declarations declared;
  _Alignas(16) char args[FM_MAX_ARGS_BYTES];
} twin;

static bool run_body(fms_task *task) {
  twin *own = (twin *)task->arguments;
  fmi_call *call = &own->call;
  call->job = &own->job;
  call->args = own->args;
  if (call->declared) call->declared = &own->declared;
  if (fmi_host_launch(NULL, call) != FM_OK) fms_fault("a twin failed: %s", fm_error_message());
  return true;
}

/* On a GPU, these count a warp of items for each sparse block, and on the host one. */
static bool has_a_warp_for_each_block(const fmi_call *call) {
  return call->domain == FM_OVER_NEW_CELLS || call->variant == fmi_merge_cells.variant;
}

/* A variant is one of several in its descriptor, which starts with the version. */
static const struct fm_body *body_of(const fm_body_variant *variant) {
  const char *start = (const char *)variant - offsetof(struct fm_body, variant);
  while (memcmp(start, &(uint64_t){FM_BODY_VERSION}, sizeof(uint64_t)) != 0)
    start -= sizeof *variant;
  return (const struct fm_body *)start;
}

static fm_status launch(fm_context *ctx, const fmi_call *call) {
  twin own = {.call = *call, .job = *call->job};
  if (call->declared) own.declared = *call->declared;
  memcpy(own.args, call->args, body_of(call->variant)->args_bytes);
  if (has_a_warp_for_each_block(call)) own.job.count /= FM_WARP_THREADS;
  for (int slot = 0; slot < own.job.slot_count; slot++)
    if (own.job.slot[slot].count) fms_require_not_pageable(NAME, own.job.slot[slot].data);
  fms_expect_launch(NAME, fms_task_create(run_body, &own, sizeof own, 0));
  return __real_fmi_cuda_backend.launch(ctx, call);
}

__attribute__((constructor)) static void copy_table(void) {
  __wrap_fmi_cuda_backend = __real_fmi_cuda_backend;
  __wrap_fmi_cuda_backend.launch = launch;
}
