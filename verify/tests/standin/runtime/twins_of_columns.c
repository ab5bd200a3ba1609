/* Twins of the legs of a gather or scatter, which the host back end lacks. */
#include "kernels.h"

#include "backend/cuda/launchers.h"

#include <string.h>

typedef struct leg_twin {
  fmi_column_move job;
  fmi_leg leg;
  fm_fault_line faults;
} leg_twin;

/* `to` and `from` number elements, but for the side on which the leg has records. */
static void move_element(const fmi_column_move *job, fmi_leg leg, int64_t to, int64_t from) {
  int64_t offset = 0;
  for (int w = 0, c = 0; w < FMI_COLUMN_WIDTHS; w++)
    for (const int width = 8 >> w; c < job->ends[w]; c++, offset += width) {
      char *dst = leg == FMI_LEG_PACK ? job->records + to * job->record_bytes + offset
                                      : job->dst.at[c] + fmi_column_offset(&job->dst, to, width);
      const char *src = leg == FMI_LEG_UNPACK
                            ? job->records + from * job->record_bytes + offset
                            : job->src.at[c] + fmi_column_offset(&job->src, from, width);
      memcpy(dst, src, (size_t)width);
    }
}

static bool run_leg(fms_task *task) {
  const leg_twin *own = (const leg_twin *)task->arguments;
  const fmi_column_move *job = &own->job;
  const fmi_leg leg = own->leg;
  const bool walks_src = leg == FMI_LEG_PACK || (leg == FMI_LEG_DIRECT && job->scatters);
  if (!fmi_leg_is_taken(job, leg)) return true;
  for (int64_t i = 0; i < fmi_leg_count(job, leg); i++) {
    const int64_t other = leg == FMI_LEG_DIRECT
                              ? fmi_element_named(job, fmi_index_at(&job->index, i), own->faults)
                              : fmi_record_of(job, leg, i, own->faults);
    if (other == FMI_NO_ELEMENT) continue;
    if (leg == FMI_LEG_PACK && job->named) job->named[other / 32] |= 1U << other % 32;
    move_element(job, leg, walks_src ? other : i, walks_src ? i : other);
  }
  return true;
}

cudaError_t fmi_cuda_move_columns(const fmi_column_move *job, fmi_leg leg, fm_fault_line faults,
                                  cudaStream_t stream) {
  const leg_twin own = {*job, leg, faults};
  if (fmi_leg_count(job, leg) == 0) fms_fault("%s was launched without blocks", __func__);
  fms_require_not_pageable(__func__, job->dst.at[0]);
  fms_require_not_pageable(__func__, job->src.at[0]);
  fms_require_not_pageable(__func__, job->index.data);
  return FMS_LAUNCH(__func__, stream, run_leg, own);
}
