#include "lib/declared_kernels.h"

FM_TABLE int factor[3] = {1, 2, 3};

FM_ELEMENT_HELPER void mark_if_odd(fm_element it) {
  if (it.index % 2) FM_OUT(int16_t, it, MARK, it.index) = (int16_t)(it.index % 100);
}

FM_REAL_ELEMENT_KERNEL(
    (drift, it, FM_UPDATES(POSITION, fm_real, FM_ROWS(3)), FM_READS(VELOCITY, fm_real, FM_ROWS(3)),
     FM_WRITES(MARK, int16_t), FM_READS(SCALE, double, FM_ANYWHERE),
     FM_REDUCES(TOTAL, fm_real, FM_OP_SUM), FM_REDUCES(LEAST, fm_real, FM_OP_MIN)),
    {
      const fm_real scale = (fm_real)FM_IN(double, it, SCALE, 0);
      FM_UNROLL for (int c = 0; c < 3; c++) {
        const fm_real move = scale * FM_IN1(fm_real, it, VELOCITY, it.index, c);
        FM_OUT1(fm_real, it, POSITION, it.index, c) += move * (fm_real)factor[c];
        FM_REDUCE(fm_real, it, TOTAL, FM_IN1(fm_real, it, POSITION, it.index, c));
        FM_REDUCE(fm_real, it, LEAST, FM_IN1(fm_real, it, POSITION, it.index, c));
      }
      mark_if_odd(it);
    })

FM_ROW_KERNEL(sum_row, it, FM_READS_ROW(0, double), FM_WRITES(0, double)) {
  double sum = 0;
  for (int j = 0; j < fm_row_width(it.table[0], it.index); j++)
    sum += FM_ROW_IN(double, it.table[0], it.index, j);
  FM_OUT(double, it, 0, it.index) = sum;
}

FM_ELEMENT_KERNEL(break_declaration, misuse, it, how, FM_READS(0, float, FM_ROWS(2)),
                  FM_WRITES(1, float)) {
  const int64_t i = it.index + how->offset;
  if (how->writes)
    FM_OUT1(float, it, how->slot, i, how->row) = -1;
  else if (how->is_integer)
    FM_OUT(float, it, 1, it.index) = (float)FM_IN1(int32_t, it, how->slot, i, how->row);
  else
    FM_OUT(float, it, 1, it.index) = FM_IN1(float, it, how->slot, i, how->row);
}
