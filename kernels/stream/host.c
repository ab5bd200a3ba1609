/* Computes a block in cache and streams it out, so that the output is never read from memory. */
#include "stream/stream.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { BLOCK_BYTES = 512, PARALLEL_BYTES = 128 << 10, STREAM_BYTES = 6 << 20 };

static void store_block(char *out, const char *block, size_t bytes, bool streams) {
#ifdef __SSE2__
  if (streams && bytes == BLOCK_BYTES) {
    for (size_t k = 0; k < BLOCK_BYTES / 16; k++)
      _mm_stream_si128((__m128i *)out + k, ((const __m128i *)block)[k]);
    return;
  }
#endif
  (void)streams;
  memcpy(out, block, bytes);
}

FM_INLINE void run_block(fmk_stream_op op, const fmk_stream_job *job, size_t at, size_t bytes,
                         bool streams) {
#define COMPUTE(T, W, WIDEN, NARROW)                                                               \
  _Alignas(64) T block[BLOCK_BYTES / sizeof(T)];                                                   \
  const T *a = (const T *)job->a + at / sizeof(T), *b = (const T *)job->b + at / sizeof(T);        \
  for (size_t i = 0; i < bytes / sizeof(T); i++)                                                   \
    block[i] = NARROW(FMK_STREAM_VALUE(op, W, WIDEN(a[i]), WIDEN(b[i])));                          \
  store_block((char *)job->out + at, (const char *)block, bytes, streams)
  FMK_STREAM_DISPATCH(job->type, COMPUTE);
}

void fmk_stream_host(const fmk_stream_job *job) {
  size_t total = (size_t)(job->n * fm_type_size(job->type));
#pragma omp parallel if (total > PARALLEL_BYTES)
  {
#pragma omp for schedule(static) nowait
    for (size_t at = 0; at < total; at += BLOCK_BYTES) {
      size_t bytes = total - at < BLOCK_BYTES ? total - at : BLOCK_BYTES;
      if (job->op == FMK_SCALE)
        run_block(FMK_SCALE, job, at, bytes, total > STREAM_BYTES);
      else if (job->op == FMK_ADD)
        run_block(FMK_ADD, job, at, bytes, total > STREAM_BYTES);
      else
        run_block(FMK_TRIAD, job, at, bytes, total > STREAM_BYTES);
    }
#ifdef __SSE2__
    _mm_sfence();
#endif
  }
}
