/* Finds a trial's shares, and fills their halos. */
#include "engine/trial.h"

#include "engine/coverage.h"
#include "engine/directory.h"

#include <inttypes.h>
#include <stdlib.h>

bool fmv_trial_divides(const fmv_trial *trial, int array) {
  return trial->run.ranks > 1 && fmv_is_divided(trial->run.c->kernel, &trial->problem.array[array]);
}

bool fmv_trial_spreads(const fmv_trial *trial, int array) {
  return trial->run.ranks > 1 && trial->problem.array[array].flags & FM_ARRAY_PLACED;
}

static fm_status add_boxes(const fmv_trial *trial, int k, bool with_ghosts, fmv_share *share) {
  for (int64_t b = 0; b < trial->boxes.count; b++) {
    const fmv_box *box = &trial->boxes.at[b];
    const bool is_own = box->kind == FMV_ELEMENTS;
    const bool is_ghost = box->kind != FMV_ZERO_GHOSTS && box->kind != FMV_WORK_SPACE;
    if (box->array == k && (is_own || (with_ghosts && is_ghost)))
      FM_TRY(fmv_locator_each_range(&box->locator, is_own, fmv_share_add, share));
  }
  return FM_OK;
}

static fm_status add_named(fmv_trial *trial, int k, fmv_share *share) {
  const fm_sharing *sharing = trial->run.c->kernel->sharing;
  FM_REQUIRE(sharing->name_share, "the kernel has no `name_share` for its array %s",
             trial->problem.array[k].name);
  return sharing->name_share(&trial->run, k, fmv_share_add, share);
}

static fm_status add_placed(fmv_trial *trial, int k, fmv_share *share) {
  const fm_array *array = &trial->problem.array[k];
  const int placements = fmv_trial_placements(trial, k, false);
  const bool is_made_by_the_run = array->flags & FM_ARRAY_MOVES && !(array->role & FM_ROLE_IN);
  FM_REQUIRE(!is_made_by_the_run && !(placements && fmv_trial_placement(trial, k, 0).sparse),
             "%s needs FM_ARRAY_NAMED_SHARE, since its boxes are not known in advance",
             array->name);
  fmv_trial_drop_boxes(trial);
  FM_TRY(fmv_trial_locate_array(trial, k, false));
  return add_boxes(trial, k, true, share);
}

static fm_status find_share(fmv_trial *trial, int k) {
  fmv_share *share = &trial->share[k];
  const fm_array *array = &trial->problem.array[k];
  if (!fmv_trial_divides(trial, k))
    FM_TRY(fmv_share_add(share, 0, trial->count[k], true));
  else
    FM_TRY((array->flags & FM_ARRAY_NAMED_SHARE ? add_named : add_placed)(trial, k, share));
  fmv_share_seal(share);
  if (share->held.count == 0) return FM_OK;
  const fm_ref_range first = share->held.at[0], last = share->held.at[share->held.count - 1];
  FM_REQUIRE(first.first >= 0 && last.first + last.count <= trial->count[k],
             "the share of %s reaches outside its %" PRId64 " scalars", array->name,
             trial->count[k]);
  return FM_OK;
}

/* No reference would compute what no rank owns. */
static fm_status check_owned(const fmv_trial *trial, int k) {
  const fmv_range_list *own = &trial->share[k].own;
  fmv_coverage owned = {0};
  for (int64_t r = 0; r < own->count; r++)
    fmv_coverage_add(&owned, own->at[r].first, own->at[r].count, true);
  return fmv_coverage_require(owned, trial->team, "the ranks' own parts", &trial->problem.array[k]);
}

fm_status fmv_trial_find_shares(fmv_trial *trial) {
  const fm_problem *problem = &trial->problem;
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && k < problem->array_count; k++) status = find_share(trial, k);
  FM_TRY(fmv_team_agree(trial->team, status));
  for (int k = 0; k < problem->array_count; k++)
    if (problem->array[k].role & FM_ROLE_OUT && fmv_trial_divides(trial, k))
      FM_TRY(check_owned(trial, k));
  return FM_OK;
}

/* Where every rank holds the whole of a placed array, it owns the boxes that it has just now. */
static fm_status find_owned(const fmv_trial *trial, int k, fmv_share *of_boxes,
                            const fmv_share **share) {
  *share = &trial->share[k];
  if (fmv_trial_divides(trial, k)) return FM_OK;
  *share = of_boxes;
  FM_TRY(fmv_share_add(of_boxes, 0, trial->count[k], false));
  FM_TRY(add_boxes(trial, k, false, of_boxes));
  fmv_share_seal(of_boxes);
  return FM_OK;
}

/* Fetches the halo into `data`, or with `whole` all of the array into that on rank 0. */
static fm_status fetch(const fmv_trial *trial, int k, void *data, bool gathers, void *whole) {
  fmv_share of_boxes = {0};
  fmv_range_list wanted = {0};
  const fmv_share *share;
  fm_status status = find_owned(trial, k, &of_boxes, &share);
  if (status == FM_OK && !gathers) status = fmv_share_list_halo(share, &wanted);
  if (status == FM_OK && gathers && trial->run.rank == 0)
    status = FMV_APPEND(&wanted, (&(fm_ref_range){0, trial->count[k], 0}));
  const fmv_ownership array = {trial->team, trial->count[k], fmv_ranges_of(&share->own)};
  status = fmv_directory_fetch(&array, status, fm_type_size(trial->problem.array[k].type), data,
                               fmv_ranges_of(&wanted), gathers ? whole : data);
  free(wanted.at);
  fmv_share_clear(&of_boxes);
  return status;
}

static bool has_owners(const fmv_trial *trial, int k) {
  return fmv_trial_spreads(trial, k) || fmv_trial_divides(trial, k);
}

fm_status fmv_trial_fill_halo(const fmv_trial *trial, int array, void *data) {
  if (has_owners(trial, array)) return fetch(trial, array, data, false, NULL);
  if (trial->run.ranks > 1)
    fmv_team_broadcast(trial->team, data, (size_t)fmv_trial_held_bytes(trial, array), 0);
  return FM_OK;
}

fm_status fmv_trial_gather(const fmv_trial *trial, int array, void *data, void **whole) {
  const bool is_first = trial->team->rank == 0;
  const size_t bytes = (size_t)fm_array_bytes(&trial->problem.array[array]);
  *whole = is_first ? calloc(bytes + 1, 1) : NULL;
  FM_TRY(fmv_team_agree(
      trial->team, is_first && !*whole ? FM_FAIL(FM_ERROR_MEMORY, "out of host memory") : FM_OK));
  if (*whole && !fmv_trial_divides(trial, array)) memcpy(*whole, data, bytes);
  return has_owners(trial, array) ? fetch(trial, array, data, true, *whole) : FM_OK;
}

int64_t fmv_trial_held_bytes(const fmv_trial *trial, int array) {
  return trial->share[array].scalars * fm_type_size(trial->problem.array[array].type);
}
