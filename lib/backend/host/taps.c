/* A stencil's inner loops on the host: adjacent cells, several taps to a pass. */
#include "backend/host/taps.h"

#include <fieldmark/portable.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { MOST_TAPS = 9 };

/* Calls a loop with constants for the type, the taps and whether the pass is the first. */
#define BY_TAPS(loop, type, is_first)                                                              \
  switch (p.taps) {                                                                                \
  case 9: loop(type, 9, is_first, p); break;                                                       \
  case 7: loop(type, 7, is_first, p); break;                                                       \
  case 5: loop(type, 5, is_first, p); break;                                                       \
  case 3: loop(type, 3, is_first, p); break;                                                       \
  case 1: loop(type, 1, is_first, p); break;                                                       \
  default: loop(type, 0, is_first, p); break;                                                      \
  }
#define SPECIALISE(loop)                                                                           \
  if (p.type == FM_F32 && p.is_first) BY_TAPS(loop, FM_F32, true)                                  \
  if (p.type == FM_F32 && !p.is_first) BY_TAPS(loop, FM_F32, false)                                \
  if (p.type == FM_F64 && p.is_first) BY_TAPS(loop, FM_F64, true)                                  \
  if (p.type == FM_F64 && !p.is_first) BY_TAPS(loop, FM_F64, false)

int fmi_host_pass_taps(int left) {
  if (left >= MOST_TAPS) return MOST_TAPS;
  return left > 0 && left % 2 == 0 ? left - 1 : left;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define ADD_TAPS(T)                                                                                \
  T w[MOST_TAPS], *sums = (T *)p.sums;                                                             \
  const T *from[MOST_TAPS];                                                                        \
  for (int k = 0; k < taps; k++) w[k] = (T)p.weight[k], from[k] = (const T *)p.src + p.offset[k];  \
  _Pragma("omp simd") for (int64_t x = 0; x < p.cells; x++) {                                      \
    T sum = is_first ? (T)-0.0 : sums[x];                                                          \
    _Pragma("GCC unroll 9") for (int k = 0; k < taps; k++) sum = fm_fma(w[k], from[k][x], sum);    \
    sums[x] = sum;                                                                                 \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

FM_INLINE void add_taps(fm_type type, int taps, bool is_first, fmi_pass p) {
  if (type == FM_F32) {
    ADD_TAPS(float)
  } else {
    ADD_TAPS(double)
  }
}

FM_HOST_CLONES void fmi_host_pass_add(const fmi_pass *pass) {
  const fmi_pass p = *pass;
  SPECIALISE(add_taps)
}

#ifdef __x86_64__
/* A line waits in registers until the next is summed. Otherwise the next one's loads, if they
 * share their place in a page with it, would stall on its store. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T and V are types. */
#define STREAM_TAPS(T, V, s)                                                                       \
  enum { HALF = sizeof(V) / sizeof(T), CELLS = 2 * HALF };                                         \
  V w[MOST_TAPS], low = {0}, high = {0};                                                           \
  const T *from[MOST_TAPS], *sums = (const T *)p.sums;                                             \
  T *dst = (T *)p.dst;                                                                             \
  _Pragma("GCC unroll 9") for (int k = 0; k < taps; k++) {                                         \
    w[k] = _mm256_set1_##s((T)p.weight[k]);                                                        \
    from[k] = (const T *)p.src + p.offset[k];                                                      \
  }                                                                                                \
  for (int64_t x = 0; x < p.cells; x += CELLS) {                                                   \
    __builtin_prefetch((const T *)p.ahead + x, 0, 3);                                              \
    V a = is_first ? _mm256_set1_##s((T)-0.0) : _mm256_load_##s(sums + x),                         \
      b = is_first ? a : _mm256_load_##s(sums + x + HALF);                                         \
    _Pragma("GCC unroll 9") for (int k = 0; k < taps; k++) {                                       \
      a = _mm256_fmadd_##s(w[k], _mm256_loadu_##s(from[k] + x), a);                                \
      b = _mm256_fmadd_##s(w[k], _mm256_loadu_##s(from[k] + x + HALF), b);                         \
    }                                                                                              \
    if (x) _mm256_stream_##s(dst + x - CELLS, low), _mm256_stream_##s(dst + x - HALF, high);       \
    low = a, high = b;                                                                             \
  }                                                                                                \
  _mm256_stream_##s(dst + p.cells - CELLS, low), _mm256_stream_##s(dst + p.cells - HALF, high);
/* NOLINTEND(bugprone-macro-parentheses) */

__attribute__((target("fma"))) FM_INLINE void stream_taps(fm_type type, int taps, bool is_first,
                                                          fmi_pass p) {
  if (type == FM_F32) {
    STREAM_TAPS(float, __m256, ps)
  } else {
    STREAM_TAPS(double, __m256d, pd)
  }
}

__attribute__((target("fma"))) static void stream_wide(const fmi_pass *pass) {
  const fmi_pass p = *pass;
  SPECIALISE(stream_taps)
}
#endif

void fmi_host_pass_stream(const fmi_pass *pass) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) {
    stream_wide(pass);
    return;
  }
#endif
  fmi_host_pass_add(pass);
  fmi_host_write(pass->dst, pass->sums, pass->cells * fm_type_size(pass->type), true);
}
