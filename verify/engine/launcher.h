/* What the launcher that started this process says of it, in the environment. */
#ifndef FMV_LAUNCHER_H
#define FMV_LAUNCHER_H

#include <fieldmark/status.h>

/* This process's rank by an MPI launcher's word, or -1 if none started it. */
int fmv_launched_rank(void);

/* For a process that is alone in its world. It fails if a launcher has started others beside it,
 * since each would then pass for the whole job. */
fm_status fmv_launcher_check_alone(void);

#endif
