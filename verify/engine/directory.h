/* Finds the ranks that own parts of an array, while no rank knows more than its share. Each keeps
 * the directory of an even part of the positions: owners tell it what they have, and it forwards
 * what others send. This is a rendezvous, by MPI alone: the library's exchanges are under test.
 *
 * Both calls are collective. `status` is the caller's so far, which all ranks agree on. */
#ifndef FMV_DIRECTORY_H
#define FMV_DIRECTORY_H

#include "engine/share.h"
#include "engine/team.h"

/* An array, as one rank knows it. */
typedef struct fmv_ownership {
  const fmv_team *team;
  int64_t count; /* of the whole */
  fm_ref_ranges own;
} fmv_ownership;

/* A message about the positions [to, to + count). `from` counts along with them. */
typedef struct fmv_parcel {
  int64_t to, count, from;
  int sender, receiver;
} fmv_parcel;

typedef FMV_LIST(fmv_parcel) fmv_parcels;

/* Replaces this rank's parcels by those for the positions that it owns. They are cut where the
 * owner changes, and dropped where there is none. */
fm_status fmv_directory_route(const fmv_ownership *array, fm_status status, fmv_parcels *parcels);

/* Fills the `wanted` places of `target` from their owners' `source`, which may be the same array.
 */
fm_status fmv_directory_fetch(const fmv_ownership *array, fm_status status, int scalar_bytes,
                              const void *source, fm_ref_ranges wanted, void *target);

#endif
