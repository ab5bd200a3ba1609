#include "launch/total_kernels.h"

/* One element takes all the ranks, so that their order is fixed. */
FM_ELEMENT_KERNEL(fmi_combine_ranks, fmi_rank_totals, it, job) {
  (void)it;
  fm_scalar total = *job->totals;
  for (int64_t rank = 1; rank < job->ranks; rank++)
    total = fm_scalar_combine(job->op, job->type, total, job->totals[rank * job->pitch]);
  fm_scalar_store(job->result_type, job->result, fm_sum_type(job->type), total);
}
