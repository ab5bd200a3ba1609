/* Does the jobs of one block on the GPU that holds it, which spares the host a pass over every
 * element and the link a copy of every input. A job's tables and held values are copied there.
 *
 * Any call may fail with FM_ERROR_MEMORY, and the host must then do the whole block. */
#ifndef FMV_REMOTE_H
#define FMV_REMOTE_H

#include "engine/job.h"
#include "engine/trial.h"

typedef struct fmv_mirror {
  const void *host; /* NULL for work space */
  void *device;
} fmv_mirror;

/* All but the trial starts zeroed. */
typedef struct fmv_remote {
  const fmv_trial *trial;
  FMV_LIST(fmv_mirror) mirrors;
  char *image;      /* of the block that is being compared */
  fmv_tally *tally; /* on the device */
  uint64_t queued;  /* elements to compare */
} fmv_remote;

/* Whether a block is on a GPU, and its boxes are few enough for a launch each. */
bool fmv_remote_suits(const fmv_trial *trial, const fmv_block *block);

/* `scalars` is how many the job's values have. */
fm_status fmv_remote_write(fmv_remote *remote, fmv_job job, int64_t scalars);

/* The first makes `image`, and the last waits for the tally of all jobs between. A byte of the
 * image that they leave unpainted counts as wrong, and so does an element that was not seen. */
fm_status fmv_remote_begin_comparing(fmv_remote *remote, const fmv_block *block);
fm_status fmv_remote_compare(fmv_remote *remote, fmv_job job, int64_t scalars);
fm_status fmv_remote_end_comparing(fmv_remote *remote, const fmv_block *block, fmv_tally *tally);

void fmv_remote_clear(fmv_remote *remote);

#endif
