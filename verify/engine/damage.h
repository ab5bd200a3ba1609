/* Ways to spoil one call of a right kernel, for the self-test. */
#ifndef FMV_DAMAGE_H
#define FMV_DAMAGE_H

#include "engine/trial.h"

typedef enum fmv_damage {
  FMV_WRONG_VALUE, /* one bit, or just past the bound */
  FMV_WRONG_HALF,  /* likewise, in an output of f16 or bf16 */
  FMV_UNWRITTEN,   /* the last element */
  FMV_GUARD_WRITE,
  FMV_CHANGED_INPUT,
  FMV_NAN,
  FMV_STALE_GHOST, /* while the kernel reads it, or after the kernel should have filled it */
  FMV_SKIPPED_STEP,
  FMV_IDLE, /* the call does nothing */

  /* The rest are for particles. */
  FMV_LOST_PARTICLE,
  FMV_DOUBLED_PARTICLE,
  FMV_MISPLACED_PARTICLE,  /* in another cell, out of order, or on another rank */
  FMV_HALF_MOVED_PARTICLE, /* two have each other's last entry */
  FMV_WRONG_CELL_LIST
} fmv_damage;

/* Whether a problem has an array that the damage would show in. */
bool fmv_damage_fits(const fm_problem *problem, fmv_damage damage);

/* The error if the arrays turn out to have no place for it, as one patch may have no ghost. */
#define FMV_NOWHERE_TO_PLANT "there is nowhere to plant the fault"

/* Runs a prepared trial with the damage, on the last rank that has room for it. Collective. */
fm_status fmv_damage_run(fmv_trial *trial, fmv_damage damage);

/* Parts of those two. The second also plants the other damage in particles that are reordered. */
bool fmv_damage_fits_particles(const fm_problem *problem, fmv_damage damage);
fm_status fmv_damage_particles(fmv_trial *trial, fmv_damage damage);

/* Writes just past a block. Local. */
fm_status fmv_damage_guard(const fmv_trial *trial, const fmv_block *block);

#endif
