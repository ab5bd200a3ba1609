#ifndef FMK_PARTICLES_BODIES_H
#define FMK_PARTICLES_BODIES_H

#include <fieldmark/particle_kernel.h>

/* The slots of a deposit or an interpolation: the position, the charge or the velocity, and the
 * grid's entry. */
enum { FMK_AT, FMK_CARRIED, FMK_MESH, FMK_MESH_SLOTS };

FM_DECLARE_PARTICLE_KERNEL(fmk_deposit_linear);
FM_DECLARE_PARTICLE_KERNEL(fmk_deposit_nearest);
FM_DECLARE_PARTICLE_KERNEL(fmk_interpolate_linear);
FM_DECLARE_PARTICLE_KERNEL(fmk_interpolate_nearest);

/* Gives each particle the number of its cell in a box, in C order. Its argument is the fm_box. */
enum { FMK_KEY = FMK_AT + 1, FMK_KEY_SLOTS };
FM_DECLARE_ELEMENT_KERNEL(fmk_cell_keys);

#endif
