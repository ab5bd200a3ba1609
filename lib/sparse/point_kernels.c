/* The kernels that make lists of cells, and merge them into a store. */
#include "sparse/point_kernels.h"

#include "sparse/scalars.h"

FM_INLINE int64_t extent_of(const fm_sparse_view *view, int axis) {
  return view->shape[axis + 3 - view->ndim];
}

FM_ELEMENT_KERNEL(fmi_identify_point, fmi_list_job, it, job) {
  const fm_slot *indices = fm_element_slot(it, 0);
  int64_t index[FM_MAX_GRID_DIMS] = {0, 0, 0};
  for (int axis = 0; axis < job->view.ndim; axis++) {
    index[axis] = fm_scalar_load(indices->type, fmi_scalar_at(indices, it.index, axis, 0)).i;
    if (index[axis] >= 0 && index[axis] < extent_of(&job->view, axis)) continue;
    fm_atomic_min_i64(job->numbers, it.index * FM_MAX_GRID_DIMS + axis);
    return;
  }
  job->ids[it.index] = fmi_sparse_id(&job->view, index);
}

FM_ELEMENT_KERNEL(fmi_flag_active, fmi_list_job, it, job) {
  job->flags[it.index] = fm_sparse_mask_has(&job->view, job->view.own, it.index);
}

FM_ELEMENT_KERNEL(fmi_identify_element, fmi_list_job, it, job) {
  const fm_sparse_view *view = &job->view;
  const int64_t element = job->ids[it.index];
  job->ids[it.index] = view->keys[element >> view->bits] << view->bits | fmi_cell_of(view, element);
}

FM_ELEMENT_KERNEL(fmi_find_owner, fmi_list_job, it, job) {
  job->ranks[it.index] = fmi_box_of_id(&job->view, job->owners, job->ids[it.index]);
}

FM_ELEMENT_KERNEL(fmi_doom_point, fmi_list_job, it, job) {
  const fm_sparse_view *view = &job->view;
  const int64_t element = fmi_element_of_id(view, job->ids[it.index]);
  if (element >= 0)
    fm_atomic_or_u32(&job->doomed[fmi_word_of(view, element)], fmi_bit_of(view, element));
}

FM_ELEMENT_KERNEL(fmi_flag_first_in_block, fmi_list_job, it, job) {
  const int bits = job->view.bits;
  job->flags[it.index] =
      it.index == 0 || job->ids[it.index] >> bits != job->ids[it.index - 1] >> bits;
}

FM_ELEMENT_KERNEL(fmi_key_of_point, fmi_list_job, it, job) {
  job->numbers[it.index] = job->ids[job->numbers[it.index]] >> job->view.bits;
}

/* The first point of a cell takes all its repeats, so that they are merged in order. */
FM_ELEMENT_KERNEL(fmi_merge_point, fmi_list_job, it, job) {
  const int64_t id = job->ids[it.index];
  if (it.index > 0 && job->ids[it.index - 1] == id) return;
  const bool has_values = it.launch->slot_count > 1;
  const fm_slot *stored = fm_element_slot(it, 0), *given = fm_element_slot(it, has_values);
  const int64_t element = fmi_element_of_id(&job->view, id);
  const bool is_active = fm_sparse_mask_has(&job->view, job->view.own, element);
  int64_t end = it.index + 1;
  while (end < job->count && job->ids[end] == id) end++;
  for (int32_t row = 0; row < stored->rows; row++)
    for (int32_t column = 0; column < stored->columns; column++) {
      void *cell = fmi_scalar_at(stored, element, row, column);
      fmi_series series = {0, false};
      for (int64_t k = it.index; k < end; k++) {
        const fm_op op = is_active || k > it.index ? job->op : FM_OP_REPLACE;
        fmi_combine_next(&series, op, stored->type, cell,
                         fmi_scalar_at(given, has_values ? k : 0, row, column));
      }
    }
}

/* The first point of a word of the masks takes all its points, which needs no atomics. */
FM_ELEMENT_KERNEL(fmi_activate_point, fmi_list_job, it, job) {
  const fm_sparse_view *view = &job->view;
  const int64_t id = job->ids[it.index], group = fmi_word_of(view, id);
  if (it.index > 0 && fmi_word_of(view, job->ids[it.index - 1]) == group) return;
  uint32_t bits = 0;
  for (int64_t k = it.index; k < job->count && fmi_word_of(view, job->ids[k]) == group; k++)
    bits |= fmi_bit_of(view, job->ids[k]);
  const int64_t word = fmi_word_of(view, fmi_element_of_id(view, id));
  ((uint32_t *)view->own)[word] |= bits;
  ((uint32_t *)view->present)[word] |= bits;
}

FM_ELEMENT_KERNEL(fmi_position_of_id, fmi_list_job, it, job) {
  int64_t index[FM_MAX_GRID_DIMS] = {0, 0, 0}, position = 0;
  fmi_sparse_index(&job->view, job->ids[it.index], index);
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    if (axis < job->view.ndim) position = position * extent_of(&job->view, axis) + index[axis];
  job->ids[it.index] = position;
}

FM_ELEMENT_KERNEL(fmi_rank_of_position, fmi_list_job, it, job) {
  const int64_t position = job->ids[it.index];
  int64_t rank = 0;
  for (int64_t left = job->count + 1; left > 1; left -= left / 2)
    if (job->numbers[rank + left / 2 - 1] <= position) rank += left / 2;
  job->ranks[it.index] = (int32_t)rank;
}

FM_ELEMENT_KERNEL(fmi_index_of_position, fmi_list_job, it, job) {
  int64_t rest = job->ids[it.index];
  for (int axis = job->view.ndim - 1; axis >= 0; axis--) {
    job->numbers[it.index * job->view.ndim + axis] = rest % extent_of(&job->view, axis);
    rest /= extent_of(&job->view, axis);
  }
}
