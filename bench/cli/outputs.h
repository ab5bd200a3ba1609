/* Checks the files that a command will write, before it starts on its work. */
#ifndef FMB_OUTPUTS_H
#define FMB_OUTPUTS_H

#include "cli/session.h"

/* Refuses an output that cannot be written, or that is also an input or another output. The outputs
 * are the files that the options name, and `more`, which may be NULL. */
fm_status fmb_outputs_check(const fmb_session *session, const fmb_texts *more);

#endif
