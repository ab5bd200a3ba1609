/* The inside of a ghost plan. */
#ifndef FMI_GHOST_PLAN_H
#define FMI_GHOST_PLAN_H

#include <fieldmark/rows_exchange.h>

/* Rows in the order of the ranks at the other end, and how many each of those has. */
typedef struct fmi_rank_list {
  int64_t count, *rows, *of_rank;
} fmi_rank_list;

/* Narrows the search for a ghost. Row r falls in bucket r >> shift, and the ghosts of bucket b are
 * those from start[b] up to start[b + 1]. */
typedef struct fmi_ghost_buckets {
  int shift;
  int64_t count, *start;
} fmi_ghost_buckets;

struct fm_ghost_plan {
  fm_context *ctx;
  fm_ghost_plan_options options;
  int64_t *first;       /* by rank, and one more */
  fmi_rank_list ghosts; /* by global number */
  fmi_rank_list lent;   /* own rows that are ghosts somewhere, by local number */
  fmi_ghost_buckets buckets;
};

#endif
