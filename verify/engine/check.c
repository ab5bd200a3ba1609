/* Reads a trial's memory back. Each element is compared and then painted over with poison, so that
 * any byte left that is not poison was written outside the outputs. */
#include "engine/trial.h"

#include "engine/footprint.h"
#include "engine/hash.h"
#include "engine/host_memory.h"
#include "engine/image.h"
#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct mismatch {
  int64_t position;
  uint64_t bits;
} mismatch;

#pragma omp declare reduction(first:mismatch                                                       \
                              : omp_out = omp_in.position < omp_out.position ? omp_in : omp_out)   \
    initializer(omp_priv = omp_orig)

/* Processors give the NaNs of their arithmetic different bits, so there any NaN matches a NaN. A
 * kernel that takes arbitrary bits and does no arithmetic must keep them. */
static bool takes_any_nan(const fm_problem *problem, const fm_array *output) {
  if (!fm_type_is_float(output->type)) return false;
  if (fmv_has_bound(output) || problem->flops > 0) return true;
  for (const fm_array *array = problem->array; array < problem->array + problem->array_count;
       array++)
    if (array->role & FM_ROLE_IN && !(array->flags & FM_ARRAY_STRUCTURE) &&
        (array->input == FM_INPUT_BITS || array->input == FM_INPUT_ONE_BYTE))
      return false;
  return true;
}

/* An array that the harness allocates is whole on every rank. */
static bool is_shared(const fmv_trial *trial, int array) {
  return trial->run.ranks > 1 && trial->problem.array[array].flags & FM_ARRAY_PLACED;
}

static void print_scalar(FILE *out, fm_type type, uint64_t bits) {
  if (fm_type_is_float(type))
    fprintf(out, "%.*g (0x%0*" PRIx64 ")", type == FM_F32 ? 9 : 17, fmv_float_of(type, bits),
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

static void report(const fmv_trial *trial, const fmv_box *box, mismatch first, int64_t wrong,
                   fmv_outcome *outcome) {
  const int k = box->array;
  const fm_array *array = &trial->problem.array[k];
  FILE *out = fail(outcome);
  if (!out) return;
  if (box->kind == FMV_ZERO_GHOSTS) {
    fprintf(out,
            "on rank %d, %" PRId64
            " cells of %s that are absent or beyond a fixed edge are not zero",
            trial->team->rank, wrong, array->name);
    fclose(out);
    return;
  }
  if (box->kind != FMV_ELEMENTS) fputs("a ghost of ", out);
  fprintf(out, "%s.%s[", trial->values->expected[k] ? "out" : "in", array->name);
  int64_t inside = trial->count[k];
  for (int axis = 0; axis < array->ndim; axis++) {
    inside /= array->shape[axis];
    fprintf(out, "%s%" PRId64, axis ? ", " : "", first.position / inside % array->shape[axis]);
  }
  fprintf(out, "] on rank %d%s: expected ", trial->team->rank,
          trial->values->expected[k] ? "" : " was changed");
  const fmv_values *values = trial->values;
  const int size = fm_type_size(array->type);
  const uint64_t expected =
      fmv_bits(values->expected[k] ? values->expected[k] : values->input[k], size, first.position);
  print_scalar(out, array->type, expected);
  if (fmv_looks_unwritten(expected, size)) fputs(", which the reference did not write", out);
  fputs(", actual ", out);
  print_scalar(out, array->type, first.bits);
  if (fmv_has_bound(array) && !trial->values->follows_steps)
    fprintf(out, ", bound %.3g",
            fmv_values_tolerance(trial->values, &trial->problem, k, first.position));
  fprintf(out, "; %" PRId64 " of %" PRId64 " elements are wrong%s", wrong, trial->count[k],
          trial->values->is_exact        ? ", on small integers"
          : trial->values->follows_steps ? ", against single steps"
                                         : "");
  fclose(out);
}

static void compare_box(const fmv_trial *trial, const fmv_box *box, char *image,
                        fmv_outcome *outcome) {
  const fmv_locator *l = &box->locator;
  const int k = box->array, size = l->size;
  const fm_type type = trial->problem.array[k].type;
  const bool is_output = trial->values->expected[k] && box->kind == FMV_ELEMENTS,
             bounded = is_output && fmv_has_bound(&trial->problem.array[k]),
             any_nan = is_output && takes_any_nan(&trial->problem, &trial->problem.array[k]);
  const bool only_sums = is_output && !trial->values->is_expected;
  const void *wanted = box->kind == FMV_ZERO_GHOSTS || only_sums     ? NULL
                       : is_output || box->kind == FMV_FILLED_GHOSTS ? trial->values->expected[k]
                                                                     : trial->values->input[k];
  const uint64_t key = fmv_hash_name(trial->problem.array[k].name, 0),
                 paint = box->block->poison * UINT64_C(0x0101010101010101);
  char *base = image + (l->base - box->block->data);
  void *actual = is_output ? trial->actual[k] : NULL;
  mismatch first = {INT64_MAX, 0};
  int64_t wrong = 0;
  uint64_t checksum = 0;
  double max_error = 0;
#pragma omp parallel for reduction(first : first) reduction(+ : wrong, checksum) reduction(max : max_error) if (l->count > FMV_PARALLEL)
  for (int64_t from = 0; from < l->count; from += FMV_BLOCK) {
    int64_t offset[FMV_BLOCK], global[FMV_BLOCK];
    int count = (int)(l->count - from < FMV_BLOCK ? l->count - from : FMV_BLOCK);
    fmv_locator_block(l, from, count, offset, global);
    for (int i = 0; i < count; i++) {
      uint64_t bits = fmv_bits(base + offset[i], size, 0),
               expected = wanted ? fmv_bits(wanted, size, global[i]) : 0;
      fmv_set_bits(base + offset[i], size, 0, paint);
      if (box->kind == FMV_WORK_SPACE) continue;
      if (is_output) checksum += fmv_hash(key, (uint64_t)global[i], bits);
      if (actual) fmv_set_bits(actual, size, global[i], bits);
      if (only_sums) continue;
      if (bits == expected) continue;
      if (any_nan && isnan(fmv_float_of(type, bits)) && isnan(fmv_float_of(type, expected)))
        continue;
      double error = (double)fabsl(fmv_value_of(type, bits) - fmv_value_of(type, expected));
      if (is_output && isfinite(error) && error > max_error) max_error = error;
      if (bounded && error <= fmv_values_tolerance(trial->values, &trial->problem, k, global[i]))
        continue;
      wrong++;
      if (global[i] < first.position) first = (mismatch){global[i], bits};
    }
  }
  if (is_shared(trial, k) || trial->run.rank == 0) outcome->checksum += checksum;
  outcome->max_error = fmax(outcome->max_error, max_error);
  if (wrong) report(trial, box, first, wrong, outcome);
}

static void forgive_padding(const fmv_box *box, char *image) {
  const fmv_locator *l = &box->locator;
  if (l->padding_begin == l->padding_end || l->count == 0) return;
  char *gap = image + (l->base - box->block->data) + l->padding_begin;
  int64_t tiles = (l->first + l->extent[0] - 1) / l->lanes + 1;
#pragma omp parallel for if (tiles > FMV_PARALLEL)
  for (int64_t tile = l->first / l->lanes; tile < tiles; tile++)
    memset(gap + tile * l->tile_bytes, box->block->poison,
           (size_t)(l->padding_end - l->padding_begin));
}

static fm_status check_block(const fmv_trial *trial, const fmv_block *block, fmv_outcome *outcome) {
  const fmv_box *box = trial->boxes, *end = box + trial->box_count;
  while (box < end && box->block != block) box++;
  if (box == end) return FM_OK;
  const char *name = trial->problem.array[box->array].name;
  void *image;
  FM_TRY(fmv_host_alloc(block->bytes, &image));
  fm_status status = fmv_image_download(&trial->site->arena, block, image);
  for (; status == FM_OK && box < end; box++) {
    if (box->block != block) continue;
    compare_box(trial, box, image, outcome);
    if (trial->problem.array[box->array].flags & FM_ARRAY_OWNS_PADDING) forgive_padding(box, image);
  }
  /* What a timed call allocates is not poisoned, since that would be timed. */
  int64_t stain = status == FM_OK && block->is_poisoned
                      ? fmv_image_first_stain(image, block->bytes, block->poison)
                      : block->bytes;
  FILE *out = stain < block->bytes ? fail(outcome) : NULL;
  if (out) {
    fprintf(out,
            "on rank %d, byte %" PRId64 " of the buffer of %s was written, outside every output",
            trial->team->rank, stain, name);
    fclose(out);
  }
  free(image);
  return status;
}

static fm_status check_guards(fmv_trial *trial, fmv_outcome *outcome) {
  fmv_arena *arena = &trial->site->arena;
  FM_TRY(fmv_arena_inspect(arena));
  FILE *out = arena->damage[0] ? fail(outcome) : NULL;
  if (out) {
    fprintf(out, "on rank %d, %s", trial->team->rank, arena->damage);
    fclose(out);
  }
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
  for (int k = 0; k < trial->problem.array_count; k++) {
    if (!trial->values->expected[k] || trial->problem.array[k].flags & FM_ARRAY_STRUCTURE) continue;
    uint64_t covered = 0;
    for (int b = 0; b < trial->box_count; b++)
      covered += trial->boxes[b].array == k && trial->boxes[b].kind == FMV_ELEMENTS
                     ? (uint64_t)trial->boxes[b].locator.count
                     : 0;
    if (is_shared(trial, k)) covered = fmv_team_sum(trial->team, covered);
    FM_REQUIRE(covered == (uint64_t)trial->count[k],
               "the boxes of %s hold %" PRIu64 " elements, not its %" PRId64,
               trial->problem.array[k].name, covered, trial->count[k]);
  }
  return FM_OK;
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
