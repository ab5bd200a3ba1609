/* Host memory for references and images. */
#ifndef FMV_HOST_MEMORY_H
#define FMV_HOST_MEMORY_H

#include <fieldmark/status.h>

/* Has the C library keep freed memory. Faulting it in again for every case would take longer than
 * checking the case, and would be timed in kernels that allocate. */
void fmv_host_memory_keep(void);

/* Uninitialised, and released with free. */
fm_status fmv_host_alloc(int64_t bytes, void **data);

double fmv_host_memory_available(void);

#endif
