// How a march gets its inputs. Each slot has a ring of planes in shared memory, which asynchronous
// copies fill a few planes ahead. A slot with a reach has a halo around the block's own cells.
//
// M is a march_shape. In round p, the newest plane of a slot with a reach is the p-th, counted from
// the first that any step needs. A slot without one follows `rz` planes behind.
#pragma once

#include <fieldmark/detail/vector.cuh>

#include <cuda_pipeline.h>

namespace fm_detail {

// Indices that one comparison tests.
struct interval {
  int begin;
  uint32_t count;

  FM_DEVICE interval(int first, int end) : begin(first), count(max(end - first, 0)) {}
  FM_DEVICE bool holds(int index) const {
    return uint32_t(index - begin) < count;
  }
};

template <class M> struct ring_layout {
  // In vectors: the halo along x, and from a row of a plane with a halo to the next.
  static constexpr int margin = M::steps > 1 ? 0 : (M::rx + M::width - 1) / M::width;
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
  static constexpr unsigned above = M::ry * FM_WARP_THREADS, sides = 2 * layout::margin;
  static constexpr unsigned halo_vectors = 2 * above + sides * (M::height + 2 * M::ry);
  static constexpr int halo_loads = (halo_vectors + M::threads - 1) / M::threads;
  static constexpr int loads = M::rows + halo_loads;

  // Offsets are in bytes from a plane's first ghost, so that none is negative.
  template <class S> struct source {
    const char *first_plane;
    int plane_bytes;
    uint32_t offset[loads];
  };

  const fm_job &job;
  const fm_cell_box &box; // the brick's cells
  const uint32_t shared;
  const interval outer_planes, inner_planes; // that the first step reads, and that it computes
  by_slot<K, source> sources;
  uint32_t place[halo_loads]; // in a plane with a halo
  bool is_needed[loads];

  FM_DEVICE int reach(int axis) const {
    return (M::steps > 1 ? job.dense.steps : 1) * (axis == 0 ? M::rz : axis == 1 ? M::ry : M::rx);
  }

  // The indices within a halo around the brick. The planner has made sure of the ghosts for that,
  // but for those beyond a face, which only one step reads.
  FM_DEVICE interval around(int axis, int halo) const {
    int begin = box.begin[axis] - halo, end = box.end[axis] + halo;
    if (M::steps > 1 && !job.dense.wraps[axis]) {
      begin = max(begin, -job.dense.ghost[axis]);
      end = min(end, box.owned[axis] + job.dense.ghost[axis]);
    }
    return interval(begin, end);
  }

  // Whether `count` indices from `at` on hold any of those.
  FM_DEVICE bool is_near(int axis, int at, int count, int halo) const {
    const interval near = around(axis, halo);
    return at + count > near.begin && at < near.begin + int(near.count);
  }

  FM_DEVICE int wrapped(int axis, int at) const {
    const int period = job.dense.wraps[axis] ? box.owned[axis] : 0;
    return at < 0 ? at + period : at >= period ? at - period : at;
  }

  // With several steps, registers are short, and the compiler would rather add an address up again
  // for each copy than keep it.
  static FM_DEVICE const char *summed_once(const char *address) {
    return M::steps > 1 ? reinterpret_cast<const char *>(whole(int64_t(address))) : address;
  }

  // (y, x) is the block's first cell.
  FM_DEVICE ring_loader(const fm_job &all, const fm_cell_box &cells, uint32_t memory, int y, int x)
      : job(all), box(cells), shared(memory), outer_planes(around(0, reach(0))),
        inner_planes(around(0, reach(0) - M::rz)) {
    const int first_row = -job.dense.ghost[1] - 1; // the low ghosts lie in the row before
    each_slot<K>([&](auto s) FM_LAMBDA {
      const int64_t first = box.first + first_row * box.row;
      sources[s].first_plane = summed_once(component_of(job, s, 0) + first * pitch_of(job, s));
      sources[s].plane_bytes = int(box.plane) * pitch_of(job, s);
    });
#pragma unroll
    for (int k = 0; k < loads; k++) {
      const unsigned number = threadIdx.x + (k - M::rows) * M::threads, side = number - 2 * above;
      const bool is_beside = sides > 0 && k >= M::rows && number >= 2 * above;
      int row = threadIdx.x / FM_WARP_THREADS * M::rows + k, column = threadIdx.x % FM_WARP_THREADS;
      if (is_beside) {
        constexpr unsigned columns = sides ? sides : 1;
        row = side / columns - M::ry;
        const int beside = side % columns;
        column = beside - layout::margin + (beside < layout::margin ? 0 : FM_WARP_THREADS);
      } else if (k >= M::rows) {
        row = number / FM_WARP_THREADS + (number < above ? -M::ry : M::height - M::ry);
      }
      const bool is_corner = is_beside && (row < 0 || row >= M::height);
      const bool exists = k < M::rows || (number < halo_vectors && (M::has_corners || !is_corner));
      const int from_y = y + row, from_x = x + column * M::width;
      is_needed[k] =
          exists & is_near(1, from_y, 1, reach(1)) & is_near(2, from_x, M::width, reach(2));
      if (k >= M::rows)
        place[k - M::rows] = pinned((row + M::ry) * layout::pitch + layout::margin + column);
      each_slot<K>([&](auto s) FM_LAMBDA {
        using S = decltype(s);
        if (!S::is_loaded || (k >= M::rows && !ring<M, S>::has_halo)) return;
        const int rows_before = (wrapped(1, from_y) - first_row) * int(box.row);
        sources[s].offset[k] =
            pinned(rows_before * pitch_of(job, s) + bytes_along_x<int>(job, s, wrapped(2, from_x)));
      });
    }
  }

  template <class S> FM_DEVICE void start_slot(fm_loader loader, S s, int round) const {
    using R = ring<M, S>;
    constexpr int lag = R::has_halo ? 0 : M::rz, bytes = sizeof(typename R::packet);
    const int z = box.begin[0] - M::steps * M::rz - lag + round;
    if (!(lag ? inner_planes : outer_planes).holds(z)) return;
    const bool has_halo = M::has_corners || M::steps > 1 || inner_planes.holds(z);
    uint32_t own =
        threadIdx.x / FM_WARP_THREADS * M::rows * R::pitch + threadIdx.x % FM_WARP_THREADS;
    if (M::steps > 1) own = whole(own);
    const char *first = sources[s].first_plane + int64_t(wrapped(0, z)) * sources[s].plane_bytes;
#pragma unroll
    for (int c = 0; c < S::components; c++) {
      const char *plane = summed_once(first + bytes_to_component(job, s, c));
#pragma unroll
      for (int k = 0; k < (R::has_halo ? loads : M::rows); k++) {
        const bool is_own = k < M::rows;
        const uint32_t to =
            is_own ? R::origin + own + k * R::pitch : place[is_own ? 0 : k - M::rows];
        if (is_needed[k] && (is_own || has_halo))
          loader.start_through_l1<bytes>(shared + R::plane_at(round, c) + to * bytes,
                                         plane + sources[s].offset[k]);
      }
    }
  }

  FM_DEVICE void start(fm_loader loader, int round) const {
    each_slot<K>([&](auto s) FM_LAMBDA {
      if constexpr (decltype(s)::is_loaded) start_slot(loader, s, round);
    });
    __pipeline_commit();
  }
};

} // namespace fm_detail
