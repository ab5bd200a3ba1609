// Vectors: adjacent, aligned scalars of one component, which move in one access.
#pragma once

#include <fieldmark/detail/traits.cuh>
#include <fieldmark/load.cuh>

namespace fm_detail {

template <class T, int count> struct alignas(sizeof(T) * count) vector {
  T at[count];
};

template <int bytes> struct bits_of;
template <> struct bits_of<1> { using is = uint8_t; };
template <> struct bits_of<2> { using is = uint16_t; };
template <> struct bits_of<4> { using is = uint32_t; };
template <> struct bits_of<8> { using is = uint2; };
template <> struct bits_of<16> { using is = uint4; };

template <class To, class From> FM_DEVICE To same_bits(const From &from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// The compiler merges equal loads, and drops those whose values are not used.
template <class V> FM_DEVICE V load_vector(fm_loader loader, const char *from) {
  using bits = typename bits_of<sizeof(V)>::is;
  if constexpr (sizeof(V) >= 4)
    return same_bits<V>(loader.read(reinterpret_cast<const bits *>(from)));
  else
    return same_bits<V>(*reinterpret_cast<const bits *>(from));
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
      if (chosen >> i & 1) reinterpret_cast<T *>(to)[i] = value.at[i];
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

template <class S> FM_DEVICE char *component_of(const fm_job &job, S, int component) {
  const fm_slot &slot = job.slot[S::number];
  return slot.data + component / S::columns * slot.row_stride +
         component % S::columns * slot.column_stride;
}

// The bytes to an element of a slot whose tiles hold whole vectors.
template <class S, class Index> FM_DEVICE Index bytes_to(const fm_job &job, S, Index element) {
  const fm_slot &slot = job.slot[S::number];
  return element * S::size + (element >> slot.tile_shift) * Index(slot.tile_jump);
}

} // namespace fm_detail
