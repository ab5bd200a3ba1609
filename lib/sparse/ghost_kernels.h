/* The write-once kernels that find a sparse grid's ghosts. None has slots. Axes are z, y and x. */
#ifndef FMI_GHOST_KERNELS_H
#define FMI_GHOST_KERNELS_H

#include "sparse/kernels.h"

#include <fieldmark/detail/box_search.h>

/* What becomes of the active cells in one box. Boxes with the same rank and shift form a group, in
 * which a cell is lent once, even if several patches of that rank want it. */
typedef struct fmi_lent_box {
  int32_t rank, shift[3]; /* the borrower, and from a cell to its ghost */
  int32_t group;
  uint32_t directions; /* as in fmi_cell_parcel */
} fmi_lent_box;

/* Loans with one key travel together. It is the borrower, above the bits of the directions. */
enum { FMI_DIRECTION_BITS = FMI_ANY_DIRECTION + 1 };

typedef struct fmi_loan_job {
  fm_sparse_view view;
  const fm_box_node *search; /* its values are places in `boxes` */
  const fmi_lent_box *boxes;
  uint8_t *flags;
  const int32_t *blocks;
  int64_t *starts;
  int64_t *cells, *ghosts, *keys; /* the first two are ids */
  int32_t *ranks;
} fmi_loan_job;

/* For each block: sets the `flags` of those that meet a box. */
FM_DECLARE_ELEMENT_KERNEL(fmi_flag_lending_block);

/* For each word of the masks of those `blocks`. The first sets `starts` to the number of its loans.
 * Once that is scanned, the second writes them. */
FM_DECLARE_ELEMENT_KERNEL(fmi_count_loans);
FM_DECLARE_ELEMENT_KERNEL(fmi_write_loans);

typedef struct fmi_ghost_news {
  int32_t lacks_blocks, has_changed;
} fmi_ghost_news;

typedef struct fmi_ghost_job {
  fm_sparse_view view;
  const int64_t *ids; /* of ghosts, no two are the same */
  int64_t *numbers;
  uint32_t *wanted, *doomed; /* masks like the grid's */
  fmi_ghost_news *news;
} fmi_ghost_job;

/* For each id. The first sets `numbers` to its element, and the second to its block's key. The
 * third follows the first, and adds the element to `wanted`, or notes that its block is absent. */
FM_DECLARE_ELEMENT_KERNEL(fmi_locate_cell);
FM_DECLARE_ELEMENT_KERNEL(fmi_key_of_cell);
FM_DECLARE_ELEMENT_KERNEL(fmi_want_ghost);

/* For each word of the masks. The first dooms the ghosts that are not wanted, and notes whether
 * anything changes. The second makes the wanted ones present. */
FM_DECLARE_ELEMENT_KERNEL(fmi_compare_ghosts);
FM_DECLARE_ELEMENT_KERNEL(fmi_admit_ghosts);

#endif
