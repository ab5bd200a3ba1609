/* Sorts timed cases into contests: those that solve one problem on one number of ranks, and differ
 * only in some choices. It finds each contest's winner, and how the winners scale. */
#ifndef FMB_SWEEP_H
#define FMB_SWEEP_H

#include "results/stored.h"

typedef struct fmb_contest {
  int ranks;
  const fmb_stored_case *
      *cases; /* fastest first: those that can win, the others with a time, the rest */
  int count;
  int entrants;      /* how many can win */
  double efficiency; /* of the winner against the baseline's; 0 if there is none */
} fmb_contest;

typedef struct fmb_problem {
  char *name; /* a case's, without the choices */
  bool is_weak;
  int cases; /* in all; on one rank, the contest holds only the first of the transports */
  fmb_contest *contests; /* by rising ranks */
  int count;
  const fmb_contest *baseline; /* the first with a winner, or NULL */
} fmb_problem;

typedef struct fmb_sweep {
  fmb_problem *problems; /* in the order of their first cases */
  int count;
} fmb_sweep;

/* The axes that say how a problem is cut up and exchanged, up to a NULL. */
extern const char *const fmb_decomposition_axes[];

/* The distributed cases, with those axes as the choices. A problem spans all its rank counts. */
fmb_sweep fmb_sweep_of_decompositions(const fmb_stored *stored);

/* The cases that have an axis, with that as the only choice. A problem has one contest. */
fmb_sweep fmb_sweep_of_axis(const fmb_stored *stored, const char *axis);

void fmb_sweep_clear(fmb_sweep *sweep);

/* Whether it is a case at all, and not a request that yielded none. */
bool fmb_is_case(const fmb_stored_case *c);

/* Whether it passed, with a GPU for each rank or on the host. */
bool fmb_can_win(const fmb_stored_case *c);

/* Whether the other case is not slower beyond the noise. */
bool fmb_is_tie(const fmb_stored_case *winner, const fmb_stored_case *other);

#endif
