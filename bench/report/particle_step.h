/* A particle code keeps one layout for all its kernels, so what counts is their sum. */
#ifndef FMB_PARTICLE_STEP_H
#define FMB_PARTICLE_STEP_H

#include "results/stored.h"

/* A case for each step of which the timings have all four kernels: migration, the sort of drifted
 * particles, deposit and interpolation. Its time is their sum, and it fails if one does. Clear it
 * with fmb_stored_clear. */
fmb_stored fmb_particle_steps(const fmb_stored *stored);

#endif
