// One 16-byte vector of each array for each thread, on a grid as large as the arrays. Memory
// bandwidth is the limit.
#include "stream/stream.h"

#include <fieldmark/load.cuh>

#include <type_traits>

constexpr int threads = 256;

template <class T> struct alignas(16) vector {
  static constexpr int lanes = 16 / sizeof(T);
  T lane[lanes];
};

template <fmk_stream_op op, class T, class W> __device__ T apply(T a, T b) {
  if constexpr (std::is_same_v<T, fm_f16>)
    return fm_f16_from_float(FMK_STREAM_VALUE(op, W, fm_f16_to_float(a), fm_f16_to_float(b)));
  else if constexpr (std::is_same_v<T, fm_bf16>)
    return fm_bf16_from_float(FMK_STREAM_VALUE(op, W, fm_bf16_to_float(a), fm_bf16_to_float(b)));
  else
    return T(FMK_STREAM_VALUE(op, W, a, b));
}

template <fmk_stream_op op, class T, class W>
__global__ void __launch_bounds__(threads)
    stream(T *__restrict__ out, const T *__restrict__ a, const T *__restrict__ b, int64_t n) {
  constexpr int lanes = vector<T>::lanes;
  const int64_t first = (int64_t(blockIdx.x) * threads + threadIdx.x) * lanes;
  if (first + lanes > n) {
    for (int64_t i = first; i < n; i++)
      out[i] = apply<op, T, W>(a[i], op == FMK_SCALE ? a[i] : b[i]);
    return;
  }
  const fm_loader loader(fm_outgrows_cache(n * int(sizeof(T))));
  const vector<T> x = loader.read(reinterpret_cast<const vector<T> *>(a + first));
  const vector<T> y =
      op == FMK_SCALE ? x : loader.read(reinterpret_cast<const vector<T> *>(b + first));
  vector<T> result;
#pragma unroll
  for (int k = 0; k < lanes; k++) result.lane[k] = apply<op, T, W>(x.lane[k], y.lane[k]);
  *reinterpret_cast<vector<T> *>(out + first) = result;
}

template <class T, class W> static void launch(const fmk_stream_job *job, cudaStream_t on) {
  auto kernel = job->op == FMK_SCALE ? stream<FMK_SCALE, T, W>
                : job->op == FMK_ADD ? stream<FMK_ADD, T, W>
                                     : stream<FMK_TRIAD, T, W>;
  kernel<<<unsigned(job->n / (threads * vector<T>::lanes) + 1), threads, 0, on>>>(
      static_cast<T *>(job->out), static_cast<const T *>(job->a), static_cast<const T *>(job->b),
      job->n);
}

int fmk_stream_cuda(const fmk_stream_job *job, void *on) {
#define LAUNCH(T, W, WIDEN, NARROW) launch<T, W>(job, static_cast<cudaStream_t>(on))
  FMK_STREAM_DISPATCH(job->type, LAUNCH);
  return cudaGetLastError();
}
