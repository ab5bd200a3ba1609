#include "grid/survey.h"

#include "describe/inbox.h"

#include <math.h>

/* A walk over one rank's patches. */
typedef struct walk {
  const fm_decomposition *decomposition;
  const fmk_traffic *traffic;
  double all_cells;
  fmk_inbox *inbox;
  const fm_patch *patch;
  int64_t patches;
  double share;
} walk;

static fm_status add_ghosts(void *user, const fm_ghost_region *region) {
  const walk *w = user;
  const fmk_traffic *traffic = w->traffic;
  fmk_inbox_add(w->inbox, region->from.rank,
                traffic->region_bytes ? traffic->region_bytes(traffic->user, region)
                                      : traffic->cell_bytes * fmk_box_cells(region->ghosts));
  return FM_OK;
}

static fm_status add_common_cells(void *user, const fm_patch *source) {
  const walk *w = user;
  const fm_box common = fmk_box_meet(w->patch->owned, source->owned);
  fmk_inbox_add(w->inbox, source->rank, w->traffic->cell_bytes * fmk_box_cells(common));
  return FM_OK;
}

static fm_status add_patch(void *user, const fm_patch *patch) {
  walk *w = user;
  const fmk_traffic *traffic = w->traffic;
  w->patch = patch;
  w->patches++;
  w->share += traffic->share_of ? traffic->share_of(traffic->user, patch->with_ghosts)
                                : fmk_box_cells(patch->with_ghosts) / w->all_cells;
  if (!w->inbox->survey->counts_messages) return FM_OK;
  if (traffic->source)
    return fm_decomposition_each_in(traffic->source, patch->owned, add_common_cells, w);
  if (traffic->cell_bytes == 0 && !traffic->region_bytes) return FM_OK;
  return fm_decomposition_each_incoming(w->decomposition, patch->number, traffic->reach, add_ghosts,
                                        w);
}

static fm_status add_rank(void *user, fmk_inbox *inbox) {
  walk w = *(const walk *)user;
  fm_survey *survey = inbox->survey;
  w.inbox = inbox;
  FM_TRY(fm_decomposition_each_owned(w.decomposition, inbox->rank, add_patch, &w));
  survey->share = fmax(survey->share, fmin(w.share, 1));
  survey->idle_ranks += w.patches == 0;
  if (w.patches > survey->patches) survey->patches = w.patches;
  return FM_OK;
}

fm_status fmk_domain_survey(const fm_case *c, const char *split, const char *patches,
                            fmk_domain domain, const fmk_traffic *traffic, fm_survey *survey) {
  fm_decomposition *decomposition;
  survey->idle_ranks = 0;
  FM_TRY(fmk_domain_decompose(c, split, patches, domain, &decomposition));
  walk first = {.decomposition = decomposition, .traffic = traffic, .all_cells = domain.cells};
  const fm_status status = fmk_survey_ranks(c, survey, add_rank, &first);
  fm_decomposition_destroy(decomposition);
  return status;
}
