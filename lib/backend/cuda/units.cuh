// Moves a thread's few units: all loads first, so that they are in flight together.
#pragma once

#include "copy/step.h"
#include "core/convert.h"

#include <type_traits>

template <fm_type> struct c_type;
#define C_TYPE(constant, name, T, kind)                                                            \
  template <> struct c_type<constant> { using type = T; };
FM_EACH_TYPE(C_TYPE)
#undef C_TYPE
template <fm_type type> using scalar_of = typename c_type<type>::type;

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

// Likewise for a type that is f32, f16 or bf16.
template <class F> __device__ __forceinline__ void with_narrow_float(fm_type type, F f) {
  if (type == FM_F32) return f(type_constant<FM_F32>());
  if (type == FM_F16) return f(type_constant<FM_F16>());
  return f(type_constant<FM_BF16>());
}

// Calls f with the constants of a converting unit's destination and source. From one integer to
// another, only the destination's size matters, so it counts as unsigned and has no code of its
// own.
template <class F> __device__ __forceinline__ void with_conversion(fmi_unit unit, F f) {
  const bool has_float = fm_type_is_float(unit.dst_type) || fm_type_is_float(unit.src_type);
  with_type(unit.src_type, [&](auto from) {
    with_type(has_float ? unit.dst_type : fmi_bits_type(unit.dst_type), [&](auto to) {
      using To = scalar_of<decltype(to)::value>;
      using From = scalar_of<decltype(from)::value>;
      constexpr bool are_integers = std::is_integral_v<To> && std::is_integral_v<From>;
      if constexpr (are_integers ? std::is_unsigned_v<To> : !std::is_same_v<To, From>)
        f(to, from);
      else
        __builtin_unreachable();
    });
  });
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
__device__ __forceinline__ void move_in_float(fmi_unit unit, Live live, Dst dst, Src src) {
  float value[trips];
  with_narrow_float(unit.src_type, [&](auto from) {
#pragma unroll
    for (int k = 0; k < trips; k++) value[k] = fmi_float_load(from.value, src(live(k) ? k : 0));
  });
  with_narrow_float(unit.dst_type, [&](auto to) {
#pragma unroll
    for (int k = 0; k < trips; k++)
      if (live(k)) fmi_float_store(to.value, dst(k), value[k]);
  });
}

template <int trips, class Live, class Dst, class Src>
__device__ __forceinline__ void move_converted(fmi_unit unit, Live live, Dst dst, Src src) {
  if (fmi_converts_in_float(unit.dst_type, unit.src_type))
    return move_in_float<trips>(unit, live, dst, src);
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
    with_conversion(unit, [&](auto to, auto from) {
#pragma unroll 1
      for (; count > 0; count--, src += src_step, dst += dst_step)
        fmi_convert_scalar(to.value, dst, from.value, src);
    });
  }
};

template <bool may_convert, class F>
__device__ __forceinline__ void with_mover(fmi_unit unit, F f) {
  if constexpr (may_convert)
    if (fmi_unit_converts(unit)) return f(converting_mover{unit});
  with_width(unit.dst_size, [&](auto word) { f(raw_mover<decltype(word)>()); });
}
