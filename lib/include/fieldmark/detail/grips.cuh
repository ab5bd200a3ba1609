// A grip is the few elements that one thread of a direct frame takes: `planes` by `rows` by `width`
// of them, where a row is one vector. Each kind of domain has its own, with
//
//   uint32_t live                 a bit for each element that the job runs for, in C order
//   uint32_t stored               likewise, for those to store; the others hold the background
//   void advance()                if it `roves`: moves on to its next place, where none may be live
//   int64_t element()             its first
//   int64_t address(job, S, z, y, x)  of the first component of the element at an offset from it
//   uint32_t present(z, y, x)     on a sparse grid, a bit for each present cell of that vector
//   members(z, y, x)              those of `it` that say where an element is
#pragma once

#include <fieldmark/detail/cell.cuh>
#include <fieldmark/detail/vector.cuh>

namespace fm_detail {

template <int planes_, int rows_, int width_> struct grip_shape {
  static constexpr int planes = planes_, rows = rows_, width = width_;
  static constexpr int cells = planes * rows * width;
  static constexpr uint32_t row_bits = (1U << width) - 1, all_bits = ~0U >> (32 - cells);
};

// The bits of the `count` indices from `first` on that lie in [begin, end).
template <int count> FM_DEVICE uint32_t bits_within(int first, int begin, int end) {
  const int low = min(max(begin - first, 0), count), high = min(max(end - first, 0), count);
  return ((1U << high) - 1) & ~((1U << low) - 1);
}

template <class Shape>
FM_DEVICE uint32_t cells_within(int z, int y, int x, const int32_t *begin, const int32_t *end) {
  const uint32_t columns = bits_within<Shape::width>(x, begin[2], end[2]);
  uint32_t cells = 0;
#pragma unroll
  for (int row = 0; row < Shape::planes * Shape::rows; row++) {
    const int row_z = z + row / Shape::rows, row_y = y + row % Shape::rows;
    const bool is_inside =
        row_z >= begin[0] && row_z < end[0] && row_y >= begin[1] && row_y < end[1];
    cells |= is_inside ? columns << row * Shape::width : 0;
  }
  return cells;
}

// A launch gives this frame whole vectors only.
template <class K, class Shape> struct element_grip {
  static constexpr bool is_sparse = false, roves = false;
  int64_t first;
  uint32_t live, stored;

  FM_DEVICE explicit element_grip(const fm_job &job) {
    first = thread_number(blockDim.x) * Shape::width;
    if (K::domain == FM_OVER_ELEMENTS) first += job.elements.first;
    live = stored = first < job.count ? Shape::row_bits : 0;
  }
  FM_DEVICE int64_t element() const {
    return first;
  }
  template <class S> FM_DEVICE int64_t address(const fm_job &job, S, int, int, int x) const {
    const fm_slot &slot = job.slot[S::number];
    const int64_t j = Shape::width > 1 ? first + x : slot.first + first * slot.step;
    return int64_t(slot.data) + j * (Shape::width > 1 ? S::size : slot.stride) +
           (j >> slot.tile_shift) * slot.tile_jump;
  }
  FM_DEVICE element_members members(int, int, int x) const {
    return {first + x};
  }
};

template <class K, class Shape> struct dense_grip {
  static constexpr bool is_sparse = false, roves = false;
  const fm_dense_job &job;
  fm_cell_box box;
  int at[3];
  uint32_t live, stored;

  FM_DEVICE explicit dense_grip(const fm_job &all) : job(all.dense) {
    const fm_brick brick = fm_brick_at(&job.bricks, blockIdx.x);
    box = brick.box;
    at[0] = brick.start[0] + int(threadIdx.z) * Shape::planes;
    at[1] = brick.start[1] + int(threadIdx.y) * Shape::rows;
    at[2] = brick.start[2] + int(threadIdx.x) * Shape::width;
    live = stored = cells_within<Shape>(at[0], at[1], at[2], box.begin, box.end);
  }

  // A grip may pass its box. What only such cells would read is taken from within the ghosts.
  FM_DEVICE int along(int axis, int offset, int own, int reach) const {
    int to = at[axis] + offset;
    const int period = job.wraps[axis] ? box.owned[axis] : 0;
    if (offset < 0) return to < 0 ? to + period : to;
    if (offset == 0 || (axis == 2 && offset < own)) return to;
    const int last = box.end[axis] - 1 + reach;
    if (own > 1 && to > last) to = axis == 2 ? at[axis] : last;
    return reach && to >= box.owned[axis] ? to - period : to;
  }

  FM_DEVICE int64_t element() const {
    return fm_cell_element(&box, at[0], at[1], at[2]);
  }

  template <class S> FM_DEVICE int64_t address(const fm_job &all, S s, int z, int y, int x) const {
    using T = kernel_traits<K>;
    const int pitch = pitch_of(all, s);
    const int64_t plane = box.first + along(0, z, Shape::planes, T::rz) * box.plane;
    const int64_t row = int64_t(along(1, y, Shape::rows, T::ry)) * int(box.row);
    const int64_t cell = bytes_along_x<int64_t>(all, s, along(2, x, Shape::width, T::rx));
    return whole(int64_t(all.slot[S::number].data) + plane * pitch) + whole(row * pitch) +
           whole(cell);
  }

  FM_DEVICE cell_members members(int dz, int dy, int dx) const {
    const int z = min(at[0] + dz, box.end[0] - 1), y = min(at[1] + dy, box.end[1] - 1);
    const int x = min(max(at[2] + dx, box.begin[2]), box.end[2] - 1);
    return {FM_DENSE_CELL(job.ndim, &box, z, y, x), false};
  }
};

} // namespace fm_detail
