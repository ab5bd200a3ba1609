// Launching a kernel, and handing it a table.
#pragma once

#include "backend/cuda/launchers.h"

#include <fieldmark/detail/occupancy.cuh>
#include <fieldmark/load.cuh>

#include <cstring>

static inline bool is_large(const fmi_step *step) {
  return fm_outgrows_cache(step->bytes);
}

// A table that fits travels as the kernel's parameter and is read through the constant cache.
template <size_t bytes> struct alignas(16) inline_table {
  char data[bytes];
  explicit inline_table(const fmi_step *step) {
    memcpy(data, step->table, step->table_bytes);
  }
  template <class T> __device__ const T *as() const {
    return reinterpret_cast<const T *>(data);
  }
};

struct device_table {
  const void *data;
  explicit device_table(const fmi_step *step) : data(step->device_table) {}
  template <class T> __device__ const T *as() const {
    return static_cast<const T *>(data);
  }
};

// Returns the launch's own error, and leaves alone any earlier one of the caller's.
template <class... Args>
static cudaError_t launch(void (*kernel)(Args...), unsigned blocks, int shared_bytes,
                          cudaStream_t stream, Args... args) {
  constexpr int shared_without_asking = 48 << 10;
  if (shared_bytes > shared_without_asking) {
    // Always the device's limit: threads that launch one kernel then cannot lower it for each
    // other.
    int device, most;
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most);
  }
  void *parameters[] = {&args...};
  return cudaLaunchKernel(reinterpret_cast<void *>(kernel), blocks, FMI_THREADS, parameters,
                          shared_bytes, stream);
}
