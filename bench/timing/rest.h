/* Keeps a case's time from depending on the cases before it. */
#ifndef FMB_REST_H
#define FMB_REST_H

#include "machine/monitor.h"

/* Leaves the GPU idle until earlier work no longer holds it at its power cap. A GPU that does not
 * recover is not waited for again. */
void fmb_rest_gpu(const fmb_monitor *monitor);

#endif
