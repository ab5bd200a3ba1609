/* Which files of a side hold which cases. A folder may hold repeated runs, shards and several
 * suites, so a file that lacks a case is no fault in itself. */
#ifndef FMB_COVERAGE_H
#define FMB_COVERAGE_H

#include "results/stored.h"

/* It starts zeroed. */
typedef struct fmb_coverage {
  json_t *shards; /* for each selection that was split: its count of parts, and those seen */
  json_t *lists;  /* for each selection and shard: the names of the cases in each of its files */
} fmb_coverage;

void fmb_coverage_add(fmb_coverage *coverage, const fmb_stored *file);
void fmb_coverage_clear(fmb_coverage *coverage);

/* An object, to be released, with a key for each case that fewer files of its selection hold than
 * hold a case beside it. Among repeated runs, that is a case that one of them lacks. */
json_t *fmb_coverage_gaps(const fmb_coverage *coverage);

/* If there are several shards of a selection but not all: "3 of 4 shards", to be freed. Otherwise
 * NULL, since one shard alone is compared on purpose. */
char *fmb_coverage_lacking_shards(const fmb_coverage *coverage);

/* "2/4" if that is the only shard of a selection that has several; otherwise NULL. */
const char *fmb_coverage_lone_shard(const fmb_coverage *coverage);

#endif
