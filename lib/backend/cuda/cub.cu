// What the library takes from CUB. Signed integers are scanned as unsigned ones, which wrap.
#include "backend/cuda/launchers.h"

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

template <class Key, class Value>
static cudaError_t sort_pairs(void *work, size_t &bytes, const fmi_sort_job &job,
                              cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(
      work, bytes, static_cast<const Key *>(job.keys), static_cast<Key *>(job.sorted_keys),
      static_cast<const Value *>(job.values), static_cast<Value *>(job.sorted_values), job.count, 0,
      job.bits, stream);
}

template <class Key>
static cudaError_t sort(void *work, size_t &bytes, const fmi_sort_job &job, cudaStream_t stream) {
  if (job.value_size == 4) return sort_pairs<Key, uint32_t>(work, bytes, job, stream);
  if (job.value_size == 8) return sort_pairs<Key, uint64_t>(work, bytes, job, stream);
  return cub::DeviceRadixSort::SortKeys(work, bytes, static_cast<const Key *>(job.keys),
                                        static_cast<Key *>(job.sorted_keys), job.count, 0, job.bits,
                                        stream);
}

cudaError_t fmi_cuda_sort(void *work, size_t *bytes, const fmi_sort_job *job, cudaStream_t stream) {
  return (job->key_size == 4 ? sort<uint32_t> : sort<uint64_t>)(work, *bytes, *job, stream);
}

template <class T>
static cudaError_t scan(void *work, size_t &bytes, const fmi_scan_job &job, cudaStream_t stream) {
  const T *src = static_cast<const T *>(job.src);
  T *dst = static_cast<T *>(job.dst);
  if (work && job.ends_with_total) { // CUB reads that scalar, though no sum depends on it
    const cudaError_t error = cudaMemsetAsync(dst + job.count - 1, 0, sizeof(T), stream);
    if (error != cudaSuccess) return error;
  }
  if (job.is_inclusive)
    return cub::DeviceScan::InclusiveSum(work, bytes, src, dst, job.count, stream);
  return cub::DeviceScan::ExclusiveSum(work, bytes, src, dst, job.count, stream);
}

cudaError_t fmi_cuda_scan(void *work, size_t *bytes, const fmi_scan_job *job, cudaStream_t stream) {
  const bool is_narrow = fm_type_size(job->type) == 4;
  if (fm_type_is_float(job->type))
    return (is_narrow ? scan<float> : scan<double>)(work, *bytes, *job, stream);
  return (is_narrow ? scan<uint32_t> : scan<uint64_t>)(work, *bytes, *job, stream);
}
