#include "machine/gpu.h"

#include "baseline/baseline.h"
#include "baseline/symbol.h"
#include "machine/sysfs.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

#define CUDA_TRY(call) FM_TRY(fmk_cuda_status(#call, (int)(call)))

static cudaEvent_t events[2];

/* Memory transfers on both edges of its clock. A processor has 64 lanes for f32 up to compute
 * capability 8.0, and 128 after; an FMA counts twice. */
static fm_status find_peaks(int device, fmb_gpu *gpu) {
  int kilohertz, memory_kilohertz, bus_bits, ratio;
  CUDA_TRY(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, device));
  CUDA_TRY(cudaDeviceGetAttribute(&memory_kilohertz, cudaDevAttrMemoryClockRate, device));
  CUDA_TRY(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, device));
  CUDA_TRY(cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device));
  gpu->peak_bytes = 2e3 * memory_kilohertz * bus_bits / 8;
  gpu->peak_f32 =
      2e3 * kilohertz * gpu->processors * (10 * gpu->major + gpu->minor > 80 ? 128 : 64);
  gpu->peak_f64 = ratio > 0 ? gpu->peak_f32 / ratio : 0;
  return FM_OK;
}

/* As nvidia-smi -L writes it. The MIG instances of a card have their own processors and memory, so
 * each counts as a GPU. Only the driver promises an instance's own UUID, and not its card's. */
static void write_uuid(int device, const struct cudaDeviceProp *properties, fmb_gpu *gpu) {
  int (*get_uuid)(cudaUUID_t *, int);
  cudaUUID_t uuid;
  void *driver = dlopen("libcuda.so.1", RTLD_NOW);
  if (!driver || !fmk_find(driver, "cuDeviceGetUuid_v2", &get_uuid) || get_uuid(&uuid, device) != 0)
    uuid = properties->uuid;
  char *text = stpcpy(gpu->uuid, gpu->is_instance ? "MIG" : "GPU");
  for (int k = 0; k < 16; k++) {
    const bool starts_group = k == 0 || (k >= 4 && k <= 10 && k % 2 == 0);
    text += sprintf(text, "%s%02x", starts_group ? "-" : "", (unsigned char)uuid.bytes[k]);
  }
}

fm_status fmb_gpu_describe(int device, fmb_gpu *gpu) {
  struct cudaDeviceProp properties;
  char bus[FMK_BUS_BYTES];
  CUDA_TRY(cudaGetDeviceProperties(&properties, device));
  *gpu = (fmb_gpu){.is_instance = strstr(properties.name, " MIG ") != NULL,
                   .major = properties.major,
                   .minor = properties.minor,
                   .processors = properties.multiProcessorCount,
                   .memory = (int64_t)properties.totalGlobalMem,
                   .cache = properties.l2CacheSize};
  snprintf(gpu->name, sizeof gpu->name, "%s", properties.name);
  write_uuid(device, &properties, gpu);
  CUDA_TRY(cudaDeviceGetPCIBusId(bus, sizeof bus, device));
  fmk_sysfs_bus_name(bus, gpu->bus);
  return FM_OK;
}

/* NVLink carries atomic operations between GPUs, and PCIe does not. */
bool fmb_gpu_has_nvlink_to(int device, int other) {
  int has_atomics = 0;
  if (cudaDeviceGetP2PAttribute(&has_atomics, cudaDevP2PAttrNativeAtomicSupported, device, other) !=
      cudaSuccess)
    cudaGetLastError(); /* or the next launch would report it */
  return has_atomics;
}

fm_status fmb_gpu_open(int device, fmb_gpu *gpu) {
  CUDA_TRY(cudaSetDevice(device));
  FM_TRY(fmb_gpu_describe(device, gpu));
  CUDA_TRY(cudaDriverGetVersion(&gpu->driver));
  CUDA_TRY(cudaRuntimeGetVersion(&gpu->runtime));
  return find_peaks(device, gpu);
}

fm_status fmb_gpu_free_bytes(size_t *bytes) {
  CUDA_TRY(cudaMemGetInfo(bytes, &(size_t){0}));
  return FM_OK;
}

fm_status fmb_gpu_start(void *stream) {
  for (int k = 0; k < 2; k++)
    if (!events[k]) CUDA_TRY(cudaEventCreate(&events[k]));
  CUDA_TRY(cudaEventRecord(events[0], stream));
  return FM_OK;
}

fm_status fmb_gpu_stop(void *stream, double *seconds) {
  float milliseconds;
  CUDA_TRY(cudaEventRecord(events[1], stream));
  CUDA_TRY(cudaEventSynchronize(events[1]));
  CUDA_TRY(cudaEventElapsedTime(&milliseconds, events[0], events[1]));
  *seconds = 1e-3 * milliseconds;
  return FM_OK;
}
