/* Lets one fresh process after another join MPI under a launcher that speaks PMI-1: MPICH's
 * mpiexec, and srun --mpi=pmi2.
 *
 * Such a launcher gives each rank one connection, in PMI_FD, and closes it at the first
 * MPI_Finalize. So this process keeps the connection, and passes each child's requests on. It holds
 * back their farewells, and gives each child's keys a name of their own, so that no run reads the
 * addresses of an earlier one. */
#ifndef FMB_PMI_RELAY_H
#define FMB_PMI_RELAY_H

#include <fieldmark/status.h>

#include <stdbool.h>

typedef struct fmb_relay {
  int launcher; /* its connection; -1 without such a launcher, and then these calls do nothing */
  int own_end, child_end;
  int run;
  bool is_joined; /* whether a child has begun, and has not said its farewell */
} fmb_relay;

fm_status fmb_relay_open(fmb_relay *relay);

/* Before a child is started: makes its connection, and names that in PMI_FD. */
fm_status fmb_relay_prepare(fmb_relay *relay);

/* Once it is started: serves it until it has finished with MPI, or has ended. If this fails, the
 * caller must end the child. */
fm_status fmb_relay_serve(fmb_relay *relay);

/* Unless `is_complete`, the launcher takes this rank to have failed, and ends the others. */
void fmb_relay_close(fmb_relay *relay, bool is_complete);

#endif
