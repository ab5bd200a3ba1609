#include "rows/plain.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define REDUCE_ROW(T, type)                                                                        \
  FM_ROW_KERNEL(fmk_reduce_row_##type, fmk_row_args, it, args) {                                   \
    const fm_op op = args->op;                                                                     \
    T result = (T)(op == FM_OP_SUM ? 0 : op == FM_OP_MIN ? INFINITY : -INFINITY);                  \
    for (int32_t j = 0, width = fm_row_width(it.table[0], it.index); j < width; j++) {             \
      T term = FM_ROW_IN(T, it.table[0], it.index, j);                                             \
      if (args->multiplies) {                                                                      \
        const int32_t column = FM_ROW_IN(int32_t, it.table[1], it.index, j);                       \
        const int32_t ghost = column - args->own_columns;                                          \
        term *= *(ghost < 0 ? (const T *)args->x + column : (const T *)args->ghosts + ghost);      \
      }                                                                                            \
      result = op == FM_OP_SUM   ? result + term                                                   \
               : op == FM_OP_MIN ? fm_fmin(result, term)                                           \
                                 : fm_fmax(result, term);                                          \
    }                                                                                              \
    FM_OUT(T, it, 0, it.index) = result;                                                           \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

REDUCE_ROW(float, f32)
REDUCE_ROW(double, f64)
