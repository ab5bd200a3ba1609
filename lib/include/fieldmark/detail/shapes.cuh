// Which frames a declared kernel is compiled for, and in what shapes. They follow from the bytes
// that a cell loads and stores, since those must fit in a thread's registers.
#pragma once

#include <fieldmark/detail/direct.cuh>
#include <fieldmark/detail/march.cuh>

namespace fm_detail {

// Without a width, there is no such frame.
struct grip_choice {
  int planes, rows, width, threads, blocks;
};

// Without rows, there is no such frame.
struct march_choice {
  int rows, warps, ahead, steps;
  bool reads_late;
  int unroll, blocks;
};

FM_CONSTEXPR grip_choice choose_scalar(summary) {
  return {1, 1, 1, FM_BLOCK_THREADS, 1};
}

FM_CONSTEXPR grip_choice choose_vector(summary k, bool) {
  const int bytes = k.neighbour_bytes + k.point_bytes + k.output_bytes;
  int width = FM_VECTOR_BYTES / k.widest < 4 ? FM_VECTOR_BYTES / k.widest : 4;
  while (width > 1 && width * bytes > 192) width /= 2;
  if (width == 1 || k.reach.x > 4 || k.reach.y > 4 || k.reach.z > 4) return {};
  const bool is_thin = k.reach.x <= 1 && k.neighbour_bytes > 0;
  const int depth = !is_thin ? 1 : k.neighbour_bytes * width <= 16 ? 4 : k.neighbour_bytes * width <= 32 ? 2 : 1;
  return {k.reach.z ? depth : 1, !k.reach.z && k.reach.y ? depth : 1, width, 128, 1};
}

FM_CONSTEXPR march_choice choose_march(summary k) {
  const int width = FM_VECTOR_BYTES / k.widest;
  const int vectors = (k.neighbour_bytes * width + 15) / 16;
  if (!k.reach.z || k.reach.z > 4 || width * k.narrowest < 4 || width > 4) return {};
  if (k.has_corners && (k.reach.z > 1 || vectors > 2)) return {};
  if (vectors * (2 * k.reach.z + 1) > 20) return {};
  const int rows = vectors == 1 ? 2 : 1;
  return {rows, 8, k.reach.z == 1 ? 3 : 2, 1, k.reach.z > 1, 1, 1};
}

FM_CONSTEXPR march_choice choose_fused(summary k) {
  const int width = FM_VECTOR_BYTES / k.widest;
  const int vectors = (k.neighbour_bytes * width + 15) / 16;
  const bool only_advances = k.successor_bytes > 0 && k.successor_bytes == k.output_bytes;
  if (!only_advances || k.reach.x != 1 || k.reach.y != 1 || k.reach.z > 1) return {};
  if (width * k.narrowest < 4 || width > 4 || vectors > 2) return {};
  if (k.has_corners && k.reach.z) return {};
  return {vectors == 1 ? 4 : 2, 8, 2, vectors == 1 ? 4 : 2, true, 1, 1};
}

template <class K> struct choices {
  static constexpr summary k = kernel_traits<K>::all;
  static constexpr grip_choice scalar = choose_scalar(k), vector = choose_vector(k, false);
  static constexpr grip_choice sparse_scalar = choose_scalar(k), sparse_vector = choose_vector(k, true);
  static constexpr march_choice march = choose_march(k), fused = choose_fused(k);
};

} // namespace fm_detail
