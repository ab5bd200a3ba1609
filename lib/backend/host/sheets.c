#include "backend/host/sheets.h"

#include <fieldmark/detail/access.h>

void *fmi_room_take(fmi_room *room, int64_t bytes) {
  char *taken = room->data ? room->data + room->used : NULL;
  room->used += fmi_round_up(bytes, FMI_LINE);
  return taken;
}

/* An odd number of lines keeps neighbours out of each other's sets in the cache. */
static int64_t pitch_for(int64_t bytes) {
  return bytes <= FMI_LINE ? bytes : (fmi_ceil_div(bytes, FMI_LINE) | 1) * FMI_LINE;
}

fmi_image fmi_image_take(fmi_room *room, const fm_declaration *d, int planes, int64_t rows,
                         int64_t width) {
  fmi_image image = {.planes = planes,
                     .size = fm_type_size(d->type),
                     .columns = fm_declared_columns(d),
                     .components = fm_declared_components(d)};
  image.row_pitch = pitch_for(width * image.size);
  image.component_pitch = pitch_for(rows * image.row_pitch);
  image.plane_pitch = image.components * image.component_pitch;
  image.data = fmi_room_take(room, image.planes * image.plane_pitch);
  return image;
}

/* The elements from this one on that lie a stride apart. */
static int64_t run_from(const fm_slot *slot, int64_t element, int64_t most) {
  if (slot->step != 1) return 1;
  const int64_t lanes = INT64_C(1) << slot->tile_shift;
  return slot->tile_jump ? fmi_min(most, lanes - ((slot->first + element) & (lanes - 1))) : most;
}

FM_INLINE void move(const fmi_image *image, char *row, const fm_slot *slot, int64_t element,
                    int64_t count, bool stores) {
  const int size = image->size;
  const fmi_unit unit = {slot->type, slot->type, size, size};
  for (int64_t done = 0, run; done < count; done += run) {
    run = run_from(slot, element + done, count - done);
    for (int c = 0; c < image->components; c++) {
      char *staged = row + c * image->component_pitch + done * size;
      char *kept = fm_slot_at(slot, FM_ADDRESS_TILED, element + done, c / image->columns,
                              c % image->columns, 0);
      if (stores)
        fmi_host_move(unit, kept, slot->stride, staged, size, run);
      else
        fmi_host_move(unit, staged, size, kept, slot->stride, run);
    }
  }
}

void fmi_image_load(const fmi_image *image, char *row, const fm_slot *slot, int64_t element,
                    int64_t count) {
  move(image, row, slot, element, count, false);
}

void fmi_image_store(const fmi_image *image, const char *row, const fm_slot *slot, int64_t element,
                     int64_t count) {
  move(image, (char *)row, slot, element, count, true);
}

void fmi_sheet_read(fm_sheet_slot *s, const fmi_image *image, int32_t z, int64_t y, int64_t x) {
  s->from = fmi_image_at(image, 0, y, x);
  s->plane_pitch = image->plane_pitch;
  s->row_pitch = image->row_pitch;
  s->row_stride = image->columns * image->component_pitch;
  s->column_stride = image->component_pitch;
  s->plane = fmi_image_plane(image, z);
  s->ring_planes = image->planes;
}

void fmi_sheet_write(fm_sheet_slot *s, const fmi_image *image, int32_t z, int64_t y, int64_t x) {
  s->to = fmi_image_at(image, z, y, x);
  s->to_row_pitch = image->row_pitch;
  s->to_row_stride = image->columns * image->component_pitch;
  s->to_column_stride = image->component_pitch;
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

fmi_running fmi_running_take(fmi_room *room, const fmi_call *call, int64_t width) {
  fmi_running running = {.width = width};
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++)
    if (call->declared->at[slot].access == FM_ACCESS_REDUCE)
      running.of_slot[slot] = fmi_room_take(room, width * (int64_t)sizeof(fm_scalar));
  return running;
}

void fmi_running_start(const fmi_running *running, const fmi_call *call, fm_sheet *sheet) {
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    if (!running->of_slot[slot]) continue;
    const fm_scalar identity = fm_scalar_identity(d->op, d->type);
    for (int64_t x = 0; x < running->width; x++) running->of_slot[slot][x] = identity;
    sheet->slot[slot].to = (char *)running->of_slot[slot];
  }
}

void fmi_running_finish(const fmi_running *running, const fmi_call *call, int64_t task) {
  for (int slot = 0; slot < FM_MAX_SLOTS; slot++) {
    const fm_declaration *d = &call->declared->at[slot];
    if (!running->of_slot[slot]) continue;
    fm_scalar total = *running->of_slot[slot];
    for (int64_t x = 1; x < running->width; x++)
      total = fm_scalar_combine(d->op, d->type, total, running->of_slot[slot][x]);
    ((fm_scalar *)call->job->slot[slot].data)[task] = total;
  }
}
