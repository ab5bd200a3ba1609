/* How the host runs a declared kernel. The kernel has one vector loop, over a sheet whose rows are
 * contiguous. Slots that are not so in memory are staged in a thread's own work space. */
#ifndef FMI_SHEETS_H
#define FMI_SHEETS_H

#include "backend/host/host.h"

/* Planes of one slot in the work space: a ring of `planes`. Each has one component
 * after another, and each of those `rows` rows. Pitches are in bytes. */
typedef struct fmi_image {
  char *data;
  int64_t plane_pitch, component_pitch, row_pitch;
  int32_t planes, size, columns, components;
} fmi_image;

/* A thread's work space. Without `data`, it only counts the bytes that are asked for. */
typedef struct fmi_room {
  char *data;
  int64_t used;
} fmi_room;

void *fmi_room_take(fmi_room *room, int64_t bytes);
fmi_image fmi_image_take(fmi_room *room, const fm_declaration *d, int planes, int64_t rows,
                         int64_t width);

FM_INLINE int32_t fmi_image_plane(const fmi_image *image, int32_t z) {
  if (image->planes == 1) return 0;
  const int32_t rest = z % image->planes;
  return rest < 0 ? rest + image->planes : rest;
}

FM_INLINE char *fmi_image_at(const fmi_image *image, int32_t z, int64_t y, int64_t x) {
  return image->data + fmi_image_plane(image, z) * image->plane_pitch + y * image->row_pitch +
         x * image->size;
}

/* Moves `count` elements of all components between a slot and a row of an image. */
void fmi_image_load(const fmi_image *image, char *row, const fm_slot *slot, int64_t element,
                    int64_t count);
void fmi_image_store(const fmi_image *image, const char *row, const fm_slot *slot, int64_t element,
                     int64_t count);

/* Whether a sheet can use the slot in place. */
FM_INLINE bool fmi_slot_is_contiguous(const fm_slot *s) {
  return s->stride == fm_type_size(s->type) && !s->tile_jump && !s->first && s->step == 1;
}

/* These point a sheet's slot at its first cell: to read or to write an image, or to do both in
 * memory, where planes and rows are so many elements apart. */
void fmi_sheet_read(fm_sheet_slot *s, const fmi_image *image, int32_t z, int64_t y, int64_t x);
void fmi_sheet_write(fm_sheet_slot *s, const fmi_image *image, int32_t z, int64_t y, int64_t x);
void fmi_sheet_in_place(fm_sheet_slot *s, const fm_slot *slot, int64_t element, int64_t plane,
                        int64_t row);

/* Fills the ghosts that a box of one plane reads across the period. If there are any, the slot is
 * contiguous, and is read without corners. */
void fmi_wrap_star(const fmi_call *call, int slot, const fm_cell_box *sheet);

/* A task's reductions have a running result for each x. At the end they become its partial results.
 */
typedef struct fmi_running {
  fm_scalar *of_slot[FM_MAX_SLOTS];
  int64_t width;
} fmi_running;

fmi_running fmi_running_take(fmi_room *room, const fmi_call *call, int64_t width);
void fmi_running_start(const fmi_running *running, const fmi_call *call, fm_sheet *sheet);
void fmi_running_finish(const fmi_running *running, const fmi_call *call, int64_t task);

/* Each runs the tasks [begin, end) of a call. With a room that has no data, it only measures. */
typedef void fmi_sheet_runner(const fmi_call *call, fmi_room *room, uint32_t begin, uint32_t end);
fmi_sheet_runner fmi_run_elements, fmi_run_bricks, fmi_run_blocks;

#endif
