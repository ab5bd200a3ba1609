#ifndef FMB_SUGGEST_H
#define FMB_SUGGEST_H

#include <fieldmark/status.h>

/* Fails with the nearest of the valid names, if one is near, and the list of them. */
fm_status fmb_unknown(const char *what, const char *given, const char *const *valid, int count);

#endif
