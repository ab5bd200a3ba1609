/* Tells builds apart, even two of one commit with different uncommitted changes. */
#ifndef FMB_BUILD_ID_H
#define FMB_BUILD_ID_H

#include <stdint.h>

/* A digest of the program and of the shared libraries that were loaded with it. */
uint64_t fmb_build_id(void);

#endif
