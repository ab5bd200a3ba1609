#ifndef FM_CHECKED
#define FM_CHECKED
#endif
#include "lib/sparse_kernels.h"

FM_INSERT_KERNEL(insert_shell, shell, it, s) {
  int64_t square = 0;
  for (int axis = 0; axis < 3; axis++)
    square += (it.global[axis] - s->centre) * (it.global[axis] - s->centre);
  if (square >= s->inner && square < s->outer) FM_OUT(double, it, 0, fm_insert(it)) = 1;
}

FM_SPARSE_KERNEL(add_to_active, int, it, amount) {
  FM_OUT(double, it, 0, it.index) += *amount;
}

FM_SPARSE_KERNEL(add_to_present, int, it, unused) {
  for (int k = 0; k < 4; k++) {
    int side = k % 2 ? 1 : -1;
    int64_t element = k < 2 ? fm_sparse_near2(it, side, 0) : fm_sparse_near1(it, side);
    if (fm_sparse_has(it, element)) fm_atomic_add_f64(&FM_OUT(double, it, 0, element), 1);
  }
}

FM_INSERT_KERNEL(insert_speckles, int, it, salt) {
  const int32_t p = speckle(it.global, *salt);
  if (p >= 40) return;
  const int64_t element = fm_insert(it);
  FM_OUT(double, it, 0, element) = p;
  for (int row = 0; row < 2; row++) FM_OUT1(int32_t, it, 1, element, row) = p * (row + 1);
}

FM_SPARSE_KERNEL(survey_neighbours, int, it, radius) {
  const int r = *radius, side = 2 * r + 1;
  int32_t present = 0, sum = 0;
  for (int n = 0; n < side * side * side; n++) {
    const int64_t element =
        fm_sparse_near3(it, n / side / side - r, n / side % side - r, n % side - r);
    present += fm_sparse_has(it, element);
    sum += (n + 1) * (int32_t)FM_IN(double, it, 0, element);
  }
  FM_OUT1(int32_t, it, 1, it.index, 0) = present;
  FM_OUT1(int32_t, it, 1, it.index, 1) = sum;
}
