/* Host memory for references and images. */
#ifndef FMV_HOST_MEMORY_H
#define FMV_HOST_MEMORY_H

#include <fieldmark/status.h>

/* Has the C library keep freed memory. Faulting it in again for every case would take longer than
 * checking the case, and would be timed in kernels that allocate. */
void fmv_host_memory_keep(void);

/* Uninitialised, and released with free. */
fm_status fmv_host_alloc(int64_t bytes, void **data);

/* The least of what the system has free, and of what the process's control groups leave it.
 * If that is less than `wanted`, the memory that was kept is first given back. */
double fmv_host_memory_available(double wanted);

/* The second part of that, from the files under `root`, which is "" but in tests. */
double fmv_cgroup_memory_left(const char *root);

#endif
