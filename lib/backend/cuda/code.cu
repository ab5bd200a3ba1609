// Which GPUs the library's device code runs on.
#include "backend/cuda/launchers.h"

int fmi_cuda_oldest_capability(void) {
  constexpr int architectures[] = {__CUDA_ARCH_LIST__}; // in rising order: 750 is 7.5
  return architectures[0] / 10;
}

static __global__ void do_nothing() {}

cudaError_t fmi_cuda_load_code(void) {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, do_nothing);
}
