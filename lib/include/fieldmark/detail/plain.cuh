// The frames of a kernel that declares nothing: a thread for each element, row or cell, which
// reaches memory directly.
#pragma once

#include <fieldmark/detail/insert.h>

#define FM_DEVICE __device__ __forceinline__
#define FM_FRAME_PARAMETERS(K)                                                                     \
  const __grid_constant__ fm_job job, const __grid_constant__ typename K::fm_args args

namespace fm_detail {

FM_DEVICE int64_t thread_number(int threads) {
  return int64_t(blockIdx.x) * threads + threadIdx.x;
}

template <class K, fm_addressing how>
__global__ void __launch_bounds__(FM_BLOCK_THREADS) plain_elements(FM_FRAME_PARAMETERS(K)) {
  const int64_t i = thread_number(FM_BLOCK_THREADS);
  if (i >= job.count) return;
  if constexpr (K::domain == FM_OVER_ELEMENTS)
    K::run(fm_element_of(&job, how, i, fm_no_sheet()), &args);
  else if constexpr (K::domain == FM_OVER_ROWS)
    K::run(fm_row_of(&job, how, i, fm_no_sheet()), &args);
  else
    FM_RUN_INSERTS(K::run, &job, &args, how, i)
}

// A thread takes a few planes in turn, so that it finds their neighbours in the cache.
template <class K, fm_addressing how> __global__ void plain_cells(FM_FRAME_PARAMETERS(K)) {
  const fm_bricks &bricks = job.dense.bricks;
  const fm_brick brick = fm_brick_at(&bricks, blockIdx.x);
  const fm_cell_box &box = brick.box;
  const int y = brick.start[1] + int(threadIdx.y), x = brick.start[2] + int(threadIdx.x);
  const int end = min(box.end[0], brick.start[0] + bricks.extent[0]);
  if (y >= box.end[1] || x >= box.end[2] || x < box.begin[2]) return;
#pragma unroll 1
  for (int z = brick.start[0] + int(threadIdx.z); z < end; z += int(blockDim.z))
    K::run(fm_dense_cell_of(&job, how, &box, z, y, x), &args);
}

template <class K, fm_addressing how>
__global__ void __launch_bounds__(FM_BLOCK_THREADS) plain_sparse_cells(FM_FRAME_PARAMETERS(K)) {
  const fm_sparse_view &view = job.sparse.view;
  const int64_t item = thread_number(FM_BLOCK_THREADS);
  if (item >> view.bits >= job.sparse.block_count) return;
  const int64_t block = fm_sparse_job_block(&job.sparse, item >> view.bits);
  const int cell = int(item) & ((1 << view.bits) - 1);
  int32_t at[3];
  if (fm_sparse_locate(&job.sparse, block, cell, at))
    K::run(fm_sparse_cell_of(&job, how, view.ndim, block << view.bits | cell, at, nullptr), &args);
}

} // namespace fm_detail
