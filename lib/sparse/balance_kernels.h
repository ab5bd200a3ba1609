/* The write-once kernels for rebalancing. A block's place counts blocks along the grid's own axes.
 */
#ifndef FMI_BALANCE_KERNELS_H
#define FMI_BALANCE_KERNELS_H

#include "sparse/kernels.h"

#include <fieldmark/detail/box_search.h>

typedef struct fmi_place {
  int32_t at[FM_MAX_GRID_DIMS];
} fmi_place;

typedef struct fmi_place_box {
  int32_t begin[FM_MAX_GRID_DIMS], end[FM_MAX_GRID_DIMS];
} fmi_place_box;

/* Looks at the blocks whose places lie in `box`. */
typedef struct fmi_cut_job {
  fm_sparse_view view;
  fmi_place *places;
  fmi_place_box box, *bounds;
  int32_t step[FM_MAX_GRID_DIMS], first_bin[FM_MAX_GRID_DIMS];
  int64_t *bins;
} fmi_cut_job;

/* For each block: sets its place, which lies in no box if it has no active cell. */
FM_DECLARE_ELEMENT_KERNEL(fmi_place_block);

/* For each FMI_BLOCKS_IN_A_BOUND blocks: widens `*bounds` to hold them. */
FM_DECLARE_ELEMENT_KERNEL(fmi_bound_blocks);
enum { FMI_BLOCKS_IN_A_BOUND = 32 };

/* For each block: counts it in a histogram for each axis, whose bins are `step` places wide. */
FM_DECLARE_ELEMENT_KERNEL(fmi_bin_block);

/* A block travels as one element of a field, with its key, its mask and each entry's values. Only
 * one that is too large for that is cut into several pieces, of 2^piece_bits cells. */
enum { FMI_PIECE_KEY, FMI_PIECE_MASK, FMI_PIECE_VALUES };

typedef struct fmi_move_job {
  fm_sparse_view old, next;
  const fmi_place *places;
  const fm_box_node *owners;
  int32_t rank, piece_bits;
  uint8_t *stays, *leaves;          /* by old block */
  const int64_t *staying, *leaving; /* the old blocks with those flags */
  int64_t staying_count;
  int32_t *piece_ranks;

  /* The sources of the next store are the staying blocks, and then those that have arrived. */
  int64_t *source_keys;
  const int64_t *sources; /* of its blocks, from 1 on */
} fmi_move_job;

/* For each old block: sets its two flags. */
FM_DECLARE_ELEMENT_KERNEL(fmi_judge_block);

/* The slots of these are the pieces' keys and masks. They run for each piece that leaves, to set
 * those and its rank; for each source, to list its key; and for each word of the next store's
 * masks, to set it. */
FM_DECLARE_ELEMENT_KERNEL(fmi_label_piece);
FM_DECLARE_ELEMENT_KERNEL(fmi_list_source_key);
FM_DECLARE_ELEMENT_KERNEL(fmi_move_mask);

/* The slots are one entry of the pieces, the old store, and for the second kernel the next. They
 * run for each cell of the leaving blocks, and of the next store. There, what was a ghost gets the
 * background. */
FM_DECLARE_ELEMENT_KERNEL(fmi_pack_cell);
FM_DECLARE_ELEMENT_KERNEL(fmi_move_cell);

#endif
