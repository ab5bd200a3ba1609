/* Which devices there are, and which of them can run this build. */
#include "backend/cuda/device.h"
#include "backend/cuda/launchers.h"

fm_status fmi_cuda_count_devices(int *count) {
  int driver = 0;
  cudaError_t error = cudaGetDeviceCount(count);
  if (error == cudaSuccess) return FM_OK;
  cudaGetLastError();
  cudaDriverGetVersion(&driver);
  *count = 0;
  if (error == cudaErrorNoDevice || error == cudaErrorStubLibrary || driver == 0) return FM_OK;
  return FM_FAIL(FM_ERROR_DEVICE, "the CUDA driver (%d.%d) is present but fails: %s", driver / 1000,
                 driver % 1000 / 10, cudaGetErrorString(error));
}

/* As 75 for 7.5; 0 if there is no such device. */
static int capability_of(int device) {
  int major, minor;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device) == cudaSuccess &&
      cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device) == cudaSuccess)
    return 10 * major + minor;
  cudaGetLastError();
  return 0;
}

bool fmi_cuda_is_too_old(int device) {
  const int capability = capability_of(device);
  return capability > 0 && capability < fmi_cuda_oldest_capability();
}

fm_status fmi_cuda_check_device(int device) {
  enum { OLDEST_SUPPORTED = 70 };
  if (!fmi_cuda_is_too_old(device)) return FM_OK;
  const int capability = capability_of(device), oldest = fmi_cuda_oldest_capability();
  const bool can_be_built = capability >= OLDEST_SUPPORTED;
  return FM_FAIL(
      FM_ERROR_DEVICE,
      "CUDA device %d has compute capability %d.%d, and this build needs %d.%d or more; %s", device,
      capability / 10, capability % 10, oldest / 10, oldest % 10,
      can_be_built ? "build for it with CMAKE_CUDA_ARCHITECTURES, or choose another"
                   : "choose another, or the host");
}

/* A device that is new enough may still lack code: the build has no PTX, or the driver is too old
 * to compile it. */
fm_status fmi_cuda_check_code(int device) {
  const cudaError_t error = fmi_cuda_load_code();
  if (error == cudaSuccess) return FM_OK;
  cudaGetLastError();
  const int capability = capability_of(device);
  if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorUnsupportedPtxVersion)
    return FM_FAIL(FM_ERROR_DEVICE, "CUDA failed to load code on device %d: %s", device,
                   cudaGetErrorString(error));
  return FM_FAIL(
      FM_ERROR_DEVICE,
      "this build has no code for CUDA device %d (%s); add %d to CMAKE_CUDA_ARCHITECTURES", device,
      cudaGetErrorString(error), capability);
}
