/* The files of a report, sorted into runs. A run is one file, or the shards of one selection. Only
 * the runs that are shown in full stay in memory. */
#ifndef FMB_INPUTS_H
#define FMB_INPUTS_H

#include "compare/history.h"

/* What is remembered of each file that could be read. */
typedef struct fmb_input {
  int source;
  json_t *context;
  time_t time;
  fmb_origin origin;
  bool is_timed;
  int cases[FMV_SKIP + 1]; /* by verdict */
  bool has_hardware;       /* an evaluation, or a soak's counts of ECC errors */
  int shard;               /* from 1; 0 if it is none */
} fmb_input;

typedef struct fmb_run {
  fmb_input *inputs;
  int count;
  int shards; /* into which its selection was split; 0 if it was not */

  /* Only if it is shown in full: each file, and one that borrows from them all. */
  fmb_stored *files, whole;
} fmb_run;

typedef struct fmb_inputs {
  fmb_sources sources;
  fmb_run *runs;
  int count;
  fmb_history history;
} fmb_inputs;

/* Reads the files that `sources` has found. Clear the inputs even if these fail. */
fm_status fmb_inputs_read(fmb_inputs *inputs);

/* Loads the history, and the runs to show in full: all of a few, or else each machine's latest. */
fm_status fmb_inputs_choose(fmb_inputs *inputs, bool by_model);
void fmb_inputs_clear(fmb_inputs *inputs);

fm_status fmb_run_load(fmb_run *run, fmb_sources *sources);
void fmb_run_unload(fmb_run *run);

/* Whether two files are of one commit and hold different work, and so are no old and new one. */
bool fmb_are_suites_of_one_run(const fmb_stored *a, const fmb_stored *b);

#endif
