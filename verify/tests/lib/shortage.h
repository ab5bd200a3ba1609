/* Fails one allocation of the library: from a context's allocator, or from the C library. */
#ifndef FMT_SHORTAGE_H
#define FMT_SHORTAGE_H

#include "fixture.h"

/* A context whose allocations are counted. Only one may exist at a time. */
fm_context *new_counted_context(void);
int64_t blocks_held(void);

/* Lets that many succeed first. Ending says whether one did fail. */
void begin_shortage(int64_t successes);
bool end_shortage(void);

/* Collective. Repeats an attempt with each number of successes on the last rank, until no
 * allocation fails, and returns that number. An attempt has a counted context of its own, on which
 * it must leave nothing. It begins and ends the shortage, and returns what ending it said. */
int64_t fail_each_allocation(bool (*attempt)(fm_context *counted, int64_t successes));

/* While this is set, the counted context's allocator gives nothing. */
void refuse_blocks(bool refuses);

#endif
