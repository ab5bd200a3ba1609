/* A declared kernel over a sparse grid. Each block's inputs are staged with their neighbours. A
 * sheet is then a plane of the block if all its cells are active, and otherwise a run of them. */
#include "backend/host/sheets.h"

#include <fieldmark/detail/places.h>

typedef struct worker {
  const fmi_call *call;
  const fm_sparse_view *view;
  fmi_staging staging[FM_MAX_SLOTS], present; /* a slot without data here is used in place */
  int32_t edge[3], reach[3];
  int64_t block;
  const int32_t *around; /* the block's row of the table */
  fm_sheet sheet;
} worker;

/* (z, y, x) counts from the block's first cell, and may lie in one of the 26 blocks around it. */
static int64_t element_at(const worker *w, int32_t z, int32_t y, int32_t x) {
  const int32_t *shift = w->view->shift;
  const int side = 9 * (z >> shift[0]) + 3 * (y >> shift[1]) + (x >> shift[2]);
  return (int64_t)w->around[FM_TABLE_SELF + side] << w->view->bits |
         fm_sparse_cell_in_block(w->view, z, y, x);
}

static char *staged_at(const worker *w, const fmi_staging *staging, int32_t z, int32_t y,
                       int32_t x) {
  return fmi_staging_at(staging, z, y + w->reach[1], x + w->reach[2]);
}

/* Without a slot, it stages whether the cells are present. */
static void stage_run(const worker *w, const fmi_staging *staging, const fm_slot *slot, int32_t z,
                      int32_t y, int32_t x, int32_t count) {
  if (count == 0) return;
  const int64_t element = element_at(w, z, y, x);
  char *row = staged_at(w, staging, z, y, x);
  if (slot) fmi_staging_load(staging, row, slot, element, count);
  for (int32_t k = 0; !slot && k < count; k++)
    row[k] = (char)fm_sparse_mask_has(w->view, w->view->present, element + k);
}

/* Stages a block with the halo that `d` reads. A row has three parts, from three blocks. */
static void stage(const worker *w, const fmi_staging *staging, const fm_slot *slot,
                  const fm_declaration *d) {
  for (int32_t z = -d->reach_z; z < w->edge[0] + d->reach_z; z++)
    for (int32_t y = -d->reach_y; y < w->edge[1] + d->reach_y; y++) {
      const int outside = (z < 0 || z >= w->edge[0]) + (y < 0 || y >= w->edge[1]);
      if (outside == 2 && !d->has_corners) continue;
      const int32_t beside = outside == 0 || d->has_corners ? d->reach_x : 0;
      stage_run(w, staging, slot, z, y, -beside, beside);
      stage_run(w, staging, slot, z, y, 0, w->edge[2]);
      stage_run(w, staging, slot, z, y, w->edge[2], beside);
    }
}

/* (z, y, x) is within the block. */
static void run_sheet(worker *w, int32_t z, int32_t y, int32_t x, int32_t height, int32_t width) {
  const fm_job *job = w->call->job;
  const int32_t *origin = w->around + FM_TABLE_ORIGIN;
  fm_sheet *sheet = &w->sheet;
  sheet->z = origin[0] + z, sheet->y = origin[1] + y, sheet->x = origin[2] + x;
  sheet->height = height, sheet->width = width;
  fmi_sheet_read(&sheet->present, &w->present, z, y + w->reach[1], x + w->reach[2]);
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fmi_staging *staging = &w->staging[slot];
    if (staging->data) {
      fmi_sheet_read(&sheet->slot[slot], staging, z, y + w->reach[1], x + w->reach[2]);
      fmi_sheet_write(&sheet->slot[slot], staging, z, y + w->reach[1], x + w->reach[2]);
    } else if (fm_declared_per_element(&w->call->declared->at[slot])) {
      fmi_sheet_in_place(&sheet->slot[slot], &job->slot[slot], element_at(w, z, y, x), 0,
                         w->edge[2]);
    }
  }
  w->call->variant->host(job, w->call->args, sheet);
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fmi_staging *staging = &w->staging[slot];
    if (!staging->data || !fm_declared_output(&w->call->declared->at[slot])) continue;
    for (int32_t row = y; row < y + height; row++)
      fmi_staging_store(staging, staged_at(w, staging, z, row, x), &job->slot[slot],
                        element_at(w, z, row, x), width);
  }
}

static bool is_live(const worker *w, int32_t z, int32_t y, int32_t x) {
  int32_t at[3];
  const int32_t cell = fm_sparse_cell_in_block(w->view, z, y, x);
  return fm_sparse_locate(&w->call->job->sparse, w->block, cell, at);
}

static void run_live_cells(worker *w, int32_t z, int32_t y) {
  for (int32_t x = 0; x < w->edge[2]; x++) {
    const int32_t first = x;
    while (x < w->edge[2] && is_live(w, z, y, x)) x++;
    if (x > first) run_sheet(w, z, y, first, 1, x - first);
  }
}

/* `all_around` describes the mask of present cells as a slot with the kernel's whole reach. */
static void run_block(worker *w, const fm_declaration *all_around) {
  const fm_job *job = w->call->job;
  const uint32_t *own = w->view->own + w->block * w->view->words;
  uint32_t any = 0, all = UINT32_MAX;
  for (int word = 0; word < w->view->words; word++) any |= own[word], all &= own[word];
  if (!any) return;
  w->around = w->view->table + w->block * FM_TABLE_ROW;
  stage(w, &w->present, NULL, all_around);
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fm_declaration *d = &w->call->declared->at[slot];
    if (w->staging[slot].data && !fm_declared_successor(d))
      stage(w, &w->staging[slot], &job->slot[slot], d);
  }
  const bool is_full = all == UINT32_MAX && !job->sparse.has_box;
  for (int32_t z = 0; z < w->edge[0]; z++) {
    if (is_full) run_sheet(w, z, 0, 0, w->edge[1], w->edge[2]);
    for (int32_t y = 0; !is_full && y < w->edge[1]; y++) run_live_cells(w, z, y);
  }
}

static fmi_staging staging_for(const worker *w, fmi_workspace *space, const fm_declaration *d) {
  return fmi_staging_take(space, d, w->edge[0] + 2 * d->reach_z, w->edge[1] + 2 * w->reach[1],
                          w->edge[2] + 2 * w->reach[2]);
}

void fmi_run_blocks(const fmi_call *call, fmi_workspace *space, uint32_t begin, uint32_t end) {
  const fm_job *job = call->job;
  const fm_sparse_view *view = &job->sparse.view;
  const fm_offset reach = fm_declared_reach(call->declared);
  const fm_cell_box whole = {.owned = {view->shape[0], view->shape[1], view->shape[2]}};
  const fm_declaration all_around = {
      .type = FM_U8, .reach_z = reach.z, .reach_y = reach.y, .reach_x = reach.x, .has_corners = 1};
  worker w = {call, view, .reach = {reach.z, reach.y, reach.x}, .sheet.box = &whole};
  for (int axis = 0; axis < 3; axis++) w.edge[axis] = 1 << view->shift[axis];
  w.present = staging_for(&w, space, &all_around);
  for (int slot = 0; slot < job->slot_count; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    if (fm_declared_per_element(d) &&
        (fm_declared_neighbours(d) || !fmi_slot_is_contiguous(&job->slot[slot])))
      w.staging[slot] = staging_for(&w, space, d);
  }
  const fmi_accumulators sums = fmi_accumulators_take(space, call, w.edge[2]);
  const int64_t in_task = FMI_TASK_ITEMS >> view->bits;
  for (int64_t task = begin; task < end; task++) {
    fmi_accumulators_start(&sums, call, &w.sheet);
    for (int64_t k = task * in_task; k < fmi_min((task + 1) * in_task, job->sparse.block_count);
         k++) {
      w.block = fm_sparse_job_block(&job->sparse, k);
      run_block(&w, &all_around);
    }
    fmi_accumulators_finish(&sums, call, task);
  }
}
