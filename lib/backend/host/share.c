/* Shares blocks of work out among threads, each with work space of its own. */
#include "backend/host/host.h"

#include "core/list.h"

#include <omp.h>

fm_status fmi_host_share(int64_t bytes, uint32_t blocks, int64_t space_bytes, fmi_host_work *work,
                         const void *job) {
  const int threads = bytes > FMI_PARALLEL_BYTES ? omp_get_max_threads() : 1;
  const int64_t pitch = fmi_round_up(space_bytes, FMI_LINE) + FMI_LINE;
  char *spaces = fmi_calloc((size_t)threads, (size_t)pitch);
  if (!spaces) return FM_ERROR_MEMORY;
#pragma omp parallel num_threads(threads)
  {
    const int64_t own = omp_get_thread_num(), all = omp_get_num_threads();
    work(job, spaces + (-fmi_address(spaces) & (FMI_LINE - 1)) + pitch * own,
         (uint32_t)(blocks * own / all), (uint32_t)(blocks * (own + 1) / all));
    fmi_host_fence();
  }
  free(spaces);
  return FM_OK;
}
