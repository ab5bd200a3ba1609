// A grip is the few elements that one thread of a direct frame takes: `planes` by `rows` by `width`
// of them, where a row is one vector. Each kind of domain has its own, with
//
//   uint32_t live                 a bit for each element that the job runs for, in C order
//   uint32_t stored               likewise, for those to store; the others hold the background
//   int64_t element(z, y, x)      the element at an offset from its first
//   uint32_t present(z, y, x)     on a sparse grid, a bit for each present cell of that vector
//   int64_t index(x)              `it.index`
//   members(z, y, x)              the rest of `it`
//   bool advance()                moves to the thread's next grip, if its warp has one
#pragma once

#include <fieldmark/detail/cell.cuh>

namespace fm_detail {

template <int planes_, int rows_, int width_> struct grip_shape {
  static constexpr int planes = planes_, rows = rows_, width = width_;
  static constexpr int cells = planes * rows * width;
  static constexpr uint32_t row_bits = (1U << width) - 1;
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
    const bool is_inside = row_z >= begin[0] && row_z < end[0] && row_y >= begin[1] && row_y < end[1];
    cells |= is_inside ? columns << row * Shape::width : 0;
  }
  return cells;
}

// A launch gives this frame whole vectors only.
template <class K, class Shape> struct element_grip {
  static constexpr bool is_sparse = false;
  int64_t first;
  uint32_t live, stored;

  FM_DEVICE explicit element_grip(const fm_job &job) {
    first = thread_number(blockDim.x) * Shape::width;
    if (K::domain == FM_OVER_ELEMENTS) first += job.first_element;
    live = stored = first < job.count ? Shape::row_bits : 0;
  }
  FM_DEVICE int64_t element(int, int, int x) const {
    return first + x;
  }
  FM_DEVICE int64_t index(int x) const {
    return first + x;
  }
  FM_DEVICE element_members members(int, int, int) const {
    return {};
  }
  FM_DEVICE bool advance() {
    return false;
  }
};

template <class K, class Shape> struct dense_grip {
  static constexpr bool is_sparse = false;
  const fm_dense_job &job;
  fm_cell_box box;
  int at[3], brick_end, warp_z;
  uint32_t live, stored;

  FM_DEVICE explicit dense_grip(const fm_job &all) : job(all.dense) {
    const fm_brick brick = fm_brick_at(&job.bricks, blockIdx.x);
    box = brick.box;
    warp_z = brick.start[0];
    brick_end = min(box.end[0], warp_z + job.bricks.extent[0]);
    at[0] = warp_z + int(threadIdx.z) * Shape::planes;
    at[1] = brick.start[1] + int(threadIdx.y) * Shape::rows;
    at[2] = brick.start[2] + int(threadIdx.x) * Shape::width;
    find_live();
  }

  FM_DEVICE void find_live() {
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

  FM_DEVICE int64_t element(int z, int y, int x) const {
    using T = kernel_traits<K>;
    return fm_cell_element(&box, along(0, z, Shape::planes, T::rz), along(1, y, Shape::rows, T::ry),
                           along(2, x, Shape::width, T::rx));
  }
  FM_DEVICE int64_t index(int) const {
    return 0;
  }

  FM_DEVICE cell_members members(int dz, int dy, int dx) const {
    const int z = min(at[0] + dz, box.end[0] - 1), y = min(at[1] + dy, box.end[1] - 1);
    const int x = min(max(at[2] + dx, box.begin[2]), box.end[2] - 1);
    return {FM_DENSE_CELL(job.ndim, &box, z, y, x), false};
  }

  FM_DEVICE bool advance() {
    const int planes = int(blockDim.z) * Shape::planes;
    if (Shape::cells > 1 || (warp_z += planes) >= brick_end) return false;
    at[0] += planes;
    find_live();
    return true;
  }
};

// A grip lies within one block. Absent cells and blocks hold the background, so only stores need a
// mask. Those fill whole sectors where they can, since writing part of one first reads it.
template <class K, class Shape> struct sparse_grip {
  static constexpr bool is_sparse = true;
  const fm_sparse_job &job;
  const fm_sparse_view &view;
  int block, at[3];
  uint32_t live = 0, stored = 0;
  bool exists;

  FM_DEVICE explicit sparse_grip(const fm_job &all) : job(all.sparse), view(all.sparse.view) {
    constexpr int extent[] = {Shape::planes, Shape::rows, Shape::width};
    const int64_t item = thread_number(blockDim.x) * Shape::cells, number = item >> view.bits;
    exists = number < job.block_count;
    block = exists ? int(fm_sparse_job_block(&job, number)) : 0;
    int rest = (int(item) & ((1 << view.bits) - 1)) / Shape::cells;
#pragma unroll
    for (int axis = 2; axis >= 0; axis--) {
      const int shift = view.shift[axis] - (extent[axis] == 4 ? 2 : extent[axis] / 2);
      at[axis] = (rest & ((1 << shift) - 1)) * extent[axis];
      rest >>= shift;
    }
    find_live();
  }

  FM_DEVICE int origin(int axis) const {
    return __ldg(&view.table[int64_t(block) * FM_TABLE_ROW + FM_TABLE_ORIGIN + axis]);
  }

  FM_DEVICE void find_live() {
    constexpr int sector = 32 / kernel_traits<K>::all.widest;
#pragma unroll
    for (int row = 0; row < Shape::planes * Shape::rows; row++) {
      const int cell = fm_sparse_cell_in_block(&view, at[0] + row / Shape::rows,
                                               at[1] + row % Shape::rows, at[2]);
      const int64_t word = int64_t(block) * view.words + cell / 32;
      const uint32_t own = __ldg(&view.own[word]), ghosts = __ldg(&view.present[word]) & ~own;
      const uint32_t of_sector = ~0U >> (32 - sector) << (cell & 31 & -sector);
      const uint32_t filled = own & of_sector ? ~ghosts : 0;
      live |= (own >> (cell & 31) & Shape::row_bits) << row * Shape::width;
      stored |= (filled >> (cell & 31) & Shape::row_bits) << row * Shape::width;
    }
    if (!job.has_box) return;
    const uint32_t in_box = cells_within<Shape>(origin(0) + at[0], origin(1) + at[1],
                                                origin(2) + at[2], job.begin, job.end);
    live &= in_box;
    stored &= in_box;
  }

  struct place {
    int block, cell;
  };

  FM_DEVICE place place_of(int dz, int dy, int dx) const {
    const int z = at[0] + dz, y = at[1] + dy, x = at[2] + dx;
    const bool leaves_z = dz < 0 || dz >= Shape::planes, leaves_y = dy < 0 || dy >= Shape::rows,
               leaves_x = dx < 0 || dx >= Shape::width;
    const int side = (leaves_z ? 9 * (z >> view.shift[0]) : 0) +
                     (leaves_y ? 3 * (y >> view.shift[1]) : 0) + (leaves_x ? x >> view.shift[2] : 0);
    const int32_t *around = &view.table[int64_t(block) * FM_TABLE_ROW + FM_TABLE_SELF];
    return {leaves_z || leaves_y || leaves_x ? __ldg(around + side) : block,
            fm_sparse_cell_in_block(&view, z, y, x)};
  }

  FM_DEVICE int64_t element(int z, int y, int x) const {
    const place to = place_of(z, y, x);
    return int64_t(to.block) << view.bits | to.cell;
  }

  FM_DEVICE uint32_t present(int z, int y, int x) const {
    const place to = place_of(z, y, x);
    const uint32_t word = __ldg(&view.present[int64_t(to.block) * view.words + to.cell / 32]);
    return word >> (to.cell & 31) & Shape::row_bits;
  }

  FM_DEVICE int64_t index(int) const {
    return 0;
  }

  FM_DEVICE cell_members members(int dz, int dy, int dx) const {
    const int offset[] = {dz, dy, dx};
    int to[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
      to[axis] = max(min(origin(axis) + at[axis] + offset[axis], view.shape[axis] - 1), 0);
    return {FM_SPARSE_CELL(view.ndim, &view, to[0], to[1], to[2]), true};
  }

  FM_DEVICE bool advance() {
    return false;
  }
};

} // namespace fm_detail
