// Permutes axes through shared memory.
//
// Both sides move in aligned 16-byte slots, whatever the unit and its alignment, and the loads are
// asynchronous, so a whole tile is in flight at no cost in registers. Only the shuffle between the
// two images works unit by unit. Memory bandwidth is the limit, except for unaligned single bytes,
// where it is the rate of shared-memory instructions.
#include "backend/cuda/launch.cuh"
#include "backend/cuda/slots.cuh"
#include "backend/cuda/units.cuh"

// Calls f(slot, its place in the image, begin, end) for this thread's slots of one side, where the
// run covers [begin, end) counted from the slot.
template <bool whole, class Char, class F>
__device__ __forceinline__ void each_slot(const fmi_tile_side &side, Char *origin, char *image,
                                          fmi_trim trim, F f) {
  const fmi_sweep &sweep = side.sweep;
  const int64_t far_step = sweep.far_step;
  const int near_step = sweep.near_step, slot_step = side.slot_step, run = side.run;
  for (uint32_t number = threadIdx.x; number < sweep.items; number += FMI_THREADS) {
    const fmi_sweep_item item = fmi_sweep_decode(&sweep, number);
    Char *far = origin + item.far;
    char *near = image + item.near;
    int into_run = item.first * FMI_SLOT;
#pragma unroll(whole ? 4 : 1)
    for (int k = 0; k < item.trips;
         k++, far += far_step, near += near_step, into_run += slot_step) {
      const int phase = slot_phase(far), at = into_run - phase,
                start = int(uintptr_t(far)) - into_run;
      const int begin = (-start & trim.head) - at, end = run - ((start + run) & trim.tail) - at;
      if (whole)
        f(far, near, 0, int(FMI_SLOT));
      else if (begin < FMI_SLOT && end > 0)
        f(far - phase, near - phase, begin, end);
    }
  }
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

template <bool may_convert>
__global__ void __launch_bounds__(FMI_THREADS, may_convert ? 4 : 6)
    permute(const __grid_constant__ fmi_tiles tiles) {
  char *image = shared_image();
  const fmi_offsets origin = fmi_tile_origin(&tiles, blockIdx.x);
  char *dst = tiles.dst + origin.dst, *dst_image = image + tiles.out.start + slot_phase(dst);
  const char *src = tiles.src + origin.src;
  char *src_image = image + tiles.in.start + slot_phase(src);

  // Away from the ends of the source, the bytes beside a run are the source's too.
  const bool inside =
      src - FMI_SLOT >= tiles.src_begin && src + tiles.in.reach + FMI_SLOT <= tiles.src_end;
  auto load = [&](const char *slot, char *to, int begin, int end) {
    start_load(to, slot, inside || (begin <= 0 && end >= FMI_SLOT), begin, end);
  };
  if (tiles.in.whole)
    each_slot<true>(tiles.in, src, src_image, {}, load);
  else
    each_slot<false>(tiles.in, src, src_image, {}, load);
  finish_loads();

  const fmi_sweep &shuffle = tiles.shuffle;
  const int dst_step = int(shuffle.far_step), src_step = shuffle.near_step;
  for (uint32_t number = threadIdx.x; number < shuffle.items; number += FMI_THREADS) {
    const fmi_sweep_item item = fmi_sweep_decode(&shuffle, number);
    char *to = dst_image + int(item.far);
    const char *from = src_image + tiles.src_origin + item.near;
    if (tiles.quad) {
#pragma unroll 1
      for (int k = 0; k < item.trips; k++, to += dst_step, from += src_step)
        move_quad(to, tiles.quad_dst, from, tiles.quad_src);
    } else {
      with_mover<may_convert>(tiles.unit,
                              [&](auto move) { move(to, dst_step, from, src_step, item.trips); });
    }
  }
  __syncthreads();

  auto store = [](char *slot, const char *from, int begin, int end) {
    store_slot(slot, *reinterpret_cast<const uint4 *>(from), begin, end);
  };
  if (tiles.out.whole)
    each_slot<true>(tiles.out, dst, dst_image, {}, store);
  else
    each_slot<false>(tiles.out, dst, dst_image, fmi_tile_trim(&tiles, blockIdx.x), store);
}

cudaError_t fmi_cuda_tiles(const fmi_step *step, cudaStream_t stream) {
  return launch(step->converts ? permute<true> : permute<false>, step->blocks, step->image_bytes,
                stream, *static_cast<const fmi_tiles *>(step->table));
}
