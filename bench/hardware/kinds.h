/* Which measurements should be alike. Parts differ by design in their model, in the path between
 * them, and in how many share that path at one time. A kind is a list of such traits, for people to
 * read and for limits to name. */
#ifndef FMB_KINDS_H
#define FMB_KINDS_H

#include "hardware/job.h"

/* A case, with one value for each rank that took part. */
typedef struct fmb_round {
  const fmb_job *job;
  const char *name;
  int case_number;
  bool is_on_gpu, is_soak;
  fmb_unit unit;
  int count;
  struct fmb_round_entry {
    const fmb_job_rank *rank;
    double median, best;
  } * at;
} fmb_round;

/* Each adds a round's values to the figures of their kinds. The part that is measured is each
 * rank's own GPU or cores; the link to its GPU's peer; the link to its partner rank; or, with the
 * first entry's value, all the nodes of the round together. */
void fmb_round_add_to_own(const fmb_round *round);
void fmb_round_add_to_peers(const fmb_round *round);
void fmb_round_add_to_partners(const fmb_round *round);
void fmb_round_add_to_whole(const fmb_round *round);

/* For those four. */
typedef struct fmb_traits {
  char text[512];
} fmb_traits;

void fmb_traits_add(fmb_traits *traits, const char *format, ...) FM_PRINTF(2);

/* The model of a rank's GPU, if the round is on GPUs, and that of its CPU. */
void fmb_traits_add_models(fmb_traits *traits, const fmb_round *round, const fmb_job_rank *rank);

/* The GPU or the cores on which a rank ran the round. */
fmb_part *fmb_round_end(const fmb_round *round, const fmb_job_rank *rank);

/* The case's name without `ranks` and one more axis, which may be NULL. Free it. */
char *fmb_round_figure_name(const fmb_round *round, const char *axis);

/* Where ranks share a part, it has several values in one round, and the slowest counts. */
void fmb_round_measure(const fmb_round *round, const fmb_figure *like, fmb_part *part,
                       const struct fmb_round_entry *entry);

#endif
