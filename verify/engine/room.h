/* Foresees whether a case fits in memory. Running out of host memory kills a process, so that is
 * foreseen with room to spare. */
#ifndef FMV_ROOM_H
#define FMV_ROOM_H

#include "engine/trial.h"

/* Bytes on one rank. */
typedef struct fmv_needs {
  double host, device;
} fmv_needs;

/* What a case takes to run and to check, on a rank that has that fraction of each placed array. */
fmv_needs fmv_room_needs(const fm_case *c, const fm_problem *problem, double fraction);

/* Before anything is allocated: FM_ERROR_MEMORY, with the bytes, unless the case fits. */
fm_status fmv_room_require(fmv_trial *trial);

/* Once its arrays are in memory: whether this rank can take more, and still run and check it. */
bool fmv_room_is_left(const fmv_trial *trial, double host_bytes, double device_bytes);

#endif
