/* The limits are generous, since they must never accuse a right kernel. A kernel that skips its
 * work, runs on another stream or overstates its bytes passes them many times over. */
#include "timing/limit.h"

#include <math.h>

/* Above a GPU's peak in theory, for the clocks that it may boost to. */
#define MARGIN_OVER_THEORY 1.1

/* Above a measured copy. Reading alone can be twice as fast, and a shared host is noisy. */
#define MARGIN_OVER_CEILING 4.0

/* Bytes a second. No processor core draws this much from memory. */
#define MOST_FOR_A_CORE 200e9

double fmb_bytes_held(const fm_problem *problem) {
  double bytes = problem->extra_bytes;
  for (int k = 0; k < problem->array_count; k++) bytes += fm_array_bytes(&problem->array[k]);
  return bytes;
}

/* A run that moves its arrays may leave them where they are, if they are right there. */
static bool must_move_its_bytes(const fmv_trial *trial) {
  const fm_problem *problem = &trial->problem;
  for (int k = 0; k < problem->array_count; k++)
    if (problem->array[k].role & FM_ROLE_IN && problem->array[k].flags & FM_ARRAY_MOVES)
      return false;
  return !fm_case_is(trial->run.c, "cache", "warm") && !problem->is_fused && !problem->rereads &&
         problem->trips == 0;
}

/* In each step, the caches may spare memory as many bytes as they hold, once read and once written.
 */
static double bytes_through_memory(const fm_problem *problem, double cache_bytes) {
  const double steps = fmax((double)problem->steps, 1),
               spared = 2 * fmin(cache_bytes, fmb_bytes_held(problem));
  return fmax(problem->useful_bytes - steps * spared, 0);
}

static double most_for_a_rank(const fmb_machine *machine, const fmv_trial *trial) {
  if (fm_context_backend(trial->run.ctx) == FM_BACKEND_HOST)
    return MOST_FOR_A_CORE * machine->seats[machine->world.all.rank].cores;
  return machine->gpu.peak_bytes > 0 ? MARGIN_OVER_THEORY * machine->gpu.peak_bytes : INFINITY;
}

fm_status fmb_limit_check(const fmb_machine *machine, const fmb_stopwatch *watch, double ceiling,
                          double seconds) {
  const fmv_trial *trial = watch->trial;
  const fmv_team *team = trial->team;
  if (!must_move_its_bytes(trial)) return FM_OK;
  const int copies = team->size / trial->run.ranks;
  const double caches = fmv_team_max(team, (double)watch->cache_bytes, NULL) * trial->run.ranks,
               bytes = copies * bytes_through_memory(&trial->problem, caches),
               by_hardware = fmv_team_max(team, most_for_a_rank(machine, trial), NULL) * team->size,
               limit = ceiling > 0 ? fmin(by_hardware, MARGIN_OVER_CEILING * ceiling) : by_hardware;
  if (bytes <= limit * seconds) return FM_OK;
  return FM_FAIL(
      FM_ERROR_DEVICE,
      "it is faster than the hardware can be: a cold call moved its useful bytes at %.0f "
      "GB/s, and the limit is %.0f. Check `useful_bytes`, and that all work is on the "
      "context's stream",
      copies * trial->problem.useful_bytes / seconds / 1e9, limit / 1e9);
}
