/* What `compare` and `ab` share, and `fleet` in part. */
#ifndef FMB_VERDICT_H
#define FMB_VERDICT_H

#include "cli/session.h"
#include "compare/comparison.h"

/* Prints and stores a comparison, and sets the exit code by it. It fails if nothing could be
 * compared. */
fm_status fmb_verdict_give(fmb_session *session, fmb_comparison *comparison);

/* Stores this thread's error in place of the verdicts, so that no earlier ones stand for them. The
 * outputs must have been checked. It returns `status`, and keeps the message. */
fm_status fmb_verdict_withhold(const fmb_session *session, fm_status status);

#endif
