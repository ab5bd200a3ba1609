/* Ways to spoil one call of a right kernel, for the self-test. */
#ifndef FMV_DAMAGE_H
#define FMV_DAMAGE_H

#include "engine/trial.h"

typedef enum fmv_damage {
  FMV_WRONG_VALUE, /* one bit, or just past the bound */
  FMV_UNWRITTEN,   /* the last element */
  FMV_GUARD_WRITE,
  FMV_CHANGED_INPUT,
  FMV_NAN,
  FMV_STALE_GHOST, /* while the kernel reads it, or after the kernel should have filled it */
  FMV_SKIPPED_STEP,
  FMV_IDLE /* the call does nothing */
} fmv_damage;

/* Whether a problem has an array that the damage would show in. */
bool fmv_damage_fits(const fm_problem *problem, fmv_damage damage);

/* The error if the arrays turn out to have no place for it, as one patch may have no ghost. */
#define FMV_NOWHERE_TO_PLANT "there is nowhere to plant the fault"

/* Runs a prepared trial with the damage, on the last rank that has room for it. Collective. */
fm_status fmv_damage_run(fmv_trial *trial, fmv_damage damage);

#endif
