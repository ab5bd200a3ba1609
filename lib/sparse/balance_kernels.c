/* The kernels that find where to cut a grid, and move its blocks. */
#include "sparse/balance_kernels.h"

#include "sparse/scalars.h"

enum { PIECES, OLD, NEXT };

FM_ELEMENT_KERNEL(fmi_place_block, fmi_cut_job, it, job) {
  const fm_sparse_view *view = &job->view;
  uint32_t active = 0;
  for (int word = 0; word < view->words; word++) active |= view->own[it.index * view->words + word];
  int64_t index[FM_MAX_GRID_DIMS] = {0, 0, 0};
  if (active) fmi_sparse_index(view, view->keys[it.index] << view->bits, index);
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    job->places[it.index].at[axis] = active ? (int32_t)(index[axis] >> view->shift[2]) : -1;
}

FM_INLINE bool is_in_box(const fmi_cut_job *job, const fmi_place *place) {
  return fm_cell_is_in(place->at, job->box.begin, job->box.end);
}

FM_ELEMENT_KERNEL(fmi_bound_blocks, fmi_cut_job, it, job) {
  const int64_t first = it.index * FMI_BLOCKS_IN_A_BOUND;
  const int64_t end = fmi_min(first + FMI_BLOCKS_IN_A_BOUND, job->view.slots);
  fmi_place_box bounds = {{INT32_MAX, INT32_MAX, INT32_MAX}, {0, 0, 0}};
  for (int64_t block = first; block < end; block++) {
    const fmi_place place = job->places[block];
    if (!is_in_box(job, &place)) continue;
    for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++) {
      bounds.begin[axis] = (int32_t)fmi_min(bounds.begin[axis], place.at[axis]);
      bounds.end[axis] = (int32_t)fmi_max(bounds.end[axis], place.at[axis] + 1);
    }
  }
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++) {
    fm_atomic_min_i32(&job->bounds->begin[axis], bounds.begin[axis]);
    fm_atomic_max_i32(&job->bounds->end[axis], bounds.end[axis]);
  }
}

FM_ELEMENT_KERNEL(fmi_bin_block, fmi_cut_job, it, job) {
  const fmi_place place = job->places[it.index];
  if (!is_in_box(job, &place)) return;
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++) {
    const int32_t bin = (place.at[axis] - job->box.begin[axis]) / job->step[axis];
    fm_atomic_add_i64(&job->bins[job->first_bin[axis] + bin], 1);
  }
}

/* FM_NO_BOX for a block without active cells. */
FM_INLINE int32_t owner_of(const fmi_move_job *job, int64_t block) {
  int32_t cell[FM_MAX_GRID_DIMS];
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    cell[axis] = job->places[block].at[axis] * (1 << job->old.shift[2]);
  return fm_box_search(job->owners, cell);
}

FM_ELEMENT_KERNEL(fmi_judge_block, fmi_move_job, it, job) {
  const int32_t owner = owner_of(job, it.index);
  job->stays[it.index] = owner == job->rank;
  job->leaves[it.index] = owner != job->rank && owner != FM_NO_BOX;
}

FM_ELEMENT_KERNEL(fmi_label_piece, fmi_move_job, it, job) {
  const fm_sparse_view *old = &job->old;
  const int64_t block = job->leaving[it.index >> (old->bits - job->piece_bits)];
  job->piece_ranks[it.index] = owner_of(job, block);
  FM_OUT(int64_t, it, FMI_PIECE_KEY, it.index) = old->keys[block];
  for (int word = 0; word < old->words; word++)
    FM_OUT1(uint32_t, it, FMI_PIECE_MASK, it.index, word) = old->own[block * old->words + word];
}

/* The first piece of a source that has arrived. */
FM_INLINE int64_t first_piece(const fmi_move_job *job, int64_t source) {
  return (source - job->staying_count) << (job->old.bits - job->piece_bits);
}

FM_ELEMENT_KERNEL(fmi_list_source_key, fmi_move_job, it, job) {
  job->source_keys[it.index] = it.index < job->staying_count
                                   ? job->old.keys[job->staying[it.index]]
                                   : FM_IN(int64_t, it, FMI_PIECE_KEY, first_piece(job, it.index));
}

FM_ELEMENT_KERNEL(fmi_move_mask, fmi_move_job, it, job) {
  const int64_t words = job->old.words, block = it.index / words, word = it.index % words;
  uint32_t active = 0;
  if (block > 0) {
    const int64_t source = job->sources[block - 1];
    active = source < job->staying_count
                 ? job->old.own[job->staying[source] * words + word]
                 : FM_IN1(uint32_t, it, FMI_PIECE_MASK, first_piece(job, source), word);
  }
  ((uint32_t *)job->next.own)[it.index] = active;
  ((uint32_t *)job->next.present)[it.index] = active;
  if (it.index == 0) *(int64_t *)job->next.keys = -1;
}

/* Copies between an element of a store, and a cell of the pieces, counted over all of them. Within
 * a piece, one component follows another. */
FM_INLINE void copy_with_piece(const fmi_move_job *job, const fm_slot *store, int64_t element,
                               const fm_slot *pieces, int64_t cell, bool packs) {
  const int64_t piece = cell >> job->piece_bits, piece_cells = INT64_C(1) << job->piece_bits;
  int64_t place = cell & (piece_cells - 1);
  for (int32_t row = 0; row < store->rows; row++)
    for (int32_t column = 0; column < store->columns; column++) {
      void *stored = fmi_scalar_at(store, element, row, column);
      void *packed = fmi_scalar_at(pieces, piece, place, 0);
      fmi_combine_into(FM_OP_REPLACE, store->type, packs ? packed : stored,
                       packs ? stored : packed);
      place += piece_cells;
    }
}

FM_ELEMENT_KERNEL(fmi_pack_cell, fmi_move_job, it, job) {
  const int bits = job->old.bits;
  const int64_t element = job->leaving[it.index >> bits] << bits | (it.index & ((1 << bits) - 1));
  copy_with_piece(job, fm_element_slot(it, OLD), element, fm_element_slot(it, PIECES), it.index,
                  true);
}

FM_ELEMENT_KERNEL(fmi_move_cell, fmi_move_job, it, job) {
  const fm_slot *old = fm_element_slot(it, OLD), *next = fm_element_slot(it, NEXT);
  const int bits = job->old.bits;
  const int64_t cell = it.index & ((1 << bits) - 1);
  if (!fm_sparse_mask_has(&job->next, job->next.own, it.index)) {
    fmi_copy_element(next, it.index, old, 0);
    return;
  }
  const int64_t source = job->sources[(it.index >> bits) - 1];
  const int64_t arrival = source - job->staying_count;
  if (arrival < 0)
    fmi_copy_element(next, it.index, old, job->staying[source] << bits | cell);
  else
    copy_with_piece(job, next, it.index, fm_element_slot(it, PIECES), arrival << bits | cell,
                    false);
}
