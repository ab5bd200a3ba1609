/* --shard I/N: one of N parts of a selection. The parts depend only on the cases' names, so every
 * machine and every order of the options gives the same ones. */
#ifndef FMB_SHARD_H
#define FMB_SHARD_H

#include "cli/expand.h"

typedef struct fmb_shard {
  int number, count; /* the first from 1; both 0 for the whole selection */
} fmb_shard;

/* NULL stands for the whole selection. */
fm_status fmb_shard_parse(const char *text, fmb_shard *shard);

/* Sets `is_elsewhere` of the cases that other shards have. With `by_group`, the cases of one
 * kernel, back end and impl stay together. */
void fmb_shard_mark(fmb_shard shard, bool by_group, fmb_selection *selection);

/* Drops those cases. What yields no case stays in the first shard alone. */
void fmb_shard_take(fmb_shard shard, fmb_selection *selection);

/* A digest of the cases' names, whatever their order. */
uint64_t fmb_selection_digest(const fmb_selection *selection);

#endif
