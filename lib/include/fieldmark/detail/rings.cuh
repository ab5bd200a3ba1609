// How a march gets its inputs. Each slot has a ring of planes in shared memory, which asynchronous
// copies fill a few planes ahead. A slot with a reach has a halo around the block's own cells.
//
// M is a march_shape. In round p, the newest plane of a slot with a reach is the p-th, counted from
// the first that any step needs. A slot without one follows `rz` planes behind.
#pragma once

#include <fieldmark/detail/vector.cuh>

#include <cuda_pipeline.h>

namespace fm_detail {

template <class M> struct ring_layout {
  // In vectors: the halo along x, and from a row of a plane with a halo to the next.
  static constexpr int margin = (M::rx + M::width - 1) / M::width;
  static constexpr int pitch = FM_WARP_THREADS + 2 * margin;

  static __host__ __device__ constexpr bool is_replaced(int slot) {
    return M::steps > 1 && kernel_traits<typename M::kernel>::replaced >> slot & 1;
  }

  static __host__ __device__ constexpr bool has_halo(int slot) {
    const fm_declaration d = M::kernel::declarations().at[slot];
    return fm_declared_neighbours(&d) || is_replaced(slot);
  }

  static __host__ __device__ constexpr int vectors(int slot) {
    return has_halo(slot) ? pitch * (M::height + 2 * M::ry) : FM_WARP_THREADS * M::height;
  }

  // A plane stays until the last step that reads this ring has had it at its centre.
  static __host__ __device__ constexpr int depth(int slot) {
    const int later_steps = is_replaced(slot) ? 0 : M::steps - 1;
    const int until_centre = has_halo(slot) && M::reads_late ? M::rz : 0;
    return M::rz ? M::ahead + 1 + later_steps * M::rz + until_centre : 1;
  }

  static __host__ __device__ constexpr int plane_bytes(int slot) {
    const fm_declaration d = M::kernel::declarations().at[slot];
    if (d.is_anywhere || (d.access != FM_ACCESS_READ && d.access != FM_ACCESS_UPDATE)) return 0;
    return fm_declared_components(&d) * vectors(slot) * M::width * scalar_bytes(d.type);
  }

  static __host__ __device__ constexpr int bytes_before(int slot) {
    int bytes = 0;
    for (int k = 0; k < slot; k++) bytes += (depth(k) * plane_bytes(k) + 127) / 128 * 128;
    return bytes;
  }
};

template <class M, class S> struct ring {
  using layout = ring_layout<M>;
  using packet = vector<typename S::scalar, M::width>;
  static constexpr bool has_halo = layout::has_halo(S::number);
  static constexpr bool is_replaced = layout::is_replaced(S::number);
  static constexpr int depth = layout::depth(S::number), vectors = layout::vectors(S::number);
  static constexpr int pitch = has_halo ? layout::pitch : FM_WARP_THREADS;
  static constexpr int first_byte = layout::bytes_before(S::number);
  static constexpr int origin = has_halo ? M::ry * pitch + layout::margin : 0;

  // The byte at which one component of the plane of a round starts. Rounds before the first wrap.
  static FM_DEVICE uint32_t plane_at(int round, int component) {
    const uint32_t place = uint32_t(round + depth * M::steps * M::rz) % depth;
    return first_byte + (place * S::components + component) * vectors * uint32_t(sizeof(packet));
  }
};

// One thread's copies. It takes its own rows of each plane, and a share of the halo.
template <class M> struct ring_loader {
  using K = typename M::kernel;
  using layout = ring_layout<M>;
  static constexpr int above = M::ry * FM_WARP_THREADS, sides = 2 * layout::margin;
  static constexpr int halo_vectors = 2 * above + sides * (M::height + 2 * M::ry);
  static constexpr int halo_loads = (halo_vectors + M::threads - 1) / M::threads;
  static constexpr int loads = M::rows + halo_loads;

  const fm_job &job;
  const fm_cell_box &box; // the brick's cells
  const fm_loader loader;
  const uint32_t shared;
  int offset[loads];      // elements from the plane's origin
  int place[halo_loads];  // in a plane with a halo
  uint32_t needed = 0;    // a bit for each load
  uint32_t is_cell = 0;   // likewise, for the rows that a slot without a halo needs

  FM_DEVICE int reach(int axis) const {
    return (M::steps > 1 ? job.dense.steps : 1) * (axis == 0 ? M::rz : axis == 1 ? M::ry : M::rx);
  }

  // Whether `count` indices from `*at` on hold any that a step needs. Wraps them if so planned.
  FM_DEVICE bool locate(int axis, int *at, int count, int halo) const {
    const int owned = box.owned[axis], ghost = job.dense.ghost[axis];
    const bool is_near = *at + count > box.begin[axis] - halo && *at < box.end[axis] + halo;
    if (!job.dense.wraps[axis]) return is_near && *at + count > -ghost && *at < owned + ghost;
    if (*at < 0) *at += owned;
    if (*at >= owned) *at -= owned;
    return is_near;
  }

  // (y, x) is the block's first cell.
  FM_DEVICE ring_loader(const fm_job &all, const fm_cell_box &cells, uint32_t memory, int y, int x)
      : job(all), box(cells), loader(all.is_large), shared(memory) {
#pragma unroll
    for (int k = 0; k < loads; k++) {
      const int number = int(threadIdx.x) + (k - M::rows) * M::threads, side = number - 2 * above;
      int row = threadIdx.x / FM_WARP_THREADS * M::rows + k, column = threadIdx.x % FM_WARP_THREADS;
      if (k >= M::rows && side < 0) {
        row = number / FM_WARP_THREADS + (number < above ? -M::ry : M::height - M::ry);
      } else if (k >= M::rows) {
        row = side / sides - M::ry;
        column = side % sides + (side % sides < layout::margin ? 0 : FM_WARP_THREADS) - layout::margin;
      }
      const bool is_corner = k >= M::rows && side >= 0 && (row < 0 || row >= M::height);
      int from_y = y + row, from_x = x + column * M::width;
      const bool is_near = locate(1, &from_y, 1, reach(1)) & locate(2, &from_x, M::width, reach(2));
      const bool exists = k < M::rows || number < halo_vectors;
      needed |= uint32_t(is_near && exists && (M::has_corners || !is_corner)) << k;
      offset[k] = from_y * int(box.row) + from_x;
      if (k >= M::rows) place[k - M::rows] = (row + M::ry) * layout::pitch + layout::margin + column;
    }
  }

  template <class S> FM_DEVICE void start_slot(S s, int round) const {
    using R = ring<M, S>;
    const int first_plane = box.begin[0] - M::steps * M::rz - (R::has_halo ? 0 : M::rz);
    const int halo = reach(0) - (R::has_halo ? 0 : M::rz);
    int z = first_plane + round;
    const bool is_computed = z >= box.begin[0] - reach(0) + M::rz && z < box.end[0] + reach(0) - M::rz;
    if (!locate(0, &z, 1, halo)) return;
    const int own = threadIdx.x / FM_WARP_THREADS * M::rows * R::pitch + threadIdx.x % FM_WARP_THREADS;
#pragma unroll
    for (int c = 0; c < S::components; c++) {
      const char *plane = component_of(job, s, c) + bytes_to(job, s, box.first + z * box.plane);
#pragma unroll
      for (int k = 0; k < (R::has_halo ? loads : M::rows); k++) {
        const int to = k < M::rows ? R::origin + own + k * R::pitch : place[k < M::rows ? 0 : k - M::rows];
        const bool is_wanted = k < M::rows || M::has_corners || is_computed;
        if (is_wanted && needed >> k & 1)
          loader.start_through_l1<sizeof(typename R::packet)>(
              shared + R::plane_at(round, c) + to * sizeof(typename R::packet),
              plane + bytes_to(job, s, offset[k]));
      }
    }
  }

  FM_DEVICE void start(int round) const {
    each_slot<K>([&](auto s) FM_LAMBDA {
      if constexpr (decltype(s)::is_loaded) start_slot(s, round);
    });
    __pipeline_commit();
  }
};

} // namespace fm_detail
