/* What a plan needs for time steps: the exchanges of its ghosts, and how many steps to fuse. */
#ifndef FMI_STEPS_H
#define FMI_STEPS_H

#include "grid/faces.h"
#include "launch/plan.h"

/* How the grid lies along z, y and x, on all ranks. */
typedef struct fmi_axes {
  bool wraps[3];        /* the frames read across the period themselves */
  bool is_exchanged[3]; /* the kernel reads ghosts that mirror cells */
} fmi_axes;

static inline bool fmi_axes_are_exchanged(const fmi_axes *axes) {
  return axes->is_exchanged[0] || axes->is_exchanged[1] || axes->is_exchanged[2];
}

/* With `fuse` 0, turns of fused and of single steps alternate, and are timed. */
typedef struct fmi_fusion {
  int most;           /* steps in a pass */
  int least;          /* that are worth a fused pass */
  const char *reason; /* for single steps */
  int turns_left;
  int64_t nanoseconds[2]; /* the best of `most` steps: single, and fused */
} fmi_fusion;

typedef struct fmi_gets {
  fm_exchange *at[FM_MAX_SLOTS];
  int count;
} fmi_gets;

/* The ghosts in one of the two orders of the entries. */
typedef struct fmi_step_ghosts {
  fmi_gets before_pass[2]; /* of the inputs that change: for a single step, and for fused ones */
  fmi_faces before_call;
} fmi_step_ghosts;

typedef struct fmi_stepper {
  fmi_axes axes;
  fmi_fusion fusion;
  fmi_step_ghosts ghosts[2]; /* by `is_swapped` */
  fmi_gets constants;        /* of the other inputs, before each call */
  bool has_ghosts;           /* whether those are planned */
  uint64_t sparse_versions;  /* that they were planned for */
} fmi_stepper;

void fmi_stepper_destroy(fm_plan *plan);

/* The calls below are collective, but for the last. `launch` is the plan's, bound and checked. */

fm_status fmi_axes_find(const fm_plan *plan, const fmi_launch *launch, fmi_axes *axes);

/* Plans the stepper's ghosts, unless they are up to date. */
fm_status fmi_step_ghosts_renew(const fm_plan *plan, const fmi_launch *launch);
void fmi_step_ghosts_clear(const fm_plan *plan);

fm_status fmi_fusion_plan(const fm_plan *plan, fmi_launch *launch, const fmi_axes *axes,
                          fmi_fusion *fusion);

/* Ends a timed turn, and after the last one decides. */
fm_status fmi_fusion_record(fmi_fusion *fusion, const fm_comm *comm, int64_t nanoseconds);

static inline bool fmi_fusion_turn_is_fused(const fmi_fusion *fusion) {
  return fusion->turns_left % 2 == 0;
}

/* "; 4 steps in a pass", and so on. */
void fmi_fusion_describe(const fmi_fusion *fusion, char *text, size_t size);

#endif
