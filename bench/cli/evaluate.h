/* Judges the hardware, for `bench`, `soak`, `fleet` and `report`. Only the rank that speaks does.
 */
#ifndef FMB_EVALUATE_H
#define FMB_EVALUATE_H

#include "cli/session.h"
#include "hardware/verdict.h"

/* In percent; 0 if speeds are not judged. */
double fmb_tolerance_of(const fmb_options *options);

/* Reads the files that the options name. Limits must suit the selection, if there is one. Clear the
 * standards even if this fails. */
fm_status fmb_standards_load(const fmb_session *session, fmb_standards *standards);
void fmb_standards_clear(fmb_standards *standards);

/* Loads the results so far as they would be stored, so that a run is judged just as its file is
 * later. Clear them afterwards. */
void fmb_session_stored(const fmb_session *session, fmb_stored *stored);

/* Prints the verdict on this run, adds it to the results, and sets the exit code by it. */
fm_status fmb_evaluate_run(fmb_session *session, const fmb_standards *standards);

#endif
