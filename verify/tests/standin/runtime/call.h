/* What all calls into the stand-in share: one lock, and each thread's last error. */
#ifndef FMS_CALL_H
#define FMS_CALL_H

#include "standin.h"

#include <cuda_runtime_api.h>
#include <stddef.h>

/* Holds the lock until the enclosing block ends. Calls may nest. */
#define FMS_LOCK() const int fms_held __attribute__((cleanup(fms_unlock), unused)) = fms_lock()
int fms_lock(void);
void fms_unlock(const int *held);

/* Returns the error, and keeps it for cudaGetLastError. */
cudaError_t fms_refuse(cudaError_t error);

#define FMS_TRY(call)                                                                              \
  do {                                                                                             \
    const cudaError_t fms_error = (call);                                                          \
    if (fms_error != cudaSuccess) return fms_error;                                                \
  } while (0)

/* Zeroed memory for the stand-in's own records. */
void *fms_new(size_t bytes);

/* Marks a function that the program finds with dlsym. */
#define FMS_LOADED __attribute__((visibility("default")))

#endif
