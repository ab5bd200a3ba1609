/* What a grid's decomposition asks of its ranks. */
#ifndef FMK_GRID_SURVEY_H
#define FMK_GRID_SURVEY_H

#include "grid/domain.h"

/* What travels between patches. It starts zeroed, which is nothing. */
typedef struct fmk_traffic {
  double cell_bytes;
  fm_ghost_reach reach;

  /* For a remap, which takes the cells of this decomposition in place of ghosts. */
  const fm_decomposition *source;

  /* Optional: the bytes of a region of ghosts, if its cells do not travel whole; and the fraction
   * of an array that lies in a box, if that is not the box's own. */
  double (*region_bytes)(const void *user, const fm_ghost_region *region);
  double (*share_of)(const void *user, fm_box box);
  const void *user;
} fmk_traffic;

/* The cells of both boxes. It may end before it begins. */
static inline fm_box fmk_box_meet(fm_box a, fm_box b) {
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++) {
    if (b.begin[axis] > a.begin[axis]) a.begin[axis] = b.begin[axis];
    if (b.end[axis] < a.end[axis]) a.end[axis] = b.end[axis];
  }
  return a;
}

static inline double fmk_box_cells(fm_box box) {
  double cells = 1;
  for (int axis = 0; axis < FM_MAX_GRID_DIMS; axis++)
    cells *= box.end[axis] > box.begin[axis] ? (double)(box.end[axis] - box.begin[axis]) : 0;
  return cells;
}

/* Answers for the decomposition that the axes of these names make of a domain. */
fm_status fmk_domain_survey(const fm_case *c, const char *split, const char *patches,
                            fmk_domain domain, const fmk_traffic *traffic, fm_survey *survey);

#endif
