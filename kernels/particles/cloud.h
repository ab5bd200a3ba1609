/* Where a case's particles are. Every patch brings an even share of them, with consecutive numbers,
 * and a position follows from the seed and the number alone. Positions are in units of cells. */
#ifndef FMK_PARTICLES_CLOUD_H
#define FMK_PARTICLES_CLOUD_H

#include "catalogue.h"

/* A coordinate's fraction of a cell is that of a quarter of (its drawn value - 1). So small
 * integers give whole quarters, whose weights are exact. */
#define FMK_LEAST_DRAWN 1.0
#define FMK_DRAWN_RANGE 4.0

/* Up to this extent, f32 has room for a fraction even several periods away. */
enum { FMK_LONGEST_AXIS = 1 << 20 };

/* A leaver steps across a face of its patch, but for one in so many, which jumps. */
enum { FMK_LEAVERS_FOR_A_JUMP = 8 };

typedef struct fmk_cloud {
  const fm_grid *grid;
  int rank;
  int64_t count, leavers_percent;
  bool is_random, is_drifted, is_clustered;
} fmk_cloud;

/* All ranks' particles. */
double fmk_particle_count(const fm_case *c);

fmk_cloud fmk_cloud_of(const fm_run *run);

/* The number of a patch's first particle, or the count for the patch after the last. */
int64_t fmk_cloud_first(const fmk_cloud *cloud, int64_t patch);

/* Turns drawn values into the coordinates [first, first + count), of which a particle has three. */
void fmk_cloud_coordinates(const fmk_cloud *cloud, uint64_t seed, int64_t first, int64_t count,
                           float *values);

#endif
