// The grip of a sparse grid, which lies within one block. See grips.cuh for what a grip has.
//
// Absent cells and blocks hold the background, so only stores need a mask. Those fill whole sectors
// where they can, since writing part of one first reads it. A thread waits for its mask and its
// block's row of the table before it can load anything, so earlier threads prefetch both into L2.
// The rate of requests to L2 is then the limit: a face of a block takes one for each row.
#pragma once

#include <fieldmark/detail/grips.cuh>

namespace fm_detail {

template <class K, class Shape> struct sparse_grip {
  static constexpr bool is_sparse = true, roves = false, is_wide = Shape::cells > 1;
  static constexpr int rows = Shape::planes * Shape::rows;
  static_assert(Shape::planes == 1 || Shape::rows == 1, "a grip stacks its rows along one axis");

  // The planner gives a wide grip only grids of fewer than 2^32 elements.
  using element_number = std::conditional_t<is_wide, uint32_t, uint64_t>;

  // A cell of a block. It is `cell + within`, where the second counts along the axes on which the
  // cell lies within the grip. So places that differ only in that share their other arithmetic.
  struct place {
    uint32_t block, cell, within;
  };

  const fm_sparse_job &job;
  const fm_sparse_view &view;
  uint32_t block, cell; // of the grip's first cell
  uint32_t live = 0, stored = 0;

  FM_DEVICE explicit sparse_grip(const fm_job &all) : job(all.sparse), view(all.sparse.view) {
    const int64_t item = thread_number(blockDim.x) * Shape::cells;
    const uint32_t number = uint32_t(item >> view.bits);
    const bool exists = number < uint32_t(job.block_count);
    block = exists ? number + 1 : 0;
    if (exists && job.blocks) block = __ldg(&job.blocks[number]);

    // Within a block, grips follow each other in C order.
    const uint32_t unstacked = (uint32_t(item) & ((1U << view.bits) - 1)) / rows;
    const uint32_t across = unstacked & (pitch(Shape::planes > 1 ? 0 : 1) - 1);
    cell = (unstacked - across) * rows + across;

    find_cells();
  }

  // Most grips of most grids lie among active cells, and need only one mask.
  FM_DEVICE void find_cells() {
    uint32_t own[rows], common = ~0U;
#pragma unroll
    for (int row = 0; row < rows; row++) own[row] = word_of(view.own, own_place(row));
    prefetch_later_table();
    prefetch_later(view.own);
#pragma unroll
    for (int row = 0; row < rows; row++) common &= own[row];
    if (common == ~0U && !job.has_box) {
      live = stored = Shape::all_bits;
      return;
    }
    prefetch_later(view.present);
    constexpr int sector = sector_bytes / kernel_traits<K>::all.widest;
#pragma unroll
    for (int row = 0; row < rows; row++) {
      const place at = own_place(row);
      const uint32_t ghosts = word_of(view.present, at) & ~own[row];
      const uint32_t of_sector = ~0U >> (32 - sector) << (bit_of(at) / sector * sector);
      const uint32_t filled = own[row] & of_sector ? ~ghosts : 0;
      live |= (own[row] >> bit_of(at) & Shape::row_bits) << row * Shape::width;
      stored |= (filled >> bit_of(at) & Shape::row_bits) << row * Shape::width;
    }
    if (!job.has_box) return;
    const uint32_t in_box =
        cells_within<Shape>(first_index(0), first_index(1), first_index(2), job.begin, job.end);
    live &= in_box;
    stored &= in_box;
  }

  FM_DEVICE uint32_t later_block() const {
    return min(block + job.blocks_ahead, uint32_t(view.slots) - 1);
  }

  FM_DEVICE void prefetch_later_table() const {
    if (cell == 0) prefetch(&view.table[later_block() * FM_TABLE_ROW]);
  }

  FM_DEVICE void prefetch_later(const uint32_t *mask) const {
    constexpr int threads_in_line = 8 * line_bytes / Shape::cells;
    if (threadIdx.x % threads_in_line == 0) prefetch(&mask[later_block() * view.words + cell / 32]);
  }

  // The grip's first cell, as an index of the grid.
  FM_DEVICE int first_index(int axis) const {
    const int origin = __ldg(&view.table[block * FM_TABLE_ROW + FM_TABLE_ORIGIN + axis]);
    return origin + fm_sparse_place(&view, cell, axis);
  }

  // A cell's number has a group of bits for each axis.
  FM_DEVICE int low_bit(int axis) const {
    return axis == 2 ? 0 : view.shift[2] + (axis == 0 ? view.shift[1] : 0);
  }
  FM_DEVICE uint32_t pitch(int axis) const {
    return 1U << low_bit(axis);
  }

  // Moves a place along one axis, on which the grip has `extent` cells. Returns how many blocks
  // further that lies: -1, 0 or 1.
  template <int axis, int extent> FM_DEVICE int move(place &at, int offset) const {
    const uint32_t step = offset * pitch(axis);
    if (offset >= 0 && offset < extent) {
      at.within += step;
      return 0;
    }
    const int high_bit = low_bit(axis) + view.shift[axis];
    const uint32_t bits = (1U << high_bit) - pitch(axis), moved = (cell & bits) + step;
    at.cell = (at.cell & ~bits) | (moved & bits);
    return int(moved) >> high_bit;
  }

  // A loop over the axes would take the compiler much longer, since every access has a copy of it.
  FM_DEVICE place place_of(int z, int y, int x) const {
    place at = {block, cell, 0};
    const int blocks_z = move<0, Shape::planes>(at, z), blocks_y = move<1, Shape::rows>(at, y);
    const int blocks_x = move<2, Shape::width>(at, x);
    const uint32_t side = FM_TABLE_SELF + 9 * blocks_z + 3 * blocks_y + blocks_x;
    const bool is_in_grip =
        uint32_t(z) < Shape::planes && uint32_t(y) < Shape::rows && uint32_t(x) < Shape::width;
    if (!is_in_grip) at.block = __ldg(&view.table[block * FM_TABLE_ROW + side]);
    return at;
  }

  FM_DEVICE place own_place(int row) const {
    return place_of(row / Shape::rows, row % Shape::rows, 0);
  }

  // The word of a mask that holds a place's bit.
  FM_DEVICE uint32_t word_of(const uint32_t *mask, place at) const {
    return __ldg(&mask[at.block * view.words + (at.cell + at.within) / 32]);
  }
  static FM_DEVICE uint32_t bit_of(place at) {
    return (at.cell + at.within) % 32;
  }

  FM_DEVICE int64_t element() const {
    return int64_t(block) << view.bits | cell;
  }

  // A wide grip is for slots without tiles.
  template <class S> FM_DEVICE int64_t address(const fm_job &all, S, int z, int y, int x) const {
    const fm_slot &slot = all.slot[S::number];
    const place to = place_of(z, y, x);
    const element_number first = element_number(to.block) * (1U << view.bits) + to.cell;
    if constexpr (is_wide) return int64_t(slot.data) + uint64_t(whole(first) + to.within) * S::size;
    return int64_t(slot.data) + first * uint32_t(slot.stride) +
           uint64_t(uint32_t(first >> slot.tile_shift)) * uint32_t(slot.tile_jump);
  }

  FM_DEVICE uint32_t present(int z, int y, int x) const {
    const place to = place_of(z, y, x);
    return word_of(view.present, to) >> bit_of(to) & Shape::row_bits;
  }

  FM_DEVICE cell_members members(int dz, int dy, int dx) const {
    const int offset[] = {dz, dy, dx};
    int to[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
      to[axis] = max(min(first_index(axis) + offset[axis], view.shape[axis] - 1), 0);
    return {FM_SPARSE_CELL(view.ndim, &view, to[0], to[1], to[2]), true};
  }
};

} // namespace fm_detail
