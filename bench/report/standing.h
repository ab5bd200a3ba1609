/* Whether what a file lacks, or got wrong, still counts against today's verdict. */
#ifndef FMB_STANDING_H
#define FMB_STANDING_H

#include "report/inputs.h"

typedef enum fmb_standing {
  FMB_STILL_FAILED,
  FMB_STILL_SKIPPED,
  FMB_ONCE_FAILED, /* and passed since on that machine, or was removed on purpose */
  FMB_ONCE_SKIPPED,
  FMB_OLD_BUILD_FAILED, /* in a folder of ab's */
  FMB_OLD_BUILD_SKIPPED,
  FMB_NEVER_RAN, /* another tool's case, which that tool has always skipped */
  FMB_STANDINGS
} fmb_standing;

/* Of a case of that file that did not pass. */
fmb_standing fmb_standing_of(const fmb_input *input, const fmb_stored_case *c,
                             const fmb_criteria *criteria);

/* It is not, in a history, for an earlier point or for a job that only ever runs one shard. */
bool fmb_lack_of_shards_is_open(const fmb_inputs *inputs, const fmb_run *run);

#endif
