/* The checker's reading of a trial's particles. Those that a call may reorder have no boxes after
 * it: a census takes the place of comparing elements. Calls are local unless they say otherwise. */
#ifndef FMV_PARTICLES_H
#define FMV_PARTICLES_H

#include "engine/census.h"
#include "engine/trial.h"

static inline bool fmv_is_reordered(const fm_array *array) {
  return array->flags & FM_ARRAY_PARTICLES && array->flags & FM_ARRAY_MOVES;
}

/* This rank's particles as they lie now. Clear it even if finding them fails. */
typedef struct fmv_particles {
  fmv_census_job job;
  fmv_census_patch *patches; /* those of the job, on the host */
  fm_field *field;
  fmv_block *block; /* NULL if the field has no buffer */
  bool lacks_lists;
} fmv_particles;

fm_status fmv_particles_find(const fmv_trial *trial, fmv_particles *particles);
void fmv_particles_clear(fmv_particles *particles);

/* Takes the census where they lie, and waits for it. */
fm_status fmv_particles_count(const fmv_trial *trial, const fmv_particles *particles,
                              fmv_census *census);

/* The position of one of them. */
fm_status fmv_particles_position(const fmv_trial *trial, const fmv_particles *particles,
                                 int64_t element, float position[3]);

/* Gives their records in host memory, in `*image`, which the caller frees. */
fm_status fmv_particles_download(const fmv_trial *trial, const fmv_particles *particles,
                                 fmv_records *records, void **image);

/* The records that the reference gave for this rank's numbers. */
fm_status fmv_particles_expected(const fmv_trial *trial, fmv_records *records);

/* The rest do nothing for a trial without particles that are reordered. */

/* Adds a hash of the census to `*digest`. */
fm_status fmv_particles_digest(const fmv_trial *trial, uint64_t *digest);

/* Collective. Adds this rank's checksum and any failure that it can name to the outcome. */
fm_status fmv_particles_check(const fmv_trial *trial, fmv_outcome *outcome);

/* Collective. As fmv_trial_gather for such an output: each rank's elements in turn, as they lie. */
fm_status fmv_particles_gather(const fmv_trial *trial, int array, void **whole);

#endif
