/* Particle kernels for the tests. */
#ifndef FMT_PARTICLE_KERNELS_H
#define FMT_PARTICLE_KERNELS_H

#include <fieldmark/particle_kernel.h>

/* The particles' entries, those of the grids, and a reduction. */
enum { WHERE, SAMPLE, CHARGE, FIELD, DENSITY, CURRENT, TOTAL_CHARGE };

/* Each sets SAMPLE to the two components of FIELD, moves the particle by `step` along its last
 * axis, and deposits CHARGE in DENSITY and both 1 and CHARGE in CURRENT. The interpolation and
 * DENSITY have the weights in the kernel's name, and CURRENT has the nearest cell's. */
FM_DECLARE_PARTICLE_KERNEL(linear_in_3d);  /* f32 */
FM_DECLARE_PARTICLE_KERNEL(nearest_in_2d); /* f32 particles, on f64 grids */
FM_DECLARE_PARTICLE_KERNEL(linear_in_1d);  /* f64 particles, on f32 grids */

/* Deposits CHARGE in DENSITY, in f32 on three axes, and does nothing else. */
FM_DECLARE_PARTICLE_KERNEL(deposit_charge);

/* Each sets SAMPLE to the count and the CHARGE of the other particles within `radius`. */
FM_DECLARE_PARTICLE_KERNEL(sum_around_in_3d); /* f32, in the cells next to its own */
FM_DECLARE_PARTICLE_KERNEL(sum_around_in_2d); /* f32, up to two cells away */
FM_DECLARE_PARTICLE_KERNEL(sum_around_in_1d); /* f64, in its own cell */

#endif
