// The march: 2.5-D blocking, with temporal blocking on top. A block streams the planes of its brick
// through shared memory. A warp has a few rows of them, and a thread one vector of each row, with a
// window of the values around its cells in registers. With one step, memory bandwidth is the limit.
//
// With several, each step's results enter the window of the next, one plane behind. Rows then pass
// between warps through shared memory, and columns between threads by shuffles. Bricks overlap, and
// repeat each other's work along their rims. The rate of instructions is the limit.
#pragma once

#include <fieldmark/detail/grips.cuh>
#include <fieldmark/detail/march_window.cuh>
#include <fieldmark/detail/occupancy.cuh>

namespace fm_detail {

template <class K, int rows_, int warps_, int ahead_, int steps_, bool reads_late_, int unroll_,
          int blocks_>
struct march_shape {
  using kernel = K;
  using T = kernel_traits<K>;
  static constexpr int rz = T::rz, ry = T::ry, rx = T::rx;
  static constexpr bool has_corners = T::has_corners;
  static constexpr int rows = rows_, width = full_width(T::all); // of a thread
  static constexpr int warps = warps_, threads = warps * FM_WARP_THREADS, height = warps * rows;
  static constexpr int ahead = ahead_, steps = steps_, unroll = unroll_, blocks = blocks_;

  // A star needs only a thread's own cells of the planes before and after. It can read the rest of
  // a plane once that is its centre, which saves registers and costs shared memory.
  static constexpr bool is_star = !has_corners && rz > 0;
  static constexpr bool reads_late = is_star && reads_late_;

  // The cells on each side whose last step is another brick's to take. With several steps, even
  // the first takes its columns from shuffles, which unlike shared memory have no bank conflicts.
  static constexpr int rim_y = (steps - 1) * ry;
  static constexpr int rim_x = steps > 1 ? (steps *rx + width - 1) / width *width : 0;
};

template <class M> struct marcher {
  using K = typename M::kernel;
  using rows_of_cells = grip_shape<1, M::rows, M::width>;
  template <class S> using window_of = window<M, S>;
  using windows = by_slot<K, window_of>;
  static constexpr int cells = M::rows * M::width;

  const fm_job &job;
  const typename K::fm_args &args;
  const fm_cell_box &box; // the brick's cells
  char *const shared;
  const int y, x;          // this thread's first cell
  uint32_t live = 0;       // a bit for each of its cells that it stores
  uint32_t inside = ~0U;   // likewise, for those that do not lie beyond a fixed edge
  bool meets_edge = false; // whether any thread of the warp has cells that do
  struct cursor {
    char *first; // this thread's first cell, in the plane that is stored next
    int row_bytes, plane_bytes;
  };
  template <class S> struct cursor_of : cursor {};
  by_slot<K, cursor_of> cursors;
  windows before[M::steps];
  outputs<K> results[cells];
  totals<K> sums;

  struct reader {
    marcher &m;
    windows &all;
    int y, x;

    template <class S> FM_DEVICE typename S::scalar load(S s, fm_offset to, int component) const {
      return all[s].cell(window_of<S>::rz + to.z, component, y + to.y, x + to.x);
    }
    template <class S> FM_DEVICE typename S::scalar old(S s, int component) const {
      using T = typename S::scalar;
      if constexpr (S::is_loaded) return load(s, fm_offset{0, 0, 0}, component);
      const bool is_live = m.live >> (y * M::width + x) & 1;
      return is_live ? reinterpret_cast<T *>(m.address(s, component, 0, y))[x] : T(0);
    }
    FM_DEVICE bool has(fm_offset) const {
      return true;
    }
  };

  // Calls f(s, window, is_passed_on) for each window of a step. The last argument's type says
  // whether the step before fills the window, and not a ring.
  template <int step, class F> FM_DEVICE void each_window(F f) {
    each_slot<K>([&](auto s) FM_LAMBDA {
      using S = decltype(s);
      if constexpr (S::is_loaded)
        f(s, before[step][s], std::bool_constant<(step > 0 && ring<M, S>::is_replaced)>{});
    });
  }

  template <bool is_passed_on>
  static constexpr bool keeps_halo = is_passed_on ? !M::is_star : !M::reads_late;

  FM_DEVICE int fixed_begin(int axis) const {
    return job.dense.is_periodic[axis] ? INT32_MIN / 2 : -box.origin[axis];
  }
  FM_DEVICE int fixed_end(int axis) const {
    return job.dense.is_periodic[axis] ? INT32_MAX - (1 << 12)
                                       : job.dense.shape[axis] - box.origin[axis];
  }

  template <int step = 0> FM_DEVICE void start() {
    each_window<step>([&](auto, auto &w, auto is_passed_on) FM_LAMBDA {
      w.template clear<keeps_halo<decltype(is_passed_on)::value>>();
    });
    if constexpr (step + 1 < M::steps) return start<step + 1>();
    each_slot<K>([&](auto s) FM_LAMBDA {
      const int pitch = pitch_of(job, s);
      const int64_t row = fm_cell_element(&box, box.begin[0], y, 0);
      cursors[s].first = component_of(job, s, 0) + row * pitch + bytes_along_x<int>(job, s, x);
      cursors[s].row_bytes = int(box.row) * pitch;
      cursors[s].plane_bytes = int(box.plane) * pitch;
    });
    live = pinned(cells_within<rows_of_cells>(box.begin[0], y, x, box.begin, box.end));
    if (M::steps == 1) return;
    const int32_t begin[] = {0, fixed_begin(1), fixed_begin(2)};
    const int32_t end[] = {1, fixed_end(1), fixed_end(2)};
    inside = cells_within<rows_of_cells>(0, y, x, begin, end);
    meets_edge = __any_sync(~0U, inside != rows_of_cells::all_bits);
  }

  // The place of a cell whose result may be dropped is one that the body could really be run for.
  FM_DEVICE int sound_index(int axis, int index) const {
    if (M::steps == 1) return min(max(index, box.begin[axis]), box.end[axis] - 1);
    const int extent = job.dense.shape[axis], global = box.origin[axis] + index;
    const int image = global < 0 ? global + extent : global >= extent ? global - extent : global;
    return min(max(image, 0), extent - 1) - box.origin[axis];
  }

  FM_DEVICE char *edges_of(int step, int round) const {
    using memory = march_memory<M>;
    return shared + memory::ring_bytes + (2 * (step - 1) + (round & 1)) * memory::step_bytes;
  }

  // Of an output, some planes after the one that is stored next.
  template <class S> FM_DEVICE char *address(S s, int c, int planes, int row) const {
    const cursor &at = cursors[s];
    return at.first + bytes_to_component(job, s, c) + int64_t(planes) * at.plane_bytes +
           uint32_t(row * at.row_bytes);
  }

  template <int step> FM_DEVICE void fill_windows(int round) {
    if constexpr (step > 0 && !M::is_star) __syncthreads();
    each_window<step>([&](auto s, auto &w, auto is_passed_on) FM_LAMBDA {
      using W = window_of<decltype(s)>;
      const int newest = round - step * M::rz;
      if constexpr (decltype(is_passed_on)::value) {
        if (M::is_star) w.template shift<false>();
        w.borrow_halo(M::is_star ? W::rz : W::newest, edges_of(step, round - M::is_star));
      } else {
        w.template shift<!M::reads_late>();
        w.template read<false>(W::newest, shared, newest);
        if (M::reads_late)
          w.template read<true>(W::rz, shared, newest - W::rz);
        else
          w.template read<true>(W::newest, shared, newest);
      }
    });
  }

  template <int step> FM_DEVICE void compute(int z) {
#pragma unroll
    for (int cell = 0; cell < cells; cell++) {
      const reader from = {*this, before[step], cell / M::width, cell % M::width};
      const int at_z = sound_index(0, z), at_y = sound_index(1, y + from.y);
      const int at_x = sound_index(2, x + from.x);
      const cell_members members = {FM_DENSE_CELL(job.dense.ndim, &box, at_z, at_y, at_x), false};
      run_body<K>(job, args, members, from, results[cell]);
    }
  }

  // Cells beyond a fixed edge keep their values. So do all in the steps that a short pass leaves
  // out.
  template <int step> FM_DEVICE void pass_on(int round, int z) {
    const bool is_taken =
        step >= M::steps - job.dense.steps && z >= fixed_begin(0) && z < fixed_end(0);
    if (!is_taken || meets_edge) {
      const uint32_t changed = is_taken ? inside : 0;
      each_output<K>([&](auto s, int c) FM_LAMBDA {
        auto &w = before[step][slot_traits<K, decltype(s)::becomes>{}];
#pragma unroll
        for (int cell = 0; cell < cells; cell++)
          if (!(changed >> cell & 1))
            results[cell][s].at[c] = w.cell(w.rz, c, cell / M::width, cell % M::width);
      });
    }
    each_slot<K>([&](auto s) FM_LAMBDA {
      if constexpr (decltype(s)::is_output) {
        auto &w = before[step + 1][slot_traits<K, decltype(s)::becomes>{}];
        if (!M::is_star) w.template shift<true>();
        w.template each_cell<false>([&](int c, int row, int column) FM_LAMBDA {
          w.cell(w.newest, c, row, column) = results[row * M::width + column][s].at[c];
        });
        w.lend_edges(edges_of(step + 1, round));
      }
    });
  }

  FM_DEVICE void store() {
    const bool is_whole = live == rows_of_cells::all_bits;
    each_output<K>([&](auto s, int c) FM_LAMBDA {
      vector<typename decltype(s)::scalar, M::width> value[M::rows];
#pragma unroll
      for (int cell = 0; cell < cells; cell++)
        value[cell / M::width].at[cell % M::width] = results[cell][s].at[c];
      if (is_whole) {
#pragma unroll
        for (int row = 0; row < M::rows; row++) store_vector(address(s, c, 0, row), value[row]);
      } else if (live) {
#pragma unroll
        for (int row = 0; row < M::rows; row++)
          store_some(address(s, c, 0, row), value[row], live >> row * M::width);
      }
    });
    each_slot<K>([&](auto s) FM_LAMBDA { cursors[s].first += uint32_t(cursors[s].plane_bytes); });
#pragma unroll
    for (int cell = 0; cell < cells; cell++) sums.add(results[cell], live >> cell & 1);
  }

  // A write to part of a 32-byte sector waits for the rest to be read, unless that is under way.
  FM_DEVICE void fetch_ragged_end(int planes) const {
    each_output<K>([&](auto s, int c) FM_LAMBDA {
#pragma unroll
      for (int row = 0; row < M::rows; row++)
        if (live >> row * M::width & rows_of_cells::row_bits) prefetch(address(s, c, planes, row));
    });
  }

  // A star's halo is that of the round before, so it can be on its way during the step before.
  template <int step = 0> FM_DEVICE void take_steps(int round) {
    const int z = box.begin[0] + round - (M::steps + step + 1) * M::rz;
    if constexpr (step == 0 || !M::is_star) fill_windows<step>(round);
    if constexpr (step + 1 < M::steps) {
      if constexpr (M::is_star) fill_windows<step + 1>(round);
      compute<step>(z);
      pass_on<step>(round, z);
      take_steps<step + 1>(round);
    } else if (z >= box.begin[0] && live) {
      compute<step>(z);
      store();
    }
  }
};

// A fused brick may be several times as high as a block, and narrower, if that wastes fewer threads
// at the ends of the rows. Its tiers then lie side by side in each warp, each with its own rims.
// This cuts the brick down to the thread's tier, and moves (y, x) to where the block's first cell
// would be if all of it were in that tier.
template <class M> FM_DEVICE void enter_tier(const fm_job &job, fm_cell_box &box, int &y, int &x) {
  constexpr int tier_rows = M::height - 2 * M::rim_y;
  const uint32_t tier_cells = job.dense.bricks.extent[2] + 2 * M::rim_x;
  const int tier = threadIdx.x % FM_WARP_THREADS * M::width / tier_cells;
  y += tier * tier_rows;
  x -= tier * int(tier_cells);
  box.begin[1] += tier * tier_rows;
  box.end[1] = min(box.end[1], box.begin[1] + tier_rows);
}

template <class M>
__global__ void FM_LAUNCH_BOUNDS(M::threads, M::blocks) march(FM_FRAME_PARAMETERS(M::kernel)) {
  extern __shared__ __align__(128) char march_shared[];
  // The shuffle keeps the address in a register; otherwise every access reads a slow special one.
  const uint32_t memory = __shfl_sync(~0U, uint32_t(__cvta_generic_to_shared(march_shared)), 0);
  char *shared = static_cast<char *>(__cvta_shared_to_generic(memory));
  const fm_brick brick = fm_brick_at(&job.dense.bricks, blockIdx.x);
  fm_cell_box box = fm_brick_cells(&job.dense.bricks, brick);
  int y = brick.start[1] - M::rim_y, x = brick.start[2] - M::rim_x;
  if constexpr (M::steps > 1) enter_tier<M>(job, box, y, x);
  const int planes = box.end[0] - box.begin[0], rounds = planes + 2 * M::steps * M::rz;

  // A body must not see what an earlier block left where nothing is loaded.
  const bool is_partial = box.end[1] - box.begin[1] < M::height ||
                          box.end[2] - box.begin[2] < FM_WARP_THREADS * M::width;
  if (M::steps > 1 || is_partial) {
    for (int k = threadIdx.x; k < march_memory<M>::bytes / FM_VECTOR_BYTES; k += M::threads)
      reinterpret_cast<uint4 *>(shared)[k] = uint4{0, 0, 0, 0};
    __syncthreads();
  }

  const ring_loader<M> rings(job, box, memory, y, x);
  const fm_loader loader = await_inputs(job);
#pragma unroll
  for (int round = 0; round < (M::rz ? M::ahead : 1); round++) rings.start(loader, round);

  marcher<M> m = {job,
                  args,
                  box,
                  shared,
                  y + int(threadIdx.x) / FM_WARP_THREADS * M::rows,
                  x + int(threadIdx.x) % FM_WARP_THREADS * M::width};
  m.start();
  const bool is_ragged = box.end[2] - m.x <= M::width && box.end[2] % (2 * M::width) != 0;
#pragma unroll(M::unroll)
  for (int round = 0; round < (M::rz ? rounds : 1); round++) {
    __pipeline_wait_prior(M::rz ? M::ahead - 1 : 0);
    __syncthreads();
    if (M::rz) rings.start(loader, round + M::ahead);
    const int soon = round - 2 * (M::steps - 1) * M::rz;
    if (M::rz && is_ragged && soon >= 0 && soon < planes) m.fetch_ragged_end(min(soon, 2 * M::rz));
    m.take_steps(round);
  }
  m.sums.store(job);
}

} // namespace fm_detail
