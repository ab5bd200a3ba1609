/* Where a particle's weights fall on a grid, for the frames of both back ends. Arrays are by the
 * grid's own axes. */
#ifndef FIELDMARK_DETAIL_WEIGHTS_H
#define FIELDMARK_DETAIL_WEIGHTS_H

#include <fieldmark/detail/particle_map.h>

/* A grid's storage has fewer elements than this. */
#define FM_OFF_PATCH UINT32_MAX

/* The cells around a particle: the element of its own, which is the lowest, and the elements from
 * there to the next along the first two axes. Along the last axis that is 1. */
typedef struct fm_corners {
  uint32_t lowest, pitch[2];
} fm_corners;

FM_INLINE fm_corners fm_corners_in(const fm_particle_patch *patch, const int32_t *cell) {
  const fm_corners corners = {fm_patch_element(patch, cell), {patch->pitch[0], patch->pitch[1]}};
  return corners;
}

/* For a rank with one patch. */
FM_INLINE fm_corners fm_corners_in_only_patch(const fm_particle_map *map, int ndim,
                                              const int32_t *cell) {
  fm_corners corners = fm_corners_in(&map->only, cell);
  for (int axis = 0; axis < ndim; axis++) {
    const uint32_t first = (uint32_t)(map->only.begin[axis] - map->ghost[axis]);
    const uint32_t last = (uint32_t)(map->only.end[axis] + map->ghost[axis] - 1);
    if ((uint32_t)cell[axis] - first >= last - first) corners.lowest = FM_OFF_PATCH;
  }
  return corners;
}

/* For a rank with several. The patch that owns the cell comes before one that has it as a ghost. */
FM_INLINE fm_corners fm_corners_in_any_patch(const fm_particle_map *map, const int32_t *cell) {
  const fm_corners nowhere = {FM_OFF_PATCH, {0, 0}};
  int32_t found = fm_box_search(map->owned, cell);
  if (found == FM_NO_BOX) found = fm_box_search(map->covered, cell);
  return found == FM_NO_BOX ? nowhere : fm_corners_in(&map->patches[found], cell);
}

/* The fault of a particle that is off all patches, or 0. A deposit so far beyond a fixed edge that
 * it reaches no cell of the grid is no fault: it adds nothing, and the next migration finds the
 * particle. */
FM_INLINE int fm_fault_off_patch(const fm_particle_map *map, const int32_t *cell,
                                 bool interpolates) {
  bool is_nowhere = false, has_left = false;
  for (int axis = 0; axis < 3; axis++) {
    const int32_t cells = map->fixed_cells[axis];
    is_nowhere |= cell[axis] == INT32_MIN || cell[axis] == INT32_MAX;
    has_left |= cells && (cell[axis] < -1 || cell[axis] >= cells);
  }
  if (is_nowhere) return FM_FAULT_NO_POSITION;
  return has_left && !interpolates ? 0 : FM_FAULT_OFF_PATCH;
}

/* The element of one of the 2^ndim corners, whose bits are its offsets, with the last axis lowest.
 */
FM_INLINE uint32_t fm_corner_element(fm_corners corners, int ndim, int corner) {
  uint32_t element = corners.lowest + (uint32_t)(corner & 1);
  if (ndim > 1 && corner & 2) element += ndim == 2 ? corners.pitch[0] : corners.pitch[1];
  if (ndim > 2 && corner & 4) element += corners.pitch[0];
  return element;
}

#endif
