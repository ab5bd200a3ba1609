/* Moves a matrix of units within the cache, in the widest vectors that the processor has. */
#include "backend/host/host.h"

#include <string.h>

#ifdef __x86_64__
#include <immintrin.h>

enum { LANE = 16, MOST_ROWS = LANE };

#define UNPACK(prefix, half, width, a, b)                                                          \
  ((width) == 1   ? prefix##_unpack##half##_epi8(a, b)                                             \
   : (width) == 2 ? prefix##_unpack##half##_epi16(a, b)                                            \
   : (width) == 4 ? prefix##_unpack##half##_epi32(a, b)                                            \
                  : prefix##_unpack##half##_epi64(a, b))

/* Each 16-byte lane of the n vectors holds a square. A perfect shuffle of its rows, done log n
 * times, transposes it. The last block of an axis moves back to end at the edge. */
/* NOLINTBEGIN(bugprone-macro-parentheses): V is a type. */
#define TRANSPOSE(V, prefix, LOAD)                                                                 \
  const int n = LANE / width, height = n * (int)(sizeof(V) / LANE);                                \
  for (int64_t next_row = 0; next_row < m.rows; next_row += height) {                              \
    const int64_t row = fmi_min(next_row, m.rows - height);                                        \
    for (int64_t next_column = 0; next_column < m.columns; next_column += n) {                     \
      const int64_t column = fmi_min(next_column, m.columns - n);                                  \
      const char *from = m.src + row * m.src_pitch + column * width;                               \
      char *to = m.dst + column * m.dst_pitch + row * width;                                       \
      V v[MOST_ROWS], w[MOST_ROWS];                                                                \
      _Pragma("GCC unroll 16") for (int k = 0; k < n; k++) v[k] = LOAD;                            \
      _Pragma("GCC unroll 4") for (int done = 1; done < n; done *= 2) {                            \
        _Pragma("GCC unroll 16") for (int k = 0; k < n; k++) w[k] =                                \
            k % 2 ? UNPACK(prefix, hi, width, v[k / 2], v[(k + n) / 2])                            \
                  : UNPACK(prefix, lo, width, v[k / 2], v[(k + n) / 2]);                           \
        _Pragma("GCC unroll 16") for (int k = 0; k < n; k++) v[k] = w[k];                          \
      }                                                                                            \
      _Pragma("GCC unroll 16") for (int k = 0; k < n; k++)                                         \
          memcpy(to + k * m.dst_pitch, &v[k], sizeof(V));                                          \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROW(k) ((const __m128i *)(from + (k)*m.src_pitch))
#define BY_WIDTH(function)                                                                         \
  switch (width) {                                                                                 \
  case 1: function(1, m); break;                                                                   \
  case 2: function(2, m); break;                                                                   \
  case 4: function(4, m); break;                                                                   \
  default: function(8, m); break;                                                                  \
  }

FM_INLINE void narrow_blocks(int width, fmi_matrix m) {
  TRANSPOSE(__m128i, _mm, _mm_loadu_si128(ROW(k)))
}

__attribute__((target("avx2"))) FM_INLINE void wide_blocks(int width, fmi_matrix m) {
  TRANSPOSE(__m256i, _mm256, _mm256_set_m128i(_mm_loadu_si128(ROW(k + n)), _mm_loadu_si128(ROW(k))))
}

__attribute__((target("avx2"))) static void wide(int width, fmi_matrix m) {
  BY_WIDTH(wide_blocks)
}

bool fmi_host_transpose(int width, fmi_matrix m) {
  if (width >= LANE || fmi_min(m.rows, m.columns) * width < LANE) return false;
  if (m.rows * width >= 2 * (int64_t)LANE && __builtin_cpu_supports("avx2"))
    wide(width, m);
  else
    BY_WIDTH(narrow_blocks)
  return true;
}
#else
bool fmi_host_transpose(int width, fmi_matrix m) {
  (void)width, (void)m;
  return false;
}
#endif
