/* A declared kernel over a dense grid. A thread marches through a brick, and a sheet is one plane
 * of it. An input is staged in a ring of planes if it is not contiguous, or is read across the
 * period by a body with corners.
 *
 * Fused steps follow each other as a wavefront: each is a reach behind the one before, whose
 * results it finds in a ring. The earlier steps cover a wider area, so bricks repeat work along
 * their rims.
 */
#include "backend/host/sheets.h"

#include <fieldmark/detail/places.h>

enum { CELLS_BETWEEN_STORES = 384, TURNS_AHEAD = 3, MOST_STEPS = 4, Z = 0, Y = 1, X = 2 };

typedef struct area {
  int32_t begin[3], end[3];
} area;

typedef struct worker {
  const fmi_call *call;
  const fm_dense_job *job;
  int32_t steps, reach[3];
  bool wraps;                                  /* along any axis */
  fmi_image input[FM_MAX_SLOTS];               /* for slots that may be staged */
  fmi_image between[MOST_STEPS][FM_MAX_SLOTS]; /* by the step that reads it, and its input slot */
  fmi_image output[FM_MAX_SLOTS];
  bool is_staged[FM_MAX_SLOTS]; /* in this brick */
  int32_t turn;                 /* the rows that the last step computes before it stores them */
  fm_cell_box box;              /* the brick's cells */
  fm_sheet sheet;
} worker;

static const fm_declaration *declaration_of(const worker *w, int slot) {
  return &w->call->declared->at[slot];
}

/* Images start a whole line before the brick, so that its rows are aligned. */
static int32_t margin(const worker *w, int axis) {
  const int32_t halo = w->steps * w->reach[axis];
  return axis == X ? (int32_t)fmi_round_up(halo, FMI_LINE / 4) : halo;
}

static int64_t in_image(const worker *w, int axis, int32_t index) {
  return index - w->box.begin[axis] + margin(w, axis);
}

static char *image_at(const worker *w, const fmi_image *image, int32_t z, int32_t y, int32_t x) {
  return fmi_image_at(image, z, in_image(w, Y, y), in_image(w, X, x));
}

/* The brick and `reaches` times the reach around it, but no more than `beyond` reaches past a face.
 */
static area area_around(const worker *w, int reaches, int beyond) {
  area a;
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

static bool holds(const area *a, int axis, int32_t index) {
  return index >= a->begin[axis] && index < a->end[axis];
}

/* Within a period, the index is that of the grid's own cell. `*end` is lowered to the period's. */
static int32_t within_period(const worker *w, int axis, int32_t index, int32_t *end) {
  const int32_t period = w->job->shape[axis], global = w->box.origin[axis] + index;
  const int32_t image = global < 0 ? -period : global >= period ? period : 0;
  *end = (int32_t)fmi_min(*end, (int64_t)image + period - w->box.origin[axis]);
  return index - image;
}

static int32_t stored_index(const worker *w, int axis, int32_t index, int32_t *end) {
  return w->job->wraps[axis] ? within_period(w, axis, index, end) : index;
}

/* Copies one plane of an area from memory. */
static void load_plane(const worker *w, const fmi_image *image, int slot, int32_t z, area a) {
  int32_t unused = 0;
  const int32_t from_z = stored_index(w, Z, z, &unused);
  for (int32_t y = a.begin[Y]; y < a.end[Y]; y++) {
    const int32_t from_y = stored_index(w, Y, y, &unused);
    for (int32_t x = a.begin[X], end; x < a.end[X]; x = end) {
      end = a.end[X];
      const int32_t from_x = stored_index(w, X, x, &end);
      fmi_image_load(image, image_at(w, image, z, y, x), &w->call->job->slot[slot],
                     fm_cell_element(&w->box, from_z, from_y, from_x), end - x);
    }
  }
}

/* Cells beyond a face keep their values, so every step finds them in memory. */
static void load_beyond_faces(const worker *w, const fmi_image *image, int slot, int32_t z,
                              area read, const area *computed) {
  if (!holds(computed, Z, z)) {
    load_plane(w, image, slot, z, read);
    return;
  }
  for (int axis = Y; axis <= X; axis++) {
    area low = read, high = read;
    read.begin[axis] = low.end[axis] = computed->begin[axis];
    read.end[axis] = high.begin[axis] = computed->end[axis];
    if (low.begin[axis] < low.end[axis]) load_plane(w, image, slot, z, low);
    if (high.begin[axis] < high.end[axis]) load_plane(w, image, slot, z, high);
  }
}

/* The image from which a step reads a slot, or NULL if it reads memory in place. */
static const fmi_image *source_of(const worker *w, int slot, int step) {
  if (w->between[step][slot].data) return &w->between[step][slot];
  return w->is_staged[slot] ? &w->input[slot] : NULL;
}

/* Fills the ghosts that one plane of an area reads in place across the period. */
static void wrap_plane(const worker *w, int step, int32_t z, const area *a) {
  fm_cell_box part = w->box;
  int32_t unused = 0;
  part.begin[Z] = stored_index(w, Z, z, &unused);
  part.end[Z] = part.begin[Z] + 1;
  for (int32_t y = a->begin[Y], y_end = a->end[Y]; y < a->end[Y]; y = y_end)
    for (int32_t x = a->begin[X], x_end; x < a->end[X]; x = x_end) {
      y_end = a->end[Y], x_end = a->end[X];
      part.begin[Y] = stored_index(w, Y, y, &y_end);
      part.begin[X] = stored_index(w, X, x, &x_end);
      part.end[Y] = part.begin[Y] + y_end - y;
      part.end[X] = part.begin[X] + x_end - x;
      for (int slot = 0; slot < w->call->job->slot_count; slot++)
        if (!source_of(w, slot, step)) fmi_wrap_star(w->call, slot, &part);
    }
}

static int64_t stored_element(const worker *w, int32_t z, int32_t y, int32_t x) {
  int32_t unused = 0;
  return fm_cell_element(&w->box, stored_index(w, Z, z, &unused), stored_index(w, Y, y, &unused),
                         stored_index(w, X, x, &unused));
}

static void point_slot(worker *w, int slot, int step, int32_t z, int32_t y, int32_t x) {
  const fm_declaration *d = declaration_of(w, slot);
  fm_sheet_slot *s = &w->sheet.slot[slot];
  const int64_t row = in_image(w, Y, y), column = in_image(w, X, x);
  const fmi_image *from = source_of(w, slot, step);
  const fmi_image *to = d->becomes && step + 1 < w->steps ? &w->between[step + 1][d->becomes - 1]
                        : w->output[slot].data            ? &w->output[slot]
                                                          : NULL;
  if (!from && (!to || !fm_declared_successor(d)))
    fmi_sheet_in_place(s, &w->call->job->slot[slot], stored_element(w, z, y, x), w->box.plane,
                       w->box.row);
  if (from) fmi_sheet_read(s, from, z, row, column);
  if (to) fmi_sheet_write(s, to, z, row, column);
}

/* A body sees the place of the cell that a periodic ghost mirrors, so sheets end with the period.
 */
static int32_t seen_index(const worker *w, int axis, int32_t index, int32_t *end) {
  return w->steps > 1 && w->job->is_periodic[axis] ? within_period(w, axis, index, end) : index;
}

static void run_sheets(worker *w, int step, int32_t z, const area *a) {
  fm_sheet *sheet = &w->sheet;
  int32_t unused = 0;
  sheet->z = seen_index(w, Z, z, &unused);
  for (int32_t y = a->begin[Y], y_end = a->end[Y]; y < a->end[Y]; y = y_end)
    for (int32_t x = a->begin[X], x_end; x < a->end[X]; x = x_end) {
      y_end = a->end[Y], x_end = a->end[X];
      sheet->y = seen_index(w, Y, y, &y_end);
      sheet->x = seen_index(w, X, x, &x_end);
      sheet->height = y_end - y;
      sheet->width = x_end - x;
      for (int slot = 0; slot < w->call->job->slot_count; slot++)
        if (fm_declared_per_element(declaration_of(w, slot))) point_slot(w, slot, step, z, y, x);
      w->call->variant->host(w->call->job, w->call->args, sheet);
    }
}

/* The input that an output becomes, or else the first of its shape; -1 if there is none. */
static int input_like(const worker *w, int output) {
  const fm_declaration *d = declaration_of(w, output);
  if (d->becomes) return d->becomes - 1;
  for (int slot = 0; slot < w->call->job->slot_count; slot++) {
    const fm_declaration *other = declaration_of(w, slot);
    const bool is_alike = other->rows == d->rows && other->columns == d->columns;
    if (other->access == FM_ACCESS_READ && fm_declared_per_element(other) && is_alike) return slot;
  }
  return -1;
}

/* A row of an input that will soon be read from memory: in place that is in the plane at the
 * front, and otherwise in the plane that is loaded next. It may lie outside the grid. */
static int64_t element_ahead(const worker *w, int input, int32_t z, int32_t y) {
  const int32_t front = z + (w->steps - 1) * w->reach[Z] + declaration_of(w, input)->reach_z;
  const bool takes_planes = w->is_staged[input] || w->steps > 1;
  const int32_t row = takes_planes ? y : y + TURNS_AHEAD * w->turn;
  return fm_cell_element(&w->box, front + takes_planes, row, w->box.begin[X]);
}

/* While a row goes out past the cache, one of an input is fetched. */
static void stream_row(const worker *w, int slot, int32_t z, int32_t y) {
  const fmi_image *image = &w->output[slot];
  const fm_slot *slots = w->call->job->slot;
  const int input = input_like(w, slot);
  const int32_t x = w->box.begin[X];
  const int64_t element = fm_cell_element(&w->box, z, y, x);
  for (int c = 0; c < image->components; c++) {
    const int row = c / image->columns, column = c % image->columns;
    const char *staged = image_at(w, image, z, y, x) + c * image->component_pitch;
    const char *ahead = input < 0 ? staged
                                  : fm_slot_at(&slots[input], FM_ADDRESS_TILED,
                                               element_ahead(w, input, z, y), row, column, 0);
    fmi_host_write_and_fetch(fm_slot_at(&slots[slot], FM_ADDRESS_STRIDED, element, row, column, 0),
                             staged, (int64_t)(w->box.end[X] - x) * image->size, ahead);
  }
}

static void store_rows(const worker *w, int slot, int32_t z, const area *rows) {
  const fmi_image *image = &w->output[slot];
  const fm_slot *to = &w->call->job->slot[slot];
  const int32_t x = w->box.begin[X];
  for (int32_t y = rows->begin[Y]; y < rows->end[Y]; y++) {
    if (fmi_slot_is_contiguous(to))
      stream_row(w, slot, z, y);
    else
      fmi_image_store(image, image_at(w, image, z, y, x), to, fm_cell_element(&w->box, z, y, x),
                      w->box.end[X] - x);
  }
}

/* Computing and storing take short turns, so that memory works while the next rows are computed. */
static void take_last_step(worker *w, int32_t z, area rows) {
  const int32_t end = rows.end[Y];
  for (; rows.begin[Y] < end; rows.begin[Y] += w->turn) {
    rows.end[Y] = (int32_t)fmi_min(rows.begin[Y] + w->turn, end);
    run_sheets(w, w->steps - 1, z, &rows);
    for (int slot = 0; slot < w->call->job->slot_count; slot++)
      if (w->output[slot].data) store_rows(w, slot, z, &rows);
  }
}

static void take_step(worker *w, int step, int32_t z) {
  const int later = w->steps - 1 - step;
  const area computed = area_around(w, later, 0), read_next = area_around(w, later, 1);
  if (!holds(&read_next, Z, z)) return;
  for (int slot = 0; slot < w->call->job->slot_count; slot++) {
    if (later && w->between[step + 1][slot].data)
      load_beyond_faces(w, &w->between[step + 1][slot], slot, z, read_next, &computed);
    if (w->is_staged[slot] && fm_declared_output(declaration_of(w, slot)))
      load_plane(w, &w->input[slot], slot, z, computed);
  }
  if (!holds(&computed, Z, z)) return;
  if (w->wraps) wrap_plane(w, step, z, &computed);
  if (later)
    run_sheets(w, step, z, &computed);
  else
    take_last_step(w, z, computed);
}

/* What the first step reads of an input. */
static area area_read(const worker *w, const fm_declaration *d) {
  const int32_t reach[] = {d->reach_z, d->reach_y, d->reach_x};
  area a = area_around(w, w->steps - 1, 0);
  for (int axis = 0; axis < 3; axis++) a.begin[axis] -= reach[axis], a.end[axis] += reach[axis];
  return a;
}

static bool needs_staging(const worker *w, int slot) {
  if (!w->input[slot].data) return false;
  const area read = area_read(w, declaration_of(w, slot));
  bool wraps = false;
  for (int axis = 0; axis < 3; axis++)
    wraps |= w->job->wraps[axis] && (read.begin[axis] < 0 || read.end[axis] > w->box.owned[axis]);
  return wraps || !fmi_slot_is_contiguous(&w->call->job->slot[slot]);
}

/* `front` is the plane of the first step. */
static void run_brick(worker *w) {
  const int slots = w->call->job->slot_count, lag = (w->steps - 1) * w->reach[Z];
  for (int slot = 0; slot < slots; slot++) w->is_staged[slot] = needs_staging(w, slot);
  for (int32_t front = w->box.begin[Z] - lag - 2 * w->reach[Z]; front < w->box.end[Z] + lag;
       front++) {
    for (int slot = 0; slot < slots; slot++) {
      const fm_declaration *d = declaration_of(w, slot);
      if (!w->is_staged[slot] || fm_declared_output(d)) continue;
      const area read = area_read(w, d);
      if (holds(&read, Z, front + d->reach_z))
        load_plane(w, &w->input[slot], slot, front + d->reach_z, read);
    }
    for (int step = 0; step < w->steps; step++) take_step(w, step, front - step * w->reach[Z]);
  }
}

static fmi_image image_for(const worker *w, fmi_room *room, int slot, int planes) {
  const int32_t *extent = w->job->bricks.extent;
  return fmi_image_take(room, declaration_of(w, slot), planes, extent[Y] + 2 * margin(w, Y),
                        extent[X] + 2 * margin(w, X));
}

static bool is_replaced(const worker *w, int slot) {
  for (int other = 0; other < w->call->job->slot_count; other++)
    if (declaration_of(w, other)->becomes == slot + 1) return true;
  return false;
}

/* A large output goes through an image, to be written past the cache. */
static void take_images(worker *w, fmi_room *room, int slot) {
  const fm_declaration *d = declaration_of(w, slot);
  const bool is_contiguous = fmi_slot_is_contiguous(&w->call->job->slot[slot]);
  if (fm_declared_output(d)) {
    const bool streams = w->call->job->is_large && d->access == FM_ACCESS_WRITE;
    if (streams && is_contiguous)
      w->turn = (int32_t)fmi_ceil_div(CELLS_BETWEEN_STORES, w->job->bricks.extent[X]);
    if (!is_contiguous || streams) w->output[slot] = image_for(w, room, slot, 1);
    if (!is_contiguous && !fm_declared_successor(d)) w->input[slot] = w->output[slot];
    return;
  }
  const bool changes = is_replaced(w, slot);
  const int lag = changes ? 0 : (w->steps - 1) * w->reach[Z];
  if (!is_contiguous || (w->wraps && d->has_corners))
    w->input[slot] = image_for(w, room, slot, 2 * d->reach_z + 1 + lag);
  for (int step = 1; changes && step < w->steps; step++)
    w->between[step][slot] = image_for(w, room, slot, 2 * w->reach[Z] + 1);
}

void fmi_run_bricks(const fmi_call *call, fmi_room *room, uint32_t begin, uint32_t end) {
  const fm_dense_job *job = &call->job->dense;
  const fm_offset reach = fm_declared_reach(call->declared);
  worker w = {call,
              job,
              job->steps,
              .reach = {reach.z, reach.y, reach.x},
              .wraps = job->wraps[Z] || job->wraps[Y] || job->wraps[X],
              .turn = job->bricks.extent[Y]};
  for (int slot = 0; slot < call->job->slot_count; slot++)
    if (fm_declared_per_element(declaration_of(&w, slot))) take_images(&w, room, slot);
  const int64_t width = job->bricks.extent[X] + 2 * margin(&w, X);
  const fmi_running running = fmi_running_take(room, call, width);
  if (begin == end) return;
  w.sheet.box = &w.box;
  for (uint32_t brick = begin; brick < end; brick++) {
    w.box = fm_brick_cells(&job->bricks, fm_brick_at(&job->bricks, brick));
    fmi_running_start(&running, call, &w.sheet);
    run_brick(&w);
    fmi_running_finish(&running, call, brick);
  }
}
