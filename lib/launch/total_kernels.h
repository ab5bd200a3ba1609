#ifndef FMI_TOTAL_KERNELS_H
#define FMI_TOTAL_KERNELS_H

#include <fieldmark/element.h>

/* One reduction's total on each rank, `pitch` scalars apart, and where the overall one goes. */
typedef struct fmi_rank_totals {
  const fm_scalar *totals;
  int64_t ranks, pitch;
  void *result;
  fm_op op;
  fm_type type, result_type;
} fmi_rank_totals;

FM_DECLARE_ELEMENT_KERNEL(fmi_combine_ranks);

#endif
