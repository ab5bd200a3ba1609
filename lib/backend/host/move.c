/* The inner loops of the host's copies: strided moves, conversions, and non-temporal stores. */
#include "backend/host/host.h"
#include "core/convert.h"

#include <fieldmark/portable.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

/* The hardware stops prefetching at every page, so a streamed source is prefetched by hand. */
enum { BATCH = 128, PREFETCH_BYTES = 4096 };

FM_INLINE void store_all(fm_type type, char *dst, int64_t stride, fm_type from,
                         const fm_scalar *values, int64_t count) {
  if (fm_type_is_float(from))
    for (int64_t i = 0; i < count; i++) fm_scalar_store(type, dst + i * stride, FM_F64, values[i]);
  else if (fm_type_is_unsigned(from))
    for (int64_t i = 0; i < count; i++) fm_scalar_store(type, dst + i * stride, FM_U64, values[i]);
  else
    for (int64_t i = 0; i < count; i++) fm_scalar_store(type, dst + i * stride, FM_I64, values[i]);
}

/* Widens a batch and narrows it again, which keeps the choice of types out of both loops. */
static void convert_batch(fmi_unit unit, char *dst, int64_t dst_stride, const char *src,
                          int64_t src_stride, int64_t count) {
  fm_scalar values[BATCH];
#define LOAD(type, ...)                                                                            \
  case type:                                                                                       \
    for (int64_t i = 0; i < count; i++) values[i] = fm_scalar_load(type, src + i * src_stride);    \
    break;
#define STORE(type, ...)                                                                           \
  case type: store_all(type, dst, dst_stride, unit.src_type, values, count); break;
  switch (unit.src_type) {
    FM_EACH_TYPE(LOAD)
  default: return;
  }
  switch (unit.dst_type) { FM_EACH_TYPE(STORE) }
}

/* With strides that are constants, the compiler makes vectors of the loop. */
FM_INLINE void convert_floats(fm_type to, char *restrict dst, int64_t dst_stride, fm_type from,
                              const char *restrict src, int64_t src_stride, int64_t count) {
  const int64_t dst_size = fm_type_size(to), src_size = fm_type_size(from);
  if (dst_stride == dst_size && src_stride == src_size)
    for (int64_t i = 0; i < count; i++)
      fmi_convert_scalar(to, dst + i * dst_size, from, src + i * src_size);
  else
    for (int64_t i = 0; i < count; i++)
      fmi_convert_scalar(to, dst + i * dst_stride, from, src + i * src_stride);
}

static void convert_in_float(fmi_unit unit, char *dst, int64_t dst_stride, const char *src,
                             int64_t src_stride, int64_t count) {
#define PAIR(to, from)                                                                             \
  if (unit.dst_type == (to) && unit.src_type == (from))                                            \
  convert_floats(to, dst, dst_stride, from, src, src_stride, count)
  PAIR(FM_F16, FM_F32);
  PAIR(FM_F16, FM_BF16);
  PAIR(FM_BF16, FM_F32);
  PAIR(FM_BF16, FM_F16);
  PAIR(FM_F32, FM_F16);
  PAIR(FM_F32, FM_BF16);
}

FM_INLINE void move_raw(size_t width, char *dst, int64_t dst_stride, const char *src,
                        int64_t src_stride, int64_t count) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; i++) memcpy(dst + i * dst_stride, src + i * src_stride, width);
}

/* memcpy for runs in the cache, where the C library's calls and string instructions cost more. */
FM_INLINE void copy_run(char *dst, const char *src, int64_t bytes) {
  if (bytes < FMI_LINE) {
    memcpy(dst, src, (size_t)bytes);
    return;
  }
  for (int64_t at = 0;; at = fmi_min(at + FMI_LINE, bytes - FMI_LINE)) {
    memcpy(dst + at, src + at, FMI_LINE);
    if (at + FMI_LINE == bytes) break;
  }
}

void fmi_host_move(fmi_unit unit, char *dst, int64_t dst_stride, const char *src,
                   int64_t src_stride, int64_t count) {
  if (fmi_unit_converts(unit) && fmi_converts_in_float(unit.dst_type, unit.src_type)) {
    convert_in_float(unit, dst, dst_stride, src, src_stride, count);
  } else if (fmi_unit_converts(unit)) {
    for (int64_t i = 0; i < count; i += BATCH)
      convert_batch(unit, dst + i * dst_stride, dst_stride, src + i * src_stride, src_stride,
                    fmi_min(BATCH, count - i));
  } else if (dst_stride == unit.dst_size && src_stride == unit.dst_size) {
    copy_run(dst, src, count * unit.dst_size);
  } else {
    switch (unit.dst_size) {
    case 1: move_raw(1, dst, dst_stride, src, src_stride, count); break;
    case 2: move_raw(2, dst, dst_stride, src, src_stride, count); break;
    case 4: move_raw(4, dst, dst_stride, src, src_stride, count); break;
    case 8: move_raw(8, dst, dst_stride, src, src_stride, count); break;
    default: move_raw(FMI_VECTOR, dst, dst_stride, src, src_stride, count); break;
    }
  }
}

/* Writes one aligned line with non-temporal stores. */
typedef void line_writer(void *dst, const void *src);

static inline void narrow_line(void *dst, const void *src) {
#ifdef __x86_64__
  __m128i line[FMI_LINE / FMI_VECTOR];
  memcpy(line, src, FMI_LINE);
  for (int k = 0; k < FMI_LINE / FMI_VECTOR; k++) _mm_stream_si128((__m128i *)dst + k, line[k]);
#else
  memcpy(dst, src, FMI_LINE);
#endif
}

/* The partial lines at either end go through the cache. The caller gives `loads` or `ahead`. */
FM_INLINE void stream_lines(line_writer *write_line, char *dst, const char *src, int64_t bytes,
                            const char *ahead, fmi_loads *loads) {
  int64_t at = 0;
  if (bytes >= 2 * (int64_t)FMI_LINE) {
    fmi_loads left = loads ? *loads : (fmi_loads){0};
    at = -fmi_address(dst) & (FMI_LINE - 1);
    if (at) memcpy(dst, src, (size_t)at);
    for (; at + FMI_LINE <= bytes; at += FMI_LINE) {
      if (!loads) __builtin_prefetch(ahead + at, 0, FMI_INTO_L2);
      if (left.next != left.end) fmi_host_load_next(&left);
      write_line(dst + at, src + at);
    }
    if (loads) *loads = left;
  }
  if (at < bytes) memcpy(dst + at, src + at, (size_t)(bytes - at));
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static inline void wide_line(void *dst, const void *src) {
  const __m256i low = _mm256_loadu_si256(src), high = _mm256_loadu_si256((const __m256i *)src + 1);
  _mm256_stream_si256(dst, low);
  _mm256_stream_si256((__m256i *)dst + 1, high);
}

__attribute__((target("avx2"))) static void stream_wide(char *dst, const char *src, int64_t bytes,
                                                        const char *ahead, fmi_loads *loads) {
  stream_lines(wide_line, dst, src, bytes, ahead, loads);
}
#endif

static void stream(char *dst, const char *src, int64_t bytes, const char *ahead, fmi_loads *loads) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) {
    stream_wide(dst, src, bytes, ahead, loads);
    return;
  }
#endif
  stream_lines(narrow_line, dst, src, bytes, ahead, loads);
}

void fmi_host_write(char *dst, const char *src, int64_t bytes, bool streams) {
  if (streams)
    stream(dst, src, bytes, src + PREFETCH_BYTES, NULL);
  else
    memcpy(dst, src, (size_t)bytes);
}

void fmi_host_write_and_fetch(char *dst, const char *src, int64_t bytes, const char *ahead) {
  stream(dst, src, bytes, ahead, NULL);
}

void fmi_host_write_and_load(char *dst, const char *src, int64_t bytes, fmi_loads *loads) {
  stream(dst, src, bytes, NULL, loads);
}

void fmi_host_fence(void) {
#ifdef __x86_64__
  _mm_sfence();
#endif
}
