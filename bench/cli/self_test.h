/* verify --self-test: chooses the case that each fault is planted in. */
#ifndef FMB_SELF_TEST_H
#define FMB_SELF_TEST_H

#include "cli/session.h"

/* Plants each fault once among these cases, if any has a place for it, and keeps the results. */
fm_status fmb_self_test(fmb_session *session, const fmb_item *first, const fmb_item *end);

#endif
