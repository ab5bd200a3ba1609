/* Cuts a call's steps into stretches, and replays a CUDA graph of each stretch that recurs. A short
 * pass takes the host longer to launch than the GPU to run, and a graph needs one launch for all.
 *
 * NCCL requires all ranks to record and to replay alike. So once they have agreed on whether their
 * graphs are stale, every choice here follows from what they share: the steps, and the fusion. */
#include "launch/steps.h"

#include "core/clock.h"

#include <stdio.h>
#include <string.h>

enum {
  PASSES_IN_STRETCH = 32, /* even, so that a long call repeats one stretch */
  REPEATS_TO_PAY_OFF = 4  /* the replays within one call that are worth a recording */
};

void fmi_replay_clear(fm_context *ctx, fmi_replay *replay) {
  for (int k = 0; k < replay->count; k++)
    if (replay->stretches[k].graph) ctx->ops->graphs->destroy(ctx, replay->stretches[k].graph);
  replay->count = 0;
}

void fmi_replay_describe(const fmi_replay *replay, char *text, size_t size) {
  if (replay->reason)
    snprintf(text, size, "; no graph: %s", replay->reason);
  else
    snprintf(text, size, "; a graph replays the passes");
}

/* Why this call cannot use graphs, or NULL if it can. */
static const char *obstacle_to_graphs(const fmi_step_call *call, int64_t steps) {
  const fm_plan *p = call->plan;
  if (!p->ctx->ops->graphs) return "the host has none";
  if (call->is_captured) return "the caller captures the steps into its own";
  if (*p->stepper->replay.failure) return p->stepper->replay.failure;
  const char *obstacle = fmi_passes_obstacle(p->stepper);
  if (obstacle) return obstacle;
  return steps > 1 ? NULL : "the call has too few steps";
}

/* Collective if the passes are. A graph holds the kernel's arguments and the slots' addresses, so
 * it is stale once either has changed. */
static fm_status drop_stale_graphs(const fmi_step_call *call) {
  const fm_plan *p = call->plan;
  fmi_replay *replay = &p->stepper->replay;
  const size_t bytes = call->args ? p->body->args_bytes : 0;
  const bool has_new_args = bytes && memcmp(replay->args, call->args, bytes) != 0;
  int64_t is_stale = replay->is_stale || has_new_args;
  if (fmi_passes_are_collective(p)) FM_TRY(fmi_comm_max(p->comm, &is_stale));
  replay->reason = is_stale && replay->count ? "the arguments or the addresses have changed"
                                             : "these steps have not recurred yet";
  if (!is_stale) return FM_OK;
  fmi_replay_clear(p->ctx, replay);
  if (bytes) memcpy(replay->args, call->args, bytes);
  replay->is_stale = false;
  return FM_OK;
}

static fm_status queue_passes(void *passes) {
  return fmi_passes_take(*(fmi_passes *)passes);
}

/* Collective if the passes are. It takes no step, and leaves no graph unless all ranks have one.
 * A recording that fails is no error, since the passes can still be launched one by one. */
static fm_status record(fmi_passes passes, fmi_stretch *stretch) {
  fmi_step_call *call = passes.call;
  fm_context *ctx = call->plan->ctx;
  fmi_replay *replay = &call->plan->stepper->replay;
  FM_TRY(ctx->ops->graphs->record(ctx, queue_passes, &passes, &stretch->graph));
  stretch->ends_swapped = call->is_swapped;
  call->is_swapped = stretch->starts_swapped;
  fm_status status = stretch->graph ? FM_OK : FM_ERROR_UNSUPPORTED;
  if (fmi_passes_are_collective(call->plan)) status = fmi_comm_agree(call->plan->comm, status);
  if (status == FM_OK) return FM_OK;
  snprintf(replay->failure, sizeof replay->failure, "%s", fm_error_message());
  replay->reason = replay->failure;
  if (stretch->graph) ctx->ops->graphs->destroy(ctx, stretch->graph);
  stretch->graph = NULL;
  return FM_OK;
}

static fm_status run(fmi_passes passes, const fmi_stretch *stretch) {
  fm_context *ctx = passes.call->plan->ctx;
  if (!stretch->graph) return fmi_passes_take(passes);
  FM_TRY(ctx->ops->graphs->launch(ctx, stretch->graph));
  passes.call->is_swapped = stretch->ends_swapped;
  return FM_OK;
}

/* Returns the count of stretches if none is like the wanted one. */
static int find_stretch(const fmi_replay *replay, fmi_stretch wanted) {
  for (int k = 0; k < replay->count; k++) {
    const fmi_stretch *kept = &replay->stretches[k];
    if (kept->steps == wanted.steps && kept->starts_swapped == wanted.starts_swapped) return k;
  }
  return replay->count;
}

/* Puts the stretch first in the cache, and returns whether it was there already. A full cache drops
 * its last stretch for a new one. */
static bool move_to_front(fm_context *ctx, fmi_replay *replay, fmi_stretch wanted) {
  fmi_stretch *all = replay->stretches;
  int place = find_stretch(replay, wanted);
  const bool is_known = place < replay->count;
  if (is_known) {
    wanted = all[place];
  } else if (replay->count < FMI_KEPT_STRETCHES) {
    replay->count++;
  } else {
    place = FMI_KEPT_STRETCHES - 1;
    if (all[place].graph) ctx->ops->graphs->destroy(ctx, all[place].graph);
  }
  memmove(all + 1, all, (size_t)place * sizeof *all);
  all[0] = wanted;
  return is_known;
}

/* A stretch is recorded when it recurs in a later call, or will recur several times in this one.
 * `call_is_new` turns true once the call has had a stretch that was not in the cache. */
static fm_status take_stretch(fmi_passes passes, int64_t repeats, bool *call_is_new) {
  fmi_step_call *call = passes.call;
  fmi_replay *replay = &call->plan->stepper->replay;
  const fmi_stretch wanted = {.steps = passes.steps, .starts_swapped = call->is_swapped};
  if (!move_to_front(call->plan->ctx, replay, wanted)) *call_is_new = true;
  fmi_stretch *stretch = &replay->stretches[0];
  const bool pays_off = !*call_is_new || repeats >= REPEATS_TO_PAY_OFF;
  if (!stretch->graph && pays_off && !*replay->failure) FM_TRY(record(passes, stretch));
  if (stretch->graph) replay->reason = NULL;
  return run(passes, stretch);
}

static fm_status time_passes(fmi_passes passes, const fmi_stretch *stretch, int64_t *nanoseconds) {
  fm_context *ctx = passes.call->plan->ctx;
  FM_TRY(fm_context_sync(ctx));
  const double start = fmi_seconds();
  FM_TRY(run(passes, stretch));
  FM_TRY(fm_context_sync(ctx));
  *nanoseconds = (int64_t)((fmi_seconds() - start) * 1e9);
  return FM_OK;
}

/* Takes the steps fused or singly. If graphs will replay the winner, a graph is what is timed:
 * otherwise single steps would be charged for their launches. */
static fm_status take_timed_turn(fmi_step_call *call, int steps, bool uses_graphs) {
  fm_context *ctx = call->plan->ctx;
  fmi_stepper *s = call->plan->stepper;
  const int in_pass = fmi_fusion_turn_is_fused(&s->fusion) ? s->fusion.most_steps : 1;
  const fmi_passes passes = {
      .call = call, .steps = steps, .most_steps = in_pass, .least_steps = in_pass};
  fmi_stretch turn = {.steps = steps, .starts_swapped = call->is_swapped};
  int64_t nanoseconds = 0;
  if (uses_graphs && !*s->replay.failure) FM_TRY(record(passes, &turn));
  const fm_status status = time_passes(passes, &turn, &nanoseconds);
  if (turn.graph) ctx->ops->graphs->destroy(ctx, turn.graph);
  FM_TRY(status);
  fmi_replay_clear(ctx, &s->replay); /* the outcome may change the passes of a stretch */
  return fmi_fusion_record(&s->fusion, call->plan->comm, nanoseconds);
}

/* The timed turns of fusion.c come first, unless the caller captures the steps. Until all turns are
 * done, the steps outside them are single. */
fm_status fmi_replay_steps(fmi_step_call *call, int64_t steps) {
  fmi_stepper *s = call->plan->stepper;
  fmi_fusion *fusion = &s->fusion;
  s->replay.reason = obstacle_to_graphs(call, steps);
  const bool uses_graphs = !s->replay.reason;
  if (uses_graphs) FM_TRY(drop_stale_graphs(call));
  while (fusion->turns_left > 0 && steps >= fusion->most_steps && !call->is_captured) {
    const int in_turn = fmi_fusion_begin_turn(fusion, steps);
    steps -= in_turn;
    FM_TRY(take_timed_turn(call, in_turn, uses_graphs));
  }
  fmi_passes passes = {.call = call,
                       .most_steps = fusion->turns_left > 0 ? 1 : fusion->most_steps,
                       .least_steps = fusion->least_steps};
  bool call_is_new = false;
  while (steps > 0) {
    passes.steps = (int)fmi_min(steps, (int64_t)PASSES_IN_STRETCH * passes.most_steps);
    const int64_t repeats = steps / passes.steps;
    FM_TRY(uses_graphs ? take_stretch(passes, repeats, &call_is_new) : fmi_passes_take(passes));
    steps -= passes.steps;
  }
  return FM_OK;
}
