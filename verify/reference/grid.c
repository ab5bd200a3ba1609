#include "reference/reference.h"

#include <math.h>

/* A grid's shape, with axes of one cell before its own to make three. */
typedef struct shape {
  int ndim;
  int64_t n[3], cells;
  bool periodic;
} shape;

static void pad(int ndim, const int64_t *given, int64_t missing, int64_t *three) {
  for (int axis = 0; axis < 3; axis++)
    three[axis] = axis + ndim < 3 ? missing : given[axis + ndim - 3];
}

static shape shape_of(const fm_arrays *arrays) {
  shape s = {.ndim = fm_case_list(arrays->c, "shape").count,
             .periodic = fm_case_is(arrays->c, "boundary", "periodic")};
  pad(s.ndim, arrays->problem->array->shape, 1, s.n);
  s.cells = s.n[0] * s.n[1] * s.n[2];
  return s;
}

/* The position of a cell or of its image; -1 beyond a fixed edge. */
FM_INLINE int64_t position_of(const shape *s, int64_t z, int64_t y, int64_t x) {
  int64_t index[] = {z, y, x}, position = 0;
  for (int axis = 0; axis < 3; axis++) {
    int64_t i = index[axis], n = s->n[axis];
    if ((i < 0 || i >= n) && !s->periodic) return -1;
    position = position * n + (i < 0 || i >= n ? (i % n + n) % n : i);
  }
  return position;
}

#define EACH_CELL(s)                                                                               \
  _Pragma("omp parallel for collapse(2) if (s.cells > FMV_PARALLEL / 8)") for (                    \
      int64_t z = 0; z < (s).n[0]; z++) for (int64_t y = 0; y < (s).n[1];                          \
                                             y++) for (int64_t x = 0; x < (s).n[2]; x++)

void fmv_grid_stencil(const fm_arrays *arrays) {
  enum { U, WEIGHTS, OUT, MOST_WEIGHTS = 9 * 9 * 9 };
  const shape s = shape_of(arrays);
  struct {
    int64_t z, y, x;
    double weight;
  } term[MOST_WEIGHTS] = {{0}};
  int64_t side[3];
  int terms = 0;
  pad(s.ndim, arrays->problem->array[WEIGHTS].shape, 1, side);
  for (int64_t k = 0; k < arrays->count[WEIGHTS]; k++) {
    term[terms].z = k / side[2] / side[1] - side[0] / 2;
    term[terms].y = k / side[2] % side[1] - side[1] / 2;
    term[terms].x = k % side[2] - side[2] / 2;
    term[terms].weight = (double)fmv_input(arrays, WEIGHTS, k);
    terms += term[terms].weight != 0;
  }
  EACH_CELL(s) {
    long double sum = 0, magnitude = 0;
    for (int k = 0; k < terms; k++) {
      long double product =
          term[k].weight *
          fmv_input(arrays, U, position_of(&s, z + term[k].z, y + term[k].y, x + term[k].x));
      sum += product;
      magnitude += fabsl(product);
    }
    fmv_store(arrays, OUT, position_of(&s, z, y, x), sum, magnitude);
  }
}

void fmv_grid_unchanged(const fm_arrays *arrays) {
  for (int k = 0; k < arrays->problem->array_count; k++)
    if (arrays->out[k] && arrays->count[k])
      memcpy(arrays->out[k], arrays->in[k], (size_t)fm_array_bytes(&arrays->problem->array[k]));
}

/* `box` is a patch's begin and end. Its ghosts are in the array after the entries' own. */
static void put_patch(const fm_arrays *arrays, int k, int64_t patch, const int64_t *box) {
  const shape s = shape_of(arrays);
  const int from = k + arrays->problem->array_count / 2;
  const fm_type type = arrays->problem->array[k].type;
  const int size = fm_type_size(type), most_sides = fm_case_is(arrays->c, "reach", "faces") ? 1 : 3;
  const fm_op op = fmv_op_of(arrays->c);
  fm_list widths = fm_case_list(arrays->c, "ghost");
  int64_t begin[3], end[3], room[3], ghost[3], components = arrays->count[k] / s.cells;
  for (int axis = widths.count; axis < 3; axis++) widths.at[axis] = widths.at[0];
  pad(s.ndim, widths.at, 0, ghost);
  pad(s.ndim, box, 0, begin);
  pad(s.ndim, box + s.ndim, 1, end);
  pad(s.ndim, arrays->problem->array[from].shape + 1, 1, room);
  int64_t cell = patch * room[0] * room[1] * room[2];
  for (int64_t z = begin[0] - ghost[0]; z < begin[0] - ghost[0] + room[0]; z++)
    for (int64_t y = begin[1] - ghost[1]; y < begin[1] - ghost[1] + room[1]; y++)
      for (int64_t x = begin[2] - ghost[2]; x < begin[2] - ghost[2] + room[2]; x++, cell++) {
        int sides = (z < begin[0] || z >= end[0]) + (y < begin[1] || y >= end[1]) +
                    (x < begin[2] || x >= end[2]);
        if (sides == 0 || sides > most_sides || z >= end[0] + ghost[0] || y >= end[1] + ghost[1] ||
            x >= end[2] + ghost[2])
          continue;
        int64_t owner = position_of(&s, z, y, x);
        for (int64_t c = 0; owner >= 0 && c < components; c++)
          fmv_set_bits(arrays->out[k], size, owner * components + c,
                       fmv_combined(op, type,
                                    fmv_bits(arrays->out[k], size, owner * components + c),
                                    fmv_bits(arrays->in[from], size, cell * components + c)));
      }
}

void fmv_grid_ghost_put(const fm_arrays *arrays) {
  const int last = arrays->problem->array_count - 1;
  const int64_t *shape_of_boxes = arrays->problem->array[last].shape, *boxes = arrays->in[last];
  fmv_grid_unchanged(arrays);
  for (int k = 0; k < last / 2; k++)
    for (int64_t patch = 0; patch < shape_of_boxes[0]; patch++)
      put_patch(arrays, k, patch, boxes + patch * 2 * shape_of_boxes[2]);
}

void fmv_grid_reduce(const fm_arrays *arrays) {
  const int entries = arrays->problem->array_count / 2;
  const fm_op op = fmv_op_of(arrays->c);
  for (int k = 0; k < entries; k++) {
    const fm_type type = arrays->problem->array[k].type,
                  total = arrays->problem->array[entries + k].type;
    const int64_t components = arrays->count[entries + k];
    for (int64_t c = 0; c < components; c++) {
      fmv_sum sum = {0};
      uint64_t bits = op == FM_OP_SUM ? 0 : fmv_bits(arrays->in[k], fm_type_size(type), c);
      for (int64_t i = c; i < arrays->count[k]; i += components) {
        if (op == FM_OP_SUM)
          fmv_sum_add(&sum, type, arrays->in[k], NULL, i);
        else
          bits = fmv_combined(op, type, bits, fmv_bits(arrays->in[k], fm_type_size(type), i));
      }
      if (op == FM_OP_SUM)
        bits = fm_type_is_float(type) ? fmv_round(total, sum.value) : sum.wrapped;
      fmv_set_bits(arrays->out[entries + k], fm_type_size(total), c, bits);
      if (arrays->magnitude[entries + k]) arrays->magnitude[entries + k][c] = (double)sum.magnitude;
    }
  }
}

void fmv_grid_launch(const fm_arrays *arrays) {
  const shape s = shape_of(arrays);
  fm_list offset = fm_case_list(arrays->c, "offset"), extent = fm_case_list(arrays->c, "extent");
  int64_t begin[3] = {0}, count[3] = {s.n[0], s.n[1], s.n[2]};
  if (offset.count > 0) pad(s.ndim, offset.at, 0, begin);
  if (extent.count > 0) pad(s.ndim, extent.at, 1, count);
  fmv_grid_unchanged(arrays);
  for (int k = 0; s.cells && k < arrays->problem->array_count; k++) {
    const int size = fm_type_size(arrays->problem->array[k].type);
    const int64_t components = arrays->count[k] / s.cells;
    EACH_CELL(s) {
      if (z < begin[0] || z >= begin[0] + count[0] || y < begin[1] || y >= begin[1] + count[1] ||
          x < begin[2] || x >= begin[2] + count[2])
        continue;
      int64_t position = position_of(&s, z, y, x);
      for (int64_t i = position * components; i < (position + 1) * components; i++)
        fmv_set_bits(arrays->out[k], size, i,
                     fmv_bits(arrays->in[k], size, i) + 2 * (uint64_t)i + 1);
    }
  }
}
