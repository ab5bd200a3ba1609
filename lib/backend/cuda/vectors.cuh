// Loads and stores of 16-byte vectors, whole or in part.
#pragma once

#include "copy/step.h"

#include <fieldmark/load.cuh>

#include <cuda_pipeline.h>

__device__ __forceinline__ int vector_phase(const void *address) {
  return int(uintptr_t(address)) & (FMI_VECTOR - 1);
}

// Stores the bytes [begin, end) of a vector, in words where it can.
__device__ __forceinline__ void store_part_of_vector(char *vector, uint4 value, int begin,
                                                     int end) {
  const uint32_t words[4] = {value.x, value.y, value.z, value.w};
#pragma unroll
  for (int w = 0; w < 4; w++)
    if (begin <= 4 * w && 4 * w + 4 <= end) reinterpret_cast<uint32_t *>(vector)[w] = words[w];
  begin = max(begin, 0);
  end = min(end, int(FMI_VECTOR));
  if ((begin | end) % 4 == 0) return;
  auto store_bytes = [&](int first, int last) {
    uint32_t word = first < 8 ? (first < 4 ? value.x : value.y) : first < 12 ? value.z : value.w;
#pragma unroll
    for (int b = first; b < first + 3; b++)
      if (b < last) vector[b] = char(word >> 8 * (b & 3));
  };
  const int first_word = min((begin + 3) & ~3, end);
  store_bytes(begin, first_word);
  store_bytes(max(end & ~3, first_word), end);
}

// Stores what lies in [begin, end), counted from the vector; the range may pass either end of it.
__device__ __forceinline__ void store_vector(char *vector, uint4 value, int begin, int end) {
  if (begin <= 0 && end >= FMI_VECTOR)
    *reinterpret_cast<uint4 *>(vector) = value;
  else
    store_part_of_vector(vector, value, begin, end);
}

// A write to part of a sector waits for the rest of it to be read, unless that is under way.
// Fetches the sector if the range [begin, end), counted from the vector, starts or ends in the
// vector within one.
__device__ __forceinline__ void prefetch_if_ragged(const char *vector, int begin, int end) {
  const uint32_t at = uint32_t(uintptr_t(vector));
  if ((begin >= 0 && (at + begin) % FMI_SECTOR) || (end <= FMI_VECTOR && (at + end) % FMI_SECTOR))
    asm volatile("prefetch.global.L2 [%0];" ::"l"(vector));
}

// Loads only the bytes [begin, end), for where the rest may lie outside the allocation.
__device__ __forceinline__ uint4 load_part_of_vector(const char *vector, int begin, int end) {
  uint64_t low = 0, high = 0;
#pragma unroll 1
  for (int b = max(begin, 0); b < min(end, int(FMI_VECTOR)); b++) {
    uint64_t byte = uint64_t(uint8_t(vector[b])) << 8 * (b & 7);
    low |= b < 8 ? byte : 0;
    high |= b < 8 ? 0 : byte;
  }
  return {uint32_t(low), uint32_t(low >> 32), uint32_t(high), uint32_t(high >> 32)};
}

__device__ __forceinline__ uint32_t shared_address(const char *image) {
  return uint32_t(__cvta_generic_to_shared(image));
}

// Starts copying a vector to shared memory; finish_loads waits for it.
__device__ __forceinline__ void start_load(fm_loader loader, char *image, const char *vector,
                                           bool whole, int begin, int end) {
  if (whole)
    loader.start(shared_address(image), vector);
  else
    *reinterpret_cast<uint4 *>(image) = load_part_of_vector(vector, begin, end);
}

__device__ __forceinline__ void finish_loads() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

// The block's shared memory. The shuffle keeps its address in a register; otherwise the compiler
// reads a slow special register again at every access.
__device__ __forceinline__ char *shared_image() {
  extern __shared__ __align__(128) char image[];
  return static_cast<char *>(__cvta_shared_to_generic(__shfl_sync(~0U, shared_address(image), 0)));
}

// A vector of a part's rows. The row covers [begin, end) counted from the vector.
struct row_vector {
  int64_t dst, src;
  int begin, end;

  __device__ bool is_used() const {
    return begin < FMI_VECTOR && end > 0;
  }
  __device__ bool is_full() const {
    return begin <= 0 && end >= FMI_VECTOR;
  }
};

// The vectors of one item.
struct row_item {
  const fmi_part &part;
  fmi_offsets row;
  uint32_t vector, group;

  __device__ __forceinline__ row_item(const fmi_part &of, uint32_t item) : part(of) {
    group = vector = fm_divide(&item, part.axis[0].extent);
    row = fmi_walk(part.axis, 1, part.ndim, item, part.loop.axis, &group);
  }

  __device__ __forceinline__ row_vector operator[](int k) const {
    const int64_t dst = row.dst + k * part.loop.dst, src = row.src + k * part.loop.src;
    const int at = int(vector + (part.loop.axis == 0 ? k * part.loop.groups : 0)) * FMI_VECTOR -
                   (int(fmi_address(part.dst) + dst) & (part.grain - 1));
    return {dst + at, src + at, -at,
            group + k * part.loop.groups < part.loop.extent ? int(part.run) - at : 0};
  }
};
