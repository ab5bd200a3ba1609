/* Reads a trial's memory back. Each element is compared and then painted over with poison, so that
 * any byte left that is not poison was written outside the outputs. A GPU does that for its own
 * blocks, and the host repeats it for one that does not pass, to say what is wrong. */
#include "engine/trial.h"

#include "engine/coverage.h"
#include "engine/footprint.h"
#include "engine/host_memory.h"
#include "engine/image.h"
#include "engine/inputs.h"
#include "engine/particles.h"
#include "engine/remote.h"
#include "number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_scalar(FILE *out, fm_type type, uint64_t bits) {
  if (fm_type_is_float(type))
    fprintf(out, "%.*g (0x%0*" PRIx64 ")", type == FM_F64 ? 17 : 9, fmv_float_of(type, bits),
            2 * fm_type_size(type), bits);
  else
    fprintf(out, "%.0Lf", fmv_value_of(type, bits));
}

/* Opens the reason for writing, unless an earlier failure has it. */
static FILE *fail(fmv_outcome *outcome) {
  if (outcome->verdict == FMV_FAIL) return NULL;
  outcome->verdict = FMV_FAIL;
  return fmemopen(outcome->reason, sizeof outcome->reason, "w");
}

static void print_element(FILE *out, const fmv_trial *trial, const fmv_box *box, int64_t position) {
  const fm_array *array = &trial->problem.array[box->array];
  if (box->kind != FMV_ELEMENTS) fputs("a ghost of ", out);
  fprintf(out, "%s.%s[", array->role & FM_ROLE_OUT ? "out" : "in", array->name);
  int64_t inside = trial->count[box->array];
  for (int axis = 0; axis < array->ndim; axis++) {
    inside /= array->shape[axis];
    fprintf(out, "%s%" PRId64, axis ? ", " : "", position / inside % array->shape[axis]);
  }
  fprintf(out, "] on rank %d", trial->team->rank);
}

static void print_bound(FILE *out, const fmv_criterion *criterion, fmv_expectation expected) {
  fprintf(out, ", bound %.3g", fmv_tolerance(criterion, expected));
  if (!isnan(expected.unrounded)) fprintf(out, " around %.9g before rounding", expected.unrounded);
}

static void print_mismatch(FILE *out, const fmv_trial *trial, const fmv_box *box,
                           const fmv_job *job, const fmv_tally *tally) {
  const fmv_values *values = trial->values;
  const int k = box->array;
  const fm_type type = job->criterion.type;
  int64_t place = 0;
  uint64_t expected;
  print_element(out, trial, box, tally->first_position);
  if (!fmv_job_source(job, tally->first_position, &(fm_ref_range){0}, &place, &expected)) {
    fputs(" is not in that rank's share", out);
    return;
  }
  fprintf(out, "%s: expected ", values->expected[k] ? "" : " was changed");
  print_scalar(out, type, expected);
  if (fmv_looks_unwritten(expected, fm_type_size(type)))
    fputs(", which the reference did not write", out);
  fputs(", actual ", out);
  print_scalar(out, type, tally->first_bits);
  if (job->is_output && job->criterion.has_bound && !values->follows_steps)
    print_bound(out, &job->criterion, fmv_values_expectation(values, &trial->problem, k, place));
  fprintf(out, "; %" PRIu64 " of %" PRId64 " elements are wrong%s", tally->wrong, trial->count[k],
          values->draw == FMV_SMALL_INTEGERS ? ", on small integers"
          : values->follows_steps            ? ", against single steps"
                                             : "");
}

static void report(const fmv_trial *trial, const fmv_box *box, const fmv_job *job,
                   const fmv_tally *tally, fmv_outcome *outcome) {
  FILE *out = fail(outcome);
  if (!out) return;
  if (box->kind == FMV_ZERO_GHOSTS)
    fprintf(out,
            "on rank %d, %" PRIu64
            " cells of %s that are absent or beyond a fixed edge are not zero",
            trial->team->rank, tally->wrong, trial->problem.array[box->array].name);
  else
    print_mismatch(out, trial, box, job, tally);
  fclose(out);
}

/* An array that the harness allocates is whole on every rank, so one rank's checksum counts. */
static fmv_job job_for(const fmv_trial *trial, const fmv_box *box, char *image) {
  const int k = box->array;
  const bool is_output = trial->values->expected[k] && box->kind == FMV_ELEMENTS;
  const fm_role side = is_output || box->kind == FMV_FILLED_GHOSTS ? FM_ROLE_OUT : FM_ROLE_IN;
  fmv_job job = fmv_trial_job(trial, box, image, side);
  job.paint = box->block->poison * FMV_EVERY_BYTE;
  if (!is_output) return job;
  job.is_output = true;
  job.adds_to_checksum = fmv_trial_spreads(trial, k) || trial->run.rank == 0;
  job.checksum_key = fmv_key_of_name(trial->problem.array[k].name, 0);
  job.actual = trial->actual[k];
  if (job.source == FMV_HELD && job.criterion.bound.relative > 0) {
    job.magnitudes = trial->values->magnitude[k];
    job.unrounded = trial->values->unrounded[k];
  }
  return job;
}

static void add_tally(const fmv_tally *tally, fmv_outcome *outcome) {
  outcome->checksum += tally->checksum;
  outcome->max_error = fmax(outcome->max_error, tally->max_error);
}

/* `name` is that of an array in the block. */
static fm_status check_on_host(const fmv_trial *trial, const fmv_block *block, const char *name,
                               fmv_outcome *outcome) {
  void *image;
  FM_TRY(fmv_host_alloc(block->bytes, &image));
  const fm_status status = fmv_image_download(&trial->site->arena, block, image);
  for (int64_t b = 0; status == FM_OK && b < trial->boxes.count; b++) {
    const fmv_box *box = &trial->boxes.at[b];
    if (box->block != block) continue;
    const fmv_job job = job_for(trial, box, image);
    const fmv_tally tally = fmv_job_compare_on_host(&job);
    add_tally(&tally, outcome);
    if (tally.wrong) report(trial, box, &job, &tally, outcome);
  }
  /* What a timed call allocates is not poisoned, since that would be timed. */
  int64_t stain = status == FM_OK && block->is_poisoned
                      ? fmv_image_first_stain(image, block->bytes, block->poison)
                      : block->bytes;
  if (stain < block->bytes)
    fmv_outcome_fail(outcome,
                     "on rank %d, byte %" PRId64
                     " of the buffer of %s was written, outside every output",
                     trial->team->rank, stain, name);
  free(image);
  return status;
}

static fm_status tally_on_device(const fmv_trial *trial, const fmv_block *block, fmv_tally *tally) {
  fmv_remote remote = {.trial = trial};
  fm_status status = fmv_remote_begin_comparing(&remote, block);
  for (int64_t b = 0; status == FM_OK && b < trial->boxes.count; b++) {
    const fmv_box *box = &trial->boxes.at[b];
    if (box->block == block)
      status = fmv_remote_compare(&remote, job_for(trial, box, remote.image),
                                  trial->share[box->array].scalars);
  }
  if (status == FM_OK) status = fmv_remote_end_comparing(&remote, block, tally);
  fmv_remote_clear(&remote);
  return status;
}

static fm_status check_block(const fmv_trial *trial, const fmv_block *block, fmv_outcome *outcome) {
  const char *name = NULL;
  bool is_read_back = false;
  for (int64_t b = 0; b < trial->boxes.count; b++) {
    const fmv_box *box = &trial->boxes.at[b];
    if (box->block != block) continue;
    if (!name) name = trial->problem.array[box->array].name;
    is_read_back |= trial->actual[box->array] != NULL;
  }
  if (!name) return FM_OK;
  if (is_read_back || !fmv_remote_suits(trial, block))
    return check_on_host(trial, block, name, outcome);

  fmv_tally tally;
  const fm_status status = tally_on_device(trial, block, &tally);
  if (status == FM_ERROR_MEMORY) return check_on_host(trial, block, name, outcome);
  FM_TRY(status);
  if (!tally.wrong) {
    add_tally(&tally, outcome);
    return FM_OK;
  }
  FM_TRY(check_on_host(trial, block, name, outcome));
  fmv_outcome_fail(outcome,
                   "on rank %d, the GPU finds the buffer of %s wrong, and the host finds it right",
                   trial->team->rank, name);
  return FM_OK;
}

static fm_status check_guards(fmv_trial *trial, fmv_outcome *outcome) {
  fmv_arena *arena = &trial->site->arena;
  FM_TRY(fmv_arena_inspect(arena));
  if (arena->damage[0])
    fmv_outcome_fail(outcome, "on rank %d, %s", trial->team->rank, arena->damage);
  return FM_OK;
}

static fm_status check_memory(fmv_trial *trial, const fmv_footprint *intact, fmv_outcome *outcome) {
  FM_TRY(fmv_trial_locate(trial, true));
  for (const fmv_block *block = trial->site->arena.blocks; block; block = block->next)
    if (!intact || !fmv_footprint_only_reads(intact, block))
      FM_TRY(check_block(trial, block, outcome));
  return check_guards(trial, outcome);
}

/* Boxes that leave part of an output out would let it go unchecked. */
static fm_status check_coverage(const fmv_trial *trial) {
  fm_status status = FM_OK;
  for (int k = 0; k < trial->problem.array_count; k++) {
    const fm_array *array = &trial->problem.array[k];
    if (!trial->values->expected[k] || array->flags & FM_ARRAY_STRUCTURE || fmv_is_reordered(array))
      continue;
    fmv_coverage covered = {0};
    for (const fmv_box *box = trial->boxes.at; box < trial->boxes.at + trial->boxes.count; box++)
      if (box->array == k && box->kind == FMV_ELEMENTS)
        fmv_locator_each_range(&box->locator, true, fmv_coverage_add, &covered);
    const fmv_team *sharers = fmv_trial_spreads(trial, k) ? trial->team : NULL;
    if (fmv_coverage_require(covered, sharers, "the boxes", array) != FM_OK)
      status = FM_ERROR_ARGUMENT; /* but the other ranks may go on to the next array */
  }
  return status;
}

/* Gives every rank the outcome of the lowest that failed, or else rank 0's. */
static void share_outcome(const fmv_team *team, fmv_outcome *outcome) {
  int speaker;
  fmv_team_max(team, outcome->verdict == FMV_FAIL, &speaker);
  fmv_team_broadcast(team, outcome, sizeof *outcome, speaker);
}

fm_status fmv_trial_check_guards(fmv_trial *trial, fmv_outcome *outcome) {
  FM_TRY(fmv_team_agree(trial->team, check_guards(trial, outcome)));
  share_outcome(trial->team, outcome);
  return FM_OK;
}

fm_status fmv_trial_check(fmv_trial *trial, const fmv_footprint *intact, fmv_outcome *outcome) {
  const fmv_team *team = trial->team;
  const fmv_values *values = trial->values;
  *outcome = (fmv_outcome){.verdict = FMV_PASS};
  FM_TRY(fmv_team_agree(team, check_memory(trial, intact, outcome)));
  FM_TRY(fmv_team_agree(team, check_coverage(trial)));
  FM_TRY(fmv_particles_check(trial, outcome));
  const fmv_outcome own = *outcome;
  share_outcome(team, outcome);
  const bool is_distributed = trial->run.c->kernel->distributed;
  outcome->checksum = is_distributed ? fmv_team_sum(team, own.checksum) : own.checksum;
  outcome->max_error = fmv_team_max(team, own.max_error, NULL);
  if (!values->follows_steps) return FM_OK;
  if (values->stepping.verdict == FMV_FAIL) *outcome = values->stepping;
  outcome->max_error = fmax(outcome->max_error, values->stepping.max_error);
  return FM_OK;
}
