// Vectors: adjacent, aligned scalars of one component, which move in one access.
#pragma once

#include <fieldmark/detail/traits.cuh>
#include <fieldmark/load.cuh>

namespace fm_detail {

// Memory moves in sectors, and the caches keep them in lines.
constexpr int sector_bytes = 32, line_bytes = 128;

template <class T, int count> struct alignas(sizeof(T) * count) vector { T at[count]; };

template <int bytes> struct bits_of;
template <> struct bits_of<1> { using is = uint8_t; };
template <> struct bits_of<2> { using is = uint16_t; };
template <> struct bits_of<4> { using is = uint32_t; };
template <> struct bits_of<8> { using is = uint2; };
template <> struct bits_of<16> { using is = uint4; };

// By reference, memcpy would read memory byte by byte.
template <class To, class From> FM_DEVICE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// A launch may start before the last one has ended, and work out its addresses meanwhile. This
// waits for that one, and lets the next start. The loader comes out of the wait, since the compiler
// would otherwise move loads before it. A large job never starts early: it would gain nothing.
// That test is in the assembly, since an `if` around it slows sparse stencils by 4%.
FM_DEVICE fm_loader await_inputs(const fm_job &job) {
  uint32_t is_large = job.is_large;
#if __CUDA_ARCH__ >= 900
  asm volatile("{ .reg .pred is_small;\n\t"
               "setp.eq.u32 is_small, %0, 0;\n\t"
               "@is_small griddepcontrol.wait;\n\t"
               "@is_small griddepcontrol.launch_dependents; }"
               : "+r"(is_large)::"memory");
#endif
  return fm_loader(is_large);
}

// The compiler merges equal loads, and drops those whose values are not used.
template <class V> FM_DEVICE V load_vector(fm_loader loader, const char *from) {
  using bits = typename bits_of<sizeof(V)>::is;
  return same_bits<V>(loader.read(reinterpret_cast<const bits *>(from)));
}

FM_DEVICE void prefetch(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// A plain store may be split.
template <class V> FM_DEVICE void store_vector(char *to, const V &value) {
  using bits = typename bits_of<sizeof(V)>::is;
  __stwb(reinterpret_cast<bits *>(to), same_bits<bits>(value));
}

// Stores the scalars whose bits are set in `chosen`.
template <class T, int count>
FM_DEVICE void store_some(char *to, const vector<T, count> &value, uint32_t chosen) {
  constexpr uint32_t all = (1U << count) - 1;
  if ((chosen & all) == all) {
    store_vector(to, value);
  } else if (count > 1 && chosen & all) {
#pragma unroll
    for (int i = 0; i < count; i++)
      if (chosen >> i & 1) store_vector(to + i * sizeof(T), value.at[i]);
  }
}

// The compiler takes load_vector for arithmetic, and might move it past a store to the same place.
// This makes it finish a value first.
template <class T> FM_DEVICE void settle(T value) {
  if constexpr (sizeof(T) == 8)
    asm volatile("" ::"l"(same_bits<uint64_t>(value)) : "memory");
  else if constexpr (sizeof(T) == 4)
    asm volatile("" ::"r"(same_bits<uint32_t>(value)) : "memory");
  else
    asm volatile("" ::"h"(uint16_t(value)) : "memory");
}

// The bytes from an element's first component to another.
template <class S> FM_DEVICE int64_t bytes_to_component(const fm_job &job, S, int component) {
  const fm_slot &slot = job.slot[S::number];
  return component / S::columns * slot.row_stride + component % S::columns * slot.column_stride;
}

template <class S> FM_DEVICE char *component_of(const fm_job &job, S s, int component) {
  return job.slot[S::number].data + bytes_to_component(job, s, component);
}

// In a dense grid, rows and planes are whole tiles, so each of their elements counts this many
// bytes.
template <class S> FM_DEVICE int pitch_of(const fm_job &job, S) {
  const fm_slot &slot = job.slot[S::number];
  return int(slot.stride) + (int(slot.tile_jump) >> slot.tile_shift);
}

// The bytes from the start of a row to one of its cells.
template <class Bytes, class S> FM_DEVICE Bytes bytes_along_x(const fm_job &job, S, int x) {
  const fm_slot &slot = job.slot[S::number];
  return Bytes(x) * int(slot.stride) + Bytes(x >> slot.tile_shift) * int(slot.tile_jump);
}

// Keeps the compiler from taking a term apart, so that the sums which have it share it.
FM_DEVICE int64_t whole(int64_t term) {
  asm("" : "+l"(term));
  return term;
}

FM_DEVICE uint32_t whole(uint32_t term) {
  asm("" : "+r"(term));
  return term;
}

// Keeps the compiler from working a value out again wherever it is used.
FM_DEVICE uint32_t pinned(uint32_t value) {
  asm volatile("" : "+r"(value));
  return value;
}

} // namespace fm_detail
