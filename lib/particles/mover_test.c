/* Turns the box around a rank's cells into bounds on positions, so that most particles take two
 * comparisons on each axis. A cell never falls as its position rises, so bisection finds the very
 * positions at which the map's own arithmetic changes cell. */
#include "particles/migrate.h"

/* The last position whose cell is below `cell`, and the first whose cell is not. One that the
 * domain lacks is infinite. */
typedef struct border {
  double before, after;
} border;

static border border_of(const fm_particle_map *map, int axis, int64_t cell) {
  const bool is_narrow = map->type == FM_F32;
  border b = {is_narrow ? map->f32[axis].low : map->f64[axis].low,
              is_narrow ? map->f32[axis].top : map->f64[axis].top};
  if (fmi_cell_on_axis(map, axis, b.before) >= cell) return (border){-INFINITY, b.before};
  if (fmi_cell_on_axis(map, axis, b.after) < cell) return (border){b.after, INFINITY};
  for (;;) {
    const double half_way = b.before + (b.after - b.before) / 2;
    const double middle = is_narrow ? (float)half_way : half_way;
    if (middle == b.before || middle == b.after) return b;
    if (fmi_cell_on_axis(map, axis, middle) < cell)
      b.before = middle;
    else
      b.after = middle;
  }
}

fmi_mover_test fmi_mover_test_for(const fm_particles *p) {
  const fmi_geometry *g = p->geometry;
  fm_box bounds = g->patches.count ? g->patches.at->owned : (fm_box){0};
  int64_t cells = 0;
  for (int k = 0; k < g->patches.count; k++) {
    const fm_box owned = g->patches.at[k].owned;
    cells += fmi_box_cells(owned);
    FMI_EACH_AXIS(axis) {
      bounds.begin[axis] = fmi_min(bounds.begin[axis], owned.begin[axis]);
      bounds.end[axis] = fmi_max(bounds.end[axis], owned.end[axis]);
    }
  }
  fmi_mover_test test = {.has_gaps = cells < fmi_box_cells(bounds), .map = p->map};
  FMI_EACH_AXIS(slot) {
    const int axis = slot < g->info.ndim ? slot : 0;
    test.least_f64[slot] = border_of(&p->map, axis, bounds.begin[axis]).after;
    test.most_f64[slot] = border_of(&p->map, axis, bounds.end[axis]).before;
    test.least_f32[slot] = (float)test.least_f64[slot];
    test.most_f32[slot] = (float)test.most_f64[slot];
  }
  return test;
}
