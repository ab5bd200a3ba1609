/* Whether the latest point of a series has all its shards. */
#ifndef FMB_HISTORY_SHARDS_H
#define FMB_HISTORY_SHARDS_H

#include "compare/history.h"

/* "shard 1/3" or "2 of 3 shards" if that is all that it has of a selection, to be freed; otherwise
 * NULL. `is_usual` is whether the series has only ever run that one shard. */
char *fmb_series_partial_shards(const fmb_series *series, bool *is_usual);

#endif
