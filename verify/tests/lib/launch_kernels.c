#ifndef FM_CHECKED
#define FM_CHECKED
#endif
#include "lib/launch_kernels.h"

FM_ELEMENT_KERNEL(label_components, int, it, base) {
  for (int row = 0; row < 2; row++)
    for (int column = 0; column < 3; column++)
      FM_OUT2(float, it, 0, it.index, row, column) =
          (float)(100 * (int)it.index + 10 * row + column + *base);
}

FM_ELEMENT_KERNEL(tally, int, it, shift) {
  int32_t value = (int32_t)it.index - *shift;
  fm_atomic_add_f64(&FM_OUT(double, it, 0, 0), value);
  fm_atomic_min_f64(&FM_OUT(double, it, 0, 1), value);
  fm_atomic_max_f64(&FM_OUT(double, it, 0, 2), value);
  fm_atomic_add_i32(&FM_OUT(int32_t, it, 1, 0), value);
  fm_atomic_min_i32(&FM_OUT(int32_t, it, 1, 1), value);
  fm_atomic_max_i32(&FM_OUT(int32_t, it, 1, 2), value);
  fm_atomic_add_f32(&FM_OUT(float, it, 2, 0), 1);
  fm_atomic_min_f32(&FM_OUT(float, it, 2, 1), (float)value);
  fm_atomic_max_f32(&FM_OUT(float, it, 2, 2), (float)value);
}

FM_ELEMENT_KERNEL(do_maths, float, it, two) {
  FM_OUT(double, it, 0, 0) = fm_sqrt(*two);
  FM_OUT(double, it, 0, 1) = fm_sqrt((double)*two);
  FM_OUT(double, it, 0, 2) = fm_sqrt((int)*two);
  FM_OUT(double, it, 0, 3) = fm_fma(*two, fm_fmax(*two, 3), fm_fabs(-*two));
}

FM_ELEMENT_KERNEL(make_access, probe, it, a) {
  if (a->is_wide)
    FM_OUT2(double, it, a->slot, a->i, a->row, a->column) = -1;
  else if (a->writes)
    FM_OUT2(float, it, a->slot, a->i, a->row, a->column) = -1;
  else
    FM_OUT(float, it, 0, 0) = FM_IN2(float, it, a->slot, a->i, a->row, a->column);
}
