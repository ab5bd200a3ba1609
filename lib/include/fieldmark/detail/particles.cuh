// What a direct frame adds for a particle kernel: it interpolates grids before the body, and
// deposits after it.
//
// Interpolation reads the cells around each particle through the L1 cache, where sorted particles
// find each other's. Its limit is the rate of those loads.
//
// A deposit is limited by atomic additions to the same cell, which the L2 cache takes one at a
// time. So it first adds up each run of particles that share a cell: within a thread in registers,
// and then across the warp by a segmented reduction. Sorted particles then need about two atomics
// for each cell and corner. Particles in random order have no runs, and need one for each corner.
#pragma once

#include <fieldmark/detail/vector.cuh>
#include <fieldmark/detail/weights.h>

namespace fm_detail {

FM_DEVICE float coordinate_of(const fm_particle_map &map, int axis, float position) {
  return fm_coordinate_f32(&map.f32[axis], position);
}
FM_DEVICE double coordinate_of(const fm_particle_map &map, int axis, double position) {
  return fm_coordinate_f64(&map.f64[axis], position);
}
FM_DEVICE int32_t cell_at(float coordinate) {
  return fm_cell_at_f32(coordinate);
}
FM_DEVICE int32_t cell_at(double coordinate) {
  return fm_cell_at_f64(coordinate);
}

// The lanes from this one to the end of its run, in which all have the same key; and whether it is
// the run's first. All of a warp calls this.
struct lane_run {
  int remaining;
  bool is_first;

  FM_DEVICE explicit lane_run(uint32_t key) {
    const int lane = threadIdx.x % FM_WARP_THREADS;
    is_first = __shfl_up_sync(~0U, key, 1) != key || lane == 0;
    const uint32_t later_firsts = __ballot_sync(~0U, is_first) >> lane >> 1;
    remaining = later_firsts ? __ffs(int(later_firsts)) : FM_WARP_THREADS - lane;
  }

  // The run's first lane ends with the sums of all.
  template <class T, int count> FM_DEVICE void add_up(T (&sums)[count]) const {
#pragma unroll 1
    for (int distance = 1; __any_sync(~0U, distance < remaining); distance *= 2) {
#pragma unroll
      for (int k = 0; k < count; k++) {
        const T later = __shfl_down_sync(~0U, sums[k], distance);
        if (distance < remaining) sums[k] += later;
      }
    }
  }
};

// Where a thread's particles lie among the cells. With several, grids are contiguous.
template <class K, int width, bool = kernel_traits<K>::meets_grids> struct footprints {};

template <class K, int width> struct footprints<K, width, true> {
  using position = slot_traits<K, kernel_traits<K>::position>;
  using real = typename position::scalar;
  static constexpr int ndim = position::components;
  static_assert(ndim <= 3 && std::is_floating_point_v<real>,
                "FM_POSITION is for a slot of 1 to 3 floats or doubles");
  template <class S>
  static constexpr int corner_count = S::weights == FM_WEIGHTS_LINEAR ? 1 << ndim : 1;

  fm_corners corners[width];
  real fraction[width][ndim]; // of the way to the next cell

  // `position_of(particle, axis)` gives the positions.
  template <class F> FM_DEVICE void locate(const fm_job &job, int64_t first, F position_of) {
    const fm_particle_map &map = job.elements.map;
    int32_t cell[width][3] = {};
#pragma unroll
    for (int p = 0; p < width; p++)
#pragma unroll
      for (int axis = 0; axis < ndim; axis++) {
        const real coordinate = coordinate_of(map, axis, position_of(p, axis));
        cell[p][axis] = cell_at(coordinate);
        fraction[p][axis] = coordinate - real(cell[p][axis]);
      }
    if (map.patch_count == 1) {
#pragma unroll
      for (int p = 0; p < width; p++) corners[p] = fm_corners_in_only_patch(&map, ndim, cell[p]);
    } else {
#pragma unroll
      for (int p = 0; p < width; p++) corners[p] = fm_corners_in_any_patch(&map, cell[p]);
    }
    int lost = -1;
#pragma unroll
    for (int p = width - 1; p >= 0; p--)
      if (corners[p].lowest == FM_OFF_PATCH) lost = p;
    if (lost >= 0) fm_fault_raise(job.faults, FM_FAULT_OFF_PATCH, 0, first + lost, 0);
  }

  FM_DEVICE void clear() {
#pragma unroll
    for (int p = 0; p < width; p++) corners[p] = {FM_OFF_PATCH, {0, 0}};
  }

  // The cells that a slot's weights reach.
  template <class S> FM_DEVICE fm_corners reached(S, int p) const {
    fm_corners all = corners[p];
    if (S::weights == FM_WEIGHTS_LINEAR || all.lowest == FM_OFF_PATCH) return all;
    int nearest = 0;
#pragma unroll
    for (int axis = 0; axis < ndim; axis++)
      nearest = 2 * nearest + (fraction[p][axis] >= real(0.5));
    all.lowest = fm_corner_element(all, ndim, nearest);
    return all;
  }

  template <class S>
  static FM_DEVICE typename S::scalar *address(const fm_job &job, S s, int component,
                                               fm_corners cells, int corner) {
    using T = typename S::scalar;
    char *first = component_of(job, s, component);
    if constexpr (width > 1)
      return reinterpret_cast<T *>(first) + fm_corner_element(cells, ndim, corner & ~1) +
             corner % 2;
    const int element = int(fm_corner_element(cells, ndim, corner));
    return reinterpret_cast<T *>(first + bytes_along_x<int64_t>(job, s, element));
  }

  // One linear interpolation along each axis in turn, from the last.
  template <class S>
  FM_DEVICE typename S::scalar interpolate(const fm_job &job, S s, int component, int p) const {
    using T = typename S::scalar;
    fm_corners cells = reached(s, p);
    if (cells.lowest == FM_OFF_PATCH) cells.lowest = 0;
    T values[corner_count<S>];
#pragma unroll
    for (int corner = 0; corner < corner_count<S>; corner++)
      values[corner] = __ldg(address(job, s, component, cells, corner));
#pragma unroll
    for (int axis = ndim - 1; axis >= 0 && corner_count < S >> 1; axis--)
#pragma unroll
      for (int k = 0; k < 1 << axis; k++)
        values[k] = fma(T(fraction[p][axis]), values[2 * k + 1] - values[2 * k], values[2 * k]);
    return values[0];
  }

  // Multiplies by one weight for each axis in turn, from the first.
  template <class T, int count> FM_DEVICE void add_shares(T (&sums)[count], T value, int p) const {
    T shares[count] = {value};
#pragma unroll
    for (int axis = 0; axis < ndim && count > 1; axis++) {
      const T high = T(fraction[p][axis]), low = 1 - high;
#pragma unroll
      for (int k = (1 << axis) - 1; k >= 0; k--) {
        shares[2 * k + 1] = shares[k] * high;
        shares[2 * k] = shares[k] * low;
      }
    }
#pragma unroll
    for (int corner = 0; corner < count; corner++) sums[corner] += shares[corner];
  }

  template <class S, class T, int count>
  static FM_DEVICE void flush(const fm_job &job, S s, int component, fm_corners cells,
                              T (&sums)[count]) {
#pragma unroll
    for (int corner = 0; corner < count; corner++) {
      if (cells.lowest != FM_OFF_PATCH)
        atomicAdd(address(job, s, component, cells, corner), sums[corner]);
      sums[corner] = 0;
    }
  }

  // All of a warp calls this. `value_of(particle, component)` gives what is deposited.
  template <class S, class F> FM_DEVICE void deposit(const fm_job &job, S s, F value_of) const {
    using T = typename S::scalar;
    const fm_corners last = reached(s, width - 1);
    const lane_run run(last.lowest);
#pragma unroll
    for (int component = 0; component < S::components; component++) {
      T sums[corner_count<S>] = {};
#pragma unroll
      for (int p = 0; p < width; p++) {
        add_shares(sums, value_of(p, component), p);
        const bool ends_run = p + 1 < width && reached(s, p + 1).lowest != reached(s, p).lowest;
        if (ends_run) flush(job, s, component, reached(s, p), sums);
      }
      run.add_up(sums);
      if (run.is_first) flush(job, s, component, last, sums);
    }
  }
};

} // namespace fm_detail
