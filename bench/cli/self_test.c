#include "cli/self_test.h"

#include "alloc.h"
#include "describe/case.h"
#include "engine/faults.h"

#include <string.h>

typedef struct candidate {
  const fmb_item *item;
  bool has_floats, is_small;
  uint32_t fitting_faults; /* bit k stands for fmv_faults[k] */
} candidate;

static candidate candidate_of(const fmb_item *item, fm_problem *problem) {
  candidate c = {.item = item};
  if (fmk_case_describe(&item->c, problem) != FM_OK) return c;
  c.has_floats = fmv_damage_fits(problem, FMV_NAN);
  c.is_small = fmb_is_small(problem);
  for (int k = 0; fmv_faults[k].name; k++)
    if (fmv_fault_fits(problem, &fmv_faults[k])) c.fitting_faults |= 1U << k;
  return c;
}

/* Floats test the bounds too, small cases are quick, and later ones are the more awkward. */
static int best_first(const void *first, const void *second) {
  const candidate *a = first, *b = second;
  if (a->has_floats != b->has_floats) return a->has_floats ? -1 : 1;
  if (a->is_small != b->is_small) return a->is_small ? -1 : 1;
  return (a->item < b->item) - (a->item > b->item);
}

static void try_fault(fmb_session *session, fmv_trial *trial, fmb_result *result, void *fault) {
  result->outcome = fmv_fault_try(trial, (uint64_t)session->options.seed, fault);
}

static fm_status plant(fmb_session *session, int number, const candidate *candidates, int count) {
  const fmv_fault *fault = &fmv_faults[number];
  for (const candidate *c = candidates; c < candidates + count; c++) {
    if (!(c->fitting_faults & 1U << number)) continue;
    fmb_result result;
    FM_TRY(fmb_session_try(session, c->item, NULL, try_fault, (void *)fault, &result));
    if (strstr(result.outcome.reason, FMV_NOWHERE_TO_PLANT)) continue;
    const bool is_no_fault = result.outcome.verdict == FMV_PASS && !result.outcome.reason[0];
    if (is_no_fault) break;
    char *name = fmb_format("%s/fault:%s", c->item->name, fault->name);
    result.name = name;
    fmb_session_keep(session, c->item, &result);
    free(name);
    break;
  }
  return FM_OK;
}

fm_status fmb_self_test(fmb_session *session, const fmb_item *first, const fmb_item *end) {
  const int count = (int)(end - first);
  fm_problem *problem = fmb_must(malloc(sizeof *problem));
  candidate *candidates = fmb_must(calloc((size_t)count, sizeof *candidates));
  for (int k = 0; k < count; k++) candidates[k] = candidate_of(&first[k], problem);
  qsort(candidates, (size_t)count, sizeof *candidates, best_first);
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && fmv_faults[k].name; k++)
    status = plant(session, k, candidates, count);
  free(candidates);
  free(problem);
  return status;
}
