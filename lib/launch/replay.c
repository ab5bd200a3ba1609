/* Cuts a call's steps into stretches, and replays a graph of each stretch that recurs. A short pass
 * takes the host longer to launch than the GPU to run, and a graph needs one launch for all.
 *
 * NCCL requires all ranks to record and to replay alike. So once they have agreed on whether their
 * graphs are stale, every choice here follows from what they share: the steps, and the fusion. */
#include "launch/steps.h"

#include "core/clock.h"

#include <stdio.h>
#include <string.h>

enum {
  PASSES_IN_STRETCH = 32, /* even, so that a long call repeats one stretch */
  REPEATS_TO_PAY_OFF = 4  /* for a recording that no later call uses */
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

static const char *find_obstacle(const fmi_step_call *call, int64_t steps) {
  const fm_plan *p = call->plan;
  if (!p->ctx->ops->graphs) return "the host has none";
  if (call->is_captured) return "the caller captures the steps into its own";
  if (*p->stepper->replay.failure) return p->stepper->replay.failure;
  const char *obstacle = fmi_passes_obstacle(p->stepper);
  return obstacle || steps > 1 ? obstacle : "the call has too few steps";
}

/* Collective if the passes are. A graph holds the arguments and the addresses. */
static fm_status drop_stale_graphs(const fmi_step_call *call) {
  const fm_plan *p = call->plan;
  fmi_replay *replay = &p->stepper->replay;
  const size_t bytes = call->args ? p->body->args_bytes : 0;
  int64_t is_stale = replay->is_stale || (bytes && memcmp(replay->args, call->args, bytes) != 0);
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

/* Collective if the passes are. It takes no step, and leaves no graph unless all ranks have one. */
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

/* Makes the stretch the latest, and returns whether it was known. The oldest makes way for it. */
static bool recall(fm_context *ctx, fmi_replay *replay, fmi_stretch wanted) {
  fmi_stretch *all = replay->stretches;
  int k = 0;
  while (k < replay->count &&
         (all[k].steps != wanted.steps || all[k].starts_swapped != wanted.starts_swapped))
    k++;
  const bool is_known = k < replay->count;
  if (is_known)
    wanted = all[k];
  else if (k < FMI_KEPT_STRETCHES)
    replay->count++;
  else if (all[--k].graph)
    ctx->ops->graphs->destroy(ctx, all[k].graph);
  memmove(all + 1, all, (size_t)k * sizeof *all);
  *all = wanted;
  return is_known;
}

/* A stretch is recorded when it recurs in a later call, or will several times in this one. */
static fm_status take_stretch(fmi_passes passes, int64_t repeats, bool *is_new) {
  fmi_step_call *call = passes.call;
  fmi_replay *replay = &call->plan->stepper->replay;
  const fmi_stretch wanted = {.steps = passes.steps, .starts_swapped = call->is_swapped};
  if (!recall(call->plan->ctx, replay, wanted)) *is_new = true;
  fmi_stretch *stretch = replay->stretches;
  const bool pays_off = !*is_new || repeats >= REPEATS_TO_PAY_OFF;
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
  const int in_pass = fmi_fusion_turn_is_fused(&s->fusion) ? s->fusion.most : 1;
  const fmi_passes passes = {call, steps, in_pass, in_pass};
  fmi_stretch turn = {.steps = steps, .starts_swapped = call->is_swapped};
  int64_t nanoseconds = 0;
  if (uses_graphs && !*s->replay.failure) FM_TRY(record(passes, &turn));
  const fm_status status = time_passes(passes, &turn, &nanoseconds);
  if (turn.graph) ctx->ops->graphs->destroy(ctx, turn.graph);
  FM_TRY(status);
  fmi_replay_clear(ctx, &s->replay); /* the outcome may change the passes of a stretch */
  return fmi_fusion_record(&s->fusion, call->plan->comm, nanoseconds);
}

/* Until the turns are done, other steps are single. A caller's capture cannot time any. */
fm_status fmi_replay_steps(fmi_step_call *call, int64_t steps) {
  fmi_stepper *s = call->plan->stepper;
  fmi_fusion *fusion = &s->fusion;
  s->replay.reason = find_obstacle(call, steps);
  const bool uses_graphs = !s->replay.reason;
  if (uses_graphs) FM_TRY(drop_stale_graphs(call));
  while (fusion->turns_left > 0 && steps >= fusion->most && !call->is_captured) {
    const int in_turn = fmi_fusion_begin_turn(fusion, steps);
    steps -= in_turn;
    FM_TRY(take_timed_turn(call, in_turn, uses_graphs));
  }
  fmi_passes passes = {call, 0, fusion->turns_left > 0 ? 1 : fusion->most, fusion->least};
  for (bool is_new = false; steps > 0; steps -= passes.steps) {
    passes.steps = (int)fmi_min(steps, (int64_t)PASSES_IN_STRETCH * passes.most);
    FM_TRY(uses_graphs ? take_stretch(passes, steps / passes.steps, &is_new)
                       : fmi_passes_take(passes));
  }
  return FM_OK;
}
