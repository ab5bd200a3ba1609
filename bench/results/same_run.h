/* Whether two processes may write one file of results between them. */
#ifndef FMB_SAME_RUN_H
#define FMB_SAME_RUN_H

#include <fieldmark/status.h>

#include <jansson.h>

/* Refuses the context of a stored file unless its build, machine, selection, method and labels are
 * those of this process. The message names what differs. */
fm_status fmb_same_run_check(const char *path, const json_t *stored, const json_t *own);

#endif
