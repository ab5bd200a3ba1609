// The frame of a hand-written CUDA stencil. A block streams the planes of its tile, with their
// margin, through shared memory, a few planes ahead. A thread sees each plane once, as 16 bytes of
// a few rows and all around them, and keeps what it needs of the planes before.
//
// 16 bytes of a row must be adjacent and aligned, as they are in SoA with the default row
// alignment. All sources are laid out alike, and so are all destinations.
#pragma once

#include <fieldmark/accessor.h>
#include <fieldmark/load.cuh>
#include <fieldmark/tiling.h>

#include <cuda_pipeline.h>

constexpr int fm_march_threads = 256;

// A kernel derives from this, and adds
//   __device__ void add_plane(const slot *first): `first` is its own first slot of source 0.
// After the plane `rz` beyond a cell, it must have left that cell in `result`. The launch's tile is
// any depth by `height` by `width * lanes`, and its blocks have `shared_bytes`. Threads that make
// no whole row of `width` only load.
template <class Cell, int arrays_, int ndim, int radius, bool has_corners_, int rows_, int stages_,
          int width_ = ndim == 1 ? fm_march_threads : 32>
struct fm_march_shape {
  using cell = Cell;
  static constexpr int arrays = arrays_, rows = rows_, stages = stages_, lanes = 16 / sizeof(Cell);
  static constexpr int rz = ndim == 3 ? radius : 0, ry = ndim > 1 ? radius : 0, rx = radius;
  static constexpr bool has_corners = has_corners_;
  static constexpr int width = width_, height = fm_march_threads / width * rows;

  struct alignas(16) slot {
    Cell at[lanes];
  };

  // In slots: from a row to the next, and from a source to the next.
  static constexpr int margin = (rx + lanes - 1) / lanes, pitch = width + 2 * margin,
                       image = pitch * (height + 2 * ry);
  static constexpr int shared_bytes = (rz ? stages : 1) * arrays * image * 16;

  slot result[arrays][rows];
};

// What follows, up to fm_march, is for the library.

// The bytes to an element, or between rows or planes, which are whole tiles.
__device__ __forceinline__ int64_t fm_march_bytes(const fm_slot &s, int64_t elements) {
  return elements * s.stride + (elements >> s.tile_shift) * s.tile_jump;
}

// The slots of each plane that one thread loads. The margin along x comes last, which keeps the
// other loads of a warp on whole lines.
template <class S> struct fm_march_loads {
  static constexpr int loads = (S::image - 1) / fm_march_threads + 1;
  const char *from[loads];
  int place[loads]; // in the image, or -1
  bool is_margin[loads];

  __device__ __forceinline__ fm_march_loads(const fm_slot &src, const fm_cell_tile &tile) {
    constexpr unsigned body = S::width * (S::height + 2 * S::ry), sides = 2 * S::margin;
    const fm_cell_box &box = tile.box;
    const int64_t row_bytes = fm_march_bytes(src, box.row);
    const char *corner = src.data + fm_march_bytes(src, fm_cell_element(&box, tile.start[0] - S::rz,
                                                                        tile.start[1], 0));
#pragma unroll
    for (int k = 0; k < loads; k++) {
      const unsigned number = threadIdx.x + k * fm_march_threads;
      const bool in_body = (k + 1) * fm_march_threads <= body || number < body;
      const int side = int((number - body) % sides);
      const int row = int(in_body ? number / S::width : (number - body) / sides) - S::ry;
      const int slot =
          in_body ? int(number % S::width) : side - S::margin + (side < S::margin ? 0 : S::width);
      const int y = tile.start[1] + row, x = tile.start[2] + slot * S::lanes;
      const bool is_y_margin = row < 0 || row >= S::height || y >= box.end[1];
      const bool is_needed = number < S::image && y < box.end[1] + S::ry &&
                             x < box.end[2] + S::rx && x + S::lanes > box.begin[2] - S::rx &&
                             (S::has_corners || in_body || !is_y_margin);
      place[k] = is_needed ? ((row + S::ry) * S::pitch + slot + S::margin) * 16 : -1;
      is_margin[k] = !in_body || is_y_margin;
      from[k] = corner + row * row_bytes + fm_march_bytes(src, x);
    }
  }

  // Loads that bypass the L1 cache, as cp.async.cg does, cost a tenth of the speed here.
  __device__ __forceinline__ void start(fm_loader loader, const fm_slot *src, uint32_t image,
                                        bool with_margin, int64_t plane) {
#pragma unroll
    for (int k = 0; k < loads; from[k++] += plane)
#pragma unroll
      for (int a = 0; a < S::arrays; a++)
        if (place[k] >= 0 && (with_margin || !is_margin[k]))
          loader.start_through_l1(image + a * S::image * 16 + place[k],
                                  from[k] + (src[a].data - src->data));
  }
};

// Stores the first `rows` rows of a result, and of each the lanes [begin, end).
template <class S>
__device__ __forceinline__ void fm_march_store(const typename S::slot *result, char *to,
                                               int64_t row, int rows, int begin, int end) {
  if (rows >= S::rows && begin <= 0 && end >= S::lanes) {
#pragma unroll
    for (int k = 0; k < S::rows; k++) {
      uint4 bits;
      memcpy(&bits, &result[k], sizeof bits);
      __stwb(reinterpret_cast<uint4 *>(to + k * row), bits); // a plain store may be split
    }
    return;
  }
#pragma unroll
  for (int cell = 0; cell < S::rows * S::lanes; cell++) {
    const int k = cell / S::lanes, i = cell % S::lanes;
    if (k < rows && i >= begin && i < end)
      reinterpret_cast<typename S::cell *>(to + k * row)[i] = result[k].at[i];
  }
}

// A write to part of a 32-byte sector waits for the rest to be read, unless that is under way.
template <class S>
__device__ __forceinline__ void fm_march_fetch(const fm_slot *dst, const char *to, int64_t row,
                                               int rows) {
#pragma unroll
  for (int k = 0; k < S::arrays * S::rows; k++)
    if (k % S::rows < rows)
      asm volatile("prefetch.global.L2 [%0];" ::"l"(to + (dst[k / S::rows].data - dst->data) +
                                                    k % S::rows * row));
}

template <class S>
__device__ __forceinline__ void fm_march(S &s, const fm_tiling &tiling, const fm_slot *dst,
                                         const fm_slot *src) {
  extern __shared__ __align__(128) char fm_march_images[];
  // The shuffle keeps the address in a register; otherwise every access reads a slow special one.
  const uint32_t images = __shfl_sync(~0U, uint32_t(__cvta_generic_to_shared(fm_march_images)), 0);
  const fm_cell_tile tile = fm_tiling_at(&tiling, blockIdx.x);
  const fm_cell_box &box = tile.box;
  const int planes = S::rz ? min(tiling.tile[0], box.end[0] - tile.start[0]) + 2 * S::rz : 1;
  const int64_t src_plane = fm_march_bytes(*src, box.plane);
  const fm_loader loader(
      fm_outgrows_cache(tiling.cells * S::arrays * int(sizeof(typename S::cell))));
  fm_march_loads<S> loads(*src, tile);
  auto load = [&](int plane, int stage) {
    if (plane < planes)
      loads.start(loader, src, images + stage * S::arrays * S::image * 16,
                  S::has_corners || (plane >= S::rz && plane < planes - S::rz), src_plane);
    __pipeline_commit();
  };
#pragma unroll
  for (int stage = 0; stage < S::stages - 1; stage++) load(stage, stage);

  const int row = int(threadIdx.x / S::width) * S::rows, slot = int(threadIdx.x % S::width);
  const int y = tile.start[1] + row, x = tile.start[2] + slot * S::lanes;
  const int rows = row < S::height ? box.end[1] - y : 0, begin = box.begin[2] - x,
            end = box.end[2] - x;
  const int64_t dst_plane = fm_march_bytes(*dst, box.plane),
                dst_row = fm_march_bytes(*dst, box.row);
  char *to = dst->data + fm_march_bytes(*dst, fm_cell_element(&box, tile.start[0], y, x));
  const bool is_ragged = S::rz && end <= S::lanes && box.end[2] % (2 * S::lanes) != 0;
  const auto *first = static_cast<const typename S::slot *>(__cvta_shared_to_generic(images)) +
                      (row + S::ry) * S::pitch + S::margin + slot;
#pragma unroll 1
  for (int plane = 0, stage = 0; plane < planes;
       plane++, stage = stage + 1 < S::stages ? stage + 1 : 0) {
    __pipeline_wait_prior(S::stages - 2);
    __syncthreads();
    load(plane + S::stages - 1, stage ? stage - 1 : S::stages - 1);
    if (rows <= 0 || end <= 0) continue;
    if (is_ragged && plane + 2 * S::rz < planes)
      fm_march_fetch<S>(dst, to + min(plane, 2 * S::rz) * dst_plane, dst_row, rows);
    s.add_plane(first + stage * S::arrays * S::image);
    if (plane < 2 * S::rz) continue;
#pragma unroll
    for (int a = 0; a < S::arrays; a++)
      fm_march_store<S>(s.result[a], to + (dst[a].data - dst->data), dst_row, rows, begin, end);
    to += dst_plane;
  }
}

// Queues a kernel that calls fm_march with a shape S, on the current device.
template <class S, class... Args>
cudaError_t fm_march_launch(void (*kernel)(Args...), const fm_tiling &tiling, void *stream,
                            Args... args) {
  void *parameters[] = {&args...};
  if (S::shared_bytes > 48 << 10)
    cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, S::shared_bytes);
  return cudaLaunchKernel(reinterpret_cast<void *>(kernel), tiling.tiles, fm_march_threads,
                          parameters, S::shared_bytes, static_cast<cudaStream_t>(stream));
}
