/* The write-once kernels behind ghost particles. */
#ifndef FMI_GHOST_KERNELS_H
#define FMI_GHOST_KERNELS_H

#include <fieldmark/element.h>

/* The cells at this rank's end of a ghost region: the sources that it sends, or the ghost cells
 * that it fills. In C order, they are the cells of a list from `first` on. */
typedef struct fmi_ghost_box {
  int64_t first, element, pitch[3], extent[3];
  double shift[3]; /* from a source's position to its ghost's */
} fmi_ghost_box;

/* One such list. Its k-th cell has counts[k] particles, which are the items of a run from firsts[k]
 * on. `starts` are the cell lists that they are taken from, or put into. */
typedef struct fmi_ghost_job {
  const fmi_ghost_box *boxes;
  int64_t box_count, cells;
  int32_t *counts, *starts;
  int64_t *firsts, *elements; /* the second is by item */
  fm_slot positions;
} fmi_ghost_job;

/* For each cell. The first reads its count from `starts`. The second writes that after its start,
 * for a scan to follow. */
FM_DECLARE_ELEMENT_KERNEL(fmi_count_ghost_cell);
FM_DECLARE_ELEMENT_KERNEL(fmi_spread_ghost_count);

/* For each item. The first sets its element, and the second shifts that element's position. */
FM_DECLARE_ELEMENT_KERNEL(fmi_list_ghost);
FM_DECLARE_ELEMENT_KERNEL(fmi_shift_ghost);

typedef struct fmi_range_job {
  const int32_t *starts, *ghost_starts;
  int32_t *begin, *end;
} fmi_range_job;

/* For each element of a grid's storage. It sets the range of its ghosts, or else of its own. */
FM_DECLARE_ELEMENT_KERNEL(fmi_merge_cell_range);

#endif
