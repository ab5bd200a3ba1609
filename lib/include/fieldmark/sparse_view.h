/* A view of the blocks that a sparse grid has on one rank. Pass it by value to code that runs where
 * the grid's context computes. It lasts until the set of blocks changes.
 *
 * Axes are z, y and x: the grid's last axis is x, and those it lacks come first. Blocks are aligned
 * to the grid's origin, and numbered from 1 in C order of their places. Cell c of block b, in C
 * order, is element b * 2^bits + c of the grid's storage, and bit c % 32 of word c / 32 in each of
 * the block's masks. Block 0 stands for all absent blocks. It, and every absent cell of a block,
 * holds the background.
 *
 * Along an axis that wraps, the blocks form a ring: the table links the last to the first, and an
 * index beyond either end is stored where fm_sparse_wrap says. */
#ifndef FIELDMARK_SPARSE_VIEW_H
#define FIELDMARK_SPARSE_VIEW_H

#include <fieldmark/api.h>

/* A block's row of the table has the numbers of the 3x3x3 blocks around it in C order, with 0 for
 * none, and then the index of its first cell. */
enum { FM_TABLE_SELF = 13, FM_TABLE_ORIGIN = 27, FM_TABLE_ROW = 32 };

typedef struct fm_sparse_view {
  const int64_t *keys; /* by block, ascending */
  const int32_t *table;
  const uint32_t *own;             /* the active cells of this rank */
  const uint32_t *present;         /* those, and its ghosts */
  int64_t key_pitch[2], first_key; /* of z and y, and of the block at the origin */
  int32_t slots, ndim;             /* the first counts the blocks, with block 0 */
  int32_t shift[3], bits,
      words; /* log2 of a block's edges and of its cells; and the words of a mask */
  int32_t shape[3];
  int16_t wrap[3]; /* the ghost width of an axis that wraps, and otherwise 0 */
  int16_t reserved;
} fm_sparse_view;

/* The cells of all blocks along z, y or x: the extent, rounded up to whole blocks. */
FM_INLINE int32_t fm_sparse_span(const fm_sparse_view *view, int axis) {
  const int32_t edge = 1 << view->shift[axis];
  return (view->shape[axis] + edge - 1) & -edge;
}

/* Where the index of a cell or a ghost is stored, along z, y or x. */
FM_INLINE int32_t fm_sparse_wrap(const fm_sparse_view *view, int axis, int32_t index) {
  if (!view->wrap[axis]) return index;
  const int32_t span = fm_sparse_span(view, axis);
  return index < 0 ? index + span : index >= span ? index - span : index;
}

FM_INLINE int64_t fm_sparse_key(const fm_sparse_view *view, int32_t z, int32_t y, int32_t x) {
  return view->first_key + (z >> view->shift[0]) * view->key_pitch[0] +
         (y >> view->shift[1]) * view->key_pitch[1] + (x >> view->shift[2]);
}

/* A cell's number within its block. */
FM_INLINE int32_t fm_sparse_cell_in_block(const fm_sparse_view *view, int32_t z, int32_t y,
                                          int32_t x) {
  const int32_t *s = view->shift;
  return (((z & ((1 << s[0]) - 1)) << s[1] | (y & ((1 << s[1]) - 1))) << s[2]) |
         (x & ((1 << s[2]) - 1));
}

/* The place of cell c within its block, along z, y or x. */
FM_INLINE int32_t fm_sparse_place(const fm_sparse_view *view, int32_t c, int axis) {
  const int32_t *s = view->shift;
  return axis == 0   ? c >> (s[1] + s[2])
         : axis == 1 ? c >> s[2] & ((1 << s[1]) - 1)
                     : c & ((1 << s[2]) - 1);
}

/* The last block whose key is at most `key`. */
FM_INLINE int32_t fm_sparse_block_before(const fm_sparse_view *view, int64_t key) {
  int32_t block = 0;
  for (int32_t left = view->slots; left > 1; left -= left / 2)
    if (view->keys[block + left / 2] <= key) block += left / 2;
  return block;
}

FM_INLINE bool fm_sparse_mask_has(const fm_sparse_view *view, const uint32_t *mask,
                                  int64_t element) {
  int64_t c = element & ((1 << view->bits) - 1);
  return mask[(element >> view->bits) * view->words + c / 32] >> (c & 31) & 1;
}

/* The element of an active cell or a ghost, by its index in the grid's own axes. For any other it
 * is 0, which reads as the background and must not be written. */
FM_INLINE int64_t fm_sparse_find(const fm_sparse_view *view, const int64_t *index) {
  int32_t at[3] = {0, 0, 0};
  for (int axis = 0; axis < 3; axis++) {
    if (axis + view->ndim < 3) continue;
    const int64_t i = index[axis + view->ndim - 3];
    const int64_t margin = view->wrap[axis] ? view->wrap[axis] : 1 << view->shift[axis];
    if (i < -margin || i >= view->shape[axis] + margin) return 0;
    at[axis] = fm_sparse_wrap(view, axis, (int32_t)i);
  }
  int64_t key = fm_sparse_key(view, at[0], at[1], at[2]), block = fm_sparse_block_before(view, key);
  int64_t element = block << view->bits | fm_sparse_cell_in_block(view, at[0], at[1], at[2]);
  return view->keys[block] == key && fm_sparse_mask_has(view, view->present, element) ? element : 0;
}

#endif
