// Which frames a declared kernel is compiled for, and in what shapes.
//
// A thread should take as many cells as it can, since they share their addresses and neighbours.
// But its values must stay in registers, and enough threads must fit on a processor to hide the
// latency of memory. So each choice follows from the bytes that a cell loads and stores. The shapes
// and the limits here were found by timing the alternatives on an H200.
#pragma once

#include <fieldmark/detail/direct.cuh>
#include <fieldmark/detail/looping_grip.cuh>
#include <fieldmark/detail/march.cuh>
#include <fieldmark/detail/sparse_grip.cuh>

namespace fm_detail {

// The shape of a direct frame. If `width` is 0, the kernel has no such frame.
struct grip_choice {
  int planes, rows, width;  // of a grip
  int threads;              // in a block
  int blocks;               // that must fit in a processor's 65,536 registers
  bool has_records = false; // see state_record.cuh
};

constexpr int small_block_threads = 128;
constexpr int most_reach = 4; // of a frame that keeps neighbours in registers

// How many vectors a thread loads for a row of its cells, of the slots that have a reach...
constexpr int stencil_vectors(summary k) {
  return divide_up(k.neighbour_bytes, k.widest);
}

// ...and of those that are read at the cell alone.
constexpr int point_vectors(summary k) {
  return divide_up(k.point_bytes, k.widest);
}

// The bytes of registers that one cell takes by itself. A half then takes a whole register.
constexpr int lone_cell_bytes(summary k) {
  const bool has_only_halves = k.has_halves && k.widest == 2;
  return has_only_halves ? 2 * cell_bytes(k) : cell_bytes(k);
}

// Whether each cell's outputs are the next step's inputs, and nothing else.
constexpr bool only_advances_state(summary k) {
  return k.successor_bytes > 0 && k.successor_bytes == k.output_bytes;
}

// Whether it is a star with a reach of 1, in 2-D or 3-D, or a 3 by 3 box in 2-D.
constexpr bool is_thin_stencil(summary k) {
  return k.reach.x == 1 && k.reach.y == 1 && k.reach.z <= (k.has_corners ? 0 : 1);
}

// The direct frames.

// A thread that must load one value to find the address of another needs more threads beside it.
constexpr grip_choice choose_scalar(summary k, bool is_sparse) {
  constexpr int large_cell_bytes = 160, huge_cell_bytes = 320;
  const bool has_dependent_loads = is_sparse || k.position >= 0;
  int blocks = has_dependent_loads ? 4 : 3;
  if (lone_cell_bytes(k) > large_cell_bytes) blocks = 2;
  if (lone_cell_bytes(k) > huge_cell_bytes) blocks = 1;
  return {1, 1, 1, FM_BLOCK_THREADS, blocks};
}

// A looping thread keeps the distances to its neighbours along z and x in registers. A larger body
// gains more from staged records, and its addresses matter less.
constexpr grip_choice choose_looping(summary k) {
  const int distances = k.neighbour_slots * 2 * (k.reach.z + k.reach.x);
  const int bytes = lone_cell_bytes(k);
  const bool is_tiny = distances <= 4 && bytes <= 8;
  const bool is_small = distances <= 8 && bytes <= 16;
  const bool is_medium = distances <= 16 && bytes <= 48;
  if (!is_medium) return {};
  int blocks = 3;
  if (is_small) blocks = k.has_corners ? 4 : 5;
  if (is_tiny && !k.has_corners) blocks = 6;
  return {1, 1, 1, FM_BLOCK_THREADS, blocks};
}

// The widest vector whose cells fit in registers. A pulled value needs no window around it.
constexpr int vector_width(summary k, bool is_sparse) {
  const int most_bytes = k.pulls ? 320 : 192;
  int width = full_width(k);
  if (is_sparse && width > usual_width) width = usual_width;
  while (width > 1 && width * cell_bytes(k) > most_bytes) width /= 2;
  return width;
}

// With a reach of 1, a grip has several planes, or several rows in 2-D, which share most of their
// loads. A sparse grid waits for its table before it loads, and wants more threads to hide that.
constexpr grip_choice deep_grip(summary k, int width, bool is_sparse) {
  const bool is_flat = k.reach.z == 0, has_one_vector = stencil_vectors(k) == 1;
  const bool is_light = k.point_bytes == 0 && (is_flat || !k.has_corners);
  int blocks = 4;
  if (width > usual_width) {
    if (is_light && has_one_vector && is_flat && !k.has_corners) blocks = 6;
  } else if (is_light && has_one_vector) {
    blocks = is_sparse || (is_flat && !k.has_corners) ? 8 : is_flat ? 7 : 5;
  } else if (is_light) {
    blocks = is_sparse ? 6 : 5;
  }
  const int depth = has_one_vector ? 4 : 2;
  const int planes = is_flat ? 1 : depth, rows = is_flat && k.reach.y ? depth : 1;
  return {planes, rows, width, small_block_threads, blocks};
}

constexpr grip_choice choose_vector(summary k, bool is_sparse) {
  const int width = vector_width(k, is_sparse), grip_bytes = width * cell_bytes(k);
  const bool reaches_far =
      k.reach.x > most_reach || k.reach.y > most_reach || k.reach.z > most_reach;
  if (width == 1 || k.visits || reaches_far) return {};
  const bool interpolates = k.interpolated_bytes > 0, deposits = k.deposit_bytes > 0;
  if (interpolates || deposits) {
    const bool is_light = grip_bytes <= 160 && !(interpolates && deposits);
    return {1, 1, width, small_block_threads, is_light ? 8 : 4};
  }
  if (k.neighbour_bytes == 0 && grip_bytes <= 128) return {1, 1, width, FM_BLOCK_THREADS, 4};
  if (k.reach.x == 1 && stencil_vectors(k) <= 2) return deep_grip(k, width, is_sparse);
  // A large body. On a sparse grid its warps end at different times, so they form small blocks.
  if (is_sparse) return {1, 1, width, small_block_threads / 2, 8};
  return {1, 1, width, small_block_threads, 4};
}

// Whether it is a 3-D star with a reach of 1 over two vectors of four cells, and reads nothing
// else. On a sparse grid, a grip of one row is as fast for it as a deeper one, and faster in small
// blocks.
constexpr bool prefers_one_sparse_row(summary k) {
  const grip_choice deep = choose_vector(k, true);
  return deep.planes == 2 && deep.width == usual_width && k.point_bytes == 0 && !k.has_corners;
}

constexpr grip_choice choose_sparse_vector(summary k) {
  const grip_choice deep = choose_vector(k, true);
  return prefers_one_sparse_row(k) ? grip_choice{1, 1, deep.width, deep.threads, 8} : deep;
}

// A 2-D sparse grid has a frame of its own where the usual grip is too deep: if that has several
// planes, or so many rows that its loads from small blocks do not coalesce.
constexpr grip_choice choose_planar(summary k) {
  constexpr int rows = 2;
  const grip_choice deep = choose_vector(k, true);
  if (deep.planes == 1 && deep.rows <= rows) return {};
  if (prefers_one_sparse_row(k)) return {1, 1, deep.width, deep.threads, 10};
  const int blocks = deep.rows > rows ? deep.blocks * 3 / 2 : deep.blocks;
  return {1, rows, deep.width, deep.threads, blocks};
}

// For a thin stencil whose state may be one record of several scalars. A grip is as wide as it
// takes for its records to fill whole vectors.
constexpr grip_choice choose_records(summary k) {
  const bool is_record = k.successor_size > 0 && k.successor_bytes > k.successor_size;
  if (!only_advances_state(k) || !is_record || !is_thin_stencil(k) || k.pulls) return {};
  const int width = FM_VECTOR_BYTES / vector_alignment(k.successor_bytes);
  const int vectors = divide_up(width * (k.neighbour_bytes + k.point_bytes), FM_VECTOR_BYTES);
  if (width > usual_width || width * k.widest > FM_VECTOR_BYTES || vectors > 3) return {};
  const int depth = 4 / vectors;
  if (depth * width == 1) return {};
  const int planes = k.reach.z ? depth : 1, rows = k.reach.z ? 1 : depth;
  return {planes, rows, width, small_block_threads, vectors == 1 ? 5 : 4, true};
}

// The marches. Each of these is named for the kernels that take it; see march_choice. Unrolling by
// three saves most of the moves that shift a window, but needs more registers.
namespace marches {
// clang-format off
//                                             rows warps ahead steps late halo unroll blocks
constexpr march_choice star                 = {2,   8,    4,    1,    false,    1,     3};
constexpr march_choice star_and_point       = {1,   8,    3,    1,    false,    1,     4};
constexpr march_choice two_stars            = {2,   4,    2,    1,    false,    1,     4};
constexpr march_choice two_stars_of_doubles = {2,   4,    2,    1,    true,     3,     4};
constexpr march_choice large_star           = {1,   8,    2,    1,    true,     1,     2};
constexpr march_choice star_of_halves       = {2,   4,    4,    1,    false,    3,     4};
constexpr march_choice stars_of_halves      = {1,   4,    4,    1,    false,    3,     4};
constexpr march_choice records_of_halves    = {2,   8,    3,    1,    true,     3,     2};
constexpr march_choice records_of_doubles   = {2,   8,    3,    1,    true,     1,     3};
constexpr march_choice box                  = {2,   4,    4,    1,    false,    3,     4};
constexpr march_choice box_of_doubles       = {4,   4,    4,    1,    false,    3,     2};
constexpr march_choice large_box            = {1,   8,    2,    1,    false,    1,     2};
constexpr march_choice wide_star            = {2,   8,    2,    1,    true,     3,     2};
constexpr march_choice wide_star_and_points = {1,   16,   2,    1,    true,     3,     1};
constexpr march_choice wide_halves_and_more = {2,   8,    2,    1,    true,     3,     1};
constexpr march_choice large_wide_star      = {1,   8,    2,    1,    true,     3,     1};
constexpr march_choice fused_star           = {3,   16,   2,    3,    true,     3,     1};
constexpr march_choice fused_two_vectors    = {2,   12,   2,    2,    true,     3,     1};
constexpr march_choice fused_large          = {2,   8,    2,    2,    true,     3,     1};
constexpr march_choice fused_flat           = {4,   8,    2,    4,    true,     1,     1};
// clang-format on
} // namespace marches

constexpr bool can_march(summary k) {
  return (k.widest >= 4 || k.has_halves) && full_width(k) * k.narrowest >= least_copy_bytes;
}

// If the loop is unrolled by the depth of the window, no value of the window ever moves. Doubles
// lack the registers for that.
constexpr march_choice choose_lone_wide_star(summary k) {
  march_choice choice = marches::wide_star;
  if (k.widest < 8) choice.unroll = 2 * k.reach.z + 1;
  return choice;
}

constexpr march_choice choose_march(summary k) {
  constexpr int most_window_vectors = 20;
  const int stencils = stencil_vectors(k), points = point_vectors(k), all = stencils + points;
  const int window_vectors = stencils * (2 * k.reach.z + 1);
  if (!can_march(k) || k.reach.z == 0 || k.reach.z > most_reach) return {};
  if (window_vectors > most_window_vectors) return {};
  if (k.has_corners) {
    if (k.reach.z > 1 || stencils > 2) return {};
    if (all > 1) return marches::large_box;
    return k.widest == 8 ? marches::box_of_doubles : marches::box;
  }
  if (k.reach.z > 1) {
    if (all == 1) return choose_lone_wide_star(k);
    if (stencils > 1 || points > 3) return marches::large_wide_star;
    return k.widest == 2 ? marches::wide_halves_and_more : marches::wide_star_and_points;
  }
  if (full_width(k) > usual_width)
    return all == 1 ? marches::star_of_halves : marches::stars_of_halves;
  if (all == 1) return marches::star;
  if (all > 2) return marches::large_star;
  if (points == 1) return marches::star_and_point;
  return k.widest == 8 ? marches::two_stars_of_doubles : marches::two_stars;
}

// For a 3-D star that reads nothing but its state, if a whole number of those records fill a
// vector.
constexpr march_choice choose_record_march(summary k) {
  const bool reads_only_state = k.point_bytes == 0 && k.neighbour_bytes == k.successor_bytes;
  if (!choose_records(k).has_records || !reads_only_state || k.reach.z == 0) return {};
  if (FM_VECTOR_BYTES % k.successor_bytes != 0) return {};
  march_choice choice = marches::star;
  if (k.widest < 4) choice = marches::records_of_halves;
  if (k.widest > 4) choice = marches::records_of_doubles;
  choice.has_records = true;
  return choice;
}

constexpr march_choice choose_fused(summary k) {
  const int stencils = stencil_vectors(k), all = stencils + point_vectors(k);
  const bool is_flat = k.reach.z == 0;
  if (!can_march(k) || k.widest < 4 || !only_advances_state(k) || !is_thin_stencil(k) ||
      stencils > 2)
    return {};
  if (all == 1) return is_flat ? marches::fused_flat : marches::fused_star;
  march_choice choice = all == 2 ? marches::fused_two_vectors : marches::fused_large;
  if (is_flat) choice.unroll = 1;
  return choice;
}

template <class K> struct choices {
  static constexpr summary k = kernel_traits<K>::all;
  static constexpr grip_choice scalar = choose_scalar(k, false), vector = choose_vector(k, false);
  static constexpr grip_choice looping = choose_looping(k), records = choose_records(k);
  static constexpr grip_choice sparse_scalar = choose_scalar(k, true);
  static constexpr grip_choice sparse_vector = choose_sparse_vector(k);
  static constexpr grip_choice sparse_planar = choose_planar(k);
  static constexpr march_choice march = choose_march(k), fused = choose_fused(k);
  static constexpr march_choice record_march = choose_record_march(k);
};

} // namespace fm_detail
