/* A declared kernel over elements or rows. A sheet is one run of them, short enough for the staged
 * slots to stay in the nearest cache. */
#include "backend/host/sheets.h"

enum { RUN = 256 };

static void run_sheet(const fmi_call *call, const fmi_image *images, fm_sheet *sheet) {
  const fm_job *job = call->job;
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    const fmi_image *image = &images[slot];
    if (!image->data && fmi_is_in_sheet(d))
      fmi_sheet_in_place(&sheet->slot[slot], &job->slot[slot], sheet->index, 0, 0);
    if (!image->data) continue;
    if (!fm_declared_successor(d))
      fmi_image_load(image, image->data, &job->slot[slot], sheet->index, sheet->width);
    fmi_sheet_read(&sheet->slot[slot], image, 0, 0, 0);
    fmi_sheet_write(&sheet->slot[slot], image, 0, 0, 0);
  }
  call->variant->host(job, call->args, sheet);
  for (int slot = 0; slot < job->slot_count; slot++)
    if (images[slot].data && fm_declared_output(&call->declared->at[slot]))
      fmi_image_store(&images[slot], images[slot].data, &job->slot[slot], sheet->index,
                      sheet->width);
}

void fmi_run_elements(const fmi_call *call, fmi_room *room, uint32_t begin, uint32_t end) {
  const fm_job *job = call->job;
  fmi_image images[FM_MAX_SLOTS] = {{0}};
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    if (fmi_is_in_sheet(d) && !fmi_slot_is_contiguous(&job->slot[slot]))
      images[slot] = fmi_image_take(room, d, 1, 1, RUN);
  }
  const fmi_running running = fmi_running_take(room, call, RUN);
  fm_sheet sheet = {.height = 1};
  for (int64_t task = begin; task < end; task++) {
    const int64_t last = fmi_min((task + 1) * FMI_TASK_ITEMS, job->count);
    fmi_running_start(&running, call, &sheet);
    for (sheet.index = task * FMI_TASK_ITEMS; sheet.index < last; sheet.index += RUN) {
      sheet.width = fmi_min(RUN, last - sheet.index);
      run_sheet(call, images, &sheet);
    }
    fmi_running_finish(&running, call, task);
  }
}
