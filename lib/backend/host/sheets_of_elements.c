/* A declared kernel over elements, particles or rows. A sheet is one run of them, short enough for
 * the staged slots to stay in the nearest cache. */
#include "backend/host/weights.h"

#include <string.h>

enum { RUN = 256 };

typedef struct worker {
  const fmi_call *call;
  fmi_staging staging[FM_MAX_SLOTS];
  fmi_footprint *footprints; /* if the kernel interpolates or deposits */
  bool interpolates, deposits, moves_particles;
  fm_sheet sheet;
} worker;

static void load_slot(worker *w, int slot) {
  const fm_declaration *d = &w->call->declared->at[slot];
  const fm_slot *memory = &w->call->job->slot[slot];
  const fmi_staging *staging = &w->staging[slot];
  fm_sheet *sheet = &w->sheet;
  if (!staging->data) {
    if (fm_declared_per_element(d))
      fmi_sheet_in_place(&sheet->slot[slot], memory, sheet->index, 0, 0);
    return;
  }
  if (d->weights && fm_declared_output(d))
    memset(staging->data, 0, (size_t)staging->plane_pitch);
  else if (d->weights)
    fmi_staging_interpolate(staging, w->call, slot, w->footprints, sheet->width);
  else if (!fm_declared_successor(d))
    fmi_staging_load(staging, staging->data, memory, sheet->index, sheet->width);
  fmi_sheet_read(&sheet->slot[slot], staging, 0, 0, 0);
  fmi_sheet_write(&sheet->slot[slot], staging, 0, 0, 0);
}

static void run_sheet(worker *w) {
  const fm_job *job = w->call->job;
  const fm_declaration *declared = w->call->declared->at;
  const int64_t first = w->sheet.index, count = w->sheet.width;
  if (w->interpolates) fmi_footprints_find(job, first, count, true, w->footprints);
  for (int slot = 0; slot < job->slot_count; slot++) load_slot(w, slot);
  w->call->variant->host(job, w->call->args, &w->sheet);
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fmi_staging *staging = &w->staging[slot];
    if (staging->data && fm_declared_output(&declared[slot]) && !declared[slot].weights)
      fmi_staging_store(staging, staging->data, &job->slot[slot], first, count);
  }
  if (!w->deposits) return;
  if (w->moves_particles || !w->interpolates)
    fmi_footprints_find(job, first, count, false, w->footprints);
  for (int slot = 0; slot < job->slot_count; slot++)
    if (declared[slot].weights && fm_declared_output(&declared[slot]))
      fmi_staging_deposit(&w->staging[slot], w->call, slot, w->footprints, count);
}

static void take_buffers(worker *w, fmi_workspace *space) {
  const fm_job *job = w->call->job;
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fm_declaration *d = &w->call->declared->at[slot];
    const bool is_strided = fm_declared_per_element(d) && !fmi_slot_is_contiguous(&job->slot[slot]);
    if (is_strided || d->weights) w->staging[slot] = fmi_staging_take(space, d, 1, 1, RUN);
    w->interpolates |= d->weights && !fm_declared_output(d);
    w->deposits |= d->weights && fm_declared_output(d);
    w->moves_particles |= d->is_position && fm_declared_output(d);
  }
  if (w->interpolates || w->deposits)
    w->footprints = fmi_workspace_take(space, RUN * sizeof *w->footprints);
}

void fmi_run_elements(const fmi_call *call, fmi_workspace *space, uint32_t begin, uint32_t end) {
  const fm_job *job = call->job;
  worker w = {.call = call, .sheet = {.height = 1}};
  take_buffers(&w, space);
  const fmi_accumulators sums = fmi_accumulators_take(space, call, RUN);
  const int64_t first_of_job = call->domain == FM_OVER_ELEMENTS ? job->elements.first : 0;
  for (int64_t task = begin; task < end; task++) {
    const int64_t first = first_of_job + task * FMI_TASK_ITEMS;
    const int64_t past = fmi_min(first + FMI_TASK_ITEMS, job->count);
    fmi_accumulators_start(&sums, call, &w.sheet);
    for (w.sheet.index = first; w.sheet.index < past; w.sheet.index += RUN) {
      w.sheet.width = fmi_min(RUN, past - w.sheet.index);
      run_sheet(&w);
    }
    fmi_accumulators_finish(&sums, call, task);
  }
}
