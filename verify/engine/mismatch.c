#include "engine/mismatch.h"

#include "engine/run_reference.h"
#include "number.h"

#include <inttypes.h>
#include <stdio.h>

static void print_scalar(FILE *out, fm_type type, uint64_t bits) {
  if (fm_type_is_float(type))
    fprintf(out, "%.*g (0x%0*" PRIx64 ")", type == FM_F64 ? 17 : 9, fmv_float_of(type, bits),
            2 * fm_type_size(type), bits);
  else
    fprintf(out, "%.0Lf", fmv_value_of(type, bits));
}

/* Fails the outcome, and opens its reason for writing. It returns NULL if an earlier failure has
 * given the reason. */
static FILE *open_reason(fmv_outcome *outcome) {
  if (outcome->verdict == FMV_FAIL) return NULL;
  outcome->verdict = FMV_FAIL;
  return fmemopen(outcome->reason, sizeof outcome->reason, "w");
}

static void print_element(FILE *out, const fmv_trial *trial, const fmv_box *box, int64_t position) {
  const fm_array *array = &trial->problem.array[box->array];
  if (box->kind != FMV_ELEMENTS) fputs("a ghost of ", out);
  fprintf(out, "%s.%s[", array->role & FM_ROLE_OUT ? "out" : "in", array->name);
  int64_t pitch = trial->count[box->array];
  for (int axis = 0; axis < array->ndim; axis++) {
    pitch /= array->shape[axis];
    fprintf(out, "%s%" PRId64, axis ? ", " : "", position / pitch % array->shape[axis]);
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
  /* The tally is of one box, such as a patch. Other boxes and other ranks may have more. */
  const bool is_whole = tally->seen == (uint64_t)trial->count[k];
  fprintf(out, "; %" PRIu64 " of %" PRIu64 " elements%s are wrong", tally->wrong, tally->seen,
          is_whole ? "" : " in that part of the array");
  if (values->draw == FMV_SMALL_INTEGERS)
    fputs(", on small integers", out);
  else if (values->follows_steps)
    fputs(", against single steps", out);
}

void fmv_report_mismatch(const fmv_trial *trial, const fmv_box *box, const fmv_job *job,
                         const fmv_tally *tally, fmv_outcome *outcome) {
  FILE *out = open_reason(outcome);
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
