/* The walk behind FM_EACH_NEIGHBOUR. Cells that follow each other along the last axis have their
 * particles back to back, so the walk takes one range of particles for each row of cells, and then
 * near a patch's edge one range of ghosts for each. */
#ifndef FIELDMARK_DETAIL_VISIT_H
#define FIELDMARK_DETAIL_VISIT_H

#include <fieldmark/detail/job.h>

typedef struct fm_visit {
  int32_t index; /* the neighbour */
  int32_t own, end;
  const fm_elements_job *job;
  uint32_t corner, pitch[2]; /* the first cell's element, and the pitches of the outer axes */
  int32_t rows, range, ranges;
} fm_visit;

FM_INLINE fm_visit fm_visit_begin(const fm_job *job, int64_t own) {
  const fm_elements_job *particles = &job->elements;
  const int32_t reach = particles->neighbour_cells, ndim = particles->map.ndim;
  fm_visit visit = {0, (int32_t)own, 0, particles, 0, {0, 0}, 1, 0, 0};
  if (!particles->starts) {
    fm_fault_raise(job->faults, FM_FAULT_NO_NEIGHBOURS, 0, 0, 0);
    return visit;
  }
  int32_t cell[3];
  fm_particle_patch patch;
  fm_particle_cell(&particles->map, &job->slot[particles->position], own, cell);
  const bool is_owned = fm_owning_patch(&particles->map, cell, &patch);
  const int32_t *list = particles->starts + (is_owned ? fm_patch_element(&patch, cell) : 0);
  if (!is_owned || own < list[0] || own >= list[1]) {
    fm_fault_raise(job->faults, FM_FAULT_LEFT_CELL, 0, own, 0);
    return visit;
  }
  bool is_near_edge = false;
  for (int axis = 0; axis < 3; axis++) {
    if (axis >= ndim) continue;
    is_near_edge |= cell[axis] - reach < patch.begin[axis] || cell[axis] + reach >= patch.end[axis];
    cell[axis] -= reach;
    if (axis > 0) visit.rows *= 2 * reach + 1;
  }
  visit.corner = fm_patch_element(&patch, cell);
  visit.pitch[0] = patch.pitch[0];
  visit.pitch[1] = patch.pitch[1];
  visit.ranges = is_near_edge ? 2 * visit.rows : visit.rows;
  return visit;
}

FM_INLINE void fm_visit_next_range(fm_visit *visit) {
  const uint32_t width = 2 * (uint32_t)visit->job->neighbour_cells + 1;
  const bool has_ghosts = visit->range >= visit->rows;
  const uint32_t row = (uint32_t)(has_ghosts ? visit->range - visit->rows : visit->range);
  const uint32_t offset = visit->job->map.ndim == 3
                              ? row / width * visit->pitch[0] + row % width * visit->pitch[1]
                              : row * visit->pitch[0];
  const int32_t *starts = has_ghosts ? visit->job->ghost_starts : visit->job->starts;
  const uint32_t first = visit->corner + offset;
  visit->index = starts[first];
  visit->end = starts[first + width];
  visit->range++;
}

FM_INLINE bool fm_visit_next(fm_visit *visit) {
  visit->index++;
  if (visit->index == visit->own) visit->index++;
  while (__builtin_expect(visit->index >= visit->end, false)) {
    if (visit->range == visit->ranges) return false;
    fm_visit_next_range(visit);
    if (visit->index == visit->own) visit->index++;
  }
  return true;
}

#endif
