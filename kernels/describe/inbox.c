#include "describe/inbox.h"

#include <math.h>
#include <stdlib.h>

void fmk_inbox_add(fmk_inbox *inbox, int sender, double bytes) {
  if (sender == inbox->rank || bytes == 0) return;
  if (inbox->bytes[sender] == 0) inbox->senders[inbox->sender_count++] = sender;
  inbox->bytes[sender] += bytes;
}

static void empty(fmk_inbox *inbox) {
  fm_survey *survey = inbox->survey;
  double total = 0;
  for (int k = 0; k < inbox->sender_count; k++) {
    double *bytes = &inbox->bytes[inbox->senders[k]];
    survey->largest_message_bytes = fmax(survey->largest_message_bytes, *bytes);
    total += *bytes;
    *bytes = 0;
  }
  survey->message_bytes = fmax(survey->message_bytes, total);
  if (inbox->sender_count > survey->neighbours) survey->neighbours = inbox->sender_count;
  inbox->sender_count = 0;
}

fm_status fmk_survey_ranks(const fm_case *c, fm_survey *survey,
                           fm_status (*visit)(void *user, fmk_inbox *inbox), void *user) {
  const size_t ranks = (size_t)fm_case_count(c, "ranks");
  fmk_inbox inbox = {.survey = survey,
                     .bytes = calloc(ranks, sizeof *inbox.bytes),
                     .senders = calloc(ranks, sizeof *inbox.senders)};
  fm_status status =
      inbox.bytes && inbox.senders ? FM_OK : FM_FAIL(FM_ERROR_MEMORY, "out of host memory");
  for (int rank = survey->first_rank; status == FM_OK && rank < survey->end_rank; rank++) {
    inbox.rank = rank;
    status = visit(user, &inbox);
    empty(&inbox);
  }
  free(inbox.bytes);
  free(inbox.senders);
  return status;
}
