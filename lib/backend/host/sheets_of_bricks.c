/* Runs a declared kernel over a dense grid on the host, with 2.5-D blocking. A thread marches
 * through a brick along z. The brick has so few rows that the planes within reach stay in the L2
 * cache, and each cell is read from memory once.
 *
 * Fused steps use temporal blocking, as a wavefront. Each step runs one reach behind the step
 * before it, whose results it finds in a ring of planes. Only the last step writes to memory. An
 * earlier one computes a halo for those after it, so neighbouring bricks repeat some work. */
#include "backend/host/brick_worker.h"

/* The brick with a halo of `reaches` times the reach. At a face that is not periodic, the halo ends
 * `beyond` reaches outside the grid. */
static fmi_region region_around(const fmi_brick_worker *w, int reaches, int beyond) {
  fmi_region a;
  for (int axis = 0; axis < 3; axis++) {
    const int32_t reach = w->reach[axis], first = -w->box.origin[axis];
    a.begin[axis] = w->box.begin[axis] - reaches * reach;
    a.end[axis] = w->box.end[axis] + reaches * reach;
    if (w->job->is_periodic[axis] || reaches == 0 || reach == 0) continue;
    a.begin[axis] = (int32_t)fmi_max(a.begin[axis], first - beyond * reach);
    a.end[axis] = (int32_t)fmi_min(a.end[axis], first + w->job->shape[axis] + beyond * reach);
  }
  return a;
}

/* The staging buffer from which a step reads a slot, or NULL if it reads memory in place. */
static const fmi_staging *source_of(const fmi_brick_worker *w, int slot, int step) {
  if (w->between[step][slot].data) return &w->between[step][slot];
  return w->is_staged[slot] ? &w->input[slot] : NULL;
}

/* The staging buffer to which a step writes a slot, or NULL if it writes memory in place. */
static const fmi_staging *destination_of(const fmi_brick_worker *w, int slot, int step) {
  const fm_declaration *d = fmi_worker_slot(w, slot);
  if (d->becomes && step + 1 < w->steps) return &w->between[step + 1][d->becomes - 1];
  return w->output[slot].data ? &w->output[slot] : NULL;
}

/* Fills the ghosts that one plane of a region reads in place across the period. */
static void wrap_plane(const fmi_brick_worker *w, int step, int32_t z, const fmi_region *a) {
  fm_cell_box part = w->box;
  part.begin[Z] = fmi_stored_index(w, Z, z);
  part.end[Z] = part.begin[Z] + 1;
  for (int32_t y = a->begin[Y], y_end = a->end[Y]; y < a->end[Y]; y = y_end)
    for (int32_t x = a->begin[X], x_end; x < a->end[X]; x = x_end) {
      y_end = a->end[Y], x_end = a->end[X];
      part.begin[Y] = fmi_stored_range(w, Y, y, &y_end);
      part.begin[X] = fmi_stored_range(w, X, x, &x_end);
      part.end[Y] = part.begin[Y] + y_end - y;
      part.end[X] = part.begin[X] + x_end - x;
      for (int slot = 0; slot < w->call->job->slot_count; slot++)
        if (!source_of(w, slot, step)) fmi_wrap_star(w->call, slot, &part);
    }
}

static int64_t stored_element(const fmi_brick_worker *w, int32_t z, int32_t y, int32_t x) {
  return fm_cell_element(&w->box, fmi_stored_index(w, Z, z), fmi_stored_index(w, Y, y),
                         fmi_stored_index(w, X, x));
}

/* Points one slot of the sheet at the cell (z, y, x). */
static void point_slot(fmi_brick_worker *w, int slot, int step, int32_t z, int32_t y, int32_t x) {
  const fm_declaration *d = fmi_worker_slot(w, slot);
  fm_sheet_slot *s = &w->sheet.slot[slot];
  const int64_t row = fmi_index_in_staging(w, Y, y), column = fmi_index_in_staging(w, X, x);
  const fmi_staging *from = source_of(w, slot, step);
  const fmi_staging *to = destination_of(w, slot, step);
  /* An output that becomes an input starts from that input's values, and never reads its own. */
  const bool uses_memory = !from && !(to && fm_declared_successor(d));
  if (uses_memory)
    fmi_sheet_in_place(s, &w->call->job->slot[slot], stored_element(w, z, y, x), w->box.plane,
                       w->box.row);
  if (from) fmi_sheet_read(s, from, z, row, column);
  if (to) fmi_sheet_write(s, to, z, row, column);
}

/* A fused step also computes periodic ghosts. The body must then see the coordinates of the cells
 * that they mirror, so a sheet ends with its period. */
static int32_t seen_index(const fmi_brick_worker *w, int axis, int32_t index, int32_t *end) {
  return w->steps > 1 && w->job->is_periodic[axis] ? fmi_within_period(w, axis, index, end) : index;
}

/* Calls the kernel's loop on plane z of a region. */
static void run_sheets(fmi_brick_worker *w, int step, int32_t z, const fmi_region *a) {
  fm_sheet *sheet = &w->sheet;
  int32_t z_end = z + 1;
  sheet->z = seen_index(w, Z, z, &z_end);
  for (int32_t y = a->begin[Y], y_end = a->end[Y]; y < a->end[Y]; y = y_end)
    for (int32_t x = a->begin[X], x_end; x < a->end[X]; x = x_end) {
      y_end = a->end[Y], x_end = a->end[X];
      sheet->y = seen_index(w, Y, y, &y_end);
      sheet->x = seen_index(w, X, x, &x_end);
      sheet->height = y_end - y;
      sheet->width = x_end - x;
      for (int slot = 0; slot < w->call->job->slot_count; slot++)
        if (fm_declared_per_element(fmi_worker_slot(w, slot))) point_slot(w, slot, step, z, y, x);
      w->call->variant->host(w->call->job, w->call->args, sheet);
    }
}

/* Computing and storing take short turns, so that memory works while the next rows are computed. */
static void take_last_step(fmi_brick_worker *w, int32_t z, fmi_region rows) {
  const int32_t end = rows.end[Y];
  for (; rows.begin[Y] < end; rows.begin[Y] += w->rows_per_turn) {
    rows.end[Y] = (int32_t)fmi_min(rows.begin[Y] + w->rows_per_turn, end);
    run_sheets(w, w->steps - 1, z, &rows);
    for (int slot = 0; slot < w->call->job->slot_count; slot++)
      if (w->output[slot].data) fmi_worker_store_rows(w, slot, z, &rows);
  }
}

/* Takes one step on plane z, with a halo as wide as the later steps need. */
static void take_step(fmi_brick_worker *w, int step, int32_t z) {
  const int later_steps = w->steps - 1 - step;
  const fmi_region computed = region_around(w, later_steps, 0);
  const fmi_region read_next = region_around(w, later_steps, 1);
  if (!fmi_region_holds(&read_next, Z, z)) return;
  for (int slot = 0; slot < w->call->job->slot_count; slot++) {
    if (later_steps && w->between[step + 1][slot].data)
      fmi_worker_load_beyond_faces(w, &w->between[step + 1][slot], slot, z, read_next, &computed);
    if (w->is_staged[slot] && fm_declared_output(fmi_worker_slot(w, slot)))
      fmi_worker_load_plane(w, &w->input[slot], slot, z, computed);
  }
  if (!fmi_region_holds(&computed, Z, z)) return;
  if (w->wraps) wrap_plane(w, step, z, &computed);
  if (later_steps)
    run_sheets(w, step, z, &computed);
  else
    take_last_step(w, z, computed);
}

/* What the first step reads of an input. */
static fmi_region region_read(const fmi_brick_worker *w, const fm_declaration *d) {
  const int32_t reach[] = {d->reach_z, d->reach_y, d->reach_x};
  fmi_region a = region_around(w, w->steps - 1, 0);
  for (int axis = 0; axis < 3; axis++) a.begin[axis] -= reach[axis], a.end[axis] += reach[axis];
  return a;
}

static bool needs_staging(const fmi_brick_worker *w, int slot) {
  if (!w->input[slot].data) return false;
  const fmi_region read = region_read(w, fmi_worker_slot(w, slot));
  bool wraps = false;
  for (int axis = 0; axis < 3; axis++)
    wraps |= w->job->wraps[axis] && (read.begin[axis] < 0 || read.end[axis] > w->box.owned[axis]);
  return wraps || !fmi_slot_is_contiguous(&w->call->job->slot[slot]);
}

/* `front` is the plane that the first step computes. It starts early enough to fill the inputs'
 * rings, and goes on until the last step, which is `lag` planes behind, has left the brick. */
static void run_brick(fmi_brick_worker *w) {
  const int slots = w->call->job->slot_count, lag = (w->steps - 1) * w->reach[Z];
  for (int slot = 0; slot < slots; slot++) w->is_staged[slot] = needs_staging(w, slot);
  for (int32_t front = w->box.begin[Z] - lag - 2 * w->reach[Z]; front < w->box.end[Z] + lag;
       front++) {
    for (int slot = 0; slot < slots; slot++) {
      const fm_declaration *d = fmi_worker_slot(w, slot);
      if (!w->is_staged[slot] || fm_declared_output(d)) continue;
      const fmi_region read = region_read(w, d);
      if (fmi_region_holds(&read, Z, front + d->reach_z))
        fmi_worker_load_plane(w, &w->input[slot], slot, front + d->reach_z, read);
    }
    for (int step = 0; step < w->steps; step++) take_step(w, step, front - step * w->reach[Z]);
  }
}

void fmi_run_bricks(const fmi_call *call, fmi_workspace *space, uint32_t begin, uint32_t end) {
  const fm_dense_job *job = &call->job->dense;
  const fm_offset reach = fm_declared_reach(call->declared);
  fmi_brick_worker w = {call,
                        job,
                        job->steps,
                        .reach = {reach.z, reach.y, reach.x},
                        .wraps = job->wraps[Z] || job->wraps[Y] || job->wraps[X],
                        .rows_per_turn = job->bricks.extent[Y]};
  for (int slot = 0; slot < call->job->slot_count; slot++)
    if (fm_declared_per_element(fmi_worker_slot(&w, slot)))
      fmi_worker_take_buffers(&w, space, slot);
  const int64_t width = job->bricks.extent[X] + 2 * fmi_worker_margin(&w, X);
  const fmi_accumulators sums = fmi_accumulators_take(space, call, width);
  if (begin == end) return;
  w.sheet.box = &w.box;
  for (uint32_t brick = begin; brick < end; brick++) {
    w.box = fm_brick_cells(&job->bricks, fm_brick_at(&job->bricks, brick));
    fmi_accumulators_start(&sums, call, &w.sheet);
    run_brick(&w);
    fmi_accumulators_finish(&sums, call, brick);
  }
}
