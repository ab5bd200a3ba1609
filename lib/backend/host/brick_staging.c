/* Which slots of a dense launch go through staging buffers on the host, and their loads and stores.
 *
 * An input is staged if it is not contiguous, or if a body with corners reads it across the period.
 * An output is staged if it is not contiguous, or if it is large. A large one then leaves through
 * non-temporal stores, which saves reading the lines that it overwrites. */
#include "backend/host/brick_worker.h"

/* A turn computes about this many cells, and then stores them. Longer turns leave memory idle, and
 * shorter ones spend their time in calls. An input is prefetched some turns before it is read. Both
 * figures were timed on an AMD EPYC. */
enum { CELLS_PER_TURN = 384, TURNS_AHEAD = 3 };

static char *staged_at(const fmi_brick_worker *w, const fmi_staging *staging, int32_t z, int32_t y,
                       int32_t x) {
  return fmi_staging_at(staging, z, fmi_index_in_staging(w, Y, y), fmi_index_in_staging(w, X, x));
}

void fmi_worker_load_plane(const fmi_brick_worker *w, const fmi_staging *staging, int slot,
                           int32_t z, fmi_region region) {
  const int32_t from_z = fmi_stored_index(w, Z, z);
  for (int32_t y = region.begin[Y]; y < region.end[Y]; y++) {
    const int32_t from_y = fmi_stored_index(w, Y, y);
    for (int32_t x = region.begin[X], end; x < region.end[X]; x = end) {
      end = region.end[X];
      const int32_t from_x = fmi_stored_range(w, X, x, &end);
      fmi_staging_load(staging, staged_at(w, staging, z, y, x), &w->call->job->slot[slot],
                       fm_cell_element(&w->box, from_z, from_y, from_x), end - x);
    }
  }
}

void fmi_worker_load_beyond_faces(const fmi_brick_worker *w, const fmi_staging *staging, int slot,
                                  int32_t z, fmi_region read, const fmi_region *computed) {
  if (!fmi_region_holds(computed, Z, z)) {
    fmi_worker_load_plane(w, staging, slot, z, read);
    return;
  }
  for (int axis = Y; axis <= X; axis++) {
    fmi_region low = read, high = read;
    read.begin[axis] = low.end[axis] = computed->begin[axis];
    read.end[axis] = high.begin[axis] = computed->end[axis];
    if (low.begin[axis] < low.end[axis]) fmi_worker_load_plane(w, staging, slot, z, low);
    if (high.begin[axis] < high.end[axis]) fmi_worker_load_plane(w, staging, slot, z, high);
  }
}

/* The input that an output becomes, or else the first of its shape; -1 if there is none. */
static int input_like(const fmi_brick_worker *w, int output) {
  const fm_declaration *d = fmi_worker_slot(w, output);
  if (d->becomes) return d->becomes - 1;
  for (int slot = 0; slot < w->call->job->slot_count; slot++) {
    const fm_declaration *other = fmi_worker_slot(w, slot);
    const bool is_alike = other->rows == d->rows && other->columns == d->columns;
    if (other->access == FM_ACCESS_READ && fm_declared_per_element(other) && is_alike) return slot;
  }
  return -1;
}

/* The start of the input's row that is worth prefetching while row y of plane z is stored. If the
 * input is taken a whole plane at a time, that is the same row of the next plane to be taken.
 * Otherwise it is a few turns on in the foremost plane. It may lie outside the grid. */
static int64_t element_ahead(const fmi_brick_worker *w, int input, int32_t z, int32_t y) {
  const int32_t front = z + (w->steps - 1) * w->reach[Z] + fmi_worker_slot(w, input)->reach_z;
  const bool takes_planes = w->is_staged[input] || w->steps > 1;
  const int32_t row = takes_planes ? y : y + TURNS_AHEAD * w->rows_per_turn;
  return fm_cell_element(&w->box, front + takes_planes, row, w->box.begin[X]);
}

/* Stores a row with non-temporal stores, and meanwhile prefetches one of an input. */
static void stream_row(const fmi_brick_worker *w, int slot, int32_t z, int32_t y) {
  const fmi_staging *staging = &w->output[slot];
  const fm_slot *slots = w->call->job->slot;
  const int input = input_like(w, slot);
  const int32_t x = w->box.begin[X];
  const int64_t element = fm_cell_element(&w->box, z, y, x);
  for (int c = 0; c < staging->components; c++) {
    const int row = c / staging->columns, column = c % staging->columns;
    const char *staged = staged_at(w, staging, z, y, x) + c * staging->component_pitch;
    char *to = fm_slot_at(&slots[slot], FM_ADDRESS_STRIDED, element, row, column, 0);
    const char *ahead = staged;
    if (input >= 0)
      ahead = fm_slot_at(&slots[input], FM_ADDRESS_TILED, element_ahead(w, input, z, y), row,
                         column, 0);
    fmi_host_write_and_fetch(to, staged, (int64_t)(w->box.end[X] - x) * staging->size, ahead);
  }
}

void fmi_worker_store_rows(const fmi_brick_worker *w, int slot, int32_t z, const fmi_region *rows) {
  const fmi_staging *staging = &w->output[slot];
  const fm_slot *to = &w->call->job->slot[slot];
  const int32_t x = w->box.begin[X];
  for (int32_t y = rows->begin[Y]; y < rows->end[Y]; y++) {
    if (fmi_slot_is_contiguous(to))
      stream_row(w, slot, z, y);
    else
      fmi_staging_store(staging, staged_at(w, staging, z, y, x), to,
                        fm_cell_element(&w->box, z, y, x), w->box.end[X] - x);
  }
}

static fmi_staging staging_for(const fmi_brick_worker *w, fmi_workspace *space, int slot,
                               int planes) {
  const int32_t *extent = w->job->bricks.extent;
  return fmi_staging_take(space, fmi_worker_slot(w, slot), planes,
                          extent[Y] + 2 * fmi_worker_margin(w, Y),
                          extent[X] + 2 * fmi_worker_margin(w, X));
}

/* Whether an output becomes this input in the next step. */
static bool is_replaced(const fmi_brick_worker *w, int slot) {
  for (int other = 0; other < w->call->job->slot_count; other++)
    if (fmi_worker_slot(w, other)->becomes == slot + 1) return true;
  return false;
}

static void take_for_output(fmi_brick_worker *w, fmi_workspace *space, int slot) {
  const fm_declaration *d = fmi_worker_slot(w, slot);
  const bool is_contiguous = fmi_slot_is_contiguous(&w->call->job->slot[slot]);
  const bool streams = w->call->job->is_large && d->access == FM_ACCESS_WRITE;
  if (streams && is_contiguous)
    w->rows_per_turn = (int32_t)fmi_ceil_div(CELLS_PER_TURN, w->job->bricks.extent[X]);
  if (!is_contiguous || streams) w->output[slot] = staging_for(w, space, slot, 1);
  /* A body need not write every cell, so the buffer starts with the old values. */
  if (!is_contiguous && !fm_declared_successor(d)) w->input[slot] = w->output[slot];
}

static void take_for_input(fmi_brick_worker *w, fmi_workspace *space, int slot) {
  const fm_declaration *d = fmi_worker_slot(w, slot);
  const bool is_contiguous = fmi_slot_is_contiguous(&w->call->job->slot[slot]);
  const bool changes = is_replaced(w, slot);
  /* An input that never changes is read by every step, so its planes stay until the last has
   * passed. */
  const int lag = changes ? 0 : (w->steps - 1) * w->reach[Z];
  if (!is_contiguous || (w->wraps && d->has_corners))
    w->input[slot] = staging_for(w, space, slot, 2 * d->reach_z + 1 + lag);
  for (int step = 1; changes && step < w->steps; step++)
    w->between[step][slot] = staging_for(w, space, slot, 2 * w->reach[Z] + 1);
}

void fmi_worker_take_buffers(fmi_brick_worker *w, fmi_workspace *space, int slot) {
  if (fm_declared_output(fmi_worker_slot(w, slot)))
    take_for_output(w, space, slot);
  else
    take_for_input(w, space, slot);
}
