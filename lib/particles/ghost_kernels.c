#include "particles/ghost_kernels.h"

#include "core/arithmetic.h"

FM_INLINE const fmi_ghost_box *box_of(const fmi_ghost_job *job, int64_t cell) {
  const fmi_ghost_box *box = job->boxes;
  for (int64_t left = job->box_count; left > 1; left -= left / 2)
    if (box[left / 2].first <= cell) box += left / 2;
  return box;
}

/* A cell's element in a grid's storage. */
FM_INLINE int64_t element_of(const fmi_ghost_job *job, int64_t cell) {
  const fmi_ghost_box *box = box_of(job, cell);
  int64_t element = box->element, rest = cell - box->first;
  for (int axis = 2; axis >= 0; axis--) {
    element += rest % box->extent[axis] * box->pitch[axis];
    rest /= box->extent[axis];
  }
  return element;
}

FM_ELEMENT_KERNEL(fmi_count_ghost_cell, fmi_ghost_job, it, job) {
  const int32_t *range = job->starts + element_of(job, it.index);
  job->counts[it.index] = range[1] - range[0];
}

FM_ELEMENT_KERNEL(fmi_spread_ghost_count, fmi_ghost_job, it, job) {
  job->starts[element_of(job, it.index) + 1] = job->counts[it.index];
}

FM_ELEMENT_KERNEL(fmi_list_ghost, fmi_ghost_job, it, job) {
  const int64_t cell = fmi_search(job->firsts, 0, job->cells, it.index);
  job->elements[it.index] = job->starts[element_of(job, cell)] + (it.index - job->firsts[cell]);
}

FM_ELEMENT_KERNEL(fmi_shift_ghost, fmi_ghost_job, it, job) {
  const fmi_ghost_box *box = box_of(job, fmi_search(job->firsts, 0, job->cells, it.index));
  for (int axis = 0; axis < job->positions.rows; axis++) {
    if (box->shift[axis] == 0) continue;
    void *x = fm_slot_at(&job->positions, FM_ADDRESS_TILED, job->elements[it.index], axis, 0, 0);
    if (job->positions.type == FM_F32)
      *(float *)x = (float)(*(float *)x + box->shift[axis]);
    else
      *(double *)x += box->shift[axis];
  }
}

FM_ELEMENT_KERNEL(fmi_merge_cell_range, fmi_range_job, it, job) {
  const int32_t *ghosts = job->ghost_starts + it.index;
  const int32_t *range = ghosts[1] > ghosts[0] ? ghosts : job->starts + it.index;
  job->begin[it.index] = range[0];
  job->end[it.index] = range[1];
}
