/* Maths and atomics that mean the same in C and in CUDA, for write-once kernels. */
#ifndef FIELDMARK_PORTABLE_H
#define FIELDMARK_PORTABLE_H

#include <fieldmark/api.h>

#include <math.h>

/* Compiles a host function once more for processors with FMA, where fm_fma is then no call.
 * A loop that is vectorised gets a third form, for AVX-512. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__FMA__) && !defined(__clang__)
#define FM_HOST_CLONES __attribute__((target_clones("fma", "default")))
#define FM_VECTOR_CLONES __attribute__((target_clones("avx512f", "fma", "default")))
#else
#define FM_HOST_CLONES
#define FM_VECTOR_CLONES
#endif

/* Each function works in float if its first argument is a float, and otherwise in double. */
#ifdef __cplusplus
template <class T> struct fm_math_type { using type = double; };
template <> struct fm_math_type<float> { using type = float; };
#define FM_MATH_AS(first, x) static_cast<typename fm_math_type<decltype(+(first))>::type>(x)
#define FM_MATH1(name, x) name(FM_MATH_AS(x, x))
#define FM_MATH2(name, x, y) name(FM_MATH_AS(x, x), FM_MATH_AS(x, y))
#define fm_fma(x, y, z) fma(FM_MATH_AS(x, x), FM_MATH_AS(x, y), FM_MATH_AS(x, z))
#else
#define FM_MATH_PICK(name, x) _Generic((x), float : name##f, default : (name))
#define FM_MATH1(name, x) FM_MATH_PICK(name, x)(x)
#define FM_MATH2(name, x, y) FM_MATH_PICK(name, x)(x, y)
#define fm_fma(x, y, z) FM_MATH_PICK(fma, x)(x, y, z)
#endif

#define fm_sqrt(x) FM_MATH1(sqrt, x)
#define fm_fabs(x) FM_MATH1(fabs, x)
#define fm_floor(x) FM_MATH1(floor, x)
#define fm_ceil(x) FM_MATH1(ceil, x)
#define fm_exp(x) FM_MATH1(exp, x)
#define fm_log(x) FM_MATH1(log, x)
#define fm_sin(x) FM_MATH1(sin, x)
#define fm_cos(x) FM_MATH1(cos, x)
#define fm_tanh(x) FM_MATH1(tanh, x)
#define fm_pow(x, y) FM_MATH2(pow, x, y)
#define fm_atan2(x, y) FM_MATH2(atan2, x, y)
#define fm_fmin(x, y) FM_MATH2(fmin, x, y)
#define fm_fmax(x, y) FM_MATH2(fmax, x, y)

/* The float or double `a` if the condition holds, and otherwise `b`. Unlike ?:, it evaluates both,
 * so that loads need not wait for the condition. */
#ifdef __cplusplus
template <class T> FM_INLINE T fm_select(bool condition, T a, T b) {
  return condition ? a : b;
}
#else
FM_INLINE float fm_choosef(bool condition, float a, float b) {
  return condition ? a : b;
}
FM_INLINE double fm_choose(bool condition, double a, double b) {
  return condition ? a : b;
}
#define fm_select(condition, a, b) FM_MATH_PICK(fm_choose, a)(condition, a, b)
#endif

/* fm_atomic_add_T, fm_atomic_min_T and fm_atomic_max_T, for T in f32, f64, i32, i64, u32 and u64,
 * update `*target` atomically, order nothing else, and return the old value. So does
 * fm_atomic_or_u32. */
#ifdef __CUDA_ARCH__
#define FM_ATOMIC_SWAP_IF(word, target, seen, wanted) atomicCAS((word *)(target), (seen), (wanted))
#define FM_ATOMIC_PEEK(word, target) (*(volatile word *)(target))
#else
#define FM_ATOMIC_SWAP_IF(word, target, seen, wanted)                                              \
  __sync_val_compare_and_swap((word *)(target), (seen), (wanted))
#define FM_ATOMIC_PEEK(word, target) __atomic_load_n((word *)(target), __ATOMIC_RELAXED)
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): T and word are types. */
#define FM_ATOMIC_LOOP(name, T, word, update)                                                      \
  FM_INLINE T name(T *target, T value) {                                                           \
    typedef word __attribute__((may_alias)) bits_type;                                             \
    union {                                                                                        \
      word bits;                                                                                   \
      T number;                                                                                    \
    } old, next;                                                                                   \
    word seen = FM_ATOMIC_PEEK(bits_type, target);                                                 \
    do {                                                                                           \
      old.bits = seen;                                                                             \
      next.number = (update);                                                                      \
      if (next.bits == old.bits) break;                                                            \
      seen = FM_ATOMIC_SWAP_IF(bits_type, target, old.bits, next.bits);                            \
    } while (seen != old.bits);                                                                    \
    return old.number;                                                                             \
  }

#ifdef __CUDA_ARCH__
#define FM_ATOMIC_ADD(name, T, word, sum)                                                          \
  FM_INLINE T name(T *target, T value) {                                                           \
    return (T)atomicAdd((sum *)target, (sum)value);                                                \
  }
#else
#define FM_ATOMIC_ADD(name, T, word, sum)                                                          \
  FM_ATOMIC_LOOP(name, T, word, (T)((sum)old.number + (sum)value))
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define FM_ATOMICS(suffix, T, word, sum)                                                           \
  FM_ATOMIC_ADD(fm_atomic_add_##suffix, T, word, sum)                                              \
  FM_ATOMIC_LOOP(fm_atomic_min_##suffix, T, word, value < old.number ? value : old.number)         \
  FM_ATOMIC_LOOP(fm_atomic_max_##suffix, T, word, value > old.number ? value : old.number)

FM_ATOMIC_LOOP(fm_atomic_or_u32, uint32_t, unsigned, old.number | value)
FM_ATOMICS(f32, float, unsigned, float)
FM_ATOMICS(f64, double, unsigned long long, double)
FM_ATOMICS(i32, int32_t, unsigned, unsigned)
FM_ATOMICS(i64, int64_t, unsigned long long, unsigned long long)
FM_ATOMICS(u32, uint32_t, unsigned, unsigned)
FM_ATOMICS(u64, uint64_t, unsigned long long, unsigned long long)

#endif
