/* The parts of a case's name. Each text is for the caller to free. */
#ifndef FMB_NAMES_H
#define FMB_NAMES_H

#include "alloc.h"

#include <stdbool.h>

/* The value of an axis; NULL if it has none. */
char *fmb_name_value(const char *name, const char *axis);

char *fmb_name_without(const char *name, const char *axis);

/* "kernel axis=value ..." */
char *fmb_name_for_people(const char *name);

/* Adds each name of a table as people read it: its kernel, and the axes that tell it from the
 * others. The names must be fieldmark's own. */
void fmb_names_shorten(const char *const *names, int count, fmb_texts *shortened);

/* An axis as a number; 0 if it has none. */
double fmb_name_count(const char *name, const char *axis);

/* Whether a name starts with this, such as "machine." or "stream.copy/". */
bool fmb_name_is(const char *name, const char *start);

#endif
