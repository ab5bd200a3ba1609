#include "call.h"

#include "cluster.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

fms_counts fms_count;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local cudaError_t last_error;

int fms_lock(void) {
  return pthread_mutex_lock(&lock);
}

void fms_unlock(const int *held) {
  (void)held;
  pthread_mutex_unlock(&lock);
}

void fms_fault(const char *format, ...) {
  char text[512];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof text, format, values);
  va_end(values);
  dprintf(STDERR_FILENO, "stand-in: rank %d: %s\n", fms_cluster.rank, text);
  _exit(FMS_EXIT_FAULT);
}

/* It avoids calloc, which the tests of shortage make fail. */
void *fms_new(size_t bytes) {
  void *made;
  if (posix_memalign(&made, _Alignof(max_align_t), bytes) != 0) fms_fault("out of host memory");
  return memset(made, 0, bytes);
}

cudaError_t fms_refuse(cudaError_t error) {
  return last_error = error;
}

cudaError_t cudaGetLastError(void) {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

const char *cudaGetErrorString(cudaError_t error) {
  switch (error) {
  case cudaSuccess: return "no error";
  case cudaErrorInvalidValue: return "invalid argument";
  case cudaErrorMemoryAllocation: return "out of memory";
  case cudaErrorNoDevice: return "no device is visible";
  case cudaErrorInvalidDevice: return "invalid device";
  case cudaErrorNoKernelImageForDevice: return "no kernel image suits the device";
  case cudaErrorDevicesUnavailable: return "the device is busy or unavailable";
  case cudaErrorPeerAccessUnsupported: return "the devices have no peer access";
  case cudaErrorPeerAccessAlreadyEnabled: return "peer access is already enabled";
  case cudaErrorStreamCaptureUnsupported: return "not permitted while a stream is captured";
  case cudaErrorStreamCaptureInvalidated: return "an earlier error spoilt the capture";
  case cudaErrorStreamCaptureUnjoined: return "the capture has a stream that was not joined";
  case cudaErrorStreamCaptureIsolation: return "a dependency would cross the edge of a capture";
  case cudaErrorCapturedEvent: return "the event was recorded in a capture";
  default: return "an error of the stand-in";
  }
}
