/* What all runners of sheets share: staging buffers, and the accumulators of reductions. */
#include "backend/host/sheets.h"

#include <fieldmark/detail/access.h>

void *fmi_workspace_take(fmi_workspace *space, int64_t bytes) {
  char *taken = space->data ? space->data + space->used : NULL;
  space->used += fmi_round_up(bytes, FMI_LINE);
  return taken;
}

/* With a pitch of an odd number of cache lines, neighbouring rows fall into different cache sets.
 */
static int64_t pitch_for(int64_t bytes) {
  return bytes <= FMI_LINE ? bytes : (fmi_ceil_div(bytes, FMI_LINE) | 1) * FMI_LINE;
}

fmi_staging fmi_staging_take(fmi_workspace *space, const fm_declaration *d, int planes,
                             int64_t rows, int64_t width) {
  fmi_staging staging = {.planes = planes,
                         .size = fm_type_size(d->type),
                         .columns = fm_declared_columns(d),
                         .components = fm_declared_components(d)};
  staging.row_pitch = pitch_for(width * staging.size);
  staging.component_pitch = pitch_for(rows * staging.row_pitch);
  staging.plane_pitch = staging.components * staging.component_pitch;
  staging.data = fmi_workspace_take(space, staging.planes * staging.plane_pitch);
  return staging;
}

/* How many elements from this one on lie a constant stride apart. In AoSoA, that ends with a tile.
 */
static int64_t run_from(const fm_slot *slot, int64_t element, int64_t most) {
  if (slot->step != 1) return 1;
  const int64_t lanes = INT64_C(1) << slot->tile_shift;
  const int64_t left_in_tile = lanes - ((slot->first + element) & (lanes - 1));
  return slot->tile_jump ? fmi_min(most, left_in_tile) : most;
}

FM_INLINE void move(const fmi_staging *staging, char *row, const fm_slot *slot, int64_t element,
                    int64_t count, bool stores) {
  const int size = staging->size;
  const fmi_unit unit = {slot->type, slot->type, size, size};
  for (int64_t done = 0, run; done < count; done += run) {
    run = run_from(slot, element + done, count - done);
    for (int c = 0; c < staging->components; c++) {
      char *staged = row + c * staging->component_pitch + done * size;
      char *kept = fm_slot_at(slot, FM_ADDRESS_TILED, element + done, c / staging->columns,
                              c % staging->columns, 0);
      if (stores)
        fmi_host_move(unit, kept, slot->stride, staged, size, run);
      else
        fmi_host_move(unit, staged, size, kept, slot->stride, run);
    }
  }
}

void fmi_staging_load(const fmi_staging *staging, char *row, const fm_slot *slot, int64_t element,
                      int64_t count) {
  move(staging, row, slot, element, count, false);
}

void fmi_staging_store(const fmi_staging *staging, const char *row, const fm_slot *slot,
                       int64_t element, int64_t count) {
  move(staging, (char *)row, slot, element, count, true);
}

void fmi_sheet_read(fm_sheet_slot *s, const fmi_staging *staging, int32_t z, int64_t y, int64_t x) {
  s->from = fmi_staging_at(staging, 0, y, x);
  s->plane_pitch = staging->plane_pitch;
  s->row_pitch = staging->row_pitch;
  s->row_stride = staging->columns * staging->component_pitch;
  s->column_stride = staging->component_pitch;
  s->plane = fmi_staging_plane(staging, z);
  s->ring_planes = staging->planes;
}

void fmi_sheet_write(fm_sheet_slot *s, const fmi_staging *staging, int32_t z, int64_t y,
                     int64_t x) {
  s->to = fmi_staging_at(staging, z, y, x);
  s->to_row_pitch = staging->row_pitch;
  s->to_row_stride = staging->columns * staging->component_pitch;
  s->to_column_stride = staging->component_pitch;
}

void fmi_sheet_in_place(fm_sheet_slot *s, const fm_slot *slot, int64_t element, int64_t plane,
                        int64_t row) {
  char *first = slot->data + element * slot->stride;
  *s = (fm_sheet_slot){.from = first,
                       .plane_pitch = plane * slot->stride,
                       .row_pitch = row * slot->stride,
                       .row_stride = slot->row_stride,
                       .column_stride = slot->column_stride,
                       .to = first,
                       .to_row_pitch = row * slot->stride,
                       .to_row_stride = slot->row_stride,
                       .to_column_stride = slot->column_stride};
}

fmi_accumulators fmi_accumulators_take(fmi_workspace *space, const fmi_call *call, int64_t width) {
  fmi_accumulators sums = {.width = width};
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++)
    if (call->declared->at[slot].access == FM_ACCESS_REDUCE)
      sums.of_slot[slot] = fmi_workspace_take(space, width * (int64_t)sizeof(fm_scalar));
  return sums;
}

void fmi_accumulators_start(const fmi_accumulators *sums, const fmi_call *call, fm_sheet *sheet) {
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    if (!sums->of_slot[slot]) continue;
    const fm_scalar identity = fm_scalar_identity(d->op, d->type);
    for (int64_t x = 0; x < sums->width; x++) sums->of_slot[slot][x] = identity;
    sheet->slot[slot].to = (char *)sums->of_slot[slot];
  }
}

void fmi_accumulators_finish(const fmi_accumulators *sums, const fmi_call *call, int64_t task) {
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    if (!sums->of_slot[slot]) continue;
    fm_scalar total = *sums->of_slot[slot];
    for (int64_t x = 1; x < sums->width; x++)
      total = fm_scalar_combine(d->op, d->type, total, sums->of_slot[slot][x]);
    ((fm_scalar *)call->job->slot[slot].data)[task] = total;
  }
}
