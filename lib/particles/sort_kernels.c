#include "particles/sort.h"

#include <fieldmark/element.h>

/* `word` is that of particle i. */
FM_INLINE uint32_t place_of(const fmi_place_job *job, int64_t i, uint32_t word) {
  const int key_bits = job->tickets.key_bits;
  const uint32_t ticket = word >> key_bits, key = word - (ticket << key_bits);
  const bool overflows = ticket == UINT32_MAX >> key_bits;
  return job->starts[key] + (overflows ? job->tickets.overflow[i] : ticket);
}

FM_ELEMENT_KERNEL(fmi_place_particles, fmi_place_job, it, job) {
  const uint32_t lane = (uint32_t)it.index % FMI_WARP, last = (uint32_t)job->tickets.count - 1;
  const uint32_t first = ((uint32_t)it.index - lane) * FMI_PLACE_TRIPS + lane;
  const bool inverts = !fmi_is_disordered(*job->disorder);
  uint32_t particle[FMI_PLACE_TRIPS], word[FMI_PLACE_TRIPS], place[FMI_PLACE_TRIPS];
  for (uint32_t k = 0; k < FMI_PLACE_TRIPS; k++) {
    particle[k] = first + k * FMI_WARP < last ? first + k * FMI_WARP : last;
    word[k] = job->tickets.words[particle[k]];
  }
  for (uint32_t k = 0; k < FMI_PLACE_TRIPS; k++) place[k] = place_of(job, particle[k], word[k]);
  for (uint32_t k = 0; k < FMI_PLACE_TRIPS && first + k * FMI_WARP <= last; k++) {
    if (inverts)
      job->index[place[k]] = particle[k];
    else
      job->index[particle[k]] = place[k];
  }
}

/* Writes the places of FMI_SAMPLES particles. */
FM_ELEMENT_KERNEL(fmi_sample_places, fmi_place_job, it, job) {
  const int64_t i = fmi_sample_place(job->tickets.count, it.index);
  job->index[it.index] = place_of(job, i, job->tickets.words[i]);
}
