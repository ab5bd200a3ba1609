// Counts the particles of each cell, and gives each its ticket.
//
// Atomics on one address of global memory take turns. So a block first counts its particles in a
// hash table in shared memory, and then draws all their tickets for a cell at once. Each bucket
// serves one of the keys that hash to it, and the others draw from global memory. In near order the
// limit is one read of the positions, and in random order the rate of the atomics.
#include "backend/cuda/launch.cuh"

constexpr int trips = 4, buckets = FMI_THREADS * trips;

// Consecutive keys get consecutive buckets, so they do not collide and their atomics coalesce.
__device__ static uint32_t bucket_of(uint32_t key) {
  const uint32_t scrambled = key / buckets * 0x9E3779B1U;
  return (key + __umulhi(scrambled, buckets)) % buckets;
}

__device__ static int32_t cell_at(const fm_particle_map &map, int axis, float position) {
  return fm_cell_at_f32(fm_coordinate_f32(&map.f32[axis], position));
}

__device__ static int32_t cell_at(const fm_particle_map &map, int axis, double position) {
  return fm_cell_at_f64(fm_coordinate_f64(&map.f64[axis], position));
}

template <class T, int ndim, bool has_patches>
__device__ static void find_keys(const fmi_bin_job &job, uint32_t first, uint32_t *key) {
  const uint32_t last = uint32_t(job.tickets.count - 1);
  T position[trips][ndim];
#pragma unroll
  for (int k = 0; k < trips; k++) {
    const uint32_t i = min(first + k * FMI_THREADS, last);
#pragma unroll
    for (int axis = 0; axis < ndim; axis++)
      position[k][axis] =
          *static_cast<const T *>(fm_slot_at(&job.positions, FM_ADDRESS_TILED, i, axis, 0, 0));
  }
  fm_particle_patch patch = job.map.only;
#pragma unroll
  for (int k = 0; k < trips; k++) {
    int32_t cell[3] = {};
#pragma unroll
    for (int axis = 0; axis < ndim; axis++) cell[axis] = cell_at(job.map, axis, position[k][axis]);
    key[k] = fmi_key_of_cell(&job, has_patches, cell, &patch);
  }
}

template <class T, int ndim, bool has_patches>
__global__ void __launch_bounds__(FMI_THREADS) bin(const __grid_constant__ fmi_bin_job job) {
  __shared__ uint32_t served[buckets], counts[buckets];
  const uint32_t first = blockIdx.x * buckets + threadIdx.x, count = uint32_t(job.tickets.count);
  uint32_t key[trips], ticket[trips], start[trips];
  bool is_served[trips];
#pragma unroll
  for (int k = 0; k < trips; k++) counts[threadIdx.x + k * FMI_THREADS] = 0;
  find_keys<T, ndim, has_patches>(job, first, key);

  // Any of a bucket's keys may win it. Only the first of a run of equal keys has to try.
#pragma unroll
  for (int k = 0; k < trips; k++) {
    const uint32_t previous = __shfl_up_sync(~0U, key[k], 1);
    const bool starts_run = threadIdx.x % FMI_WARP == 0 || previous != key[k];
    if (starts_run) atomicExch(&served[bucket_of(key[k])], key[k]);
  }
  __syncthreads();

#pragma unroll
  for (int k = 0; k < trips; k++) {
    is_served[k] = served[bucket_of(key[k])] == key[k];
    if (first + k * FMI_THREADS >= count)
      ticket[k] = 0;
    else if (is_served[k])
      ticket[k] = atomicAdd(&counts[bucket_of(key[k])], 1);
    else
      ticket[k] = atomicAdd(&job.counts[key[k]], 1);
  }
  __syncthreads();

  // Each bucket's count gives way to its first ticket.
#pragma unroll
  for (int k = 0; k < trips; k++) {
    const int bucket = threadIdx.x + k * FMI_THREADS;
    start[k] = counts[bucket] ? atomicAdd(&job.counts[served[bucket]], counts[bucket]) : 0;
  }
#pragma unroll
  for (int k = 0; k < trips; k++) counts[threadIdx.x + k * FMI_THREADS] = start[k];
  __syncthreads();

#pragma unroll
  for (int k = 0; k < trips; k++) {
    const uint32_t i = first + k * FMI_THREADS;
    if (is_served[k]) ticket[k] += counts[bucket_of(key[k])];
    if (i < count) fmi_bin_record(&job, i, key[k], ticket[k]);
  }
}

template <class T, int ndim> static auto kernel_for(const fm_particle_map &map) {
  return map.patch_count > 1 ? bin<T, ndim, true> : bin<T, ndim, false>;
}

template <class T> static auto kernel_for(const fm_particle_map &map) {
  if (map.ndim == 1) return kernel_for<T, 1>(map);
  return map.ndim == 2 ? kernel_for<T, 2>(map) : kernel_for<T, 3>(map);
}

cudaError_t fmi_cuda_bin(const fmi_bin_job *job, cudaStream_t stream) {
  const fm_particle_map &map = job->map;
  return launch(map.type == FM_F32 ? kernel_for<float>(map) : kernel_for<double>(map),
                unsigned(fmi_ceil_div(job->tickets.count, buckets)), 0, stream, *job);
}
