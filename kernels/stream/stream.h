/* The stream family: out = f(a, b) for each element. Integers wrap. */
#ifndef FMK_STREAM_H
#define FMK_STREAM_H

#include <fieldmark/element.h>

typedef enum fmk_stream_op { FMK_COPY, FMK_FILL, FMK_SCALE, FMK_ADD, FMK_TRIAD } fmk_stream_op;

enum { FMK_STREAM_SCALAR = 3 };

/* `W` is the type that the arithmetic is done in. */
#define FMK_STREAM_VALUE(op, W, a, b)                                                              \
  ((op) == FMK_COPY    ? (W)(a)                                                                    \
   : (op) == FMK_FILL  ? (W)FMK_STREAM_SCALAR                                                      \
   : (op) == FMK_SCALE ? (W)FMK_STREAM_SCALAR * (W)(a)                                             \
   : (op) == FMK_ADD   ? (W)(a) + (W)(b)                                                           \
                       : (W)(a) + (W)FMK_STREAM_SCALAR * (W)(b))

/* Runs DO(T, W, WIDEN, NARROW) for the type's storage and arithmetic, and the casts or functions
 * that convert between them. Signed integers wrap as unsigned ones do. */
#define FMK_STREAM_DISPATCH(type, DO)                                                              \
  do {                                                                                             \
    if ((type) == FM_F64) {                                                                        \
      DO(double, double, (double), (double));                                                      \
    } else if ((type) == FM_F32) {                                                                 \
      DO(float, float, (float), (float));                                                          \
    } else if ((type) == FM_F16) {                                                                 \
      DO(fm_f16, float, fm_f16_to_float, fm_f16_from_float);                                       \
    } else if ((type) == FM_BF16) {                                                                \
      DO(fm_bf16, float, fm_bf16_to_float, fm_bf16_from_float);                                    \
    } else if (fm_type_size(type) == 8) {                                                          \
      DO(uint64_t, uint64_t, (uint64_t), (uint64_t));                                              \
    } else if (fm_type_size(type) == 4) {                                                          \
      DO(uint32_t, uint32_t, (uint32_t), (uint32_t));                                              \
    } else if (fm_type_size(type) == 2) {                                                          \
      DO(uint16_t, uint32_t, (uint32_t), (uint16_t));                                              \
    } else {                                                                                       \
      DO(uint8_t, uint32_t, (uint32_t), (uint8_t));                                                \
    }                                                                                              \
  } while (0)

/* Packed arrays that start on a multiple of 16 bytes. An input that the op lacks is `out`. */
typedef struct fmk_stream_job {
  fmk_stream_op op;
  fm_type type;
  int64_t n;
  void *out;
  const void *a, *b;
} fmk_stream_job;

FM_EXTERN void fmk_stream_host(const fmk_stream_job *job);

/* These return a cudaError_t. Thrust takes fills, and arithmetic on f32 and f64. */
FM_EXTERN int fmk_stream_cuda(const fmk_stream_job *job, void *stream);
FM_EXTERN int fmk_stream_thrust(const fmk_stream_job *job, void *stream);

/* Slots: out, a, b. */
FM_DECLARE_ELEMENT_KERNEL(fmk_stream_element);

#endif
