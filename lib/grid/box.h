/* Arithmetic on boxes of all three axes. */
#ifndef FMI_BOX_H
#define FMI_BOX_H

#include "core/arithmetic.h"

#include <fieldmark/decomposition.h>

#define FMI_EACH_AXIS(axis) for (int(axis) = 0; (axis) < FM_MAX_GRID_DIMS; (axis)++)

FM_INLINE bool fmi_box_is_empty(fm_box box) {
  return box.begin[0] >= box.end[0] || box.begin[1] >= box.end[1] || box.begin[2] >= box.end[2];
}

FM_INLINE int64_t fmi_box_cells(fm_box box) {
  return (box.end[0] - box.begin[0]) * (box.end[1] - box.begin[1]) * (box.end[2] - box.begin[2]);
}

FM_INLINE fm_box fmi_box_meet(fm_box a, fm_box b) {
  FMI_EACH_AXIS(axis) {
    a.begin[axis] = fmi_max(a.begin[axis], b.begin[axis]);
    a.end[axis] = fmi_min(a.end[axis], b.end[axis]);
  }
  return a;
}

FM_INLINE fm_box fmi_box_move(fm_box box, const int64_t *by, int sign) {
  FMI_EACH_AXIS(axis) {
    box.begin[axis] += sign * by[axis];
    box.end[axis] += sign * by[axis];
  }
  return box;
}

FM_INLINE fm_box fmi_box_grow(fm_box box, const int64_t *by) {
  FMI_EACH_AXIS(axis) {
    box.begin[axis] -= by[axis];
    box.end[axis] += by[axis];
  }
  return box;
}

/* A caller's box, with its unused axes set. */
FM_INLINE fm_box fmi_box_of(fm_box box, int ndim) {
  FMI_EACH_AXIS(axis) {
    if (axis < ndim) continue;
    box.begin[axis] = 0;
    box.end[axis] = 1;
  }
  return box;
}

#endif
