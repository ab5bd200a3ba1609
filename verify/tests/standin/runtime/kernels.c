#include "kernels.h"

#include "cluster.h"
#include "devices.h"
#include "memory.h"

enum { MOST_THREADS = 1024, HOPPER = 90 };

static _Thread_local fms_task *expected;

cudaError_t fms_launch(const char *name, void *stream, fms_task *task) {
  FMS_LOCK();
  task->kernel = name;
  task->device = fms_current_device();
  return fms_queue(fms_stream_for(name, stream), task);
}

bool fms_succeeds(fm_status status) {
  if (status != FM_OK) fms_fault("a twin failed: %s", fm_error_message());
  return true;
}

void fms_require_not_pageable(const char *name, const void *address) {
  if (address && !fms_is_managed(address)) fms_fault("%s was given pageable host memory", name);
}

void fms_require_shared(const char *name, size_t bytes) {
  const int most = fms_shared_bytes(fms_current_device());
  if (bytes > (size_t)most)
    fms_fault("%s was launched with %zu bytes of shared memory, and the card has %d", name, bytes,
              most);
}

void fms_expect_launch(const char *name, fms_task *task) {
  expected = task;
  task->kernel = name;
}

static __attribute__((noreturn)) void lack_twin(void) {
  fms_fault("a kernel was launched that has no twin in verify/tests/standin/runtime");
}

cudaError_t cudaLaunchKernel(const void *function, dim3 blocks, dim3 threads, void **arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  (void)arguments;
  fms_task *task = expected;
  expected = NULL;
  if (!task) lack_twin();
  const unsigned in_block = threads.x * threads.y * threads.z;
  if (!function || blocks.x == 0 || in_block == 0 || in_block > MOST_THREADS)
    fms_fault("%s was launched without a function, or in a shape that no GPU takes", task->kernel);
  fms_require_shared(task->kernel, shared_bytes);
  return fms_launch(task->kernel, stream, task);
}

/* A launch that may start early is allowed not to. */
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *function,
                                void **arguments) {
  return cudaLaunchKernel(function, config->gridDim, config->blockDim, arguments,
                          config->dynamicSmemBytes, config->stream);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *function) {
  (void)function;
  *attributes = (struct cudaFuncAttributes){.ptxVersion = HOPPER};
  return fms_open_current();
}

cudaError_t cudaFuncSetAttribute(const void *function, enum cudaFuncAttribute attribute,
                                 int value) {
  (void)function, (void)attribute, (void)value;
  return fms_open_current();
}

void *__real_fmi_calloc(size_t count, size_t size);

/* A twin's work space stands for shared memory, which a test of shortage must not take away. */
void *__wrap_fmi_calloc(size_t count, size_t size) {
  return fms_is_in_kernel() ? fms_new(count * size) : __real_fmi_calloc(count, size);
}

/* The calls that nvcc writes: to register device code, and for a launch with <<< >>>. None of their
 * arguments is read. */

void **__cudaRegisterFatBinary(void) {
  static void *handle;
  return &handle;
}

void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaRegisterFunction(void) {}
void __cudaRegisterVar(void) {}
void __cudaInitModule(void) {}

void __cudaPushCallConfiguration(void) {
  lack_twin();
}

void __cudaPopCallConfiguration(void) {
  lack_twin();
}

void __cudaGetKernel(void) {
  lack_twin();
}

void __cudaLaunchKernel(void) {
  lack_twin();
}
