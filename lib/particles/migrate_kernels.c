#include "particles/migrate_kernels.h"

#include "core/arithmetic.h"

/* A NaN lies in no bounds. */
FM_INLINE bool is_in_bounds(const fmi_mover_test *test, bool is_narrow, int axis, double x) {
  if (is_narrow) return ((float)x >= test->least_f32[axis]) & ((float)x <= test->most_f32[axis]);
  return (x >= test->least_f64[axis]) & (x <= test->most_f64[axis]);
}

FM_INLINE bool is_owned(const fm_particle_map *map, double x, double y, double z) {
  const int32_t cell[3] = {fmi_cell_on_axis(map, 0, x),
                           map->ndim > 1 ? fmi_cell_on_axis(map, 1, y) : 0,
                           map->ndim > 2 ? fmi_cell_on_axis(map, 2, z) : 0};
  return fm_box_search(map->owned, cell) != FM_NO_BOX;
}

FM_INLINE bool stays(const fmi_mover_test *test, bool is_narrow, double x, double y, double z) {
  bool is_near = is_in_bounds(test, is_narrow, 0, x);
  is_near &= is_in_bounds(test, is_narrow, 1, y);
  is_near &= is_in_bounds(test, is_narrow, 2, z);
  return test->has_gaps ? is_near && is_owned(&test->map, x, y, z) : is_near;
}

enum { X, Y, Z, FLAG };

FM_REAL_ELEMENT_KERNEL((fmi_flag_mover, fmi_mover_test, it, test, FM_READS(X, fm_real),
                        FM_READS(Y, fm_real), FM_READS(Z, fm_real), FM_WRITES(FLAG, uint8_t)),
                       {
                         const fm_real x = FM_IN(fm_real, it, X, it.index);
                         const fm_real y = FM_IN(fm_real, it, Y, it.index);
                         const fm_real z = FM_IN(fm_real, it, Z, it.index);
                         const bool is_narrow = sizeof(fm_real) < sizeof(double);
                         FM_OUT(uint8_t, it, FLAG, it.index) = !stays(test, is_narrow, x, y, z);
                       })

FM_INLINE void *position_at(const fmi_mover_job *job, int64_t element, int axis) {
  return fm_slot_at(&job->positions, FM_ADDRESS_TILED, element, axis, 0, 0);
}

FM_INLINE double position_of(const fmi_mover_job *job, int64_t element, int axis) {
  const void *x = position_at(job, element, axis);
  return job->map.type == FM_F32 ? *(const float *)x : *(const double *)x;
}

FM_INLINE bool is_inside(const fmi_mover_job *job, int axis, double x) {
  return x >= job->low[axis] && x <= job->top[axis];
}

/* The image of a finite position outside a periodic axis. Rounding may take it to the high end, and
 * a distance may overflow, so it is clamped. Rounding it to f32 keeps it within those bounds. */
FM_INLINE double image_of(const fmi_mover_job *job, int axis, double x) {
  const double low = job->low[axis], high = job->high[axis], top = job->top[axis];
  const bool is_below = x < low;
  const double distance = is_below ? low - x : x - high;
  const double rest = distance < high - low ? distance : fmod(distance, high - low);
  const double image = is_below && rest > 0 ? high - rest : low + rest;
  if (image > top) return top;
  return image >= low ? image : low;
}

FM_INLINE int32_t rank_of(const fmi_mover_job *job, int64_t element) {
  int32_t cell[3] = {0, 0, 0};
  bool has_left = false;
  for (int axis = 0; axis < 3; axis++) {
    if (axis >= job->map.ndim) continue;
    double x = position_of(job, element, axis);
    if (!isfinite(x)) return FMI_REFUSED;
    if (job->periodic[axis] && !is_inside(job, axis, x)) x = image_of(job, axis, x);
    has_left |= !is_inside(job, axis, x);
    cell[axis] = fmi_cell_on_axis(&job->map, axis, x);
  }
  if (has_left) return job->removes_leavers ? FMI_REMOVED : FMI_REFUSED;
  return job->ranks ? fm_box_search(job->owners, cell) : 0;
}

FM_ELEMENT_KERNEL(fmi_address_mover, fmi_mover_job, it, job) {
  const int64_t element = fmi_pick(&job->movers, it.index);
  const int32_t rank = rank_of(job, element);
  if (job->ranks) job->ranks[it.index] = rank;
  if (job->first_refused && rank == FMI_REFUSED) fm_atomic_min_i64(job->first_refused, element);
}

FM_ELEMENT_KERNEL(fmi_wrap_mover, fmi_mover_job, it, job) {
  if (job->first_refused && *job->first_refused != INT64_MAX) return;
  const int64_t element = fmi_pick(&job->movers, it.index);
  for (int axis = 0; axis < job->map.ndim; axis++) {
    if (!job->periodic[axis]) continue;
    const double x = position_of(job, element, axis);
    if (is_inside(job, axis, x)) continue;
    if (job->map.type == FM_F32)
      *(float *)position_at(job, element, axis) = (float)image_of(job, axis, x);
    else
      *(double *)position_at(job, element, axis) = image_of(job, axis, x);
  }
}

FM_INLINE int64_t holes_before(const fmi_tail_job *job, int64_t element) {
  const int64_t last = fmi_search(job->holes, 0, job->hole_count, element - 1);
  return last + (job->holes[last] < element);
}

FM_ELEMENT_KERNEL(fmi_place_tail, fmi_tail_job, it, job) {
  const int64_t element = job->end + it.index, before = holes_before(job, element);
  const bool is_hole = before < job->hole_count && job->holes[before] == element;
  const int64_t survivors_before = it.index - (before - holes_before(job, job->end));
  job->places[it.index] = is_hole ? -1 : job->holes[survivors_before];
}
