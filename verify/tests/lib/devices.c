/* Which devices the CUDA back end opens. This needs a build with CUDA, but no GPU. */
#ifdef FM_KERNELS_HAVE_CUDA
#include "backend/cuda/device.h"
#endif

#include "fixture.h"

#ifdef FM_KERNELS_HAVE_CUDA

enum { NOT_SET = -1 };

static _Thread_local bool is_watching;
static int chosen;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
cudaError_t __real_cudaSetDevice(int device);
cudaError_t __wrap_cudaSetDevice(int device) {
  if (!is_watching) return __real_cudaSetDevice(device);
  chosen = device;
  return cudaSuccess;
}
/* NOLINTEND(bugprone-reserved-identifier) */

static int device_set_on_return_to(int previous) {
  chosen = NOT_SET;
  is_watching = true;
  fmi_cuda_return_to(previous);
  is_watching = false;
  return chosen;
}

/* The fixture's context has opened device 0 only if it is on the GPU. */
TEST(a_call_returns_to_device_0_only_if_that_is_open) {
  assert_int_equal(device_set_on_return_to(2), 2);
  assert_int_equal(device_set_on_return_to(0),
                   fm_context_backend(ctx) == FM_BACKEND_CUDA ? 0 : NOT_SET);
}

GROUP(devices, CASE(a_call_returns_to_device_0_only_if_that_is_open))

#else

/* A build without CUDA does not list this group, so reaching it is a failure. */
int test_devices(void) {
  return 1;
}

#endif
