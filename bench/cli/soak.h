/* What a soak has found so far, as its member of the file and as a table. */
#ifndef FMB_SOAK_H
#define FMB_SOAK_H

#include "cli/session.h"

enum { FMB_RUNS_A_ROUND = 3 };

typedef struct fmb_soak_run {
  double slowest, own; /* in seconds: over all ranks, and on this one */
} fmb_soak_run;

typedef struct fmb_soak_case {
  fmb_soak_run *runs; /* the right ones */
  int count, wrong;
  double useful_bytes, flops, trips; /* of a run */
  fmb_rank_time *rank_times;         /* over the last third of the runs; NULL without any */
} fmb_soak_case;

typedef struct fmb_soak_record {
  fmb_soak_case *cases; /* as in the selection */
  double seconds;
  int64_t bytes;
} fmb_soak_record;

/* Brings a case's `rank_times` up to date. Collective over all ranks. */
void fmb_soak_gather_times(const fmv_team *all, fmb_soak_case *c);

json_t *fmb_soak_json(const fmb_session *session, const fmb_soak_record *record);
void fmb_soak_print(const fmb_session *session, const fmb_soak_record *record);

#endif
