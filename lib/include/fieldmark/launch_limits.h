/* The limits of every write-once kernel. */
#ifndef FIELDMARK_LAUNCH_LIMITS_H
#define FIELDMARK_LAUNCH_LIMITS_H

#include <fieldmark/api.h>

#define FM_MAX_SLOTS 32
#define FM_MAX_TABLES 6
#define FM_MAX_ARGS_BYTES 1024

/* Of one declared slot. */
#define FM_MAX_COMPONENTS 64

#endif
