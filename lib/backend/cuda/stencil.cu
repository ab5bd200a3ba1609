// Stencils. A tuned thread marches with a partial sum for each plane that is under way, which adds
// the terms in C order. Memory bandwidth is the limit.
#include "backend/cuda/launch.cuh"

#include <fieldmark/march.cuh>

namespace {

template <class T, int ndim, int radius, bool cube, int width>
using shape = fm_march_shape<T, 1, ndim, radius, cube, FMI_STENCIL_ROWS(ndim, radius, sizeof(T)),
                             radius == 1 ? 4 : 3, width>;

template <class T, int ndim, int radius, bool cube, int width = FMI_STENCIL_WIDTH(ndim)>
struct stencil : shape<T, ndim, radius, cube, width> {
  using S = shape<T, ndim, radius, cube, width>;
  static constexpr int rz = S::rz, ry = S::ry, rx = S::rx, lanes = S::lanes, margin = S::margin;
  static constexpr int points = cube ? (2 * rz + 1) * 9 : 2 * (rz + ry + rx) + 1;

  struct weights {
    T at[points];
  };

  const weights &w;
  T sum[2 * rz + 1][S::rows][lanes] = {}; // sum[k] has had the terms of k + 1 planes

  __device__ explicit stencil(const weights &given) : w(given) {}

  __device__ __forceinline__ void add_plane(const typename S::slot *first) {
    T u[S::rows + 2 * ry][lanes * (2 * margin + 1)];
#pragma unroll
    for (int y = 0; y < S::rows + 2 * ry; y++) {
      const typename S::slot *row = first + (y - ry) * S::pitch;
#pragma unroll
      for (int h = -margin; h <= margin; h++) {
        const typename S::slot slot = row[h];
#pragma unroll
        for (int i = 0; i < lanes; i++)
          u[y][(h + margin) * lanes + i] = rx == 1 && h ? row[h].at[i] : slot.at[i];
      }
    }
#pragma unroll
    for (int k = 2 * rz; k >= 0; k--)
#pragma unroll
      for (int cell = 0; cell < S::rows * lanes; cell++) {
        const int y = cell / lanes, i = cell % lanes;
        T s = k ? sum[k ? k - 1 : 0][y][i] : T(-0.0);
        int tap = cube ? 9 * k : k <= rz ? k : k + 2 * (ry + rx);
#pragma unroll
        for (int dy = -ry; dy <= ry; dy++)
#pragma unroll
          for (int dx = -rx; dx <= rx; dx++)
            if (cube || (k != rz) + (dy != 0) + (dx != 0) <= 1)
              s = fma(w.at[tap++], u[y + ry + dy][margin * lanes + i + dx], s);
        (k == 2 * rz ? this->result[0][y].at[i] : sum[k][y][i]) = s;
      }
  }
};

template <class S>
__global__ void __launch_bounds__(fm_march_threads)
    tuned(const __grid_constant__ fmi_stencil job,
          const __grid_constant__ typename S::weights weights) {
  S s(weights);
  fm_march(s, job.tiling, &job.dst, &job.src);
}

__global__ void __launch_bounds__(FMI_THREADS)
    scattered(const __grid_constant__ fmi_stencil job, const __grid_constant__ fmi_taps taps) {
  const fm_cell_tile tile = fm_tiling_at(&job.tiling, blockIdx.x);
  const int width = job.tiling.tile[2], y = tile.start[1] + int(threadIdx.x) / width,
            x = tile.start[2] + int(threadIdx.x) % width;
  if (y < tile.box.end[1] && x >= tile.box.begin[2] && x < tile.box.end[2])
    fmi_stencil_cell(&job, &taps, &tile.box, fm_cell_element(&tile.box, tile.start[0], y, x));
}

template <class S>
cudaError_t launch_tuned(const fmi_stencil &job, const fmi_taps &taps, cudaStream_t stream) {
  static_assert(fm_march_threads == FMI_THREADS);
  typename S::weights weights;
  for (int k = 0; k < S::points; k++) weights.at[k] = typename S::cell(taps.weight[k]);
  return fm_march_launch<S>(tuned<S>, job.tiling, stream, job, weights);
}

template <class T, int ndim> auto tuned_launcher(const fmi_stencil &job) {
  static_assert(FMI_MOST_RADIUS == 4);
  return job.pattern == FMI_CUBE ? launch_tuned<stencil<T, ndim, 1, (ndim > 1)>>
         : job.radius == 1       ? launch_tuned<stencil<T, ndim, 1, false>>
         : job.radius == 2       ? launch_tuned<stencil<T, ndim, 2, false>>
         : job.radius == 3       ? launch_tuned<stencil<T, ndim, 3, false>>
                                 : launch_tuned<stencil<T, ndim, 4, false>>;
}

template <class T, int width> auto narrow_launcher(const fmi_stencil &job) {
  return job.pattern == FMI_CUBE ? launch_tuned<stencil<T, 3, 1, true, width>>
                                 : launch_tuned<stencil<T, 3, 1, false, width>>;
}

template <class T> auto tuned_launcher(const fmi_stencil &job) {
  if (job.width == FMI_NARROW_WIDTH) return narrow_launcher<T, FMI_NARROW_WIDTH>(job);
  if (job.width == FMI_MIDDLE_WIDTH) return narrow_launcher<T, FMI_MIDDLE_WIDTH>(job);
  return job.tiling.ndim == 3   ? tuned_launcher<T, 3>(job)
         : job.tiling.ndim == 2 ? tuned_launcher<T, 2>(job)
                                : tuned_launcher<T, 1>(job);
}

} // namespace

cudaError_t fmi_cuda_stencil(const fmi_stencil *job, const fmi_taps *taps, cudaStream_t stream) {
  if (job->pattern == FMI_SCATTERED)
    return launch(scattered, job->tiling.tiles, 0, stream, *job, *taps);
  return (job->src.type == FM_F32 ? tuned_launcher<float>(*job)
                                  : tuned_launcher<double>(*job))(*job, *taps, stream);
}
