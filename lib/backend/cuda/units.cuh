// Moves a thread's few units: all loads first, so that they are in flight together.
#pragma once

#include "copy/step.h"

// Calls f with a constant that converts to the fm_type.
template <fm_type type> struct type_constant { static constexpr fm_type value = type; };

#pragma nv_exec_check_disable
template <class F> __host__ __device__ __forceinline__ auto with_type(fm_type type, F f) {
#define CASE(constant, name, T, kind)                                                              \
  case constant: return f(type_constant<constant>());
  switch (type) {
  default: FM_EACH_TYPE(CASE)
  }
#undef CASE
}

// Calls f with a value of an unsigned type of `width` bytes.
#pragma nv_exec_check_disable
template <class F> __host__ __device__ __forceinline__ auto with_width(int width, F f) {
  if (width == 4) return f(uint32_t());
  if (width == 8) return f(uint2());
  if (width == 1) return f(uint8_t());
  if (width == 2) return f(uint16_t());
  return f(uint4());
}

template <int trips, class T, class Live, class Dst, class Src>
__device__ __forceinline__ void move_raw(Live live, Dst dst, Src src) {
  constexpr int batch = sizeof(T) * trips > 64 ? 64 / sizeof(T) : trips;
#pragma unroll
  for (int first = 0; first < trips; first += batch) {
    T value[batch] = {};
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (live(first + k)) value[k] = *reinterpret_cast<const T *>(src(first + k));
#pragma unroll
    for (int k = 0; k < batch; k++)
      if (live(first + k)) *reinterpret_cast<T *>(dst(first + k)) = value[k];
  }
}

template <int trips, class Live, class Dst, class Src>
__device__ __forceinline__ void move_converted(fmi_unit unit, Live live, Dst dst, Src src) {
  fm_scalar value[trips];
  with_type(unit.src_type, [&](auto from) {
#pragma unroll
    for (int k = 0; k < trips; k++) value[k] = fm_scalar_load(from.value, src(live(k) ? k : 0));
  });
  auto store = [&](auto from) {
    with_type(unit.dst_type, [&](auto to) {
#pragma unroll
      for (int k = 0; k < trips; k++)
        if (live(k)) fm_scalar_store(to.value, dst(k), from.value, value[k]);
    });
  };
  if (fm_type_is_float(unit.src_type))
    store(type_constant<FM_F64>());
  else if (fm_type_is_unsigned(unit.src_type))
    store(type_constant<FM_U64>());
  else
    store(type_constant<FM_I64>());
}

// For each k below `trips` that is live, as 0 always is, moves the unit at src(k) to dst(k).
template <int trips, bool may_convert, class Live, class Dst, class Src>
__device__ __forceinline__ void move_units(fmi_unit unit, Live live, Dst dst, Src src) {
  if constexpr (may_convert)
    if (fmi_unit_converts(unit)) return move_converted<trips>(unit, live, dst, src);
  with_width(unit.dst_size, [&](auto word) { move_raw<trips, decltype(word)>(live, dst, src); });
}

// Movers take `count` units from one place in shared memory to another.
template <class T> struct raw_mover {
  __device__ __forceinline__ void operator()(char *dst, int dst_step, const char *src, int src_step,
                                             int count) const {
    constexpr int batch = 4;
#pragma unroll 1
    for (; count >= batch; count -= batch) {
      T value[batch];
#pragma unroll
      for (int k = 0; k < batch; k++, src += src_step) value[k] = *reinterpret_cast<const T *>(src);
#pragma unroll
      for (int k = 0; k < batch; k++, dst += dst_step) *reinterpret_cast<T *>(dst) = value[k];
    }
#pragma unroll 1
    for (; count > 0; count--, src += src_step, dst += dst_step)
      *reinterpret_cast<T *>(dst) = *reinterpret_cast<const T *>(src);
  }
};

struct converting_mover {
  fmi_unit unit;

  __device__ __forceinline__ void operator()(char *dst, int dst_step, const char *src, int src_step,
                                             int count) const {
    with_type(unit.src_type, [&](auto from) {
      with_type(unit.dst_type, [&](auto to) {
#pragma unroll 1
        for (; count > 0; count--, src += src_step, dst += dst_step)
          fm_scalar_store(to.value, dst, from.value, fm_scalar_load(from.value, src));
      });
    });
  }
};

template <bool may_convert, class F>
__device__ __forceinline__ void with_mover(fmi_unit unit, F f) {
  if constexpr (may_convert)
    if (fmi_unit_converts(unit)) return f(converting_mover{unit});
  with_width(unit.dst_size, [&](auto word) { f(raw_mover<decltype(word)>()); });
}
