// A grid-stride loop of 16-byte loads, and one atomic addition for each warp. It uses nothing of
// the library's, whose reductions are under test.
#include "engine/digest.h"

#include "baseline/baseline.h"

#include <algorithm>

constexpr int THREADS = 256, WARP = 32, PAIRS_A_THREAD = 4, MOST_BLOCKS = 2048;

static __global__ void __launch_bounds__(THREADS)
    digest(const fmv_digest_job job, unsigned long long *total) {
  const ulonglong2 *pairs = reinterpret_cast<const ulonglong2 *>(job.data + job.head);
  const int64_t first = int64_t(blockIdx.x) * THREADS + threadIdx.x;
  const int64_t stride = int64_t(gridDim.x) * THREADS;
  unsigned long long sum = first == 0 ? fmv_digest_ends(&job) : 0;
#pragma unroll PAIRS_A_THREAD
  for (int64_t i = first; i < job.pairs; i += stride) {
    const ulonglong2 pair = pairs[i];
    sum += fmv_digest_word(pair.x, job.salt, 2 * i) + fmv_digest_word(pair.y, job.salt, 2 * i + 1);
  }
  for (int distance = WARP / 2; distance > 0; distance /= 2)
    sum += __shfl_down_sync(~0u, sum, distance);
  if (threadIdx.x % WARP == 0) atomicAdd(total, sum);
}

fm_status fmv_digest_on_device(const fmv_digest_job *job, uint64_t *sum, void *stream) {
  const int64_t blocks =
      std::min<int64_t>(job->pairs / (THREADS * PAIRS_A_THREAD) + 1, MOST_BLOCKS);
  digest<<<unsigned(blocks), THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
      *job, reinterpret_cast<unsigned long long *>(sum));
  return fmk_cuda_status("the digest kernel", cudaGetLastError());
}
