/* After a sweep of messages, has the ranks with slow links meet good partners, so that the verdict
 * can tell which end of a link is at fault. */
#ifndef FMB_RETEST_H
#define FMB_RETEST_H

#include "cli/session.h"

/* The selected messages among all ranks, one for each set of axes but `partner`. Their items point
 * into the selection. Free `at` afterwards. */
typedef struct fmb_messages {
  fmb_item *at;
  int count;
} fmb_messages;

fmb_messages fmb_messages_of(const fmb_session *session);

/* Collective. It adds the further cases to `cases`, which are none if no link is in doubt. */
fm_status fmb_choose_retests(const fmb_session *session, const fmb_messages *messages,
                             fmb_selection *cases);

#endif
