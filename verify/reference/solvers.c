/* One step of each solver, for one cell of a dense or a sparse grid. */
#include "solvers/solvers.h"
#include "reference/reference.h"

#include <math.h>

/* A sum, and that of its terms' magnitudes. */
typedef struct sum {
  long double value, magnitude;
} sum;

static void add(sum *s, long double term) {
  s->value += term;
  s->magnitude += fabsl(term);
}

static const int faces[6][3] = {{-1, 0, 0}, {1, 0, 0},  {0, -1, 0},
                                {0, 1, 0},  {0, 0, -1}, {0, 0, 1}};

static inline long double beside(fm_ref_cell *cell, int slot, int face, int distance) {
  const int *to = faces[face];
  return fm_ref_in(cell, slot, distance * to[0], distance * to[1], distance * to[2]);
}

static inline long double own(fm_ref_cell *cell, int slot) {
  return fm_ref_in(cell, slot, 0, 0, 0);
}

FM_CELL_REFERENCE(fmv_heat, cell) {
  sum next = {0};
  add(&next, 0.4L * own(cell, FMK_HEAT_U));
  for (int face = 0; face < 6; face++) add(&next, 0.1L * beside(cell, FMK_HEAT_U, face, 1));
  fm_ref_out(cell, FMK_HEAT_NEXT, next.value, next.magnitude);
}

/* Nothing flows to an absent cell, but a kernel's sum of six has the cell itself there. */
static sum diffused(fm_ref_cell *cell, int slot, long double rate) {
  const long double centre = own(cell, slot);
  sum next = {0};
  add(&next, centre);
  for (int face = 0; face < 6; face++) {
    const bool is_present = fm_ref_has(cell, faces[face][0], faces[face][1], faces[face][2]);
    add(&next, rate * (is_present ? beside(cell, slot, face, 1) : centre));
    add(&next, -rate * centre);
  }
  return next;
}

FM_CELL_REFERENCE(fmv_gray_scott, cell) {
  const long double h = 2.5L / 128, feed = 0.014L, kill = 0.053L;
  const long double u = own(cell, FMK_REACT_U), v = own(cell, FMK_REACT_V);
  sum next_u = diffused(cell, FMK_REACT_U, 2e-5L / (h * h));
  sum next_v = diffused(cell, FMK_REACT_V, 1e-5L / (h * h));
  add(&next_u, -u * v * v);
  add(&next_u, feed);
  add(&next_u, -feed * u);
  add(&next_v, u * v * v);
  add(&next_v, -(feed + kill) * v);
  fm_ref_out(cell, FMK_REACT_NEXT_U, next_u.value, next_u.magnitude);
  fm_ref_out(cell, FMK_REACT_NEXT_V, next_v.value, next_v.magnitude);
}

FM_CELL_REFERENCE(fmv_wave, cell) {
  static const long double second[] = {-205.0L / 72, 8.0L / 5, -1.0L / 5, 8.0L / 315, -1.0L / 560};
  const long double u = own(cell, FMK_WAVE_U), speed = own(cell, FMK_WAVE_SPEED);
  sum next = {0};
  add(&next, 2 * u);
  add(&next, -own(cell, FMK_WAVE_BEFORE));
  add(&next, speed * 3 * second[0] * u);
  for (int distance = 1; distance <= 4; distance++)
    for (int face = 0; face < 6; face++)
      add(&next, speed * second[distance] * beside(cell, FMK_WAVE_U, face, distance));
  fm_ref_out(cell, FMK_WAVE_BEFORE, next.value, next.magnitude);
}

FM_CELL_REFERENCE(fmv_diffusion, cell) {
  const long double u = own(cell, FMK_DIFFUSION_U), k = own(cell, FMK_DIFFUSION_K);
  sum next = {0};
  add(&next, u);
  for (int face = 0; face < 6; face++) {
    const long double conductance = k + beside(cell, FMK_DIFFUSION_K, face, 1);
    add(&next, conductance * (beside(cell, FMK_DIFFUSION_U, face, 1) - u) / 32);
  }
  fm_ref_out(cell, FMK_DIFFUSION_NEXT, next.value, next.magnitude);
}

FM_CELL_REFERENCE(fmv_jacobi, cell) {
  sum next = {0};
  add(&next, own(cell, FMK_JACOBI_RHS) / 6);
  for (int face = 0; face < 6; face++) add(&next, beside(cell, FMK_JACOBI_U, face, 1) / 6);
  fm_ref_out(cell, FMK_JACOBI_NEXT, next.value, next.magnitude);
  sum change = next;
  add(&change, -own(cell, FMK_JACOBI_U));
  fm_ref_reduce(cell, FMK_JACOBI_CHANGE, change.value * change.value,
                change.magnitude * change.magnitude);
}

enum { DIRECTIONS = 19 };

/* In the order that kernels/solvers/lbm.h states. */
static const int velocities[DIRECTIONS][3] = {
    {0, 0, 0},  {1, 0, 0},   {-1, 0, 0},  {0, 1, 0},  {0, -1, 0}, {0, 0, 1},   {0, 0, -1},
    {1, 1, 0},  {-1, -1, 0}, {1, -1, 0},  {-1, 1, 0}, {1, 0, 1},  {-1, 0, -1}, {1, 0, -1},
    {-1, 0, 1}, {0, 1, 1},   {0, -1, -1}, {0, 1, -1}, {0, -1, 1}};

static bool is_fluid(fm_ref_cell *cell, int z, int y, int x) {
  return fm_ref_has(cell, z, y, x) && fm_ref_in(cell, FMK_LBM_FLUID, z, y, x) != 0;
}

static long double streamed(fm_ref_cell *cell, int q) {
  const int *c = velocities[q], reversed = q == 0 ? 0 : q % 2 ? q + 1 : q - 1;
  return is_fluid(cell, -c[0], -c[1], -c[2]) ? fm_ref_in1(cell, FMK_LBM_F, -c[0], -c[1], -c[2], q)
                                             : fm_ref_in1(cell, FMK_LBM_F, 0, 0, 0, reversed);
}

/* The magnitude grows as far as the density's terms cancel. */
static sum equilibrium(int q, sum density, const sum *velocity) {
  const int *c = velocities[q], length = c[0] * c[0] + c[1] * c[1] + c[2] * c[2];
  const long double weight = length == 0 ? 1.0L / 3 : length == 1 ? 1.0L / 18 : 1.0L / 36;
  sum along = {0}, square = {0};
  for (int axis = 0; axis < 3; axis++) {
    const long double u = velocity[axis].value, most = velocity[axis].magnitude;
    along = (sum){along.value + c[axis] * u, along.magnitude + (c[axis] ? most : 0)};
    square = (sum){square.value + u * u, square.magnitude + most * most};
  }
  const long double shape =
      1 + 3 * along.value + 4.5L * along.value * along.value - 1.5L * square.value;
  const long double terms =
      1 + 3 * along.magnitude + 4.5L * along.magnitude * along.magnitude + 1.5L * square.magnitude;
  const long double cancellation = density.magnitude / fabsl(density.value);
  return (sum){weight * density.value * shape, weight * density.magnitude * terms * cancellation};
}

FM_CELL_REFERENCE(fmv_lbm, cell) {
  const long double omega = 1.25L;
  long double f[DIRECTIONS];
  sum density = {0}, momentum[3] = {{0}};
  if (!is_fluid(cell, 0, 0, 0)) return;
  for (int q = 0; q < DIRECTIONS; q++) {
    f[q] = streamed(cell, q);
    add(&density, f[q]);
    for (int axis = 0; axis < 3; axis++) add(&momentum[axis], velocities[q][axis] * f[q]);
  }
  sum velocity[3];
  for (int axis = 0; axis < 3; axis++)
    velocity[axis] = (sum){momentum[axis].value / density.value,
                           momentum[axis].magnitude / fabsl(density.value)};
  for (int q = 0; q < DIRECTIONS; q++) {
    const sum goal = equilibrium(q, density, velocity);
    fm_ref_out1(cell, FMK_LBM_NEXT, q, f[q] + omega * (goal.value - f[q]),
                fabsl((1 - omega) * f[q]) + omega * goal.magnitude);
  }
}
