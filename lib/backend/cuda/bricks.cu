// Permutes axes through shared memory.
//
// Both sides move in aligned 16-byte vectors, whatever the unit and its alignment, and the loads
// are asynchronous, so a whole brick is in flight at no cost in registers. Only the shuffle between
// the two images works unit by unit. The L2 cache is the limit, the more so the shorter the runs
// are and the worse they are aligned.
#include "backend/cuda/launch.cuh"
#include "backend/cuda/units.cuh"
#include "backend/cuda/vectors.cuh"

#include <type_traits>

// Calls f(a byte in memory, that byte in the image, how far into its run it is) for each of this
// thread's trips.
template <class Char, class F>
__device__ __forceinline__ void sweep_side(const fmi_sweep &sweep, int vector_step, Char *origin,
                                           char *image, F f) {
  const int64_t far_step = sweep.far_step;
  const int near_step = sweep.near_step;
  for (uint32_t number = threadIdx.x; number < sweep.items; number += FMI_THREADS) {
    const fmi_sweep_item item = fmi_sweep_decode(&sweep, number);
    Char *far = origin + item.far;
    char *near = image + item.near;
    int into_run = item.first * FMI_VECTOR;
#pragma unroll 2
    for (int k = 0; k < item.trips;
         k++, far += far_step, near += near_step, into_run += vector_step)
      f(far, near, into_run);
  }
}

__device__ __forceinline__ void load_brick(const fmi_bricks &bricks, fm_loader loader,
                                           const char *src, char *image) {
  const fmi_brick_side &in = bricks.in;
  // Neighbouring bricks share lines, so the first to touch one has the L2 cache fetch all of it.
  auto start_line_load = [&](char *to, const char *vector) {
    loader.start_with_line(shared_address(to), vector);
  };
  auto load_all = [&](auto load) {
    sweep_side(in.sweep, in.vector_step, src, image,
               [&, run = in.run](const char *far, char *near, int into_run) {
                 const int phase = vector_phase(far), at = into_run - phase;
                 if (at < run) load(near - phase, far - phase, -at, run - at);
               });
  };
  // Away from the ends of the source, the bytes beside a run are the source's too.
  const bool inside =
      src - FMI_VECTOR >= bricks.src_begin && src + in.reach + FMI_VECTOR <= bricks.src_end;
  if (in.whole)
    sweep_side(in.sweep, 0, src, image,
               [&](const char *far, char *near, int) { start_line_load(near, far); });
  else if (inside)
    load_all([&](char *to, const char *vector, int, int) { start_line_load(to, vector); });
  else
    load_all([&](char *to, const char *vector, int begin, int end) {
      start_load(loader, to, vector, begin <= 0 && end >= FMI_VECTOR, begin, end);
    });
}

// Calls f(vector, its place in the image, begin, end) for the first and last vector of each
// destination run that is not trimmed there. These go apart from the rest, or every warp would pay
// for them.
template <class F>
__device__ __forceinline__ void each_end(const fmi_bricks &bricks, fmi_trim trim, char *dst,
                                         char *image, F f) {
  if (trim.head && trim.tail) return;
  sweep_side(bricks.ends, bricks.ends.loop_axis == 0 ? FMI_VECTOR : 0, dst, image,
             [&, run = bricks.out.run](char *far, char *near, int is_last) {
               const int byte = is_last ? run - 1 : 0, at = byte - vector_phase(far + byte);
               if (!(is_last ? trim.tail : trim.head)) f(far + at, near + at, -at, run - at);
             });
}

__device__ __forceinline__ void store_brick(const fmi_bricks &bricks, fmi_trim trim, char *dst,
                                            char *image) {
  const fmi_brick_side &out = bricks.out;
  auto store = [](char *vector, const char *from) {
    *reinterpret_cast<uint4 *>(vector) = *reinterpret_cast<const uint4 *>(from);
  };
  if (out.whole)
    return sweep_side(out.sweep, 0, dst, image,
                      [&](char *far, char *near, int) { store(far, near); });
  sweep_side(out.sweep, out.vector_step, dst, image,
             [&, run = out.run](char *far, char *near, int into_run) {
               const uint32_t start = uint32_t(uintptr_t(far)) - into_run;
               const int phase = vector_phase(far), at = into_run - phase;
               if (at >= int(-start & trim.head) &&
                   at + FMI_VECTOR <= run - int((start + run) & trim.tail))
                 store(far - phase, near - phase);
             });
  each_end(bricks, trim, dst, image, [](char *vector, const char *from, int begin, int end) {
    if (begin > 0 || end < FMI_VECTOR)
      store_part_of_vector(vector, *reinterpret_cast<const uint4 *>(from), begin, end);
  });
}

// Transposes 4x4 bytes in registers.
__device__ __forceinline__ void move_quad(char *dst, int dst_pitch, const char *src,
                                          int src_pitch) {
  uint32_t row[4];
#pragma unroll
  for (int k = 0; k < 4; k++) row[k] = *reinterpret_cast<const uint32_t *>(src + k * src_pitch);
#pragma unroll
  for (int half = 0; half < 2; half++) {
    uint32_t interleave = half ? 0x7362 : 0x5140;
    uint32_t low = __byte_perm(row[0], row[1], interleave),
             high = __byte_perm(row[2], row[3], interleave);
    *reinterpret_cast<uint32_t *>(dst + 2 * half * dst_pitch) = __byte_perm(low, high, 0x5410);
    *reinterpret_cast<uint32_t *>(dst + (2 * half + 1) * dst_pitch) =
        __byte_perm(low, high, 0x7632);
  }
}

// Reads neighbouring units as aligned words, whatever their own alignment, and scatters them.
template <class T>
__device__ __forceinline__ void move_words(char *dst, const int32_t *steps, const char *src,
                                           int count) {
  constexpr int in_word = 4 / sizeof(T);
  const int phase = vector_phase(src) % 4;
  const uint32_t *word = reinterpret_cast<const uint32_t *>(src - phase);
  uint32_t last = *word;
  auto scatter = [&](auto words) {
    uint32_t next[words.value];
#pragma unroll
    for (int w = 0; w < words.value; w++) next[w] = *++word;
#pragma unroll
    for (int w = 0; w < words.value; last = next[w++], dst += steps[in_word - 1]) {
      const uint32_t units = __funnelshift_r(last, next[w], 8 * phase);
#pragma unroll
      for (int k = 0; k < in_word; k++)
        *reinterpret_cast<T *>(dst + (k ? steps[k - 1] : 0)) = T(units >> 8 * sizeof(T) * k);
    }
    count -= words.value * in_word;
  };
#pragma unroll 1
  while (count >= 4 * in_word) scatter(std::integral_constant<int, 4>());
#pragma unroll 1
  while (count >= in_word) scatter(std::integral_constant<int, 1>());
  raw_mover<T>()(dst, *steps, reinterpret_cast<const char *>(word) + phase, sizeof(T), count);
}

template <bool may_convert>
__global__ void FM_LAUNCH_BOUNDS(FMI_THREADS, may_convert ? 4 : 6)
    permute(bool is_large, const __grid_constant__ fmi_bricks bricks) {
  char *image = shared_image();
  const auto [origin, trim, exists] = fmi_brick_place_of(&bricks, blockIdx.x);
  if (!exists) return;
  char *dst = bricks.dst + origin.dst, *dst_image = image + bricks.out.start + vector_phase(dst);
  const char *src = bricks.src + origin.src;
  char *src_image = image + bricks.in.start + vector_phase(src);

  load_brick(bricks, fm_loader(is_large), src, src_image);
  if (bricks.has_gaps)
    each_end(bricks, trim, dst, dst_image, [](char *vector, char *, int begin, int end) {
      prefetch_if_ragged(vector, begin, end);
    });
  finish_loads();

  const fmi_sweep &shuffle = bricks.shuffle;
  const int dst_step = int(shuffle.far_step), src_step = shuffle.near_step;
  for (uint32_t number = threadIdx.x; number < shuffle.items; number += FMI_THREADS) {
    const fmi_sweep_item item = fmi_sweep_decode(&shuffle, number);
    char *to = dst_image + int(item.far);
    const char *from = src_image + bricks.src_origin + item.near;
    if (bricks.moves == FMI_WORDS) {
      if (bricks.unit.dst_size == 1)
        move_words<uint8_t>(to, bricks.dst_steps, from, item.trips);
      else
        move_words<uint16_t>(to, bricks.dst_steps, from, item.trips);
    } else if (bricks.moves == FMI_QUADS) {
#pragma unroll 1
      for (int k = 0; k < item.trips; k++, to += dst_step, from += src_step)
        move_quad(to, bricks.quad_dst, from, bricks.quad_src);
    } else {
      with_mover<may_convert>(bricks.unit,
                              [&](auto move) { move(to, dst_step, from, src_step, item.trips); });
    }
  }
  __syncthreads();
  store_brick(bricks, trim, dst, dst_image);
}

cudaError_t fmi_cuda_bricks(const fmi_step *step, cudaStream_t stream) {
  return launch(step->converts ? permute<true> : permute<false>, step->blocks, step->image_bytes,
                stream, is_large(step), *static_cast<const fmi_bricks *>(step->table));
}
