/* A trial is one case, set up once and then prepared, run and checked any number of times. Calls
 * are collective over its team, unless they are said to be local. */
#ifndef FMV_TRIAL_H
#define FMV_TRIAL_H

#include "engine/arena.h"
#include "engine/job.h"
#include "engine/team.h"
#include "engine/values.h"

#define FMV_GHOST_FLAGS (FM_ARRAY_GHOSTS_GIVEN | FM_ARRAY_GHOSTS_FILLED | FM_ARRAY_GHOSTS_USED)

/* What every trial of a process on one back end shares. */
typedef struct fmv_site {
  fmv_arena arena;
  int ranks_on_node, ranks_on_gpu;
  fm_status (*device_free)(size_t *bytes); /* on a GPU */
} fmv_site;

typedef enum fmv_box_kind {
  FMV_ELEMENTS,
  FMV_GIVEN_GHOSTS,
  FMV_FILLED_GHOSTS,
  FMV_USED_GHOSTS, /* which may hold anything, but are in the halo */
  FMV_ZERO_GHOSTS, /* or the absent cells of a sparse grid */
  FMV_WORK_SPACE   /* a twin, or padding that the kernel may write */
} fmv_box_kind;

/* One box of an array, as it lies in a block. */
typedef struct fmv_box {
  int array;
  fmv_box_kind kind;
  bool is_face; /* of ghosts */
  fmv_block *block;
  fmv_locator locator;
} fmv_box;

/* Whether its elements are written and compared as those of its array. */
static inline bool fmv_box_has_values(const fmv_box *box) {
  return box->kind <= FMV_FILLED_GHOSTS;
}

typedef struct fmv_footprint fmv_footprint;

typedef struct fmv_trial {
  fmv_site *site;
  const fmv_team *team;
  fm_reference reference;
  fm_problem problem;
  fm_run run;
  bool is_set_up;
  double fraction;                  /* of a placed array that this rank has, as foreseen */
  fmv_values first_values, *values; /* the second are those in use */

  /* By array. */
  fm_view view[FM_MAX_ARRAYS];
  fm_buffer *buffer[FM_MAX_ARRAYS];
  int64_t count[FM_MAX_ARRAYS]; /* of the whole */
  fmv_share share[FM_MAX_ARRAYS];
  void *actual[FM_MAX_ARRAYS]; /* shares that a check fills in, if the caller allocates them */
  const void
      *loaded[FM_MAX_ARRAYS]; /* whole inputs that the caller lends, in place of drawn ones */

  FMV_LIST(fmv_box) boxes;
} fmv_trial;

/* What the outputs hold when a call starts. */
typedef enum fmv_outputs { FMV_POISONED, FMV_OLD } fmv_outputs;

/* Close `*out` even if this fails. */
fm_status fmv_trial_open(fmv_site *site, const fmv_team *team, fm_reference reference,
                         const fm_case *c, fmv_trial **out);
void fmv_trial_close(fmv_trial *trial);

/* Makes fresh inputs, finds what they should give, and lays them out. */
fm_status fmv_trial_prepare(fmv_trial *trial, uint64_t seed, fmv_draw draw);

/* The parts of that after fmv_inputs_draw. The second poisons all but the inputs. */
fm_status fmv_trial_expect(fmv_trial *trial);
fm_status fmv_trial_lay_out(fmv_trial *trial);

/* The two ways to expect. One is the reference. The other takes a problem's steps one at a time,
 * checks the first and the last against the reference, and makes the result the expected one.
 * They fail if the reference leaves an output unwritten, or gives a finite value a bound that is
 * not finite. */
fm_status fmv_trial_refer(fmv_trial *trial);
fm_status fmv_trial_expect_by_steps(fmv_trial *trial);

/* Whether an expected value still is what it was before the reference ran. Local. */
bool fmv_looks_unwritten(uint64_t bits, int size);

/* Part of opening a trial, after the kernel's set-up. */
fm_status fmv_trial_find_shares(fmv_trial *trial);

/* Completes this rank's share of an array, in `data`, from the ranks that own its halo. Of an array
 * that every rank has whole, all get rank 0's. */
fm_status fmv_trial_fill_halo(const fmv_trial *trial, int array, void *data);

/* Gives rank 0 the whole of which `data` are the shares, for it to free. */
fm_status fmv_trial_gather(const fmv_trial *trial, int array, void *data, void **whole);

/* The two parts of laying out: the kernel undoes its changes of structure, and the arrays are
 * written. Their statuses are local. */
fm_status fmv_trial_reset(fmv_trial *trial);
fm_status fmv_trial_write(fmv_trial *trial, fmv_outputs outputs);

/* Queues the kernel once. Local. */
fm_status fmv_trial_launch(fmv_trial *trial);

/* fmv_team_agree after the kernel's own code, in which other ranks may be waiting for this one. */
fm_status fmv_trial_rejoin(const fmv_trial *trial, fm_status status);

/* Launches a prepared trial and waits for it. */
fm_status fmv_trial_run(fmv_trial *trial);

/* Compares memory with the reference. A wrong result is an outcome, not an error. With `intact`, it
 * leaves out the blocks that a call may only read, which the caller knows to be unchanged. */
fm_status fmv_trial_check(fmv_trial *trial, const fmv_footprint *intact, fmv_outcome *outcome);

/* The part of that which looks at the guard bands. */
fm_status fmv_trial_check_guards(fmv_trial *trial, fmv_outcome *outcome);

/* The rest are local. These tell whether an array's memory lies on several ranks, and whether its
 * values do. */
bool fmv_trial_spreads(const fmv_trial *trial, int array);
bool fmv_trial_divides(const fmv_trial *trial, int array);

int64_t fmv_trial_held_bytes(const fmv_trial *trial, int array);

/* An array has this many placements on this rank, before a run or after it. */
int fmv_trial_placements(const fmv_trial *trial, int array, bool after);
fm_placement fmv_trial_placement(const fmv_trial *trial, int array, int number);

/* Finds the boxes of the arrays that exist before a run, or after it. */
fm_status fmv_trial_locate(fmv_trial *trial, bool after);

/* Adds those of one array. */
fm_status fmv_trial_locate_array(fmv_trial *trial, int array, bool after);

/* A job for a box, in an image of its block or in the block itself. Its source is the array's input
 * or its expected output, by `side`. */
fmv_job fmv_trial_job(const fmv_trial *trial, const fmv_box *box, char *image, fm_role side);

/* For that: adds a box whose locator is set, and the boxes of an array in a sparse grid. */
fm_status fmv_trial_add_box(fmv_trial *trial, fmv_box box);
fm_status fmv_trial_locate_sparse(fmv_trial *trial, int array, const fm_placement *placement);
void fmv_trial_drop_boxes(fmv_trial *trial);

/* What an array's ghosts are to the checker, by its flags. */
fmv_box_kind fmv_ghost_kind(const fm_array *array);

#endif
