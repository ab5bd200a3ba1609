/* Shows a test each step by which files change on the disk, and lets it make one fail. */
#ifndef FMT_FILE_STEPS_H
#define FMT_FILE_STEPS_H

#include "fixture.h"

/* Called before each "fsync", "rename" and "unlink". The files are then as a kill at that point
 * would leave them. If it returns false, the step fails with EIO. */
typedef bool (*step_watcher)(const char *step);

/* NULL ends the watch. */
void watch_file_steps(step_watcher watcher);

/* Until the limit is lifted with RLIM_INFINITY, writing past that size fails, as on a full disk. */
void limit_file_size(unsigned long bytes);

#endif
