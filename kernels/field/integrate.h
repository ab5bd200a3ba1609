#ifndef FMK_INTEGRATE_H
#define FMK_INTEGRATE_H

#include <fieldmark/fieldmark.h>

enum { FMK_MASS, FMK_POSITION, FMK_VELOCITY, FMK_FORCE, FMK_INERTIA };

/* One component of one particle. */
FM_INLINE void fmk_integrate(float dt, float mass, float force, float *velocity, float *position) {
  *velocity += dt * force / mass;
  *position += dt * *velocity;
}

/* A whole field of particles. Element i of an entry is at its data plus
 * (i >> shift) * tile_stride + (i & mask) * 4, and its components are `pitch` apart. */
typedef struct fmk_particles {
  char *data[FMK_INERTIA];
  int64_t n, mask, tile_stride, pitch;
  int shift;
  float dt;
} fmk_particles;

FM_INLINE float *fmk_particle_at(const fmk_particles *p, int entry, int64_t i, int component) {
  return (float *)(p->data[entry] + (i >> p->shift) * p->tile_stride + component * p->pitch) +
         (i & p->mask);
}

/* Returns a cudaError_t. */
FM_EXTERN int fmk_integrate_cuda(const fmk_particles *particles, void *stream);

/* Its argument is dt, as a float. */
FM_DECLARE_ELEMENT_KERNEL(fmk_integrate_element);

#endif
