/* A reduction of an entry over all ranks of a grid, dense or sparse. Each rank reduces its own
 * cells, and then all reduce the same list of those totals, so that all get the same bits. */
#ifndef FMI_ALL_REDUCE_H
#define FMI_ALL_REDUCE_H

#include <fieldmark/grid.h>

typedef struct fmi_all_reduction {
  const char *who;
  fm_context *ctx;
  const fm_comm *comm;
  const fm_entry *entry; /* it may be NULL if the status is a failure */
  int entries[2];        /* the positions of the operands */
  fm_box box;
  fm_op op;

  /* Blocks. Writes this rank's total of one component, or with -1 of all, to a view on the host. */
  fm_status (*reduce_own)(void *user, int64_t component, const fm_view *total);
  void *user;
} fmi_all_reduction;

/* Collective, and blocks. `status` is the caller's so far. */
fm_status fmi_all_reduce(const fmi_all_reduction *r, fm_status status, const fm_view *result);

#endif
