/* What the harness asks of a GPU beyond the library. Without CUDA in the build, nothing calls it.
 */
#ifndef FMB_GPU_H
#define FMB_GPU_H

#include <fieldmark/status.h>

#include <stdbool.h>

typedef struct fmb_gpu {
  char name[256], uuid[48], bus[32]; /* the last as sysfs names it */
  bool is_instance;                  /* of MIG */
  int major, minor, processors, driver, runtime;
  int64_t memory, cache;
  double peak_bytes, peak_f32, peak_f64; /* a second, in theory, at the top clocks */
} fmb_gpu;

/* These two open no context. The first leaves the versions and the peaks zero. */
fm_status fmb_gpu_describe(int device, fmb_gpu *gpu);
bool fmb_gpu_has_nvlink_to(int device, int other);

/* Also makes the device current, for kernels that launch by themselves. */
fm_status fmb_gpu_open(int device, fmb_gpu *gpu);

fm_status fmb_gpu_free_bytes(size_t *bytes);

/* A process has one stopwatch: two events on a stream. Reading it waits for the second. */
fm_status fmb_gpu_start(void *stream);
fm_status fmb_gpu_stop(void *stream, double *seconds);

/* Keeps the stream busy for a fixed time, so that the host can queue ahead of it. */
FM_EXTERN fm_status fmb_gpu_delay(void *stream, double seconds);

#endif
