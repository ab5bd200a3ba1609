#ifndef FMT_DECLARED_KERNELS_H
#define FMT_DECLARED_KERNELS_H

#include <fieldmark/row_kernel.h>

/* With fm_real and 3 rows: POSITION += SCALE[0] * VELOCITY * (1, 2, 3). MARK, an i16, becomes the
 * index modulo 100 where that is odd. It reduces the new positions. */
enum { POSITION, VELOCITY, MARK, SCALE, TOTAL, LEAST };
FM_DECLARE_ELEMENT_KERNEL(drift);

/* Slot 0 gets the sum of each row of f64 in table 0. */
FM_DECLARE_ROW_KERNEL(sum_row);

/* It declares that it reads 2 rows of f32 in slot 0, and writes f32 in slot 1. */
typedef struct misuse {
  int slot, offset, row;
  bool writes, is_integer;
} misuse;
FM_DECLARE_ELEMENT_KERNEL(break_declaration);

/* Each doubles the f32 of slot 0. They are defined in a C++ and in a CUDA file. */
FM_DECLARE_ELEMENT_KERNEL(double_in_cpp);
FM_DECLARE_ELEMENT_KERNEL(double_in_cuda);

#endif
