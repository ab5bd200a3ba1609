// Counts and lists the flags that are set. A block takes a chunk, and each thread one mask of it.
// Only the count reads the flags, so the limit is one read of them and one write of the indices.
#include "backend/cuda/launch.cuh"

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

__device__ static uint32_t mask_of_vector(uint4 bytes) {
  return fmi_mask_of_bytes(bytes.x) | fmi_mask_of_bytes(bytes.y) << 4 |
         fmi_mask_of_bytes(bytes.z) << 8 | fmi_mask_of_bytes(bytes.w) << 12;
}

// A warp reads the flags of one mask at a time, so that its loads coalesce.
__device__ static uint32_t mask_by_votes(const fm_view &flags, int64_t mask_number) {
  const int lane = threadIdx.x % FMI_WARP;
  const int64_t first = (mask_number - lane) * FMI_MASK_BITS + lane;
  uint32_t mask = 0;
#pragma unroll 4
  for (int k = 0; k < FMI_WARP; k++) {
    const int64_t i = first + k * FMI_MASK_BITS;
    const uint32_t votes = __ballot_sync(~0U, i < flags.extent[0] && fmi_flag_is_set(&flags, i));
    if (k == lane) mask = votes;
  }
  return mask;
}

__global__ void __launch_bounds__(FMI_THREADS)
    count_flags(const __grid_constant__ fmi_flag_job job, int64_t chunks_of_vectors) {
  const int64_t m = int64_t(blockIdx.x) * FMI_THREADS + threadIdx.x;
  uint32_t mask;
  if (blockIdx.x < chunks_of_vectors) {
    const uint4 *vectors = static_cast<const uint4 *>(job.flags.data) + 2 * m;
    mask = mask_of_vector(vectors[0]) | mask_of_vector(vectors[1]) << FMI_VECTOR;
  } else {
    mask = mask_by_votes(job.flags, m);
  }
  job.masks[m] = mask;
  const int count = cub::BlockReduce<int, FMI_THREADS>().Sum(__popc(mask));
  if (threadIdx.x == 0) job.counts[blockIdx.x] = count;
}

// The indices pass through shared memory, so that their stores coalesce.
__global__ void __launch_bounds__(FMI_THREADS)
    list_flags(const __grid_constant__ fmi_flag_job job) {
  __shared__ uint16_t found[FMI_CHUNK_FLAGS];
  const int64_t chunk = blockIdx.x, listed = chunk ? job.counts[chunk - 1] : 0;
  const uint32_t mask = job.masks[chunk * FMI_THREADS + threadIdx.x];
  int place, count;
  cub::BlockScan<int, FMI_THREADS>().ExclusiveSum(__popc(mask), place, count);
  for (uint32_t left = mask; left; left &= left - 1)
    found[place++] = uint16_t(threadIdx.x * FMI_MASK_BITS + __ffs(int(left)) - 1);
  __syncthreads();
  for (int k = threadIdx.x; k < count; k += FMI_THREADS)
    fmi_list_index(&job.indices, listed + k, chunk * FMI_CHUNK_FLAGS + found[k]);
}

cudaError_t fmi_cuda_count_flags(const fmi_flag_job *job, cudaStream_t stream) {
  const fm_view *flags = &job->flags;
  const bool has_vectors =
      fmi_are_packed_bytes(flags) && fmi_address(flags->data) % FMI_VECTOR == 0;
  const int64_t chunks_of_vectors = has_vectors ? flags->extent[0] / FMI_CHUNK_FLAGS : 0;
  return launch(count_flags, unsigned(job->chunks), 0, stream, *job, chunks_of_vectors);
}

cudaError_t fmi_cuda_list_flags(const fmi_flag_job *job, cudaStream_t stream) {
  return launch(list_flags, unsigned(job->chunks), 0, stream, *job);
}
