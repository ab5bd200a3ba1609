#include "backend/host/weights.h"

enum { MOST_CORNERS = 8 };

static int32_t locate_along(const fm_job *job, int64_t particle, int axis, double *fraction) {
  const fm_particle_map *map = &job->elements.map;
  const fm_slot *positions = &job->slot[job->elements.position];
  const void *position = fm_slot_at(positions, FM_ADDRESS_TILED, particle, axis, 0, 0);
  if (map->type == FM_F32) {
    const float coordinate = fm_coordinate_f32(&map->f32[axis], *(const float *)position);
    const int32_t cell = fm_cell_at_f32(coordinate);
    *fraction = coordinate - (float)cell;
    return cell;
  }
  const double coordinate = fm_coordinate_f64(&map->f64[axis], *(const double *)position);
  const int32_t cell = fm_cell_at_f64(coordinate);
  *fraction = coordinate - cell;
  return cell;
}

void fmi_footprints_find(const fm_job *job, int64_t first, int64_t count, bool interpolates,
                         fmi_footprint *footprints) {
  const fm_particle_map *map = &job->elements.map;
  for (int64_t k = 0; k < count; k++) {
    fmi_footprint *own = &footprints[k];
    int32_t cell[3] = {0, 0, 0};
    for (int axis = 0; axis < map->ndim; axis++)
      cell[axis] = locate_along(job, first + k, axis, &own->fraction[axis]);
    own->corners = map->patch_count == 1 ? fm_corners_in_only_patch(map, map->ndim, cell)
                                         : fm_corners_in_any_patch(map, cell);
    if (own->corners.lowest != FM_OFF_PATCH) continue;
    const int fault = fm_fault_off_patch(map, cell, interpolates);
    if (fault) fm_fault_raise(job->faults, fault, 0, first + k, 0);
  }
}

/* One component of a grid's slot, and the particles' values of it. */
typedef struct component {
  fm_slot grid;
  char *values;
  int ndim;
  int weighted_axes; /* none for the nearest cell */
} component;

static component component_of(const fmi_staging *staging, const fmi_call *call, int slot, int c) {
  const int ndim = call->job->elements.map.ndim;
  const bool is_linear = call->declared->at[slot].weights == FM_WEIGHTS_LINEAR;
  component one = {call->job->slot[slot], staging->data + c * staging->component_pitch, ndim,
                   is_linear ? ndim : 0};
  one.grid.data += c / staging->columns * one.grid.row_stride;
  one.grid.data += c % staging->columns * one.grid.column_stride;
  return one;
}

/* The cells that the weights reach. */
FM_INLINE fm_corners reached(const component *c, const fmi_footprint *footprint) {
  fm_corners all = footprint->corners;
  if (c->weighted_axes || all.lowest == FM_OFF_PATCH) return all;
  int nearest = 0;
  for (int axis = 0; axis < c->ndim; axis++)
    nearest = 2 * nearest + (footprint->fraction[axis] >= 0.5);
  all.lowest = fm_corner_element(all, c->ndim, nearest);
  return all;
}

FM_INLINE void *address(const component *c, fm_corners cells, int corner) {
  return fm_slot_at(&c->grid, FM_ADDRESS_TILED, fm_corner_element(cells, c->ndim, corner), 0, 0, 0);
}

/* A run of particles in one cell is added up first, since an atomic costs far more than a sum. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define DEFINE_WEIGHTS(suffix, T)                                                                  \
  FM_HOST_CLONES static void interpolate_##suffix(                                                 \
      const component *c, const fmi_footprint *footprints, int64_t count) {                        \
    for (int64_t p = 0; p < count; p++) {                                                          \
      const fm_corners cells = reached(c, &footprints[p]);                                         \
      T values[MOST_CORNERS] = {0};                                                                \
      for (int k = 0; k < 1 << c->weighted_axes && cells.lowest != FM_OFF_PATCH; k++)              \
        values[k] = *(const T *)address(c, cells, k);                                              \
      for (int axis = c->weighted_axes - 1; axis >= 0; axis--) {                                   \
        const T fraction = (T)footprints[p].fraction[axis];                                        \
        for (size_t k = 0; k < (size_t)1 << axis; k++)                                             \
          values[k] = fm_fma(fraction, values[2 * k + 1] - values[2 * k], values[2 * k]);          \
      }                                                                                            \
      ((T *)c->values)[p] = values[0];                                                             \
    }                                                                                              \
  }                                                                                                \
                                                                                                   \
  static void deposit_##suffix(const component *c, const fmi_footprint *footprints,                \
                               int64_t count) {                                                    \
    T sums[MOST_CORNERS] = {0};                                                                    \
    for (int64_t p = 0; p < count; p++) {                                                          \
      T shares[MOST_CORNERS] = {((const T *)c->values)[p]};                                        \
      for (int axis = 0; axis < c->weighted_axes; axis++) {                                        \
        const T high = (T)footprints[p].fraction[axis], low = 1 - high;                            \
        for (ptrdiff_t k = (1 << axis) - 1; k >= 0; k--) {                                         \
          shares[2 * k + 1] = shares[k] * high;                                                    \
          shares[2 * k] = shares[k] * low;                                                         \
        }                                                                                          \
      }                                                                                            \
      for (int k = 0; k < MOST_CORNERS; k++) sums[k] += shares[k];                                 \
      const fm_corners cells = reached(c, &footprints[p]);                                         \
      if (p + 1 < count && reached(c, &footprints[p + 1]).lowest == cells.lowest) continue;        \
      for (int k = 0; k < 1 << c->weighted_axes; k++) {                                            \
        if (cells.lowest != FM_OFF_PATCH) fm_atomic_add_##suffix(address(c, cells, k), sums[k]);   \
        sums[k] = 0;                                                                               \
      }                                                                                            \
    }                                                                                              \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_WEIGHTS(f32, float)
DEFINE_WEIGHTS(f64, double)

void fmi_staging_interpolate(const fmi_staging *staging, const fmi_call *call, int slot,
                             const fmi_footprint *footprints, int64_t count) {
  for (int c = 0; c < staging->components; c++) {
    const component one = component_of(staging, call, slot, c);
    if (one.grid.type == FM_F32)
      interpolate_f32(&one, footprints, count);
    else
      interpolate_f64(&one, footprints, count);
  }
}

void fmi_staging_deposit(const fmi_staging *staging, const fmi_call *call, int slot,
                         const fmi_footprint *footprints, int64_t count) {
  for (int c = 0; c < staging->components; c++) {
    const component one = component_of(staging, call, slot, c);
    if (one.grid.type == FM_F32)
      deposit_f32(&one, footprints, count);
    else
      deposit_f64(&one, footprints, count);
  }
}
