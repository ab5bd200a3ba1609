#include "particles/sort.h"

FM_ELEMENT_KERNEL(fmi_bin_particle, fmi_bin_job, it, job) {
  uint32_t key;
  if (!fmi_particle_key(job, it.index, &key)) {
    fm_atomic_max_u32(job->stray, ~(uint32_t)it.index);
    return;
  }
  job->keys[it.index] = key;
  job->tickets[it.index] = fm_atomic_add_u32(&job->counts[key], 1);
}

FM_ELEMENT_KERNEL(fmi_place_particle, fmi_place_job, it, job) {
  job->tickets[it.index] += (uint32_t)job->starts[job->keys[it.index]];
}
