/* Where ghost cells come from. A ghost may be wider than a neighbour, or than the period, so every
 * periodic image that a patch's ghosts reach is searched. */
#include "grid/decomposition.h"

typedef struct walk {
  const fm_decomposition *d;
  fm_patch patch;
  bool is_incoming;
  fm_ghost_reach reach;
  int64_t shift[FM_MAX_GRID_DIMS]; /* from a source cell to its ghost */
  fm_region_visitor visit;
  void *user;
} walk;

static fm_status offer(const walk *w, fm_ghost_region *region, fm_box zone) {
  region->ghosts = fmi_box_meet(zone, fmi_box_move(region->from.owned, w->shift, 1));
  region->source = fmi_box_move(region->ghosts, w->shift, -1);
  return fmi_box_is_empty(region->ghosts) ? FM_OK : w->visit(w->user, region);
}

static fm_status pair_with(void *user, const fm_patch *other) {
  const walk *w = user;
  if (other->number == w->patch.number && !w->shift[0] && !w->shift[1] && !w->shift[2])
    return FM_OK;
  fm_ghost_region region = {.to = w->is_incoming ? w->patch : *other,
                            .from = w->is_incoming ? *other : w->patch};
  if (w->reach == FM_GHOST_ALL) return offer(w, &region, region.to.with_ghosts);
  FMI_EACH_AXIS(axis) {
    fm_box faces = region.to.owned;
    faces.begin[axis] = region.to.with_ghosts.begin[axis];
    faces.end[axis] = region.to.with_ghosts.end[axis];
    FM_TRY(offer(w, &region, faces));
  }
  return FM_OK;
}

/* Ghost widths are the same for all patches, so a patch's cells reach just those patches whose
 * cells reach it. Shifts grow in both directions of a walk, which gives a pair's regions one order.
 */
static fm_status each_image(walk *w, int axis) {
  const fm_decomposition *d = w->d;
  if (axis == FM_MAX_GRID_DIMS)
    return fm_decomposition_each_in(
        d, fmi_box_move(w->patch.with_ghosts, w->shift, w->is_incoming ? -1 : 1), pair_with, w);
  int64_t period = d->whole.end[axis], below = 0, above = 0;
  if (d->periodic[axis]) {
    below = fmi_ceil_div(fmi_max(-w->patch.with_ghosts.begin[axis], 0), period);
    above = (w->patch.with_ghosts.end[axis] - 1) / period;
  }
  for (int64_t image = w->is_incoming ? -below : -above; image <= (w->is_incoming ? above : below);
       image++) {
    w->shift[axis] = image * period;
    FM_TRY(each_image(w, axis + 1));
  }
  return FM_OK;
}

static fm_status each_region(const char *who, walk w, int64_t number) {
  FM_REQUIRE(w.visit, "%s: visit is NULL", who);
  FM_REQUIRE((unsigned)w.reach <= FM_GHOST_FACES, "%s: reach %d is not an fm_ghost_reach", who,
             (int)w.reach);
  FM_TRY(fm_decomposition_patch(w.d, number, &w.patch));
  return each_image(&w, 0);
}

fm_status fm_decomposition_each_incoming(const fm_decomposition *decomposition, int64_t number,
                                         fm_ghost_reach reach, fm_region_visitor visit,
                                         void *user) {
  return each_region(
      __func__,
      (walk){.d = decomposition, .is_incoming = true, .reach = reach, .visit = visit, .user = user},
      number);
}

fm_status fm_decomposition_each_outgoing(const fm_decomposition *decomposition, int64_t number,
                                         fm_ghost_reach reach, fm_region_visitor visit,
                                         void *user) {
  return each_region(
      __func__, (walk){.d = decomposition, .reach = reach, .visit = visit, .user = user}, number);
}
