// A block marches along z with all its steps in registers. For each cell and step, a thread keeps a
// sum that lacks only the next plane's term, and the first term of the sum after it. So a new plane
// finishes one plane of every step at once, and one barrier serves them all: rows pass between
// warps through shared memory, and columns by shuffles. The rate of instructions is the limit.
#include "grid/fused.h"

#include <cuda_pipeline.h>

namespace {

constexpr int margin = FMK_MOST_FUSED, depth = 64;

// Its 96 KiB of shared memory fit every GPU from compute capability 8.0 on.
template <class T, int steps_> struct shape {
  using cell = T;
  static constexpr int steps = steps_, warps = 8, rows = 4, stages = 3, lanes = 16 / sizeof(T);
  struct alignas(16) slot {
    T at[lanes];
  };
  struct shared {
    slot planes[stages][warps * rows][32];
    slot edges[2][steps - 1][2 * warps][32]; // each warp's first and last row
  };
};

template <class S> struct marcher {
  using T = typename S::cell;
  using slot = typename S::slot;
  static constexpr int steps = S::steps, rows = S::rows, lanes = S::lanes;

  slot sum[steps][rows] = {}, begun[steps][rows] = {};
  slot now[steps + 1][rows]; // the newest plane after that many steps

  // Bit `row * lanes + i` of `inside` is for a cell, and bit `step` of `planes` for its plane.
  template <bool has_edge>
  __device__ __forceinline__ void finish(uint32_t inside, uint32_t planes) {
#pragma unroll
    for (int step = 0; step < steps; step++)
#pragma unroll
      for (int cell = 0; cell < rows * lanes; cell++) {
        const int k = cell / lanes, i = cell % lanes;
        const T value = fma(T(FMK_HEAT_NEAR), now[step][k].at[i], sum[step][k].at[i]);
        const uint32_t kept = planes >> (step + 1) & 1 ? inside : 0;
        now[step + 1][k].at[i] = !has_edge || step + 1 == steps || kept >> cell & 1 ? value : 0;
      }
  }

  __device__ __forceinline__ void add_plane(int step, const slot above, const slot below) {
    const T w = T(FMK_HEAT_NEAR);
#pragma unroll
    for (int k = 0; k < rows; k++) {
      const slot &u = now[step][k], &up = k ? now[step][k - 1] : above,
                 &down = k + 1 < rows ? now[step][k + 1] : below;
      const T left = __shfl_up_sync(~0U, u.at[lanes - 1], 1),
              right = __shfl_down_sync(~0U, u.at[0], 1);
#pragma unroll
      for (int i = 0; i < lanes; i++) {
        T s = fma(w, up.at[i], begun[step][k].at[i]);
        s = fma(T(FMK_HEAT_OWN), u.at[i], fma(w, i ? u.at[i - 1] : left, s));
        sum[step][k].at[i] = fma(w, down.at[i], fma(w, i + 1 < lanes ? u.at[i + 1] : right, s));
        begun[step][k].at[i] = fma(w, u.at[i], T(-0.0));
      }
    }
  }

  // Stores the cells in `wanted`, whose bits are as above.
  __device__ __forceinline__ void store(T *to, int row, uint32_t wanted, bool is_ragged) const {
#pragma unroll
    for (int k = 0; k < rows; k++) {
      uint4 bits;
      memcpy(&bits, &now[steps][k], sizeof bits);
      if (!is_ragged && wanted >> k * lanes & 1)
        __stwb(reinterpret_cast<uint4 *>(to + k * row), bits);
    }
    if (!is_ragged) return;
#pragma unroll
    for (int cell = 0; cell < rows * lanes; cell++)
      if (wanted >> cell & 1)
        to[cell / lanes * row + cell % lanes] = now[steps][cell / lanes].at[cell % lanes];
  }
};

// The bits of a thread's cells, from (y, x) on, that lie within two ranges.
template <class S>
__device__ __forceinline__ uint32_t cells_within(int y, int x, int y_begin, int y_end, int x_begin,
                                                 int x_end) {
  uint32_t columns = 0, all = 0;
  for (int i = 0; i < S::lanes; i++) columns |= uint32_t(x + i >= x_begin && x + i < x_end) << i;
  for (int k = 0; k < S::rows; k++)
    all |= y + k >= y_begin && y + k < y_end ? columns << k * S::lanes : 0;
  return all;
}

template <class S, bool has_edge>
__global__ void __launch_bounds__(32 * S::warps)
    fused(const __grid_constant__ fm_tiling tiling, typename S::cell *dst,
          const typename S::cell *src, const fmk_fusion fusion) {
  constexpr int steps = S::steps, rows = S::rows, all_lanes = (1 << S::lanes) - 1;
  extern __shared__ uint4 memory[];
  auto &shared = *reinterpret_cast<typename S::shared *>(memory);
  const fm_cell_tile tile = fm_tiling_at(&tiling, blockIdx.x);
  const fm_cell_box box = fm_tiling_cells(&tiling, tile);
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32, first_row = warp * rows,
            row = int(box.row);
  const int y = tile.start[1] - steps + first_row, x = tile.start[2] - margin + lane * S::lanes;
  const int planes = box.end[0] - box.begin[0] + 2 * steps;
  const uint32_t wanted = cells_within<S>(y, x, box.begin[1], box.end[1], box.begin[2], box.end[2]),
                 needed = cells_within<S>(y, x, y, box.end[1] + steps, box.begin[2] - steps,
                                          box.end[2] + steps),
                 inside = cells_within<S>(y + box.origin[1], x + box.origin[2], fusion.low[1],
                                          fusion.high[1], fusion.low[2], fusion.high[2]);
  const bool is_ragged = (x < box.begin[2] || x + S::lanes > box.end[2]) && wanted;
  src += fm_cell_element(&box, box.begin[0] - steps, y, x);
  dst += fm_cell_element(&box, box.begin[0], y, x);

  auto load = [&](int plane, int stage) {
#pragma unroll
    for (int k = 0; k < rows; k++)
      if (plane < planes && needed >> k * S::lanes & all_lanes)
        asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(uint32_t(
                         __cvta_generic_to_shared(&shared.planes[stage][first_row + k][lane]))),
                     "l"(src + k * row)
                     : "memory");
    src += box.plane;
    __pipeline_commit();
  };
#pragma unroll
  for (int stage = 0; stage < S::stages - 1; stage++) load(stage, stage);

  // The block's first and last rows take themselves for neighbours; nothing that is stored depends
  // on that.
  const int row_above = max(first_row - 1, 0),
            row_below = min(first_row + rows, S::warps * rows - 1),
            edge_above = max(2 * warp - 1, 0), edge_below = min(2 * warp + 2, 2 * S::warps - 1);
  marcher<S> m;
  uint32_t planes_inside = 0;
#pragma unroll 1
  for (int plane = 0, stage = 0; plane < planes;
       plane++, stage = stage + 1 < S::stages ? stage + 1 : 0) {
    auto &edges = shared.edges[plane & 1];
    const int z = box.origin[0] + box.begin[0] - steps + plane;
    planes_inside = planes_inside << 1 | (z >= fusion.low[0] && z < fusion.high[0]);
    __pipeline_wait_prior(S::stages - 2);
#pragma unroll
    for (int k = 0; k < rows; k++) m.now[0][k] = shared.planes[stage][first_row + k][lane];
    m.template finish<has_edge>(inside, planes_inside);
#pragma unroll
    for (int step = 1; step < steps; step++) {
      edges[step - 1][2 * warp][lane] = m.now[step][0];
      edges[step - 1][2 * warp + 1][lane] = m.now[step][rows - 1];
    }
    if (plane >= 2 * steps) {
      m.store(dst, row, wanted, is_ragged);
      dst += box.plane;
    }
    __syncthreads();
    load(plane + S::stages - 1, stage ? stage - 1 : S::stages - 1);
#pragma unroll
    for (int step = steps - 1; step > 0; step--)
      m.add_plane(step, edges[step - 1][edge_above][lane], edges[step - 1][edge_below][lane]);
    m.add_plane(0, shared.planes[stage][row_above][lane], shared.planes[stage][row_below][lane]);
  }
}

// Calls f with the shape for a type and a number of steps.
template <class F> void with_shape(fm_type type, int steps, F f) {
  auto with_steps = [&](auto cell) {
    using T = decltype(cell);
    steps == 2 ? f(shape<T, 2>()) : steps == 3 ? f(shape<T, 3>()) : f(shape<T, 4>());
  };
  type == FM_F32 ? with_steps(float()) : with_steps(double());
}

} // namespace

void fmk_fused_tile(fm_type type, int steps, int *tile) {
  with_shape(type, steps, [&](auto s) {
    tile[0] = depth;
    tile[1] = s.warps * s.rows - 2 * steps;
    tile[2] = 32 * s.lanes - 2 * margin;
  });
}

int fmk_fused_cuda(const fm_cell_launch *launch, const void *given, void *stream) {
  const fmk_fusion &fusion = *static_cast<const fmk_fusion *>(given);
  const fm_slot *slots = launch->slots.slot;
  with_shape(slots->type, fusion.steps, [&](auto s) {
    using S = decltype(s);
    using T = typename S::cell;
    constexpr int bytes = sizeof(typename S::shared);
    const auto kernel = fusion.low[0] == 0 ? fused<S, true> : fused<S, false>;
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    kernel<<<launch->tiling.tiles, 32 * S::warps, bytes, static_cast<cudaStream_t>(stream)>>>(
        launch->tiling, reinterpret_cast<T *>(slots[1].data),
        reinterpret_cast<const T *>(slots->data), fusion);
  });
  return cudaGetLastError();
}
