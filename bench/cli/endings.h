/* Ways in which a run can end early that must not pass for success. */
#ifndef FMB_ENDINGS_H
#define FMB_ENDINGS_H

#include <stdbool.h>

/* The variable in which a parent names a pipe. A process that has finished its command writes a
 * byte there as it exits. */
#define FMB_ENDING_FD "FIELDMARK_ENDING_FD"

/* While this is on, a call of exit is a finding, whatever its code. */
void fmb_endings_forbid_exit(bool is_forbidden);

/* Names the case under way, or NULL for none. Unless `seconds` is 0, the process ends if this is
 * not called again in that time. */
void fmb_endings_watch(const char *name, unsigned seconds);

#endif
