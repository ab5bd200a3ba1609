/* The steps of a counting sort by cell. A particle's key is its cell's element. */
#ifndef FMI_PARTICLE_SORT_H
#define FMI_PARTICLE_SORT_H

#include <fieldmark/detail/particle_map.h>
#include <fieldmark/element.h>

/* Each particle draws a ticket from its cell's count: its place among the particles there. */
typedef struct fmi_bin_job {
  fm_particle_map map;
  fm_slot positions;
  uint32_t *keys, *tickets;
  uint32_t *counts; /* of each cell, from zero */
  uint32_t *stray;  /* from zero. The complement of the first particle that has no cell here */
} fmi_bin_job;

/* Returns false for a particle that this rank does not own. */
FM_INLINE bool fmi_particle_key(const fmi_bin_job *job, int64_t i, uint32_t *key) {
  int32_t cell[3];
  fm_particle_patch patch;
  fm_particle_cell(&job->map, &job->positions, i, cell);
  const bool is_owned = fm_owning_patch(&job->map, cell, &patch);
  *key = fm_patch_element(&patch, cell);
  return is_owned;
}

FM_DECLARE_ELEMENT_KERNEL(fmi_bin_particle);

/* Replaces each ticket by the particle's place in the sorted field. */
typedef struct fmi_place_job {
  const uint32_t *keys;
  uint32_t *tickets;
  const int32_t *starts;
} fmi_place_job;

FM_DECLARE_ELEMENT_KERNEL(fmi_place_particle);

#endif
