#include "rows/plain.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): values are stored as T and summed as W, and the last two
 * are the casts or functions between those. With one ?: for the three ops, GCC 12 crashes on arm64.
 */
#define REDUCE_ROW(name, T, W, WIDEN, NARROW)                                                      \
  FM_ROW_KERNEL(fmk_reduce_row_##name, fmk_row_args, it, args) {                                   \
    const fm_op op = args->op;                                                                     \
    W result = (W)(op == FM_OP_SUM ? 0 : op == FM_OP_MIN ? INFINITY : -INFINITY);                  \
    for (int32_t j = 0, width = fm_row_width(it.table[0], it.index); j < width; j++) {             \
      W term = WIDEN(FM_ROW_IN(T, it.table[0], it.index, j));                                      \
      if (args->multiplies) {                                                                      \
        const int32_t column = FM_ROW_IN(int32_t, it.table[1], it.index, j);                       \
        const int32_t ghost = column - args->own_columns;                                          \
        const T *x = ghost < 0 ? (const T *)args->x + column : (const T *)args->ghosts + ghost;    \
        term *= WIDEN(*x);                                                                         \
      }                                                                                            \
      if (op == FM_OP_SUM) result += term;                                                         \
      if (op == FM_OP_MIN) result = fm_fmin(result, term);                                         \
      if (op == FM_OP_MAX) result = fm_fmax(result, term);                                         \
    }                                                                                              \
    FM_OUT(T, it, 0, it.index) = NARROW(result);                                                   \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

REDUCE_ROW(f32, float, float, (float), (float))
REDUCE_ROW(f64, double, double, (double), (double))
REDUCE_ROW(f16, fm_f16, float, fm_f16_to_float, fm_f16_from_float)
REDUCE_ROW(bf16, fm_bf16, float, fm_bf16_to_float, fm_bf16_from_float)

#ifndef __CUDACC__

const fm_row_kernel *fmk_row_reducer(fm_type type) {
  switch (type) {
  case FM_F16: return &fmk_reduce_row_f16;
  case FM_BF16: return &fmk_reduce_row_bf16;
  case FM_F32: return &fmk_reduce_row_f32;
  default: return &fmk_reduce_row_f64;
  }
}

#endif
