/* Twins of the CUDA back end's scans, sorts and compaction. */
#include "kernels.h"

#include "backend/cuda/launchers.h"
#include "backend/host/host.h"

static bool run_scan(fms_task *task) {
  return fms_succeeds(fmi_host_scan(NULL, (const fmi_scan_job *)task->arguments));
}

cudaError_t fmi_cuda_scan(void *work, size_t *bytes, const fmi_scan_job *job, cudaStream_t stream) {
  *bytes = 0;
  fms_require_not_pageable(__func__, job->dst);
  fms_require_not_pageable(__func__, job->src);
  return work ? FMS_LAUNCH(__func__, stream, run_scan, *job) : cudaSuccess;
}

static bool run_sort(fms_task *task) {
  return fms_succeeds(fmi_host_sort(NULL, (const fmi_sort_job *)task->arguments));
}

cudaError_t fmi_cuda_sort(void *work, size_t *bytes, const fmi_sort_job *job, cudaStream_t stream) {
  *bytes = 0;
  fms_require_not_pageable(__func__, job->keys);
  fms_require_not_pageable(__func__, job->sorted_keys);
  return work ? FMS_LAUNCH(__func__, stream, run_sort, *job) : cudaSuccess;
}

static bool run_count_flags(fms_task *task) {
  return fms_succeeds(fmi_host_count_flags(NULL, (const fmi_flag_job *)task->arguments));
}

cudaError_t fmi_cuda_count_flags(const fmi_flag_job *job, cudaStream_t stream) {
  fms_require_not_pageable(__func__, job->flags.data);
  return FMS_LAUNCH(__func__, stream, run_count_flags, *job);
}

static bool run_list_flags(fms_task *task) {
  return fms_succeeds(fmi_host_list_flags(NULL, (const fmi_flag_job *)task->arguments));
}

cudaError_t fmi_cuda_list_flags(const fmi_flag_job *job, cudaStream_t stream) {
  fms_require_not_pageable(__func__, job->indices.data);
  return FMS_LAUNCH(__func__, stream, run_list_flags, *job);
}

static bool run_bin(fms_task *task) {
  return fms_succeeds(fmi_host_bin(NULL, (const fmi_bin_job *)task->arguments));
}

cudaError_t fmi_cuda_bin(const fmi_bin_job *job, cudaStream_t stream) {
  fms_require_not_pageable(__func__, job->positions.data);
  return FMS_LAUNCH(__func__, stream, run_bin, *job);
}
