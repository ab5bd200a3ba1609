// The direct frames. A thread loads a window around its grip straight from memory, in vectors, and
// runs the body for each element. The compiler drops the loads that the body has no use for, and
// neighbouring threads find each other's in the L1 cache. Memory bandwidth is the limit, or for a
// wide reach that of the caches.
//
// With a grip of one element, the frame takes any layout, and stages records unless the grip roves.
// It has no window of neighbours: each is loaded where the body asks for it. For a body that pulls
// its components, the window holds only what is pulled.
#pragma once

#include <fieldmark/detail/occupancy.cuh>
#include <fieldmark/detail/particles.cuh>
#include <fieldmark/detail/rows.cuh>
#include <fieldmark/detail/staging.cuh>

namespace fm_detail {

template <class Shape, class S, bool is_wide> struct grip_window {
  static constexpr int rz = is_wide ? S::declared.reach_z : 0,
                       ry = is_wide ? S::declared.reach_y : 0;
  static constexpr int rx = is_wide ? S::declared.reach_x : 0;
  static constexpr bool has_corners = S::declared.has_corners;

  typename S::scalar at[S::is_loaded ? S::components : 1][Shape::planes + 2 * rz]
                       [Shape::rows + 2 * ry][Shape::width + 2 * rx];
};

template <class K, class Shape, class Grip> struct direct_frame {
  static constexpr int width = Shape::width;
  static constexpr bool is_scalar = Shape::cells == 1, may_stage = is_scalar && !Grip::roves;
  template <class S, bool stores>
  static constexpr bool is_staged = may_stage &&staging<K>::template has<S, stores>;

  const fm_job &job;
  const Grip &grip;
  const fm_loader loader;
  const staging<K> records;
  static constexpr bool has_windows = !is_scalar && !kernel_traits<K>::pulls;
  template <class S> using window_of = grip_window<Shape, S, has_windows>;
  by_slot<K, window_of> windows;

  // For each row of a wide grip and around it, a bit for each present cell, from `margin` before.
  using T = kernel_traits<K>;
  static constexpr int rz = is_scalar ? 0 : T::rz, ry = is_scalar ? 0 : T::ry;
  static constexpr int margin = is_scalar ? 0 : (T::rx + width - 1) / width * width;
  uint32_t present[Shape::planes + 2 * rz][Shape::rows + 2 * ry];

  outputs<K> results[Shape::cells];
  footprints<K, width> particles;

  // Each slot's address for the grip itself is worked out once, since many branches may need it.
  template <class S> struct home { int64_t address; };
  by_slot<K, home> homes;

  FM_DEVICE void find_homes() {
    each_slot<K>([&](auto s)
                     FM_LAMBDA { homes[s].address = whole(grip.address(job, s, 0, 0, 0)); });
  }

  // Not through __cvta_global_to_generic, on which the compiler of CUDA 13 can loop for ever.
  template <class S> FM_DEVICE char *address(S s, int component, int z, int y, int x) const {
    const bool is_home = z == 0 && y == 0 && x == 0;
    const int64_t first = is_home ? homes[s].address : grip.address(job, s, z, y, x);
    return reinterpret_cast<char *>(first + bytes_to_component(job, s, component));
  }

  // Some scalars of a row, from an offset from the grip's first element on.
  template <int count, class S> FM_DEVICE auto fetch(S s, int c, int z, int y, int x) const {
    return load_vector<vector<typename S::scalar, count>>(loader, address(s, c, z, y, x));
  }

  template <class S> FM_DEVICE typename S::scalar load(S s, int c, int z, int y, int x) const {
    using W = window_of<S>;
    if constexpr (S::is_deposit)
      return 0;
    else if constexpr (S::is_interpolated)
      return particles.interpolate(job, s, c, x);
    else if constexpr (S::is_loaded && (has_windows || is_staged<S, false>))
      return windows[s].at[c][z + W::rz][y + W::ry][x + W::rx];
    else if constexpr (is_scalar)
      return *fetch<1>(s, c, z, y, x).at;
    else if (x < 0 || x >= width)
      return *fetch<1>(s, c, z, y, x).at;
    else
      return fetch<width>(s, c, z, y, 0).at[x];
  }

  // A lone neighbour along x costs less than its vector.
  template <class S> FM_DEVICE void load_row(S s, int c, int z, int y, bool has_sides) {
    using W = window_of<S>;
    auto *row = windows[s].at[c][z + W::rz][y + W::ry] + W::rx;
    constexpr int beside = W::rx == 1 ? 0 : (W::rx + width - 1) / width * width;
    if (W::rx == 1 && has_sides) {
      row[-W::rx] = *fetch<1>(s, c, z, y, -1).at;
      row[width - 1 + W::rx] = *fetch<1>(s, c, z, y, width).at;
    }
#pragma unroll
    for (int first = -beside; first <= beside; first += width) {
      if (first != 0 && !has_sides) continue;
      const auto values = fetch<width>(s, c, z, y, first);
#pragma unroll
      for (int x = first; x < first + width; x++)
        if (x >= -W::rx && x < width + W::rx) row[x] = values.at[x - first];
    }
  }

  template <class S> FM_DEVICE void load_window(S s) {
    using W = window_of<S>;
#pragma unroll
    for (int z = -W::rz; z < Shape::planes + W::rz; z++)
#pragma unroll
      for (int y = -W::ry; y < Shape::rows + W::ry; y++) {
        const int outside = (z < 0 || z >= Shape::planes) + (y < 0 || y >= Shape::rows);
#pragma unroll
        for (int c = 0; c < S::components; c++)
          if (W::has_corners || outside < 2) load_row(s, c, z, y, W::has_corners || outside == 0);
      }
  }

  template <class S> static constexpr bool is_pulled = !is_scalar && S::declared.pulls != nullptr;

  template <class S> static FM_DEVICE fm_offset pull_of(S, int c) {
    constexpr auto pulls = S::declared.pulls;
    return {pulls[c][0], pulls[c][1], pulls[c][2]};
  }

  template <class S> FM_DEVICE void load_pulled(S s) {
#pragma unroll
    for (int c = 0; c < S::components; c++)
#pragma unroll
      for (int cell = 0; cell < Shape::cells; cell++) {
        const int z = cell / width / Shape::rows, y = cell / width % Shape::rows, x = cell % width;
        const fm_offset to = pull_of(s, c);
        windows[s].at[c][z][y][x] = load(s, c, z + to.z, y + to.y, x + to.x);
      }
  }

  FM_DEVICE void load_windows() {
    each_slot<K>([&](auto s) FM_LAMBDA {
      if constexpr (is_pulled<decltype(s)>) load_pulled(s);
      if constexpr (decltype(s)::is_loaded && has_windows) load_window(s);
    });
    if constexpr (Grip::is_sparse) {
#pragma unroll
      for (int z = -rz; z < Shape::planes + rz; z++)
#pragma unroll
        for (int y = -ry; y < Shape::rows + ry; y++) {
          const int outside = (z < 0 || z >= Shape::planes) + (y < 0 || y >= Shape::rows);
          present[z + rz][y + ry] = 0;
#pragma unroll
          for (int x = -margin; x <= margin; x += width)
            if (T::has_corners || outside + (x != 0) < 2)
              present[z + rz][y + ry] |= grip.present(z, y, x) << (x + margin);
        }
    }
  }

  FM_DEVICE bool has(int z, int y, int x) const {
    if constexpr (!Grip::is_sparse)
      return true;
    else if constexpr (is_scalar)
      return grip.present(z, y, x);
    else
      return present[z + rz][y + ry] >> (x + margin) & 1;
  }

  struct reader {
    const direct_frame &frame;
    int z, y, x;

    template <class S> FM_DEVICE typename S::scalar load(S s, fm_offset to, int component) const {
      if constexpr (is_pulled<S>) {
        const fm_offset pull = pull_of(s, component);
        if (to.z == pull.z && to.y == pull.y && to.x == pull.x)
          return frame.windows[s].at[component][z][y][x];
      }
      return frame.load(s, component, z + to.z, y + to.y, x + to.x);
    }
    template <class S> FM_DEVICE typename S::scalar old(S s, int component) const {
      return frame.load(s, component, z, y, x);
    }
    FM_DEVICE bool has(fm_offset to) const {
      return frame.has(z + to.z, y + to.y, x + to.x);
    }
  };

  FM_DEVICE void load_records() {
    const auto each_record = [&](auto read) FM_LAMBDA {
      each_slot<K>([&](auto s) FM_LAMBDA {
        if constexpr (is_staged<decltype(s), false>) {
#pragma unroll
          for (int c = 0; c < decltype(s)::components; c++) ***windows[s].at[c] = read(s, c);
        }
      });
    };
    if (job.stages_reads) {
      records.template move<false>(job, loader, grip.element(), grip.live);
      each_record([&](auto s, int c) FM_LAMBDA { return records.template own<false>(s, c); });
    } else if (grip.live) {
      each_record([&](auto s, int c) FM_LAMBDA { return *fetch<1>(s, c, 0, 0, 0).at; });
    }
  }

  // A thread waits for its positions and then for the grid, so too few loads from memory would be
  // in flight. It fetches into L2 what a thread of the next wave of blocks will load.
  FM_DEVICE void prefetch_particles() const {
    constexpr int threads_in_line = line_bytes / FM_VECTOR_BYTES;
    const int ahead = job.elements.ahead;
    if (threadIdx.x % threads_in_line || grip.element() + ahead >= job.count) return;
    each_slot<K>([&](auto s) FM_LAMBDA {
      if constexpr (decltype(s)::is_loaded) {
#pragma unroll
        for (int c = 0; c < decltype(s)::components; c++) prefetch(address(s, c, 0, 0, ahead));
      }
    });
  }

  // At the positions that the body starts with, or at those that it has written.
  template <bool has_run> FM_DEVICE void locate_particles() {
    const slot_traits<K, T::position> position;
    particles.locate(job, grip.element(), !has_run, [&](int x, int axis) FM_LAMBDA {
      if constexpr (has_run && decltype(position)::is_output)
        return results[x][position].at[axis];
      else
        return load(position, axis, 0, 0, x);
    });
  }

  // All of a warp calls this.
  FM_DEVICE void deposit() {
    if (!grip.live)
      particles.clear();
    else if (!T::interpolates || slot_traits<K, T::position>::is_output)
      locate_particles<true>();
    each_slot<K>([&](auto s) FM_LAMBDA {
      if constexpr (decltype(s)::is_deposit)
        particles.deposit(job, s, [&](int x, int c) FM_LAMBDA { return results[x][s].at[c]; });
    });
  }

  template <class Members>
  FM_DEVICE void compute(const typename K::fm_args &args, Members members) {
    if constexpr (!is_scalar) load_windows();
    if constexpr (T::interpolates && !is_scalar) prefetch_particles();
    if constexpr (T::interpolates) locate_particles<false>();
#pragma unroll
    for (int cell = 0; cell < Shape::cells; cell++) {
      const int z = cell / width / Shape::rows, y = cell / width % Shape::rows, x = cell % width;
      run_body<K>(job, args, members(z, y, x), reader{*this, z, y, x}, results[cell]);
    }
  }

  FM_DEVICE void fill_with_background() {
    each_output<K>([&](auto s, int c) FM_LAMBDA {
      const auto background =
          *reinterpret_cast<typename decltype(s)::scalar *>(component_of(job, s, c));
#pragma unroll
      for (int cell = 0; cell < Shape::cells; cell++)
        if (!(grip.live >> cell & 1)) results[cell][s].at[c] = background;
    });
  }

  // Stores the cells whose bits are set in `chosen`.
  FM_DEVICE void store_rows(uint32_t chosen, bool skips_records) {
#pragma unroll
    for (int row = 0; row < Shape::planes * Shape::rows; row++)
      each_output<K>([&](auto s, int c) FM_LAMBDA {
        using S = decltype(s);
        if (is_staged<S, true> && skips_records) return;
        vector<typename S::scalar, width> value;
#pragma unroll
        for (int x = 0; x < width; x++) value.at[x] = results[row * width + x][s].at[c];
        char *to = address(s, c, row / Shape::rows, row % Shape::rows, 0);
        if constexpr (!S::is_deposit) store_some(to, value, chosen >> row * width);
      });
  }

  FM_DEVICE void store() {
    if (Grip::is_sparse && grip.stored & ~grip.live) fill_with_background();
    each_output<K>([&](auto s, int c) FM_LAMBDA {
#pragma unroll
      for (int cell = 0; cell < Shape::cells; cell++) settle(results[cell][s].at[c]);
    });
    const bool stages = may_stage && job.stages_writes;
    if (stages) {
      __syncwarp();
      each_output<K>([&](auto s, int c) FM_LAMBDA {
        if constexpr (is_staged<decltype(s), true>)
          records.template own<true>(s, c) = (*results)[s].at[c];
      });
      records.template move<true>(job, loader, grip.element(), grip.stored);
    }
    if (grip.stored == Shape::all_bits) {
      store_rows(Shape::all_bits, stages);
    } else if (!is_scalar && grip.stored) {
      __builtin_assume(grip.stored != Shape::all_bits);
      store_rows(grip.stored, stages);
    }
  }
};

// The shared memory that a warp stages in.
template <class K, class Shape, class Grip> constexpr int direct_warp_bytes() {
  const int of_tables = K::domain == FM_OVER_ROWS ? row_staging<K>::warp_bytes : 0;
  return direct_frame<K, Shape, Grip>::may_stage ? staging<K>::warp_bytes + of_tables : 0;
}

template <class K, class Shape, class Grip>
FM_DEVICE void run_grip(const fm_job &job, const typename K::fm_args &args, const Grip &grip,
                        fm_loader loader, totals<K> &sums) {
  extern __shared__ __align__(16) char shared[];
  direct_frame<K, Shape, Grip> frame{job, grip, loader, staging<K>(shared)};
  frame.find_homes();
  if constexpr (decltype(frame)::may_stage) frame.load_records();
  if constexpr (K::domain == FM_OVER_ROWS) {
    char *images = shared + blockDim.x / FM_WARP_THREADS * staging<K>::warp_bytes;
    const row_members tables = row_staging<K>::members(job, images, grip.first);
    if (grip.live) frame.compute(args, [&](int, int, int) FM_LAMBDA { return tables; });
  } else if (grip.live) {
    frame.compute(args, [&](int z, int y, int x) FM_LAMBDA { return grip.members(z, y, x); });
  }
#pragma unroll
  for (int cell = 0; cell < Shape::cells; cell++)
    sums.add(frame.results[cell], grip.live >> cell & 1);
  frame.store();
  if constexpr (kernel_traits<K>::deposits) frame.deposit();
}

template <class K, class Shape, template <class, class> class GripOf, int threads, int blocks>
__global__ void FM_LAUNCH_BOUNDS(threads, blocks) direct(FM_FRAME_PARAMETERS(K)) {
  GripOf<K, Shape> grip(job);
  totals<K> sums;
  const fm_loader loader = await_inputs(job);
  if constexpr (GripOf<K, Shape>::roves) {
#pragma unroll 1
    for (; grip.live; grip.advance()) run_grip<K, Shape>(job, args, grip, loader, sums);
  } else {
    run_grip<K, Shape>(job, args, grip, loader, sums);
  }
  sums.store(job);
}

} // namespace fm_detail
