/* Adds up the messages that one rank after another receives, for a survey. */
#ifndef FMK_INBOX_H
#define FMK_INBOX_H

#include <fieldmark/sharing.h>

typedef struct fmk_inbox {
  fm_survey *survey;
  int rank;      /* that receives */
  double *bytes; /* by sender */
  int *senders;
  int sender_count;
} fmk_inbox;

/* Visits each rank that the survey asks about, and keeps the most that any has received. */
fm_status fmk_survey_ranks(const fm_case *c, fm_survey *survey,
                           fm_status (*visit)(void *user, fmk_inbox *inbox), void *user);

/* What a rank has itself is no message. */
void fmk_inbox_add(fmk_inbox *inbox, int sender, double bytes);

#endif
