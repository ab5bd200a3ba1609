/* Sums of halves. MPI has no such type, and NCCL rounds to a half after every rank. So the halves
 * travel as they are: each rank is sent one share of every rank's, adds those up, and for an
 * all-reduce gives its sums to all. That moves as many bytes as a ring does. */
#ifndef FMI_HALF_SUM_H
#define FMI_HALF_SUM_H

#include <fieldmark/collective.h>
#include <fieldmark/element.h>

typedef struct fmi_share_sum {
  uint16_t *sums;
  const uint16_t *shares; /* one from each rank, in their order */
  int64_t share_scalars;
  int32_t ranks;
  fm_type type;
} fmi_share_sum;

/* Over the scalars of a share. */
FM_DECLARE_ELEMENT_KERNEL(fmi_add_shares);

typedef struct fmi_half_sum {
  fm_collective *deal, *gather; /* an all-to-all, and for an all-reduce an all-gather */
  void *shares;
  void *sums;   /* of an all-reduce */
  void *padded; /* the whole piece of an all-reduce, if the ranks do not divide it */
} fmi_half_sum;

/* Collective, and `close` follows a failed opening too. */
FM_EXTERN fm_status fmi_half_sum_open(fm_collective *plan, fm_transport asked, fm_transport wish);
FM_EXTERN fm_status fmi_half_sum_run(const fm_collective *plan, void *dst, const void *src);
FM_EXTERN void fmi_half_sum_close(fm_collective *plan);

#endif
