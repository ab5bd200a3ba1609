// A grip is the few elements that one thread of a direct frame takes: `planes` by `rows` by `width`
// of them, where a row is one vector. Each kind of domain has its own, with
//
//   uint32_t live                 a bit for each element that the job runs for, in C order
//   uint32_t stored               likewise, for those to store; the others hold the background
//   void find_live()              sets those two, and may wait for memory
//   bool may_run()                whether any may be live; it waits only where that pays
//   int64_t element()             its first
//   int64_t address(job, S, z, y, x)  of the first component of the element at an offset from it
//   uint32_t present(z, y, x)     on a sparse grid, a bit for each present cell of that vector
//   int64_t index(x)              `it.index`
//   members(z, y, x)              the rest of `it`
#pragma once

#include <fieldmark/detail/cell.cuh>
#include <fieldmark/detail/vector.cuh>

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
    const bool is_inside =
        row_z >= begin[0] && row_z < end[0] && row_y >= begin[1] && row_y < end[1];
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
  FM_DEVICE void find_live() {}
  FM_DEVICE bool may_run() const {
    return live;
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
  FM_DEVICE int64_t index(int x) const {
    return first + x;
  }
  FM_DEVICE element_members members(int, int, int) const {
    return {};
  }
};

template <class K, class Shape> struct dense_grip {
  static constexpr bool is_sparse = false;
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

  FM_DEVICE void find_live() {}
  FM_DEVICE bool may_run() const {
    return live;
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

  FM_DEVICE int64_t index(int) const {
    return 0;
  }

  FM_DEVICE cell_members members(int dz, int dy, int dx) const {
    const int z = min(at[0] + dz, box.end[0] - 1), y = min(at[1] + dy, box.end[1] - 1);
    const int x = min(max(at[2] + dx, box.begin[2]), box.end[2] - 1);
    return {FM_DENSE_CELL(job.ndim, &box, z, y, x), false};
  }
};

// A grip lies within one block. Absent cells and blocks hold the background, so only stores need a
// mask. Those fill whole sectors where they can, since writing part of one first reads it.
template <class K, class Shape> struct sparse_grip {
  static constexpr bool is_sparse = true;
  const fm_sparse_job &job;
  const fm_sparse_view &view;
  const int32_t *around; // the block's own place in its row of the table
  int block, at[3];
  static constexpr int rows = Shape::planes * Shape::rows;
  uint32_t own_words[rows];
  uint32_t live = 0, stored = 0;

  FM_DEVICE explicit sparse_grip(const fm_job &all) : job(all.sparse), view(all.sparse.view) {
    constexpr int extent[] = {Shape::planes, Shape::rows, Shape::width};
    const int64_t item = thread_number(blockDim.x) * Shape::cells, number = item >> view.bits;
    block = number < job.block_count ? int(fm_sparse_job_block(&job, number)) : 0;
    const int32_t *row = &view.table[int64_t(block) * FM_TABLE_ROW];
    around = reinterpret_cast<const int32_t *>(whole(int64_t(row + FM_TABLE_SELF)));
    if (kernel_traits<K>::all.neighbour_bytes) prefetch(around);
    uint32_t rest = (uint32_t(item) & ((1U << view.bits) - 1)) / Shape::cells;
#pragma unroll
    for (int axis = 2; axis >= 0; axis--) {
      const int shift = view.shift[axis] - (extent[axis] == 4 ? 2 : extent[axis] / 2);
      at[axis] = (rest & ((1 << shift) - 1)) * extent[axis];
      rest >>= shift;
    }
#pragma unroll
    for (int row = 0; row < rows; row++) own_words[row] = __ldg(word_of(view.own, row));
    if (job.has_gaps) prefetch(word_of(view.present, 0));
  }

  // The word of a mask that holds a row's bits.
  FM_DEVICE const uint32_t *word_of(const uint32_t *mask, int row) const {
    return &mask[uint32_t(block) * view.words + cell_of(row) / 32];
  }

  FM_DEVICE uint32_t cell_of(int row) const {
    const place to = place_of(row / Shape::rows, row % Shape::rows, 0);
    return to.cell + to.within;
  }

  // Waiting for the masks would delay the loads, so a full grid does not.
  FM_DEVICE bool may_run() const {
    if (__builtin_expect(!job.has_gaps, true)) return true;
    uint32_t any = 0;
#pragma unroll
    for (int row = 0; row < rows; row++) any |= pinned(own_words[row]) >> cell_of(row) % 32;
    return any & Shape::row_bits;
  }

  FM_DEVICE int origin(int axis) const {
    return __ldg(around - FM_TABLE_SELF + FM_TABLE_ORIGIN + axis);
  }

  FM_DEVICE void find_live() {
    constexpr int sector = 32 / kernel_traits<K>::all.widest;
    uint32_t common = ~0U;
#pragma unroll
    for (int row = 0; row < rows; row++) common &= pinned(own_words[row]);
    if (common == ~0U && !job.has_box) {
      live = stored = ~0U >> (32 - Shape::cells);
      return;
    }
#pragma unroll
    for (int row = 0; row < rows; row++) {
      const uint32_t cell = cell_of(row), own = pinned(own_words[row]);
      const uint32_t ghosts = __ldg(word_of(view.present, row)) & ~own;
      const uint32_t of_sector = ~0U >> (32 - sector) << (cell % 32 / sector * sector);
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

  // The cell is the sum of two parts. The second is along the axes on which it lies within the
  // grip, so that addresses which differ only in that share the rest of their arithmetic.
  struct place {
    int block, cell, within;
  };

  FM_DEVICE place place_of(int dz, int dy, int dx) const {
    const int offset[] = {dz, dy, dx}, extent[] = {Shape::planes, Shape::rows, Shape::width};
    place to = {block, 0, 0};
    int side = 0;
    bool leaves = false;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
      const int shift = view.shift[axis], index = at[axis] + offset[axis];
      const int pitch = axis == 2 ? 1 : 1 << (view.shift[2] + (axis == 0 ? view.shift[1] : 0));
      const bool is_within = offset[axis] >= 0 && offset[axis] < extent[axis];
      to.cell += (is_within ? at[axis] : index & ((1 << shift) - 1)) * pitch;
      to.within += is_within ? offset[axis] * pitch : 0;
      side += is_within ? 0 : (index >> shift) * (axis == 0 ? 9 : axis == 1 ? 3 : 1);
      leaves |= !is_within;
    }
    if (leaves) to.block = __ldg(around + whole(side));
    return to;
  }

  FM_DEVICE int64_t element() const {
    return int64_t(block) << view.bits | place_of(0, 0, 0).cell;
  }

  // A wide grip is for slots without tiles.
  template <class S> FM_DEVICE int64_t address(const fm_job &all, S, int z, int y, int x) const {
    const fm_slot &slot = all.slot[S::number];
    const place to = place_of(z, y, x);
    const uint64_t element = uint64_t(uint32_t(to.block)) * (1U << view.bits) + uint32_t(to.cell);
    if constexpr (Shape::cells > 1)
      return whole(int64_t(slot.data + element * S::size)) + uint32_t(to.within * S::size);
    return int64_t(slot.data) + element * uint32_t(slot.stride) +
           uint64_t(uint32_t(element >> slot.tile_shift)) * uint32_t(slot.tile_jump);
  }

  FM_DEVICE uint32_t present(int z, int y, int x) const {
    const place to = place_of(z, y, x);
    const uint32_t cell = to.cell + to.within;
    const uint32_t word = __ldg(&view.present[uint32_t(to.block) * view.words + cell / 32]);
    return word >> cell % 32 & Shape::row_bits;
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
};

} // namespace fm_detail
