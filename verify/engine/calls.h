/* The calls of a kernel that verify and bench make, each on known inputs and each checked.
 *
 * There are two sets of inputs. The first call on a set is compared with the reference, element by
 * element. A later one passes if it leaves memory with the digests of a state that has passed on
 * the same set, and is compared with the reference otherwise. All functions are collective. */
#ifndef FMV_CALLS_H
#define FMV_CALLS_H

#include "engine/snapshot.h"

/* What a call finds in memory. Verification makes the first four, in this order. */
typedef enum fmv_call {
  FMV_FIRST_CALL,     /* the first inputs, and poisoned outputs */
  FMV_REPEATED_CALL,  /* the same again */
  FMV_UNCLEARED_CALL, /* the same inputs, and the outputs of the call before */
  FMV_LOOKALIKE_CALL, /* the second inputs, which begin and end like the first, and old outputs */
  FMV_TIMED_CALL      /* either inputs in turn, and poisoned outputs */
} fmv_call;

enum { FMV_SETS = 2, FMV_KNOWN_STATES = 4 };

/* The checksums of an earlier pass, for the first `count` sets. Where they come out again, they
 * stand in for the reference. */
typedef struct fmv_trust {
  uint64_t checksum[FMV_SETS];
  int count;
} fmv_trust;

typedef struct fmv_input_set {
  fmv_values *values;
  fmv_snapshot snapshot;
  uint64_t read;                      /* the digest of what a call may only read */
  uint64_t written[FMV_KNOWN_STATES]; /* and those of the latest states that passed */
  int passes;                         /* of a comparison with the reference */
  uint64_t checksum;
} fmv_input_set;

typedef struct fmv_calls {
  fmv_trial *trial;
  uint64_t seed;
  bool are_timed; /* whether timed calls will follow, which want both sets at hand */
  fmv_trust trust;

  /* Optional. It makes each call of the verification, in place of fmv_trial_run. */
  fm_status (*make)(struct fmv_calls *calls, void *user);
  void *user;

  /* The rest starts zeroed. */
  fmv_call call;       /* the latest */
  int64_t timed_calls; /* so far */
  fmv_input_set sets[FMV_SETS], *set;
  fmv_values second_values;
  fmv_footprint footprint;
  fmv_outcome outcome; /* of all calls so far. Once it is no pass, no more may be made */
} fmv_calls;

/* Checks a sum on small integers, and then makes the four calls. Errors become the outcome. */
void fmv_calls_verify(fmv_calls *calls);

/* After that, around each timed call, which the caller makes and waits for; `status` is what came
 * of it. Both return whether all is still well. */
bool fmv_calls_before_timed(fmv_calls *calls);
bool fmv_calls_after_timed(fmv_calls *calls, fm_status status);

/* Checks the guard bands, which timed calls leave for the end, and frees all. */
fmv_outcome fmv_calls_finish(fmv_calls *calls);

/* Verifies a trial that will not be timed. */
fmv_outcome fmv_trial_verify(fmv_trial *trial, uint64_t seed);

#endif
