#include "lib/half_kernels.h"

FM_CELL_KERNEL(difference_in_cpp, it, FM_READS(0, fm_f16, FM_STAR1(1)), FM_WRITES(1, float)) {
  FM_OUT(float, it, 1, it.index) =
      FM_IN(float, it, 0, fm_near1(it, 1)) - FM_IN(float, it, 0, fm_near1(it, -1));
}
