/* Runs a trial's reference, and answers what that asks of the other ranks. */
#include "engine/trial.h"

#include "engine/directory.h"
#include "engine/host_memory.h"
#include "engine/image.h"
#include "engine/inputs.h"
#include "number.h"

#include <inttypes.h>
#include <stdlib.h>

/* Expected outputs are painted with the first byte before the reference runs. A short output may
 * rightly be nothing but that byte, so the second settles it. */
enum { UNWRITTEN = 0x6b, UNWRITTEN_AGAIN = 0x6d };

enum { NO_MISUSE, READ_OUTSIDE, READ_UNKNOWN, FETCH_OUTSIDE, OUT_OF_STEP };

static const char *const misuses[] = {
    [READ_OUTSIDE] = "calls fm_ref_read outside its inputs",
    [READ_UNKNOWN] = ("reads another rank's scalar of an array that steps, beyond the halo; name "
                      "that in `name_share`, and flag the array FM_ARRAY_NAMED_SHARE"),
    [FETCH_OUTSIDE] = "calls fm_ref_fetch outside its share of an output",
    [OUT_OF_STEP] = "makes other collective calls on some ranks than on the rest"};

/* The collective calls, and the reference's end. */
enum { TOTAL, WRAPPED_TOTAL, RECEIVE, FETCH, END };

/* What lies behind an fm_arrays. */
typedef struct referral {
  fm_arrays shown;
  const fmv_trial *trial;
  const fmv_team *team; /* of the ranks that share the reference's work */
  int64_t count[FM_MAX_ARRAYS];
  fm_ref_ranges own[FM_MAX_ARRAYS];
  fmv_recipe recipe[FM_MAX_ARRAYS];
  fmv_parcels sent;
  fm_ref_move *received;
  fm_status status;
  int misuse; /* the latest */
  bool is_out_of_step;
} referral;

static referral *referral_of(const fm_arrays *arrays) {
  return (referral *)arrays;
}

/* A reference may run on several threads. */
static void note_misuse(referral *r, int misuse) {
#pragma omp critical
  r->misuse = misuse;
}

/* Whether all ranks are at the same call. Once they are not, none makes another, so none hangs. */
static bool meet(referral *r, int call) {
  if (r->is_out_of_step) return false;
  const double latest = fmv_team_max(r->team, call, NULL);
  r->is_out_of_step = latest != -fmv_team_max(r->team, -call, NULL);
  if (r->is_out_of_step) note_misuse(r, OUT_OF_STEP);
  return !r->is_out_of_step;
}

static void read_unheld(referral *r, int k, int64_t first, int64_t count, void *scalars) {
  if (r->trial->values->has_stepped && r->shown.problem->array[k].role == FM_ROLE_IN_PLACE)
    note_misuse(r, READ_UNKNOWN);
  fmv_input_make(r->trial, k, &r->recipe[k], first, count, scalars);
}

static bool is_in_input(const referral *r, int k, int64_t first, int64_t count) {
  return k >= 0 && k < r->shown.problem->array_count && r->shown.in[k] && first >= 0 && count > 0 &&
         count <= r->trial->count[k] - first;
}

void fm_ref_read(const fm_arrays *arrays, int array, int64_t first, int64_t count, void *scalars) {
  referral *r = referral_of(arrays);
  if (count == 0) return;
  if (!is_in_input(r, array, first, count)) {
    note_misuse(r, READ_OUTSIDE);
    return;
  }
  const fm_ref_ranges held = fmv_ranges_of(&r->trial->share[array].held);
  const int64_t size = fm_type_size(arrays->problem->array[array].type), end = first + count;
  for (int64_t at = first, number = fmv_range_by_position(held, first), next; at < end; at = next) {
    const fm_ref_range range = number < held.count ? held.at[number] : (fm_ref_range){end, 0, 0};
    char *target = (char *)scalars + (at - first) * size;
    if (at < range.first) {
      next = range.first < end ? range.first : end;
      read_unheld(r, array, at, next - at, target);
      continue;
    }
    next = range.first + range.count < end ? range.first + range.count : end;
    memcpy(target, (const char *)arrays->in[array] + (range.place + at - range.first) * size,
           (size_t)((next - at) * size));
    number++;
  }
}

int64_t fm_ref_place(const fm_arrays *arrays, int array, int64_t position) {
  return fmv_share_place(&referral_of(arrays)->trial->share[array], position);
}

long double fm_ref_total(const fm_arrays *arrays, fm_op op, long double partial) {
  referral *r = referral_of(arrays);
  return meet(r, TOTAL) ? fmv_team_total(r->team, op, partial) : partial;
}

uint64_t fm_ref_wrapped_total(const fm_arrays *arrays, uint64_t partial) {
  referral *r = referral_of(arrays);
  return meet(r, WRAPPED_TOTAL) ? fmv_team_sum(r->team, partial) : partial;
}

void fm_ref_send(const fm_arrays *arrays, fm_ref_move move) {
  referral *r = referral_of(arrays);
  const fmv_parcel parcel = {.to = move.to, .count = move.count, .from = move.from};
  if (r->status == FM_OK && move.count > 0) r->status = FMV_APPEND(&r->sent, &parcel);
}

const fm_ref_move *fm_ref_receive(const fm_arrays *arrays, int array, int64_t *count) {
  referral *r = referral_of(arrays);
  const fmv_ownership ownership = {r->team, r->trial->count[array], r->own[array]};
  free(r->received);
  r->received = NULL;
  *count = 0;
  if (!meet(r, RECEIVE)) return NULL;
  r->status = fmv_directory_route(&ownership, r->status, &r->sent);
  if (r->status == FM_OK)
    r->status = fmv_host_alloc(r->sent.count * (int64_t)sizeof *r->received, (void **)&r->received);
  *count = r->status == FM_OK ? r->sent.count : 0;
  for (int64_t k = 0; k < *count; k++)
    r->received[k] = (fm_ref_move){r->sent.at[k].from, r->sent.at[k].to, r->sent.at[k].count};
  fmv_sort_by_first(r->received, *count, sizeof *r->received);
  r->sent.count = 0;
  return r->received;
}

static bool is_in_output(const referral *r, int k, fm_ref_ranges wanted) {
  bool is_inside = k >= 0 && k < r->shown.problem->array_count && r->shown.out[k];
  for (int64_t i = 0; is_inside && i < wanted.count; i++)
    is_inside = wanted.at[i].place >= 0 && wanted.at[i].count >= 0 &&
                wanted.at[i].count <= r->count[k] - wanted.at[i].place;
  return is_inside;
}

void fm_ref_fetch(const fm_arrays *arrays, int array, fm_ref_ranges wanted) {
  referral *r = referral_of(arrays);
  if (!meet(r, FETCH)) return;
  if (fmv_team_max(r->team, !is_in_output(r, array, wanted), NULL) > 0) {
    note_misuse(r, FETCH_OUTSIDE);
    return;
  }
  if (r->team->size == 1) return;
  const fmv_ownership ownership = {r->team, r->trial->count[array], r->own[array]};
  const int size = fm_type_size(arrays->problem->array[array].type);
  r->status = fmv_directory_fetch(&ownership, r->status, size, arrays->out[array], wanted,
                                  arrays->out[array]);
}

/* A negative magnitude stands for the output's own. */
static void run_reference(referral *r, uint8_t paint) {
  const fm_arrays *arrays = &r->shown;
  for (int k = 0; k < arrays->problem->array_count; k++) {
    const int64_t count = arrays->count[k];
    double *magnitude = arrays->magnitude[k];
    if (arrays->out[k]) fmv_image_paint(arrays->out[k], fmv_trial_held_bytes(r->trial, k), paint);
    if (!magnitude) continue;
    float *unrounded = arrays->unrounded[k];
#pragma omp parallel for if (count > FMV_PARALLEL)
    for (int64_t i = 0; i < count; i++) {
      magnitude[i] = -1;
      if (unrounded) unrounded[i] = NAN;
    }
  }
  r->trial->reference(arrays);
  meet(r, END);
}

static bool is_all(const referral *r, int k, uint8_t paint) {
  const int64_t bytes = fmv_trial_held_bytes(r->trial, k);
  return r->shown.out[k] && r->own[k].count > 0 &&
         fmv_image_first_stain(r->shown.out[k], bytes, paint) == bytes;
}

static fm_status check_magnitudes(const referral *r, int k) {
  const fm_arrays *arrays = &r->shown;
  const fm_array *array = &arrays->problem->array[k];
  const double *magnitude = arrays->magnitude[k];
  const int64_t count = magnitude ? arrays->count[k] : 0;
  int64_t first = count;
#pragma omp parallel for reduction(min : first) if (count > FMV_PARALLEL)
  for (int64_t i = 0; i < count; i++) {
    if (isfinite(magnitude[i]) || i > first) continue;
    const uint64_t expected = fmv_bits(arrays->out[k], fm_type_size(array->type), i);
    if (isfinite(fmv_float_of(array->type, expected))) first = i;
  }
  if (!magnitude || first == count) return FM_OK;
  int64_t place = first;
  const fm_ref_range found = fmv_next_piece(fmv_ranges_of(&r->trial->share[k].held), &place, count);
  return FM_FAIL(FM_ERROR_ARGUMENT,
                 "the reference gives element %" PRId64 " of %s the magnitude %g, so its bound is "
                 "not finite",
                 found.first, array->name, magnitude[first]);
}

static fm_status refer(referral *r) {
  const fm_problem *problem = r->shown.problem;
  bool is_suspect[FM_MAX_ARRAYS], has_suspect = false;
  run_reference(r, UNWRITTEN);
  for (int k = 0; k < problem->array_count; k++)
    has_suspect |= is_suspect[k] = is_all(r, k, UNWRITTEN);
  if (fmv_team_max(r->team, has_suspect, NULL) > 0) run_reference(r, UNWRITTEN_AGAIN);
  FM_TRY(r->status);
  FM_REQUIRE(r->misuse == NO_MISUSE, "the reference of %s %s", r->shown.c->kernel->name,
             misuses[r->misuse]);
  for (int k = 0; k < problem->array_count; k++) {
    FM_REQUIRE(!is_suspect[k] || !is_all(r, k, UNWRITTEN_AGAIN),
               "the reference of %s wrote nothing to its output %s", r->shown.c->kernel->name,
               problem->array[k].name);
    FM_TRY(check_magnitudes(r, k));
  }
  return FM_OK;
}

/* Ghosts that a kernel fills must hold what their owners expect. */
static fm_status expect_ghosts(const fmv_trial *trial) {
  for (int k = 0; k < trial->problem.array_count; k++)
    if (trial->problem.array[k].flags & FM_ARRAY_GHOSTS_FILLED && fmv_trial_divides(trial, k))
      FM_TRY(fmv_trial_fill_halo(trial, k, trial->values->expected[k]));
  return FM_OK;
}

fm_status fmv_trial_refer(fmv_trial *trial) {
  static const fmv_team alone = {.comm = MPI_COMM_NULL, .size = 1};
  fmv_values *values = trial->values;
  const bool is_shared = trial->run.ranks > 1 && trial->run.c->kernel->sharing;
  referral r = {.shown = {trial->run.c, &trial->problem, (const void *const *)values->input,
                          values->expected, r.count, values->magnitude, r.own, values->unrounded},
                .trial = trial,
                .team = is_shared ? trial->team : &alone};
  for (int k = 0; k < trial->problem.array_count; k++) {
    r.count[k] = trial->share[k].scalars;
    r.own[k] = fmv_ranges_of(&trial->share[k].own);
    if (!values->input[k]) continue;
    r.recipe[k] = fmv_input_recipe(trial, k);
    fmv_input_held(trial, k);
  }
  const fm_status status = refer(&r);
  free(r.sent.at);
  free(r.received);
  FM_TRY(fmv_team_agree(trial->team, status));
  values->is_expected = true;
  return expect_ghosts(trial);
}

bool fmv_looks_unwritten(uint64_t bits, int size) {
  return size >= 4 && bits == (UNWRITTEN * FMV_EVERY_BYTE) >> (64 - 8 * size);
}
