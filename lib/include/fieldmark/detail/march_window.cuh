// What a thread of a march keeps in registers, and how it fills that: from a ring for the first
// step, and from the threads around it for the later ones. M is a march_shape.
#pragma once

#include <fieldmark/detail/rings.cuh>

namespace fm_detail {

// What follows the rings in shared memory: each warp's first and last row, for each step after the
// first. Two copies take turns.
template <class M> struct march_memory {
  static constexpr int ring_bytes = ring_layout<M>::bytes_before(M::T::slots);
  static constexpr int edge_cells = 2 * M::warps * FM_WARP_THREADS * M::width;
  static constexpr int step_bytes = edge_cells * M::T::all.successor_bytes;
  static constexpr int bytes = ring_bytes + 2 * (M::steps - 1) * step_bytes;

  static __host__ __device__ constexpr int edge_bytes_before(int slot) {
    int sum = 0;
    for (int k = 0; k < slot; k++) {
      const fm_declaration d = M::kernel::declarations().at[k];
      if (ring_layout<M>::is_replaced(k))
        sum += edge_cells * scalar_bytes(d.type) * fm_declared_components(&d);
    }
    return sum;
  }
};

// A thread's values of one slot before one step. The compiler keeps only those that the body reads.
template <class M, class S> struct window {
  using R = ring<M, S>;
  using packet = typename R::packet;
  static constexpr int rz = R::has_halo ? M::rz : 0, ry = R::has_halo ? M::ry : 0;
  static constexpr int rx = R::has_halo ? M::rx : 0, newest = 2 * rz, width = M::width;
  static constexpr int components = S::is_loaded ? S::components : 1;

  typename S::scalar at[newest + 1][components][M::rows + 2 * ry][width + 2 * rx];

  // Calls f(component, y, x) for a thread's own cells, and with `is_whole` for their halo.
  template <bool is_whole, class F> static FM_DEVICE void each_cell(F f) {
    constexpr int y_halo = is_whole ? ry : 0, x_halo = is_whole ? rx : 0;
#pragma unroll
    for (int c = 0; c < components; c++)
#pragma unroll
      for (int y = -y_halo; y < M::rows + y_halo; y++)
#pragma unroll
        for (int x = -x_halo; x < width + x_halo; x++) {
          const bool is_corner = (y < 0 || y >= M::rows) && (x < 0 || x >= width);
          if (M::has_corners || !is_corner) f(c, y, x);
        }
  }

  FM_DEVICE auto &cell(int plane, int c, int y, int x) {
    return at[plane][c][y + ry][x + rx];
  }

  template <bool is_whole> FM_DEVICE void clear() {
#pragma unroll
    for (int plane = 1; plane <= newest; plane++)
      each_cell<is_whole>([&](int c, int y, int x) FM_LAMBDA { cell(plane, c, y, x) = 0; });
  }

  template <bool is_whole> FM_DEVICE void shift() {
#pragma unroll
    for (int plane = 0; plane < newest; plane++)
      each_cell<is_whole>([&](int c, int y, int x)
                              FM_LAMBDA { cell(plane, c, y, x) = cell(plane + 1, c, y, x); });
  }

  // Reads a plane's own cells, or their halo, from the ring.
  template <bool is_halo> FM_DEVICE void read(int plane, const char *shared, int round) {
    const int own =
        threadIdx.x / FM_WARP_THREADS * M::rows * R::pitch + threadIdx.x % FM_WARP_THREADS;
    each_cell<is_halo>([&](int c, int y, int x) FM_LAMBDA {
      const bool is_beside = x < 0 || x >= width;
      if (is_halo != (is_beside || y < 0 || y >= M::rows)) return;
      if (is_beside && M::steps > 1) return;
      const int within = x & (width - 1);
      const packet *from = reinterpret_cast<const packet *>(shared + R::plane_at(round, c)) +
                           R::origin + own + y * R::pitch + (x - within) / width;
      using bits = typename bits_of<sizeof(packet)>::is;
      cell(plane, c, y, x) =
          rx == 1 && is_beside
              ? from->at[within]
              : same_bits<packet>(*reinterpret_cast<const bits *>(from)).at[within];
    });
    if constexpr (is_halo && rx > 0 && M::steps > 1) borrow_columns(plane);
  }

  FM_DEVICE void borrow_columns(int plane) {
#pragma unroll
    for (int c = 0; c < components; c++)
#pragma unroll
      for (int y = -M::has_corners; y < M::rows + M::has_corners; y++) {
        cell(plane, c, y, -1) = __shfl_up_sync(~0U, cell(plane, c, y, width - 1), 1);
        cell(plane, c, y, width) = __shfl_down_sync(~0U, cell(plane, c, y, 0), 1);
      }
  }

  FM_DEVICE packet *edge(char *edges, int c, int number) const {
    constexpr int first_byte = march_memory<M>::edge_bytes_before(S::number);
    const int row = c * 2 * M::warps + number;
    return reinterpret_cast<packet *>(edges + first_byte) + row * FM_WARP_THREADS +
           threadIdx.x % FM_WARP_THREADS;
  }

  FM_DEVICE void lend_edges(char *edges) {
#pragma unroll
    for (int k = 0; k < 2 * components; k++) {
      packet row;
#pragma unroll
      for (int x = 0; x < width; x++) row.at[x] = cell(newest, k / 2, k % 2 * (M::rows - 1), x);
      *edge(edges, k / 2, threadIdx.x / FM_WARP_THREADS * 2 + k % 2) = row;
    }
  }

  // The block's outermost cells get wrong neighbours, but no result that is stored depends on them.
  FM_DEVICE void borrow_halo(int plane, char *edges) {
    const int first = threadIdx.x / FM_WARP_THREADS * 2;
#pragma unroll
    for (int c = 0; c < components; c++) {
      const packet above = *edge(edges, c, max(first - 1, 0));
      const packet below = *edge(edges, c, min(first + 2, 2 * M::warps - 1));
#pragma unroll
      for (int x = 0; x < width; x++) {
        cell(plane, c, -1, x) = above.at[x];
        cell(plane, c, M::rows, x) = below.at[x];
      }
    }
    borrow_columns(plane);
  }
};

} // namespace fm_detail
