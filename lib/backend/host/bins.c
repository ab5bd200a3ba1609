/* Counts the particles of each cell. */
#include "backend/host/host.h"

#include "particles/sort.h"

enum { BATCH = 256 };

/* An atomic sum is slow, so neighbours in one cell draw their tickets together. */
static void bin_batch(const fmi_bin_job *job, int64_t first, int count) {
  uint32_t keys[BATCH];
  fm_particle_patch patch = job->map.only;
  for (int k = 0; k < count; k++) {
    int32_t cell[3];
    fm_particle_cell(&job->map, &job->positions, first + k, cell);
    keys[k] = fmi_key_of_cell(job, job->map.patch_count > 1, cell, &patch);
    __builtin_prefetch(&job->counts[keys[k]], 1);
  }
  for (int begin = 0, end = 0; begin < count; begin = end) {
    const uint32_t key = keys[begin];
    while (end < count && keys[end] == key) end++;
    uint32_t ticket = fm_atomic_add_u32(&job->counts[key], (uint32_t)(end - begin));
    for (int k = begin; k < end; k++) fmi_bin_record(job, first + k, key, ticket++);
  }
}

fm_status fmi_host_bin(fm_context *ctx, const fmi_bin_job *job) {
  (void)ctx;
  const int64_t count = job->tickets.count;
#pragma omp parallel for schedule(static) if (count > FMI_TASK_ITEMS)
  for (int64_t first = 0; first < count; first += BATCH)
    bin_batch(job, first, (int)fmi_min(BATCH, count - first));
  return FM_OK;
}
