/* The state of one host thread as it marches through the bricks of a dense grid. sheets_of_bricks.c
 * takes the steps, and brick_staging.c moves cells between memory and the staging buffers.
 *
 * Indices count from the first owned cell of the brick's patch, so those of ghosts can be negative.
 */
#ifndef FMI_HOST_BRICK_WORKER_H
#define FMI_HOST_BRICK_WORKER_H

#include "backend/host/sheets.h"

#include <fieldmark/detail/places.h>

enum { Z = 0, Y = 1, X = 2, MOST_STEPS = 4 };

typedef struct fmi_region {
  int32_t begin[3], end[3];
} fmi_region;

typedef struct fmi_brick_worker {
  const fmi_call *call;
  const fm_dense_job *job;
  int32_t steps;    /* that are fused */
  int32_t reach[3]; /* of one step */
  bool wraps;       /* whether it reads across the period of any axis itself */

  /* The staging buffers, by slot. One without data is not needed. */
  fmi_staging input[FM_MAX_SLOTS];
  fmi_staging between[MOST_STEPS][FM_MAX_SLOTS]; /* by the step that reads it, and its input slot */
  fmi_staging output[FM_MAX_SLOTS];
  int32_t rows_per_turn; /* that the last step computes before it stores them */

  /* Of the current brick. */
  fm_cell_box box;
  bool is_staged[FM_MAX_SLOTS]; /* whether the slot is read from `input` */
  fm_sheet sheet;
} fmi_brick_worker;

static inline const fm_declaration *fmi_worker_slot(const fmi_brick_worker *w, int slot) {
  return &w->call->declared->at[slot];
}

/* The cells that a staging buffer holds on each side of the brick. Along x, that is rounded to a
 * cache line of floats, so that the brick's own rows are aligned. */
static inline int32_t fmi_worker_margin(const fmi_brick_worker *w, int axis) {
  const int32_t halo = w->steps * w->reach[axis];
  return axis == X ? (int32_t)fmi_round_up(halo, FMI_LINE / sizeof(float)) : halo;
}

static inline int64_t fmi_index_in_staging(const fmi_brick_worker *w, int axis, int32_t index) {
  return index - w->box.begin[axis] + fmi_worker_margin(w, axis);
}

static inline bool fmi_region_holds(const fmi_region *region, int axis, int32_t index) {
  return index >= region->begin[axis] && index < region->end[axis];
}

/* Maps an index of a periodic axis to that of the grid's own cell. A range that starts there stays
 * contiguous only to the end of its period, so `*end` is lowered to that. */
static inline int32_t fmi_within_period(const fmi_brick_worker *w, int axis, int32_t index,
                                        int32_t *end) {
  const int32_t period = w->job->shape[axis], global = w->box.origin[axis] + index;
  int32_t shift = 0;
  if (global < 0) shift = -period;
  if (global >= period) shift = period;
  *end = (int32_t)fmi_min(*end, (int64_t)shift + period - w->box.origin[axis]);
  return index - shift;
}

/* Where memory holds the start of a range, whose `*end` may be lowered. A ghost is in its own
 * place, unless the frame wraps that axis itself. */
static inline int32_t fmi_stored_range(const fmi_brick_worker *w, int axis, int32_t index,
                                       int32_t *end) {
  return w->job->wraps[axis] ? fmi_within_period(w, axis, index, end) : index;
}

static inline int32_t fmi_stored_index(const fmi_brick_worker *w, int axis, int32_t index) {
  int32_t end = index + 1;
  return fmi_stored_range(w, axis, index, &end);
}

/* Takes the staging buffers that one slot may need. */
void fmi_worker_take_buffers(fmi_brick_worker *w, fmi_workspace *space, int slot);

/* Copies plane z of a region from memory. */
void fmi_worker_load_plane(const fmi_brick_worker *w, const fmi_staging *staging, int slot,
                           int32_t z, fmi_region region);

/* Copies the part of plane z of `read` that lies outside `computed`. Those cells are beyond a face
 * of the grid and keep their values, so every fused step finds them in memory. */
void fmi_worker_load_beyond_faces(const fmi_brick_worker *w, const fmi_staging *staging, int slot,
                                  int32_t z, fmi_region read, const fmi_region *computed);

/* Copies rows of plane z from an output's staging buffer to memory. */
void fmi_worker_store_rows(const fmi_brick_worker *w, int slot, int32_t z, const fmi_region *rows);

#endif
