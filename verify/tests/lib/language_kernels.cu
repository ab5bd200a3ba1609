#include "lib/declared_kernels.h"

FM_ELEMENT_KERNEL(double_in_cuda, it, FM_UPDATES(0, float)) {
  FM_OUT(float, it, 0, it.index) *= 2;
}
