/* One stored job while it is added to a survey: where each of its ranks sat. */
#ifndef FMB_JOB_H
#define FMB_JOB_H

#include "hardware/survey.h"

typedef struct fmb_job_rank {
  fmb_part *node, *cores, *gpu; /* the last may be NULL */
  int node_number, position;    /* within the job, and within its node */
  const json_t *seat;           /* its entry of rank_list */
  const json_t *card;           /* its GPU's entry of gpu_list; NULL in results of 0.1.0 */
} fmb_job_rank;

typedef struct fmb_job {
  fmb_survey *survey;
  const fmb_stored *stored;
  int file;
  fmb_job_rank *at;
  int ranks, nodes;
  fmb_part *whole; /* its node, or the group of its nodes */
} fmb_job;

/* Adds the job's file and its parts to the survey. Free `at` afterwards. */
fmb_job fmb_job_open(fmb_survey *survey, const fmb_stored *stored);

/* A GPU of a node, by its UUID. */
fmb_part *fmb_job_gpu(const fmb_job *job, fmb_part *node, const char *uuid);

/* The port through which a rank's messages leave its node. `end` is its GPU or its cores. */
fmb_part *fmb_job_port(const fmb_job *job, const fmb_job_rank *rank, const fmb_part *end);

/* Each of these adds one side of the job to the survey. */
void fmb_job_add_measurements(const fmb_job *job);
void fmb_job_add_health(const fmb_job *job);
void fmb_job_add_outcomes(const fmb_job *job);

#endif
