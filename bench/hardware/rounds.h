/* Chooses rounds of messages. In a round, rank r swaps with rank r xor `partner`, so the pairs are
 * disjoint and all run at once. All pairs of n ranks take about n rounds; a few find any bad GPU,
 * port or node. */
#ifndef FMB_ROUNDS_H
#define FMB_ROUNDS_H

#include <stdbool.h>

enum { FMB_MOST_ROUNDS = 64, FMB_MOST_COVERED_RANKS = 16384 };

typedef struct fmb_rounds {
  int partner[FMB_MOST_ROUNDS], count;
} fmb_rounds;

/* Rounds in which every rank meets some ranks of its own node, and some on different other nodes.
 * `node` has a number for each rank's node. */
fmb_rounds fmb_rounds_to_cover(const int *node, int ranks);

/* What the rounds so far have shown of a rank's links within its node, [0], and beyond it, [1]. */
typedef struct fmb_link_record {
  bool has_slow[2], has_fast[2];
} fmb_link_record;

/* Further rounds in which each rank that has a slow link meets good partners, if it has met too few
 * of those. `is_done` tells for each partner below twice the ranks whether its round has run. */
fmb_rounds fmb_rounds_to_retest(const int *node, int ranks, const fmb_link_record *records,
                                const bool *is_done);

#endif
