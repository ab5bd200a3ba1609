/* Faults that are planted in a trial's calls to show that the checks can fail. */
#ifndef FMV_FAULTS_H
#define FMV_FAULTS_H

#include "engine/calls.h"
#include "engine/damage.h"

typedef struct fmv_fault {
  const char *name;
  fmv_damage damage;
  fmv_call call; /* the one that it is done in */
} fmv_fault;

/* A zeroed one ends the list. */
extern const fmv_fault fmv_faults[];

/* Whether a problem has somewhere to plant the fault. */
bool fmv_fault_fits(const fm_problem *problem, const fmv_fault *fault);

/* Calls the kernel as verify and bench do, with the fault. The outcome passes if a check catches
 * it, and its reason then says how. It passes without a reason if the fault turns out to be none,
 * as keeping old outputs is none where new inputs give the same. */
fmv_outcome fmv_fault_try(fmv_trial *trial, uint64_t seed, const fmv_fault *fault);

#endif
