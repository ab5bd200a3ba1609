/* What the particle kernels share. Their first arrays are the entries of the record. */
#ifndef FMK_PARTICLES_FAMILY_H
#define FMK_PARTICLES_FAMILY_H

#include "grid/family.h"
#include "particles/cloud.h"

enum { FMK_X, FMK_V, FMK_Q, FMK_PARTICLE_ENTRIES };

/* The bytes of a position or a velocity, of a charge, and of a record. */
enum { FMK_VECTOR_BYTES = 12, FMK_CHARGE_BYTES = 4, FMK_PARTICLE_BYTES = 28 };

#define FMK_PARTICLE_AXES(order, exchanges)                                                        \
  {.name = "n",                                                                                    \
   .kind = FM_AXIS_COUNT,                                                                          \
   .default_value = "2^25",                                                                        \
   .awkward = "0,1,3,257,4099,50021"},                                                             \
      {.name = "shape",                                                                            \
       .kind = FM_AXIS_SHAPE,                                                                      \
       .default_value = "128x128x128",                                                             \
       .awkward = "13x10x37,1x1x1,3x1x2,1x67x9,8x8x8"},                                            \
      FM_GRID_LAYOUT_AXIS("layout"),                                                               \
      {.name = "order", .default_value = (order), .choices = "random,sorted,drifted"},             \
      {.name = "distribution", .default_value = "uniform", .choices = "uniform,clustered"},        \
      FM_SPLIT_AXIS("split", "auto"), FM_PATCHES_AXIS("patches"),                                  \
      {.name = "boundary",                                                                         \
       .hidden_at_default = 1,                                                                     \
       .default_value = "periodic",                                                                \
       .choices = "periodic"},                                                                     \
      FM_TRANSPORT_AXIS(exchanges), FM_PLACEMENT_AXIS, FM_SCALING_AXIS

#define FMK_PARTICLE_EXAMPLES "n=300007 shape=24x20x40 order=all distribution=all"

/* Their field passes 4 GiB. */
#define FMK_MANY_PARTICLES "n=160000001 shape=200x200x250 layout=aos"

/* The run's state. The grid has one entry, of which sorting and migration use only the patches. */
typedef struct fmk_particles {
  fmk_grids grids;
  fmk_cloud cloud;
  fm_record record;
  fm_field_options layout;
  int64_t *before; /* for each of this rank's patches and one more: the particles of those before */
  fm_plan *plan;
} fmk_particles;

/* Reads the domain, and adds the entries in that role, with these flags beside their own. */
fm_status fmk_particles_describe(const fm_case *c, fm_role role, unsigned flags,
                                 fm_problem *problem, fmk_domain *domain);

/* Creates the grid with that entry, or with any if it is NULL, and the particles. */
fm_status fmk_particles_set_up(fm_run *run, const fm_entry *entry);

/* Gives the field its first count again, and drops any cell lists. */
fm_status fmk_particles_reset(fm_run *run);

/* An array after the entries is the grid's. */
void fmk_particles_place(const fm_run *run, int array, int box, fm_placement *placement);
void fmk_particles_refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                          void *data);
void fmk_particles_destroy(fm_run *run);

/* Those of all ranks. */
fm_status fmk_particles_count_patches(const fm_case *c, double *patches);

/* `traffic` is what travels between patches. */
fm_status fmk_particles_survey(const fm_case *c, const fmk_traffic *traffic, fm_survey *survey);

/* For a kernel in which nothing does. */
extern const fm_sharing fmk_local_particles;

#define FMK_PARTICLE_KERNEL                                                                        \
  .size = sizeof(fm_kernel), .distributed = true, .place = fmk_particles_place

#endif
