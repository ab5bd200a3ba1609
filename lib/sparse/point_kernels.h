/* The write-once kernels for lists of a sparse grid's cells. Each runs for each point of a list,
 * and has no slots, unless a comment says otherwise. */
#ifndef FMI_POINT_KERNELS_H
#define FMI_POINT_KERNELS_H

#include "sparse/kernels.h"

#include <fieldmark/detail/box_search.h>

/* The value of the box that holds a cell. */
FM_INLINE int32_t fmi_box_of_id(const fm_sparse_view *view, const fm_box_node *boxes, int64_t id) {
  int64_t index[FM_MAX_GRID_DIMS] = {0, 0, 0};
  fmi_sparse_index(view, id, index);
  const int32_t cell[] = {(int32_t)index[0], (int32_t)index[1], (int32_t)index[2]};
  return fm_box_search(boxes, cell);
}

/* Each kernel's comment names the members that it uses beside the first two. */
typedef struct fmi_list_job {
  fm_sparse_view view;
  int64_t *ids;
  int64_t count;
  int64_t *numbers;
  uint8_t *flags;
  uint32_t *doomed;
  int32_t *ranks;
  const fm_box_node *owners;
  fm_op op;
} fmi_list_job;

/* Sets the ids from the indices in the slot. The least of point * FM_MAX_GRID_DIMS + axis, for
 * the indices outside the grid, goes to `*numbers`. */
FM_DECLARE_ELEMENT_KERNEL(fmi_identify_point);

/* For each element of the store, and without ids: sets the `flags` of active cells. */
FM_DECLARE_ELEMENT_KERNEL(fmi_flag_active);

/* Turns elements of the store into ids. */
FM_DECLARE_ELEMENT_KERNEL(fmi_identify_element);

/* Sets `ranks` from `owners`. */
FM_DECLARE_ELEMENT_KERNEL(fmi_find_owner);

/* Sets the bits of the points in `doomed`, which is a mask like the grid's. */
FM_DECLARE_ELEMENT_KERNEL(fmi_doom_point);

/* The rest of these take sorted ids. The first sets the `flags` of the first point of each block.
 * The second runs for each of those, and turns their `numbers` into keys. */
FM_DECLARE_ELEMENT_KERNEL(fmi_flag_first_in_block);
FM_DECLARE_ELEMENT_KERNEL(fmi_key_of_point);

/* Both take the `count` of the list, whose blocks the store has. The first merges one entry by
 * `op`. Its slots are that entry of the store and of the list, or without the second it merges the
 * background. The other then sets the masks. */
FM_DECLARE_ELEMENT_KERNEL(fmi_merge_point);
FM_DECLARE_ELEMENT_KERNEL(fmi_activate_point);

/* A position counts the cells of the whole grid in C order. The first kernel turns ids into those.
 * The second sets `ranks` to how many of `count` ascending `numbers` are at most each position. The
 * third writes their indices to `numbers`. */
FM_DECLARE_ELEMENT_KERNEL(fmi_position_of_id);
FM_DECLARE_ELEMENT_KERNEL(fmi_rank_of_position);
FM_DECLARE_ELEMENT_KERNEL(fmi_index_of_position);

/* A box of a mask or a dense grid. The cells of a list of those are numbered one box after
 * another, in C order. */
typedef struct fmi_dense_box {
  int64_t first_number, first_element;
  int64_t begin[FM_MAX_GRID_DIMS], extent[FM_MAX_GRID_DIMS], pitch[FM_MAX_GRID_DIMS];
} fmi_dense_box;

typedef struct fmi_dense_job {
  fm_sparse_view view;
  const fmi_dense_box *boxes;
  const fm_box_node *search; /* its values are places in `boxes` */
  int64_t *ids, *elements;
  uint8_t *flags;
  int32_t box_count;
  bool is_first, compares;
} fmi_dense_job;

/* Turns numbers into `ids`, and sets their `elements` unless that is NULL. */
FM_DECLARE_ELEMENT_KERNEL(fmi_identify_dense_cell);

/* Turns `ids` into elements, by `search`. */
FM_DECLARE_ELEMENT_KERNEL(fmi_locate_dense_cell);

/* For each number. The slots are one entry of the dense grid and of the sparse one. The first
 * kernel writes the background. The second sets the `flags` of cells that are not zero, or if it
 * `compares` not the background; if it `is_first`, it clears the others. */
FM_DECLARE_ELEMENT_KERNEL(fmi_blank_dense_cell);
FM_DECLARE_ELEMENT_KERNEL(fmi_flag_dense_cell);

/* The slots are one entry of the dense grid and of the list, whose `ids` are elements. */
FM_DECLARE_ELEMENT_KERNEL(fmi_write_dense_cell);

#endif
