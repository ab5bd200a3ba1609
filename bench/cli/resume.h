/* --resume: goes on with the run in the --out file. Only rank 0 reads the file, and only its
 * results hold the earlier cases, so all these calls but the last are collective. */
#ifndef FMB_RESUME_H
#define FMB_RESUME_H

#include "cli/session.h"

/* Under --resume, takes over the results in the file, or refuses it. The session's results must
 * have their context, and no case yet. */
fm_status fmb_resume(fmb_session *session);

/* Whether an earlier process finished the case of this name. */
bool fmb_resume_holds(const fmb_session *session, const char *name);

/* Drops such cases from the selection. */
void fmb_resume_drop_held(fmb_session *session);

/* Whether the run has ended during this case so often that it is not to be tried again. If so, it
 * makes the outcome a failure. */
bool fmb_resume_gives_up(const fmb_session *session, const char *name, fmv_outcome *outcome);

/* Names each case during which the run ended, and which then did not fail. */
void fmb_resume_print_interruptions(const fmb_session *session);

#endif
