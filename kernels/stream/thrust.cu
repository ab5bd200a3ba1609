// The vendor's element-wise operations: Thrust, which runs them on CUB.
#include "stream/stream.h"

#include <thrust/execution_policy.h>
#include <thrust/fill.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>

#include <type_traits>

template <fmk_stream_op op, class T> struct apply {
  __host__ __device__ T operator()(T a, T b = 0) const {
    return FMK_STREAM_VALUE(op, T, a, b);
  }
};

template <class T> static void run(const fmk_stream_job *job, T filling, cudaStream_t stream) {
  auto on = thrust::cuda::par_nosync.on(stream);
  T *out = static_cast<T *>(job->out);
  if (job->op == FMK_FILL) thrust::fill_n(on, out, job->n, filling);
  if constexpr (std::is_floating_point_v<T>) {
    const T *a = static_cast<const T *>(job->a), *b = static_cast<const T *>(job->b);
    if (job->op == FMK_SCALE) thrust::transform(on, a, a + job->n, out, apply<FMK_SCALE, T>());
    if (job->op == FMK_ADD) thrust::transform(on, a, a + job->n, b, out, apply<FMK_ADD, T>());
    if (job->op == FMK_TRIAD) thrust::transform(on, a, a + job->n, b, out, apply<FMK_TRIAD, T>());
  }
}

int fmk_stream_thrust(const fmk_stream_job *job, void *stream) {
  try {
#define RUN(T, W, WIDEN, NARROW)                                                                   \
  run<T>(job, NARROW(W(FMK_STREAM_SCALAR)), static_cast<cudaStream_t>(stream))
    FMK_STREAM_DISPATCH(job->type, RUN);
  } catch (const thrust::system_error &error) {
    return error.code().value();
  }
  return cudaGetLastError();
}
