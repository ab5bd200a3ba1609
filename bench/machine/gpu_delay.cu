// It waits for the clock and never for the host, so it cannot deadlock with a call that blocks,
// with lazy module loading or with a profiler.
#include "machine/gpu.h"

#include "baseline/baseline.h"

__device__ static uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

static __global__ void delay(uint64_t length) {
  for (uint64_t start = nanoseconds(); nanoseconds() - start < length;) __nanosleep(500);
}

fm_status fmb_gpu_delay(void *stream, double seconds) {
  delay<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(uint64_t(seconds * 1e9));
  return fmk_cuda_status("the delay kernel", cudaGetLastError());
}
