/* What the parts of `bench` share. */
#ifndef FMB_BENCH_H
#define FMB_BENCH_H

#include "cli/session.h"

/* An fmb_work. `trust` is an fmv_trust, or NULL. */
void fmb_time_case(fmb_session *session, fmv_trial *trial, fmb_result *result, void *trust);

/* Collective. It keeps the two copies' results, and writes what each rank adds, in bytes a second.
 */
fm_status fmb_measure_ceiling(fmb_session *session, fm_backend backend, double *of_rank);

double fmb_ceiling_of(const fmb_machine *machine, fm_backend backend, const double *of_rank,
                      fmb_crew crew);

#endif
