/* Hashes a grid's set of cells, to compare it with others, and sorts its blocks into rim and
 * interior. */
#include "sparse/sparse.h"

#include "sort/sort.h"

/* `job` has its work space. The hash lies before the places. */
static fm_status count(fm_sparse *g, const fmi_census_job *job) {
  const int64_t blocks = job->view.slots - 1, zeros[2] = {0};
  FM_TRY(g->ctx->ops->put_bytes(g->ctx, job->hash, zeros, sizeof zeros));
  FM_TRY(fm_launch(g->ctx, &fmi_hash_block, blocks, NULL, 0, job, sizeof *job));
  FM_TRY(fm_launch(g->ctx, &fmi_sieve_rim, blocks, NULL, 0, job, sizeof *job));
  FM_TRY(fmi_running_totals(g->ctx, job->places, blocks + 1));
  FM_TRY(fm_launch(g->ctx, &fmi_list_rim_first, blocks, NULL, 0, job, sizeof *job));
  FM_TRY(fm_copy_bytes(g->ctx, &g->census.hash, job->hash, sizeof *job->hash));
  return fmi_copy_now(g->ctx, &g->census.rim, job->places + blocks, sizeof *job->places);
}

fm_status fmi_sparse_take_census(fm_sparse *g) {
  fmi_census *census = &g->census;
  if (census->version == g->version) return FM_OK;
  FM_TRY(fmi_context_refuse_capture("a launch on a sparse grid", g->ctx,
                                    "the first after a change of the cells waits for the device; "
                                    "launch or step once before the capture"));
  const int64_t blocks = g->store.view.slots;
  fm_free(g->ctx, FM_SPACE_DEFAULT, census->blocks);
  *census = (fmi_census){0};
  FM_TRY(fm_alloc(g->ctx, FM_SPACE_DEFAULT, blocks * (int64_t)sizeof *census->blocks,
                  (void **)&census->blocks));
  int64_t *work;
  FM_TRY(
      fm_alloc(g->ctx, FM_SPACE_DEFAULT, (2 * blocks + 1) * (int64_t)sizeof *work, (void **)&work));
  const fmi_census_job job = {.view = g->store.view,
                              .hash = (uint64_t *)work,
                              .places = work + 1,
                              .has_ghosts = (int32_t *)(work + 1 + blocks),
                              .blocks = census->blocks};
  const fm_status status = count(g, &job);
  fm_free(g->ctx, FM_SPACE_DEFAULT, work);
  if (status == FM_OK) census->version = g->version;
  return status;
}

fm_status fmi_sparse_require_same_patches(const char *who, fm_sparse *const *grids, int count) {
  const fm_sparse *first = *grids;
  for (int k = 1; k < count; k++) {
    const fm_sparse *g = grids[k];
    const bool is_alike =
        g == first ||
        (g->comm == first->comm && g->store.view.bits == first->store.view.bits &&
         fmi_decomposition_hash(g->decomposition) == fmi_decomposition_hash(first->decomposition));
    FM_REQUIRE(is_alike,
               "%s: the sparse grids are not on the same patches; make one from the other with "
               "fm_sparse_create_like",
               who);
  }
  return FM_OK;
}

fm_status fmi_sparse_cells_are_alike(fm_sparse *const *grids, int count, bool *are_alike) {
  fm_sparse *first = *grids;
  *are_alike = true;
  for (int k = 1; k < count; k++) {
    fm_sparse *other = grids[k];
    if (other == first) continue;
    FM_TRY(fmi_sparse_take_census(first));
    FM_TRY(fmi_sparse_take_census(other));
    *are_alike &= first->census.hash == other->census.hash &&
                  first->store.view.slots == other->store.view.slots;
  }
  return FM_OK;
}

fm_status fmi_sparse_require_same_cells(const char *who, fm_sparse *const *grids, int count) {
  bool are_alike;
  FM_TRY(fmi_sparse_cells_are_alike(grids, count, &are_alike));
  FM_REQUIRE(are_alike,
             "%s: the sparse grids differ in their blocks, cells or ghosts; make the same changes "
             "and ghost gets on each, or make one from the other with fm_sparse_create_like",
             who);
  return FM_OK;
}
