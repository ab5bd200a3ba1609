/* The kernels that go between lists of cells, and masks or dense grids. */
#include "sparse/point_kernels.h"

#include "sparse/scalars.h"

FM_INLINE int64_t element_in(const fmi_dense_box *box, const int64_t *index) {
  int64_t element = box->first_element;
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    element += (index[axis] - box->begin[axis]) * box->pitch[axis];
  return element;
}

/* The element of a number. It also gives the index. */
FM_INLINE int64_t find_number(const fmi_dense_job *job, int64_t number, int64_t *index) {
  const fmi_dense_box *box = job->boxes;
  for (int32_t left = job->box_count; left > 1; left -= left / 2)
    if (box[left / 2].first_number <= number) box += left / 2;
  const int64_t place = number - box->first_number, row = place / box->extent[2],
                plane = row / box->extent[1];
  index[0] = box->begin[0] + plane;
  index[1] = box->begin[1] + row - plane * box->extent[1];
  index[2] = box->begin[2] + place - row * box->extent[2];
  return element_in(box, index);
}

FM_ELEMENT_KERNEL(fmi_identify_dense_cell, fmi_dense_job, it, job) {
  int64_t index[FM_MAX_GRID_DIMS];
  const int64_t element = find_number(job, job->ids[it.index], index);
  job->ids[it.index] = fmi_sparse_id(&job->view, index);
  if (job->elements) job->elements[it.index] = element;
}

FM_ELEMENT_KERNEL(fmi_locate_dense_cell, fmi_dense_job, it, job) {
  const int64_t id = job->ids[it.index];
  int64_t index[FM_MAX_GRID_DIMS] = {0, 0, 0};
  fmi_sparse_index(&job->view, id, index);
  job->ids[it.index] = element_in(&job->boxes[fmi_box_of_id(&job->view, job->search, id)], index);
}

FM_ELEMENT_KERNEL(fmi_blank_dense_cell, fmi_dense_job, it, job) {
  int64_t index[FM_MAX_GRID_DIMS];
  fmi_copy_element(fm_element_slot(it, 0), find_number(job, it.index, index),
                   fm_element_slot(it, 1), 0);
}

FM_ELEMENT_KERNEL(fmi_write_dense_cell, fmi_dense_job, it, job) {
  fmi_copy_element(fm_element_slot(it, 0), job->ids[it.index], fm_element_slot(it, 1), it.index);
}

FM_INLINE bool is_zero(const fm_slot *entry, int64_t element) {
  const fm_scalar value = fm_scalar_load(entry->type, fmi_scalar_at(entry, element, 0, 0));
  return fm_type_is_float(entry->type) ? value.f == 0 : value.u == 0;
}

/* Bit for bit, so that a NaN can be the background. */
FM_INLINE bool is_background(const fm_slot *dense, int64_t element, const fm_slot *sparse) {
  const fm_type bits = fmi_bits_type(dense->type);
  for (int32_t row = 0; row < dense->rows; row++)
    for (int32_t column = 0; column < dense->columns; column++)
      if (fm_scalar_load(bits, fmi_scalar_at(dense, element, row, column)).u !=
          fm_scalar_load(bits, fmi_scalar_at(sparse, 0, row, column)).u)
        return false;
  return true;
}

FM_ELEMENT_KERNEL(fmi_flag_dense_cell, fmi_dense_job, it, job) {
  const fm_slot *dense = fm_element_slot(it, 0);
  int64_t index[FM_MAX_GRID_DIMS];
  const int64_t element = find_number(job, it.index, index);
  const bool is_absent = job->compares ? is_background(dense, element, fm_element_slot(it, 1))
                                       : is_zero(dense, element);
  if (job->is_first || !is_absent) job->flags[it.index] = !is_absent;
}
