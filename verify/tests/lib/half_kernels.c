#include "lib/half_kernels.h"

FM_ELEMENT_KERNEL(add_parts, it, FM_UPDATES(SUM, fm_f16), FM_READS(PARTS, fm_bf16, FM_ANYWHERE),
                  FM_WRITES(COPY, fm_bf16), FM_REDUCES(BEFORE, fm_f16, FM_OP_SUM)) {
  FM_REDUCE(float, it, BEFORE, FM_IN(float, it, SUM, it.index));
  FM_OUT(float, it, SUM, it.index) += FM_IN(float, it, PARTS, 0) + FM_IN(float, it, PARTS, 1);
  FM_OUT(float, it, SUM, it.index) += FM_IN(float, it, PARTS, 2);
  if (it.index % 2) FM_OUT(float, it, COPY, it.index) = FM_IN(float, it, SUM, it.index);
}

FM_ELEMENT_KERNEL(widen_undeclared, it) {
  FM_OUT(float, it, 1, it.index) = fm_f16_to_float(FM_IN(fm_f16, it, 0, it.index));
}

FM_ELEMENT_KERNEL(widen_declared, it, FM_READS(0, fm_f16), FM_WRITES(1, float)) {
  FM_OUT(float, it, 1, it.index) = fm_f16_to_float(FM_IN(fm_f16, it, 0, it.index));
}
