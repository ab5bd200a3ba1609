/* The names of implementations. All kernels of a program share one axis `impl`, so that a name
 * which only some of them have leaves the others out, and is no error. */
#ifndef FMK_IMPLS_H
#define FMK_IMPLS_H

#include <fieldmark/status.h>

/* Adds a kernel's names, which are joined by commas, to the known ones. */
fm_status fmk_impls_learn(const char *impls);

/* All of those, joined by commas. */
const char *fmk_impls_known(void);

/* The first of a kernel's names, once they are known. */
const char *fmk_impls_first(const char *impls);

bool fmk_impls_have(const char *impls, const char *name);

#endif
