/* What a plan needs for time steps: the exchanges of its ghosts, how many steps to fuse, and the
 * graphs that replay its passes. */
#ifndef FMI_STEPS_H
#define FMI_STEPS_H

#include "grid/faces.h"
#include "launch/plan.h"

#define FMI_STEP "fm_plan_step"
#define FMI_STEP_BEFORE_CAPTURE "the steps must first be planned; take 0 steps before the capture"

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
  int turn_passes;        /* the full passes whose steps a turn takes */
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

/* Some steps in a row, as one graph holds them. */
typedef struct fmi_stretch {
  int steps;
  bool starts_swapped, ends_swapped;
  void *graph; /* NULL if it has only been seen */
} fmi_stretch;

enum { FMI_KEPT_STRETCHES = 8 };

typedef struct fmi_replay {
  fmi_stretch stretches[FMI_KEPT_STRETCHES]; /* the latest first */
  int count;
  bool is_stale;                /* whether what they ran on has moved */
  char args[FM_MAX_ARGS_BYTES]; /* that they ran with */
  const char *reason;           /* why the latest call replayed nothing, or NULL */
  char failure[160];            /* of a recording, after which none is tried again */
} fmi_replay;

typedef struct fmi_stepper {
  fmi_axes axes;
  fmi_fusion fusion;
  fmi_step_ghosts ghosts[2]; /* by `is_swapped` */
  fmi_gets constants;        /* of the other inputs, before each call */
  bool has_ghosts;           /* whether those are planned */
  uint64_t sparse_versions;  /* that they were planned for */

  bool is_prepared;
  fm_slot prepared_for[FM_MAX_SLOTS];
  int64_t elements;                         /* that a step takes, of each entry */
  fm_copy_plan *copy_back[2][FM_MAX_SLOTS]; /* of each successor, by the order to return to */
  fmi_replay replay;
} fmi_stepper;

/* One call of fm_plan_step. */
typedef struct fmi_step_call {
  fm_plan *plan;
  const void *args;
  bool is_swapped;
  bool is_captured;  /* by the caller */
  bool follows_pass; /* whether the last thing queued is the kernel of a pass */
  fmi_launch launch;
} fmi_step_call;

void fmi_stepper_destroy(fm_plan *plan);

/* The calls of this group are collective. `launch` is the plan's, bound and checked. */

fm_status fmi_axes_find(const fm_plan *plan, const fmi_launch *launch, fmi_axes *axes);

/* Plans the stepper's ghosts, unless they are up to date. */
fm_status fmi_step_ghosts_renew(const fm_plan *plan, const fmi_launch *launch, bool *are_new);
void fmi_step_ghosts_clear(const fm_plan *plan);

fm_status fmi_fusion_plan(const fm_plan *plan, fmi_launch *launch, const fmi_axes *axes,
                          fmi_fusion *fusion);

/* Ends a timed turn, and after the last one decides. */
fm_status fmi_fusion_record(fmi_fusion *fusion, const fm_comm *comm, int64_t nanoseconds);

/* Fills the ghosts that stay the same throughout a call. */
fm_status fmi_passes_begin(fmi_step_call *call);

/* A pass takes one step, or several fused. `partials` gets those of its reductions. */
fm_status fmi_pass_take(fmi_step_call *call, int steps, fmi_partials *partials);

/* Takes steps in passes of `most`, and drops their reductions. What is left at the end is fused if
 * it is at least `least` steps. */
typedef struct fmi_passes {
  fmi_step_call *call;
  int steps, most, least;
} fmi_passes;

fm_status fmi_passes_take(fmi_passes passes);

/* Takes steps and drops their reductions. It times the turns that are left, and replays graphs
 * where it can. */
fm_status fmi_replay_steps(fmi_step_call *call, int64_t steps);

/* The rest are not collective. */

/* Gives the plan all that any pass needs, so that none allocates or waits. */
fm_status fmi_passes_prepare(fmi_step_call *call);

/* Why a graph cannot hold the passes' exchanges, or NULL. All ranks give the same. */
const char *fmi_passes_obstacle(const fmi_stepper *stepper);

/* Whether the passes exchange with other ranks. All ranks give the same. */
bool fmi_passes_are_collective(const fm_plan *plan);

/* Brings the state back into the entries that held it a pass before. */
fm_status fmi_settle(fmi_step_call *call);
fm_status fmi_settle_prepare(fmi_step_call *call);
void fmi_settle_clear(fmi_stepper *stepper);

/* Destroys the graphs, and forgets what has been seen. */
void fmi_replay_clear(fm_context *ctx, fmi_replay *replay);

/* "; a graph replays the passes", or why not. */
void fmi_replay_describe(const fmi_replay *replay, char *text, size_t size);

static inline bool fmi_fusion_turn_is_fused(const fmi_fusion *fusion) {
  return fusion->turns_left % 2 == 0;
}

/* Sets the length of the next turn, in a call that has `steps_left`, and returns its steps. */
int fmi_fusion_begin_turn(fmi_fusion *fusion, int64_t steps_left);

/* "; 4 steps in a pass", and so on. */
void fmi_fusion_describe(const fmi_fusion *fusion, char *text, size_t size);

#endif
