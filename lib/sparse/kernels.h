/* The write-once kernels behind sparse grids. Unless a comment says otherwise, the slots are the
 * grid's entries. */
#ifndef FMI_SPARSE_KERNELS_H
#define FMI_SPARSE_KERNELS_H

#include <fieldmark/sparse_kernel.h>

/* Keys count blocks from two before the grid's first: its ghosts', and their neighbours'. */
enum { FMI_MARGIN = 2 };

/* Whether z, y or x wraps and fills its last block, so that a cell is its own periodic image. */
FM_INLINE bool fmi_is_seamless(const fm_sparse_view *view, int axis) {
  return view->wrap[axis] && fm_sparse_span(view, axis) == view->shape[axis];
}

/* Between an index in the grid's own axes, and an id. */
FM_INLINE int64_t fmi_sparse_id(const fm_sparse_view *view, const int64_t *index) {
  int32_t at[3] = {0, 0, 0};
  for (int axis = 0; axis < view->ndim; axis++) at[axis + 3 - view->ndim] = (int32_t)index[axis];
  return fm_sparse_key(view, at[0], at[1], at[2]) << view->bits |
         fm_sparse_cell_in_block(view, at[0], at[1], at[2]);
}

FM_INLINE void fmi_sparse_index(const fm_sparse_view *view, int64_t id, int64_t *index) {
  const int64_t key = id >> view->bits,
                place[] = {key / view->key_pitch[0], key % view->key_pitch[0] / view->key_pitch[1],
                           key % view->key_pitch[1]};
  for (int at = 3 - view->ndim; at < 3; at++)
    index[at + view->ndim - 3] = (place[at] - FMI_MARGIN) * (1 << view->shift[at]) +
                                 fm_sparse_place(view, (int32_t)(id & ((1 << view->bits) - 1)), at);
}

/* Keeps some of a list of keys. `places` is one longer than the list. The first two kernels set it
 * to 1 after each key that is kept; once it is scanned, the third writes those. */
typedef struct fmi_sieve {
  fm_sparse_view view;
  const int64_t *keys;
  int64_t *places, *kept;
} fmi_sieve;
FM_DECLARE_ELEMENT_KERNEL(fmi_sieve_repeats);
FM_DECLARE_ELEMENT_KERNEL(fmi_sieve_empty);
FM_DECLARE_ELEMENT_KERNEL(fmi_sieve_write);

/* numbers[k] gets the block of keys[k] in the view, or 0; or with `inverts`, that block's place
 * gets k.
 */
typedef struct fmi_block_search {
  fm_sparse_view view;
  const int64_t *keys;
  int32_t *numbers, inverts;
} fmi_block_search;
FM_DECLARE_ELEMENT_KERNEL(fmi_find_block);

/* For each block and each of its nine rows of neighbours. It takes the view. */
FM_DECLARE_ELEMENT_KERNEL(fmi_link_blocks);

/* Block b of the launch makes block to[b] from block old[b] and the buffer's block first +
 * added[b], if that is not negative. A list that is NULL stands for b, except that `old` stands for
 * to[b]. */
typedef struct fmi_merge {
  fm_sparse_view dst, src;
  const int32_t *to, *old, *added;
  const uint32_t *added_masks;
  int32_t first, has_added;
  fm_op op;
} fmi_merge;
/* For each sharer of each block. The slots are one entry of the new store, the old, and the buffer.
 */
FM_DECLARE_ELEMENT_KERNEL(fmi_merge_cells);
/* For each word of each block. */
FM_DECLARE_ELEMENT_KERNEL(fmi_merge_masks);
enum { FMI_MASK_WORDS = 4 }; /* that an item of it takes */

/* For each word of the masks. The first sets `doomed` to the cells in the box. */
typedef struct fmi_box_job {
  fm_sparse_job box;
  uint32_t *doomed;
  int64_t *counts; /* cells and blocks */
} fmi_box_job;
FM_DECLARE_ELEMENT_KERNEL(fmi_doom_box);
FM_DECLARE_ELEMENT_KERNEL(fmi_erase_cells);
/* For each block. */
FM_DECLARE_ELEMENT_KERNEL(fmi_count_cells);

/* For each block but the background. The first kernel adds to the hash, and sets `has_ghosts`. The
 * second sets `places`, as for a sieve, for the blocks at or beside those. Once that is scanned,
 * the third lists them before the others. */
typedef struct fmi_census_job {
  fm_sparse_view view;
  uint64_t *hash;
  int64_t *places;
  int32_t *has_ghosts, *blocks;
} fmi_census_job;
FM_DECLARE_ELEMENT_KERNEL(fmi_hash_block);
FM_DECLARE_ELEMENT_KERNEL(fmi_sieve_rim);
FM_DECLARE_ELEMENT_KERNEL(fmi_list_rim_first);

/* The slots are the entry, the points, the values, and any flags. */
FM_DECLARE_ELEMENT_KERNEL(fmi_look_up);

typedef struct fmi_tag_job {
  int32_t entry, most_sides;
} fmi_tag_job;
FM_DECLARE_SPARSE_KERNEL(fmi_tag_cell);

/* A direction is the signs of an offset, numbered like the blocks in a row of the table. A scalar
 * that may be read from anywhere has one more, which is in every set of directions. */
enum { FMI_ANY_DIRECTION = 27, FMI_ALL_DIRECTIONS = (2 << FMI_ANY_DIRECTION) - 1 };

/* The cells of a list from `first` on lie together in a message, one component after another. */
typedef struct fmi_cell_parcel {
  int64_t first, count;
  char *box[2];
  uint32_t directions; /* a bit for each from which the receiver may read them */
} fmi_cell_parcel;

/* The slots are the entries that are exchanged, the widest first. Without an op, each element is
 * packed. With one, element k takes the cells source[first_source[k]] and on of the messages, or
 * without those lists cell k. */
typedef struct fmi_cell_mail {
  const int64_t *elements, *first_source, *source;
  const fmi_cell_parcel *parcels;
  const uint8_t *directions; /* by scalar of a cell; it travels if its parcel has that one */
  int32_t parcel_count, side;
  fm_op op;
} fmi_cell_mail;
FM_DECLARE_ELEMENT_KERNEL(fmi_mail_cell);

#endif
