#include "engine/faults.h"

#include "number.h"

#include <math.h>
#include <stdio.h>

const char *fmv_fault_name(fmv_fault fault) {
  static const char *const names[] = {"wrong_value", "unwritten", "guard_write", "changed_input",
                                      "nan"};
  return names[fault];
}

static bool fits(const fm_array *array, fmv_fault fault) {
  if (fm_array_bytes(array) == 0) return false;
  if (fault == FMV_CHANGED_INPUT)
    return array->role == FM_ROLE_IN && !(array->flags & FM_ARRAY_MOVES);
  return array->role & FM_ROLE_OUT && (fault != FMV_NAN || fm_type_is_float(array->type));
}

bool fmv_fault_fits(const fm_problem *problem, fmv_fault fault) {
  for (int k = 0; k < problem->array_count; k++)
    if (fits(&problem->array[k], fault)) return true;
  return false;
}

/* The nearest value above the expected one that its bound rules out. */
static uint64_t just_wrong(const fmv_trial *trial, int k, int64_t position, uint64_t expected) {
  fm_type type = trial->problem.array[k].type;
  double tolerance = fmv_trial_tolerance(trial, k, position), right = fmv_float_of(type, expected);
  if (tolerance == 0) return expected ^ 1;
  double value = fmv_float_of(type, fmv_round(type, right + tolerance));
  while ((double)((long double)value - right) <= tolerance)
    value = type == FM_F32 ? nextafterf((float)value, INFINITY) : nextafter(value, INFINITY);
  return fmv_round(type, value);
}

static uint64_t faulty_bits(const fmv_trial *trial, const fmv_box *box, int64_t position,
                            fmv_fault fault) {
  int k = box->array, size = box->locator.size;
  const fm_array *array = &trial->problem.array[k];
  if (fault == FMV_CHANGED_INPUT) return fmv_bits(trial->input[k], size, position) ^ 1;
  if (fault == FMV_WRONG_VALUE)
    return just_wrong(trial, k, position, fmv_bits(trial->expected[k], size, position));
  if (fault == FMV_NAN) return fmv_round(array->type, NAN);
  if (array->flags & FM_ARRAY_MOVES) return box->block->poison * UINT64_C(0x0101010101010101);
  return trial->input[k] ? fmv_bits(trial->input[k], size, position)
                         : fmv_trial_poison(trial, k, position);
}

static fm_status plant(fmv_trial *trial, fmv_fault fault) {
  FM_TRY(fmv_trial_locate(trial, true));
  const fmv_box *box = trial->boxes + trial->box_count;
  do {
    FM_REQUIRE(box > trial->boxes, "there is nowhere to plant the fault");
    box--;
  } while (box->locator.count == 0 || !fits(&trial->problem.array[box->array], fault));
  const fmv_arena *arena = &trial->site->arena;
  uint64_t bytes = 0;
  if (fault == FMV_GUARD_WRITE) {
    if (!arena->guard) return FM_FAIL(FM_ERROR_UNSUPPORTED, "there are no guard bands");
    return fmv_arena_copy(arena, box->block->data + box->block->bytes, &bytes, 1);
  }
  const fmv_locator *l = &box->locator;
  int64_t offset, position;
  fmv_locator_block(l, fault == FMV_UNWRITTEN ? l->count - 1 : l->count / 2, 1, &offset, &position);
  uint64_t bits = faulty_bits(trial, box, position, fault);
  memcpy(&bytes, (char *)&bits + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 8 - l->size : 0),
         (size_t)l->size);
  return fmv_arena_copy(arena, l->base + offset, &bytes, l->size);
}

fmv_outcome fmv_fault_try(fmv_trial *trial, uint64_t seed, fmv_fault fault) {
  const fmv_team *team = trial->team;
  fmv_outcome found = fmv_trial_verify(trial, seed),
              outcome = {FMV_FAIL, .reason = "the planted fault was NOT caught"};
  if (found.verdict != FMV_PASS) return found; /* a case that fails anyway would prove nothing */
  fm_status status = fmv_trial_prepare(trial, seed, FMV_TO_CHECK);
  if (status == FM_OK) status = fmv_trial_run(trial);
  if (status == FM_OK)
    status = fmv_team_agree(team, team->rank == team->size - 1 ? plant(trial, fault) : FM_OK);
  if (status == FM_OK) status = fmv_trial_check(trial, &found);
  if (status != FM_OK) return fmv_outcome_of(status);
  if (found.verdict == FMV_FAIL) {
    outcome.verdict = FMV_PASS;
    snprintf(outcome.reason, sizeof outcome.reason, "caught: %.500s", found.reason);
  }
  return outcome;
}
