/* Stands in for gpu_cuda.c and gpu_delay.cu in a build for the host alone. */
#include "machine/gpu.h"

static fm_status no_cuda(void) {
  return FM_FAIL(FM_ERROR_UNSUPPORTED, "this build has no CUDA back end");
}

fm_status fmb_gpu_describe(int device, fmb_gpu *gpu) {
  (void)device, (void)gpu;
  return no_cuda();
}

bool fmb_gpu_has_nvlink_to(int device, int other) {
  (void)device, (void)other;
  return false;
}

fm_status fmb_gpu_open(int device, fmb_gpu *gpu) {
  return fmb_gpu_describe(device, gpu);
}

fm_status fmb_gpu_free_bytes(size_t *bytes) {
  *bytes = 0;
  return no_cuda();
}

fm_status fmb_gpu_start(void *stream) {
  (void)stream;
  return no_cuda();
}

fm_status fmb_gpu_stop(void *stream, double *seconds) {
  *seconds = 0;
  return fmb_gpu_start(stream);
}

fm_status fmb_gpu_delay(void *stream, double seconds) {
  return fmb_gpu_stop(stream, &seconds);
}
