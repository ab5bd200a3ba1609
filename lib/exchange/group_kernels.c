#include "exchange/group_kernels.h"

FM_ELEMENT_KERNEL(fmi_flag_group_start, fmi_group_job, it, job) {
  const int64_t k = it.index;
  job->flags[k] = k == 0 || k == job->count || job->sorted[k] != job->sorted[k - 1];
}
