/* What a plan needs for time steps: the exchanges of its ghosts, how many steps to fuse, and the
 * graphs that replay its passes. steps.c says how the parts work together.
 *
 * After each pass, the outputs change places with the inputs that they become. So the entries are
 * in one of two orders, as bound or swapped, and much is planned once for each order. */
#ifndef FMI_STEPS_H
#define FMI_STEPS_H

#include "grid/faces.h"
#include "launch/plan.h"

#define FMI_STEP "fm_plan_step"
#define FMI_STEP_BEFORE_CAPTURE "the steps must first be planned; take 0 steps before the capture"

/* How the grid lies along z, y and x, on all ranks. */
typedef struct fmi_axes {
  bool wraps[3];        /* the frames read across the period themselves */
  bool is_exchanged[3]; /* the kernel reads ghosts that a ghost get must fill */
} fmi_axes;

static inline bool fmi_axes_are_exchanged(const fmi_axes *axes) {
  return axes->is_exchanged[0] || axes->is_exchanged[1] || axes->is_exchanged[2];
}

/* The two kinds of pass. */
enum { FMI_SINGLE, FMI_FUSED };

/* How many steps a pass takes. fusion.c explains the timed turns. */
typedef struct fmi_fusion {
  int most_steps;     /* in a pass; 1 if steps are not fused */
  int least_steps;    /* that are worth a fused pass */
  const char *reason; /* why steps are not fused */
  int turns_left;
  int turn_passes;        /* a turn takes this many times `most_steps` steps */
  int64_t nanoseconds[2]; /* the best time of `most_steps` steps, by the kind of pass */
} fmi_fusion;

/* Ghost gets, one for each grid that needs one. */
typedef struct fmi_gets {
  fm_exchange *at[FM_MAX_SLOTS];
  int count;
} fmi_gets;

/* The ghosts in one of the two orders of the entries. */
typedef struct fmi_step_ghosts {
  fmi_gets before_pass[2]; /* of the inputs that change, by the kind of pass */
  fmi_faces before_call;   /* the ghosts beyond the edges of a dense grid */
} fmi_step_ghosts;

/* A stretch is a run of consecutive steps that one CUDA graph holds. */
typedef struct fmi_stretch {
  int steps;
  bool starts_swapped, ends_swapped;
  void *graph; /* NULL if the stretch has been taken, but not recorded */
} fmi_stretch;

enum { FMI_KEPT_STRETCHES = 8 };

/* A cache of graphs, which drops the one that was least recently used. */
typedef struct fmi_replay {
  fmi_stretch stretches[FMI_KEPT_STRETCHES]; /* the latest first */
  int count;
  bool is_stale;                /* whether a slot has changed since they were recorded */
  char args[FM_MAX_ARGS_BYTES]; /* that they ran with */
  const char *reason;           /* why the latest call replayed nothing, or NULL */
  char failure[160];            /* the error of a recording; after one, none is tried again */
} fmi_replay;

/* All that a plan keeps for time steps. */
typedef struct fmi_stepper {
  fmi_axes axes;
  fmi_fusion fusion;
  fmi_step_ghosts ghosts[2]; /* by `is_swapped` */
  fmi_gets constants;        /* of the inputs that do not change, before each call */
  bool has_ghosts;           /* whether those are planned */
  uint64_t sparse_versions;  /* that they were planned for */

  bool is_prepared; /* whether the passes and the copies back have all that they need */
  fm_slot prepared_for[FM_MAX_SLOTS];       /* the slots at that time */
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

/* Plans the stepper's ghosts, unless they are up to date. `are_new` says whether it did. */
fm_status fmi_step_ghosts_renew(const fm_plan *plan, const fmi_launch *launch, bool *are_new);
void fmi_step_ghosts_clear(const fm_plan *plan);

/* Finds the most steps that all ranks can fuse. */
fm_status fmi_fusion_plan(const fm_plan *plan, fmi_launch *launch, const fmi_axes *axes,
                          fmi_fusion *fusion);

/* Ends a timed turn. After the last one, it decides whether to fuse. */
fm_status fmi_fusion_record(fmi_fusion *fusion, const fm_comm *comm, int64_t nanoseconds);

/* Fills the ghosts that stay the same throughout a call. */
fm_status fmi_passes_begin(fmi_step_call *call);

/* A pass takes one step, or several fused. `partials` gets its partial results. */
fm_status fmi_pass_take(fmi_step_call *call, int steps, fmi_partials *partials);

/* Takes steps in passes of `most_steps`, and drops their reductions. The steps that are left at the
 * end are fused too, if there are `least_steps` or more. */
typedef struct fmi_passes {
  fmi_step_call *call;
  int steps, most_steps, least_steps;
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
fm_status fmi_swap_back(fmi_step_call *call);
fm_status fmi_swap_back_prepare(fmi_step_call *call);
void fmi_swap_back_clear(fmi_stepper *stepper);

/* Destroys the graphs, and forgets all stretches. */
void fmi_replay_clear(fm_context *ctx, fmi_replay *replay);

/* "; a graph replays the passes", or why not. */
void fmi_replay_describe(const fmi_replay *replay, char *text, size_t size);

static inline bool fmi_fusion_turn_is_fused(const fmi_fusion *fusion) {
  return fusion->turns_left % 2 == 0;
}

/* Sets the length of the next turn, in a call that has `steps_left`, and returns its steps. */
int fmi_fusion_begin_turn(fmi_fusion *fusion, int64_t steps_left);

/* "; up to 4 steps fused", or why steps are single. */
void fmi_fusion_describe(const fmi_fusion *fusion, char *text, size_t size);

#endif
