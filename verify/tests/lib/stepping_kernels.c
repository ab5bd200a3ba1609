#include "lib/stepping_kernels.h"

#define AT(slot, z, y, x) FM_IN(uint32_t, it, slot, fm_near3(it, z, y, x))

FM_CELL_KERNEL(churn_star, uint32_t, it, salt, FM_READS(STATE, uint32_t, FM_STAR3(1)),
               FM_WRITES(NEXT, uint32_t, FM_BECOMES(STATE)), FM_READS(GIVEN, uint32_t),
               FM_REDUCES(SUM, uint32_t, FM_OP_SUM), FM_REDUCES(MOST, uint32_t, FM_OP_MAX)) {
  uint32_t next = scramble(scramble_place(*salt, it.global), AT(GIVEN, 0, 0, 0));
  FM_UNROLL for (int k = -1; k <= 1; k++) {
    next = scramble(scramble(scramble(next, AT(STATE, k, 0, 0)), AT(STATE, 0, k, 0)),
                    AT(STATE, 0, 0, k));
  }
  FM_OUT(uint32_t, it, NEXT, it.index) = next;
  FM_REDUCE(uint32_t, it, SUM, next);
  FM_REDUCE(uint32_t, it, MOST, next);
}

FM_CELL_KERNEL(churn_box, uint32_t, it, salt, FM_READS(STATE, uint32_t, FM_BOX2(1)),
               FM_WRITES(NEXT, uint32_t, FM_BECOMES(STATE)),
               FM_READS(GIVEN, uint32_t, FM_BOX2(1))) {
  uint32_t next = scramble_place(*salt, it.global);
  FM_UNROLL for (int k = 0; k < 9; k++) {
    next = scramble(scramble(next, AT(STATE, 0, k / 3 - 1, k % 3 - 1)),
                    AT(GIVEN, 0, k / 3 - 1, k % 3 - 1));
  }
  FM_OUT(uint32_t, it, NEXT, it.index) = next;
}

FM_CELL_KERNEL(churn_line, uint32_t, it, salt, FM_READS(STATE, uint32_t, FM_STAR1(2)),
               FM_UPDATES(NEXT, uint32_t, FM_BECOMES(STATE)), FM_READS(GIVEN, uint32_t)) {
  if (AT(GIVEN, 0, 0, 0) % 2 == 0) return;
  uint32_t next = scramble(scramble_place(*salt, it.global), AT(NEXT, 0, 0, 0));
  FM_UNROLL for (int k = -2; k <= 2; k++) next = scramble(next, AT(STATE, 0, 0, k));
  FM_OUT(uint32_t, it, NEXT, it.index) = next;
}
