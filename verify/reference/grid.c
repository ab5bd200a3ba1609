#include "reference/strips.h"

#include <math.h>

enum { U, WEIGHTS, OUT, MOST_WEIGHTS = 9 * 9 * 9 };

/* The weights that are not zero, and where their cells lie in a window. */
typedef struct stencil {
  fmv_window window;
  int reach[3], terms;
  bool has_corners;
  int64_t offset[MOST_WEIGHTS];
  double weight[MOST_WEIGHTS];
} stencil;

static void read_weights(const fm_arrays *arrays, int ndim, stencil *s) {
  int64_t side[3], margin[3];
  fmv_pad(ndim, arrays->problem->array[WEIGHTS].shape, 1, side);
  for (int axis = 0; axis < 3; axis++) s->reach[axis] = (int)(margin[axis] = side[axis] / 2);
  s->window = fmv_window_with(margin);
  for (int64_t k = 0; k < arrays->count[WEIGHTS]; k++) {
    const double weight = (double)fmv_input(arrays, WEIGHTS, k);
    const int64_t z = k / side[2] / side[1] - margin[0], y = k / side[2] % side[1] - margin[1],
                  x = k % side[2] - margin[2];
    if (weight == 0) continue;
    s->has_corners |= (z != 0) + (y != 0) + (x != 0) > 1;
    s->offset[s->terms] = s->window.origin + z * s->window.pitch[0] + y * s->window.pitch[1] + x;
    s->weight[s->terms++] = weight;
  }
}

/* Inlined for each type, which the loop then need not ask for. */
FM_INLINE void apply(const fm_arrays *arrays, const stencil *s, fm_type type, const void *window,
                     const fmv_strip *strip) {
  const int64_t place = fm_ref_place(arrays, OUT, strip->position);
  for (int64_t x = 0; x < strip->cells; x++) {
    long double sum = 0, magnitude = 0;
    for (int k = 0; k < s->terms; k++) {
      const int64_t i = s->offset[k] + x;
      const long double u = fmv_float_of(type, fmv_bits(window, fm_type_size(type), i));
      const long double product = s->weight[k] * u;
      sum += product;
      magnitude += fabsl(product);
    }
    fmv_store(arrays, OUT, place + x, sum, magnitude);
  }
}

void fmv_grid_stencil(const fm_arrays *arrays) {
  const fmv_box_shape shape = fmv_shape_of(arrays, U);
  const int64_t tasks = fmv_task_count(arrays, OUT, &shape);
  const fm_type type = arrays->problem->array[U].type;
  stencil s = {0};
  read_weights(arrays, shape.ndim, &s);
#pragma omp parallel if (tasks > 1)
  {
    void *window = fmv_window_allocate(arrays, U, &shape, &s.window);
#pragma omp for
    for (int64_t task = 0; task < tasks; task++) {
      fmv_walk walk = {.arrays = arrays, .array = OUT, .task = task};
      for (fmv_strip strip; window && fmv_next_strip(&walk, &shape, &strip);) {
        fmv_window_fill(arrays, U, &shape, &s.window, s.reach, s.has_corners, &strip, window);
        if (type == FM_F32)
          apply(arrays, &s, FM_F32, window, &strip);
        else if (type == FM_F64)
          apply(arrays, &s, FM_F64, window, &strip);
        else
          apply(arrays, &s, type, window, &strip);
      }
    }
    free(window);
  }
}

/* A patch's ghosts lie in an array after the entries' own, which has the same room for each patch.
 */
typedef struct put {
  const fm_arrays *arrays;
  fmv_box_shape shape;
  int64_t ghost[3], room[3], components;
  int most_sides;
} put;

/* Sends the ghosts [x, end) of a row whose first is `cell` of their array, a period at a time. */
static void send_ghosts(const put *p, int64_t cell, int64_t z, int64_t y, int64_t x, int64_t end) {
  const int64_t n = p->shape.n[2];
  for (int64_t cells; x < end; x += cells, cell += cells) {
    const int64_t to_period = n - (x % n + n) % n, owner = fmv_cell_position(&p->shape, z, y, x);
    cells = end - x < to_period ? end - x : to_period;
    if (owner >= 0)
      fm_ref_send(p->arrays, (fm_ref_move){cell * p->components, owner * p->components,
                                           cells * p->components});
  }
}

/* `box` is the patch's begin and end. */
static void send_patch(const put *p, int64_t patch, const int64_t *box) {
  const int64_t *ghost = p->ghost, *room = p->room;
  int64_t begin[3], end[3];
  fmv_pad(p->shape.ndim, box, 0, begin);
  fmv_pad(p->shape.ndim, box + p->shape.ndim, 1, end);
  for (int64_t z = begin[0] - ghost[0]; z < end[0] + ghost[0]; z++)
    for (int64_t y = begin[1] - ghost[1]; y < end[1] + ghost[1]; y++) {
      const int sides = (z < begin[0] || z >= end[0]) + (y < begin[1] || y >= end[1]);
      const int64_t plane = patch * room[0] + z - begin[0] + ghost[0];
      const int64_t first = (plane * room[1] + y - begin[1] + ghost[1]) * room[2];
      const int64_t inner = first + ghost[2], after = inner + end[2] - begin[2];
      if (sides < p->most_sides) send_ghosts(p, first, z, y, begin[2] - ghost[2], begin[2]);
      if (sides > 0 && sides <= p->most_sides) send_ghosts(p, inner, z, y, begin[2], end[2]);
      if (sides < p->most_sides) send_ghosts(p, after, z, y, end[2], end[2] + ghost[2]);
    }
}

void fmv_grid_ghost_put(const fm_arrays *arrays) {
  const int patches = arrays->problem->array_count - 1, entries = patches / 2;
  put p = {.arrays = arrays,
           .shape = fmv_shape_of(arrays, 0),
           .most_sides = fm_case_is(arrays->c, "reach", "faces") ? 1 : 3};
  fm_list widths = fm_case_list(arrays->c, "ghost");
  for (int axis = widths.count; axis < 3; axis++) widths.at[axis] = widths.at[0];
  fmv_pad(p.shape.ndim, widths.at, 0, p.ghost);
  fmv_pad(p.shape.ndim, arrays->problem->array[entries].shape + 1, 1, p.room);
  const int64_t *boxes = arrays->in[patches], box_scalars = 2 * (int64_t)p.shape.ndim;
  const fm_ref_ranges own = arrays->own[patches];
  fmv_unchanged(arrays);
  for (int k = 0; p.shape.cells && k < entries; k++) {
    const fm_array *entry = &arrays->problem->array[k];
    p.components = (int64_t)fm_array_bytes(entry) / fm_type_size(entry->type) / p.shape.cells;
    for (int64_t r = 0; r < own.count; r++)
      for (int64_t i = 0; i < own.at[r].count; i += box_scalars)
        send_patch(&p, (own.at[r].first + i) / box_scalars, boxes + own.at[r].place + i);
    fmv_combine_moves(arrays, entries + k, k);
  }
}

/* The bits of the total of component c of an entry, which has `components`. */
static uint64_t reduce_component(const fm_arrays *arrays, int k, int64_t c, int64_t components,
                                 double *magnitude) {
  const fm_op op = fmv_op_of(arrays->c);
  const fm_type type = arrays->problem->array[k].type;
  fmv_sum sum = {0};
  long double extreme = op == FM_OP_MIN ? INFINITY : -INFINITY;
  for (int64_t r = 0; r < arrays->own[k].count; r++) {
    const fm_ref_range own = arrays->own[k].at[r];
    for (int64_t i = own.place + c; i < own.place + own.count; i += components) {
      const long double value = fmv_value_of(type, fmv_bits(arrays->in[k], fm_type_size(type), i));
      if (op == FM_OP_SUM)
        fmv_sum_add(&sum, type, arrays->in[k], NULL, i);
      else if (isnan(value) || (op == FM_OP_MIN ? value < extreme : value > extreme))
        extreme = value;
    }
  }
  if (op != FM_OP_SUM) return fmv_bits_of(type, fm_ref_total(arrays, op, extreme));
  if (!fm_type_is_float(type)) return fm_ref_wrapped_total(arrays, sum.wrapped);
  *magnitude = (double)fm_ref_total(arrays, op, sum.magnitude);
  return fmv_round(fm_sum_type(type), fm_ref_total(arrays, op, sum.value));
}

void fmv_grid_reduce(const fm_arrays *arrays) {
  const int entries = arrays->problem->array_count / 2;
  for (int k = 0, total = entries; k < entries; k++, total++)
    for (int64_t c = 0; c < arrays->count[total]; c++) {
      double magnitude = 0;
      fmv_set_bits(arrays->out[total], fm_type_size(arrays->problem->array[total].type), c,
                   reduce_component(arrays, k, c, arrays->count[total], &magnitude));
      if (arrays->magnitude[total]) arrays->magnitude[total][c] = magnitude;
    }
}

static void mark_strip(const fm_arrays *arrays, const fmv_walk *walk, const fmv_strip *strip,
                       const int64_t *begin, const int64_t *end) {
  const int k = walk->array, size = fm_type_size(arrays->problem->array[k].type);
  const int64_t *at = strip->at, first = strip->position * walk->components;
  if (at[0] < begin[0] || at[0] >= end[0] || at[1] < begin[1] || at[1] >= end[1]) return;
  const int64_t place = fm_ref_place(arrays, k, first);
  for (int64_t i = 0; i < strip->cells * walk->components; i++) {
    const int64_t x = at[2] + i / walk->components;
    if (x < begin[2] || x >= end[2]) continue;
    fmv_set_bits(arrays->out[k], size, place + i,
                 fmv_bits(arrays->in[k], size, place + i) + 2 * (uint64_t)(first + i) + 1);
  }
}

void fmv_grid_launch(const fm_arrays *arrays) {
  const fmv_box_shape shape = fmv_shape_of(arrays, 0);
  fm_list offset = fm_case_list(arrays->c, "offset"), extent = fm_case_list(arrays->c, "extent");
  int64_t begin[3] = {0}, end[3] = {shape.n[0], shape.n[1], shape.n[2]};
  if (offset.count > 0) fmv_pad(shape.ndim, offset.at, 0, begin);
  if (extent.count > 0) fmv_pad(shape.ndim, extent.at, 1, end);
  for (int axis = 0; axis < 3; axis++) end[axis] += begin[axis];
  fmv_unchanged(arrays);
  for (int k = 0; k < arrays->problem->array_count; k++) {
    const int64_t tasks = fmv_task_count(arrays, k, &shape);
#pragma omp parallel for if (tasks > 1)
    for (int64_t task = 0; task < tasks; task++) {
      fmv_walk walk = {.arrays = arrays, .array = k, .task = task};
      for (fmv_strip strip; fmv_next_strip(&walk, &shape, &strip);)
        mark_strip(arrays, &walk, &strip, begin, end);
    }
  }
}
