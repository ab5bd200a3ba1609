/* A way to end an exchange that is not collective, for an owner whose own end is not. What other
 * ranks may still have mapped stays with the fm_comm, until all have abandoned the exchange. */
#ifndef FMI_ABANDONED_H
#define FMI_ABANDONED_H

#include "exchange/exchange.h"

/* It starts zeroed. */
typedef struct fmi_abandoned {
  int64_t last_serial; /* of all exchanges that were routed over the fm_comm */
  fm_exchange *first;
} fmi_abandoned;

/* In place of fm_exchange_destroy, on all ranks, but at any time and in any order. It calls no MPI,
 * and needs the context no longer. No run has begun. NULL is allowed. */
void fmi_exchange_abandon(fm_exchange *exchange, const fm_comm *comm);

/* Collective. Frees what is left of the exchanges that all ranks have abandoned. Routing an
 * exchange and destroying the fm_comm both call it. */
fm_status fmi_abandoned_collect(const fm_comm *comm);

#endif
