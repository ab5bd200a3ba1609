/* Cases sorted into groups by a key, which is most often a name without some of its axes. */
#ifndef FMB_GROUPS_H
#define FMB_GROUPS_H

#include "results/stored.h"

typedef struct fmb_group {
  char *key;
  const fmb_stored_case **cases;
  int count;
} fmb_group;

/* It starts zeroed. */
typedef struct fmb_groups {
  fmb_group *at; /* in the order of their first cases */
  int count;
  json_t *positions; /* by key */
} fmb_groups;

/* Adds a case to the group of that key, and takes the key. */
void fmb_groups_add(fmb_groups *groups, char *key, const fmb_stored_case *c);
void fmb_groups_clear(fmb_groups *groups);

void fmb_group_add(fmb_group *group, const fmb_stored_case *c);

typedef double (*fmb_measure_of)(const fmb_stored_case *c);
void fmb_group_sort(const fmb_group *group, fmb_measure_of measure);

/* The short names of a group's cases, and of a file's. Other tools' names stay as they are. */
fmb_naming fmb_naming_of_cases(const fmb_group *group);
fmb_naming fmb_naming_of_file(const fmb_stored *stored);

#endif
