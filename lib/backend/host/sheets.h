/* How the host runs a declared kernel.
 *
 * The kernel is compiled with one vectorised loop, over a sheet: a rectangle of cells whose rows
 * are contiguous in every slot. A runner cuts a thread's tasks into sheets. It points each slot of
 * a sheet at memory if the slot is contiguous there, and otherwise at a staging buffer, which it
 * fills before the loop or empties after it. */
#ifndef FMI_SHEETS_H
#define FMI_SHEETS_H

#include "backend/host/host.h"

/* A staging buffer holds some planes of one slot in SoA. It is a ring: plane z is kept at z modulo
 * `planes`. A plane has one component after another, each as rows. Pitches are in bytes. */
typedef struct fmi_staging {
  char *data;
  int64_t plane_pitch, component_pitch, row_pitch;
  int32_t planes;
  int32_t size;                /* of a scalar */
  int32_t columns, components; /* of the slot's entry */
} fmi_staging;

/* A thread's work space. Without `data`, it only counts the bytes that are asked for. */
typedef struct fmi_workspace {
  char *data;
  int64_t used;
} fmi_workspace;

void *fmi_workspace_take(fmi_workspace *space, int64_t bytes);
fmi_staging fmi_staging_take(fmi_workspace *space, const fm_declaration *d, int planes,
                             int64_t rows, int64_t width);

FM_INLINE int32_t fmi_staging_plane(const fmi_staging *staging, int32_t z) {
  if (staging->planes == 1) return 0;
  const int32_t rest = z % staging->planes;
  return rest < 0 ? rest + staging->planes : rest;
}

FM_INLINE char *fmi_staging_at(const fmi_staging *staging, int32_t z, int64_t y, int64_t x) {
  return staging->data + fmi_staging_plane(staging, z) * staging->plane_pitch +
         y * staging->row_pitch + x * staging->size;
}

/* Moves `count` elements of all components between a slot and a row of a staging buffer. */
void fmi_staging_load(const fmi_staging *staging, char *row, const fm_slot *slot, int64_t element,
                      int64_t count);
void fmi_staging_store(const fmi_staging *staging, const char *row, const fm_slot *slot,
                       int64_t element, int64_t count);

/* Whether a sheet can use the slot in place. */
FM_INLINE bool fmi_slot_is_contiguous(const fm_slot *s) {
  return s->stride == fm_type_size(s->type) && !s->tile_jump && !s->first && s->step == 1;
}

/* These point a sheet's slot at its first cell. The first two set where it is read and where it is
 * written, in a staging buffer. The last sets both to memory, where `plane` and `row` are pitches
 * in elements. */
void fmi_sheet_read(fm_sheet_slot *s, const fmi_staging *staging, int32_t z, int64_t y, int64_t x);
void fmi_sheet_write(fm_sheet_slot *s, const fmi_staging *staging, int32_t z, int64_t y, int64_t x);
void fmi_sheet_in_place(fm_sheet_slot *s, const fm_slot *slot, int64_t element, int64_t plane,
                        int64_t row);

/* Fills the ghosts that a box of one plane reads across the period. If there are any, the slot is
 * contiguous, and is read without corners. */
void fmi_wrap_star(const fmi_call *call, int slot, const fm_cell_box *sheet);

/* A reduction has an accumulator for each x of a sheet, so that the loop can be vectorised. At the
 * end of a task, they are combined into that task's partial result. */
typedef struct fmi_accumulators {
  fm_scalar *of_slot[FM_MAX_SLOTS]; /* NULL unless the slot is a reduction */
  int64_t width;
} fmi_accumulators;

fmi_accumulators fmi_accumulators_take(fmi_workspace *space, const fmi_call *call, int64_t width);
void fmi_accumulators_start(const fmi_accumulators *sums, const fmi_call *call, fm_sheet *sheet);
void fmi_accumulators_finish(const fmi_accumulators *sums, const fmi_call *call, int64_t task);

/* A runner takes the tasks [begin, end) of a call. Given no tasks and a work space without data, it
 * counts the bytes that it needs. */
typedef void fmi_sheet_runner(const fmi_call *call, fmi_workspace *space, uint32_t begin,
                              uint32_t end);
fmi_sheet_runner fmi_run_elements, fmi_run_bricks, fmi_run_blocks;

#endif
