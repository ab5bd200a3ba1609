#include "engine/census.h"

#include "number.h"

static void add_up(fmv_census *all, const fmv_census *part) {
  all->checksum += part->checksum;
  all->listed += part->listed;
  for (int flaw = 0; flaw < FMV_FLAWS; flaw++)
    if (part->after[flaw] > all->after[flaw]) all->after[flaw] = part->after[flaw];
}

fmv_census fmv_census_on_host(const fmv_census_job *job) {
  fmv_census all = {0};
#pragma omp parallel if (job->records.count + job->listed_cells > FMV_PARALLEL)
  {
    fmv_census part = {0};
#pragma omp for schedule(static) nowait
    for (int64_t i = 0; i < job->records.count; i++) fmv_count_particle(job, i, &part);
#pragma omp for nowait
    for (int64_t i = 0; i < job->listed_cells; i++) fmv_count_list(job, i, &part);
#pragma omp critical
    add_up(&all, &part);
  }
  return all;
}
