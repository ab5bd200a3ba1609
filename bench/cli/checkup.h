/* Keeps the member `health` of a run's results up to date, from all ranks. The first two calls
 * are collective. */
#ifndef FMB_CHECKUP_H
#define FMB_CHECKUP_H

#include "machine/monitor.h"
#include "results/formats.h"

typedef struct fmb_checkup {
  fmb_observed *of_rank; /* as last gathered; NULL until the first reading */
  fmb_health *earlier;   /* by rank: what a resumed file holds; only on rank 0 */
  bool is_complete;      /* whether everything has been read since the last case */
} fmb_checkup;

/* Reads all that the cards tell, unless no case has run since that was last done. */
void fmb_checkup_complete(fmb_checkup *checkup, const fmb_machine *machine, fmb_results *results);

/* After each case. It reads only what is due. */
void fmb_checkup_refresh(fmb_checkup *checkup, const fmb_machine *machine, fmb_results *results);

/* On rank 0, before the first reading: takes in the member `health` of a resumed file. Returns
 * false if that is not as it was written. */
bool fmb_checkup_restore(fmb_checkup *checkup, const fmb_machine *machine, const json_t *list);

void fmb_checkup_clear(fmb_checkup *checkup);

#endif
