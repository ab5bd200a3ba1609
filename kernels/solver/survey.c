/* What a solver's case asks of its ranks. Before a pass, the inputs that change travel, as deep as
 * the pass reaches. Of one that is pulled, only the components that cross do. */
#include "solver/slots.h"

#include "grid/survey.h"
#include "sparse/family.h"

typedef struct pass {
  fmk_slots slots;
  fmk_domain domain;
  bool travels[FM_MAX_SLOTS];
  int64_t depth[FM_MAX_GRID_DIMS];
} pass;

static void plan_pass(pass *p, int64_t steps) {
  const fmk_slots *s = &p->slots;
  for (int slot = 0; slot < s->count; slot++) {
    const fm_slot_info *info = &s->info[slot];
    const bool has_reach = info->reach[0] || info->reach[1] || info->reach[2];
    p->travels[slot] =
        info->is_read && !info->is_written && s->partner[slot] != slot && (has_reach || steps > 1);
    for (int axis = 0, at = 3 - p->domain.ndim; at < 3; axis++, at++)
      if (steps * info->reach[at] > p->depth[axis]) p->depth[axis] = steps * info->reach[at];
  }
}

/* Along an axis that is not cut, a dense grid's frames read across the period themselves. */
static bool is_exchanged(const pass *p, fm_box owned, int axis) {
  return p->slots.is_sparse || owned.end[axis] - owned.begin[axis] < p->domain.shape[axis];
}

static bool is_pulled_from(const pass *p, const int *offset, fm_box owned, fm_box ghosts) {
  for (int axis = 0; axis < p->domain.ndim; axis++) {
    if (!is_exchanged(p, owned, axis)) continue;
    owned.begin[axis] += offset[axis + 3 - p->domain.ndim];
    owned.end[axis] += offset[axis + 3 - p->domain.ndim];
  }
  return fmk_box_cells(fmk_box_meet(owned, ghosts)) > 0;
}

static double region_bytes(const void *user, const fm_ghost_region *region) {
  const pass *p = user;
  fm_box reached = region->to.owned;
  for (int axis = 0; axis < p->domain.ndim; axis++) {
    if (!is_exchanged(p, reached, axis)) continue;
    reached.begin[axis] -= p->depth[axis];
    reached.end[axis] += p->depth[axis];
  }
  const fm_box ghosts = fmk_box_meet(region->ghosts, reached);
  double cell_bytes = 0;
  for (int slot = 0; slot < p->slots.count; slot++) {
    const fm_slot_info *info = &p->slots.info[slot];
    for (int c = 0; p->travels[slot] && c < info->rows * info->columns; c++)
      if (!info->pulls || is_pulled_from(p, info->pulls[c], region->to.owned, ghosts))
        cell_bytes += fm_type_size(info->type);
  }
  return cell_bytes * fmk_box_cells(ghosts);
}

fm_status fmk_solver_survey(const fm_case *c, fm_survey *survey) {
  pass p = {0};
  FM_TRY(fmk_slots_of(c, &p.slots));
  const int64_t steps = fmk_slots_fused(c, &p.slots), width = fmk_slots_width(c, &p.slots);
  FM_TRY(p.slots.is_sparse ? fmk_sparse_domain(c, width, &p.domain)
                           : fmk_domain_of(c, width, &p.domain));
  plan_pass(&p, steps);
  const fmk_traffic traffic = {.reach =
                                   p.slots.has_corners || steps > 1 ? FM_GHOST_ALL : FM_GHOST_FACES,
                               .region_bytes = region_bytes,
                               .user = &p};
  return p.slots.is_sparse ? fmk_sparse_survey(c, width, traffic, survey)
                           : fmk_domain_survey(c, "split", "patches", p.domain, &traffic, survey);
}
