#include "reference/strips.h"

#include "ranges.h"

#include <stdlib.h>

static int64_t least(int64_t a, int64_t b) {
  return a < b ? a : b;
}

void fmv_pad(int ndim, const int64_t *given, int64_t missing, int64_t *three) {
  for (int axis = 0; axis < 3; axis++)
    three[axis] = axis + ndim < 3 ? missing : given[axis + ndim - 3];
}

fmv_box_shape fmv_shape_of(const fm_arrays *arrays, int array) {
  fmv_box_shape s = {.ndim = fm_case_list(arrays->c, "shape").count,
                     .is_periodic = fm_case_is(arrays->c, "boundary", "periodic")};
  fmv_pad(s.ndim, arrays->problem->array[array].shape, 1, s.n);
  s.cells = s.n[0] * s.n[1] * s.n[2];
  return s;
}

int64_t fmv_cell_position(const fmv_box_shape *shape, int64_t z, int64_t y, int64_t x) {
  const int64_t index[] = {z, y, x};
  int64_t position = 0;
  for (int axis = 0; axis < 3; axis++) {
    const int64_t i = index[axis], n = shape->n[axis];
    const bool is_outside = i < 0 || i >= n;
    if (is_outside && !shape->is_periodic) return -1;
    position = position * n + (is_outside ? (i % n + n) % n : i);
  }
  return position;
}

static int64_t components_of(const fm_arrays *arrays, int array, const fmv_box_shape *shape) {
  const fm_array *a = &arrays->problem->array[array];
  int64_t components = 1;
  for (int axis = shape->ndim; axis < a->ndim; axis++) components *= a->shape[axis];
  return components;
}

int64_t fmv_task_count(const fm_arrays *arrays, int array, const fmv_box_shape *shape) {
  const int64_t cells = arrays->count[array] / components_of(arrays, array, shape);
  return (cells + FMV_TASK_CELLS - 1) / FMV_TASK_CELLS;
}

bool fmv_next_strip(fmv_walk *walk, const fmv_box_shape *shape, fmv_strip *strip) {
  if (!walk->components) {
    walk->components = components_of(walk->arrays, walk->array, shape);
    walk->place = walk->task * FMV_TASK_CELLS * walk->components;
    walk->end = walk->place + FMV_TASK_CELLS * walk->components;
  }
  fm_ref_range *rest = &walk->rest;
  if (!rest->count) *rest = fmv_next_piece(walk->arrays->own[walk->array], &walk->place, walk->end);
  if (!rest->count) return false;
  const int64_t *n = shape->n, position = rest->first / walk->components, x = position % n[2];
  const int64_t cells = least(least(rest->count / walk->components, n[2] - x), FMV_STRIP_CELLS);
  *strip = (fmv_strip){{position / n[2] / n[1], position / n[2] % n[1], x}, position, cells};
  rest->first += cells * walk->components;
  rest->count -= cells * walk->components;
  return true;
}

fmv_window fmv_window_with(const int64_t *margin) {
  const int64_t row = FMV_STRIP_CELLS + 2 * margin[2], plane = (2 * margin[1] + 1) * row;
  return (fmv_window){.margin = {margin[0], margin[1], margin[2]},
                      .pitch = {plane, row, 1},
                      .origin = margin[0] * plane + margin[1] * row + margin[2],
                      .cells = (2 * margin[0] + 1) * plane};
}

static int64_t cell_bytes_of(const fm_arrays *arrays, int array, const fmv_box_shape *shape) {
  return components_of(arrays, array, shape) * fm_type_size(arrays->problem->array[array].type);
}

void *fmv_window_allocate(const fm_arrays *arrays, int array, const fmv_box_shape *shape,
                          const fmv_window *window) {
  const size_t bytes = (size_t)(window->cells * cell_bytes_of(arrays, array, shape));
  void *data = malloc(bytes);
  return data ? memset(data, 0xff, bytes) : NULL;
}

/* Reads the cells [x, end) of a row, a period at a time. Beyond a fixed edge they are zero. */
static void read_row(const fm_arrays *arrays, int array, const fmv_box_shape *shape, int64_t z,
                     int64_t y, int64_t x, int64_t end, char *data) {
  const int64_t components = components_of(arrays, array, shape), n = shape->n[2];
  const int64_t cell_bytes = cell_bytes_of(arrays, array, shape);
  for (int64_t cells; x < end; x += cells, data += cells * cell_bytes) {
    cells = least(end - x, n - (x % n + n) % n);
    const int64_t position = fmv_cell_position(shape, z, y, x);
    if (position < 0)
      memset(data, 0, (size_t)(cells * cell_bytes));
    else
      fm_ref_read(arrays, array, position * components, cells * components, data);
  }
}

void fmv_window_fill(const fm_arrays *arrays, int array, const fmv_box_shape *shape,
                     const fmv_window *window, const int *reach, bool has_corners,
                     const fmv_strip *strip, void *data) {
  const int64_t cell_bytes = cell_bytes_of(arrays, array, shape), *at = strip->at;
  for (int z = -reach[0]; z <= reach[0]; z++)
    for (int y = -reach[1]; y <= reach[1]; y++) {
      if (z && y && !has_corners) continue;
      const int64_t start = window->origin + z * window->pitch[0] + y * window->pitch[1];
      const int64_t margin = has_corners || (!z && !y) ? reach[2] : 0;
      read_row(arrays, array, shape, at[0] + z, at[1] + y, at[2] - margin,
               at[2] + strip->cells + margin, (char *)data + (start - margin) * cell_bytes);
    }
}
