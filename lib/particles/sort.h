/* The steps of a counting sort by cell. A particle's key is its cell's element. It draws a ticket
 * from that cell's count, which is its place among the particles there. */
#ifndef FMI_PARTICLE_SORT_H
#define FMI_PARTICLE_SORT_H

#include "copy/disorder.h"

#include <fieldmark/detail/particle_map.h>

/* Memory traffic limits the sort, so a key shares one word with its ticket. A ticket that does not
 * fit there leaves all its bits set, and goes to `overflow`. */
typedef struct fmi_tickets {
  uint32_t *words, *overflow;
  int64_t count;
  int32_t key_bits; /* the low ones; below 32 */
} fmi_tickets;

FM_INLINE void fmi_ticket_store(const fmi_tickets *tickets, int64_t i, uint32_t key,
                                uint32_t ticket) {
  const uint32_t most = UINT32_MAX >> tickets->key_bits;
  tickets->words[i] = key | (ticket < most ? ticket : most) << tickets->key_bits;
  if (ticket >= most) tickets->overflow[i] = ticket;
}

/* Counts the particles of each cell, and gives them their tickets. */
typedef struct fmi_bin_job {
  fm_particle_map map;
  fm_slot positions;
  fmi_tickets tickets;
  uint32_t no_cell; /* the key past the last cell's, for particles that this rank does not own */
  uint32_t *counts; /* from zero, for each key */
  uint32_t *stray;  /* from zero. The complement of the first such particle's index */
} fmi_bin_job;

/* `*patch` starts as the map's `only`. It keeps the patch that was found last, which saves most
 * searches in near order. */
FM_INLINE uint32_t fmi_key_of_cell(const fmi_bin_job *job, bool has_patches, const int32_t *cell,
                                   fm_particle_patch *patch) {
  const bool is_owned = fm_cell_is_in(cell, patch->begin, patch->end) ||
                        (has_patches && fm_owning_patch(&job->map, cell, patch));
  return is_owned ? fm_patch_element(patch, cell) : job->no_cell;
}

FM_INLINE void fmi_bin_record(const fmi_bin_job *job, int64_t i, uint32_t key, uint32_t ticket) {
  if (key == job->no_cell) fm_atomic_max_u32(job->stray, ~(uint32_t)i);
  fmi_ticket_store(&job->tickets, i, key, ticket);
}

/* A particle's place in the sorted field is its cell's start plus its ticket. In near order a
 * gather is faster, as it writes whole sectors, so `index` gets the particle of each place. In
 * disorder that inversion costs too much, and it gets the place of each particle, for a scatter. */
typedef struct fmi_place_job {
  fmi_tickets tickets;
  const uint32_t *starts;
  uint32_t *index;
  const uint32_t *disorder;
} fmi_place_job;

/* Each element of fmi_place_particles takes this many particles, a warp apart, to have more loads
 * in flight. */
enum { FMI_PLACE_TRIPS = 4 };

#endif
