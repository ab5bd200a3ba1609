/* Runs a solver's reference for each cell. It finds neighbours in the packed arrays by itself. */
#include "reference/reference.h"
#include "solver/slots.h"

#include <math.h>
#include <stdlib.h>

enum { COORDS, SHAPE, CELLS_IN_A_RUN = 2048, NEAR_CELLS = 27, NOT_LOOKED_UP = -2 };

/* Axes are z, y and x. */
typedef struct problem {
  const fm_arrays *arrays;
  fmk_slots slots;
  int ndim;
  int64_t shape[3], cells;
  bool is_periodic;
  const int64_t *listed;                /* the active cells of a sparse grid */
  fm_ref_input input[FM_MAX_SLOTS + 1]; /* the last stands for all that are out of range */
} problem;

typedef struct reduction {
  long double value, magnitude;
} reduction;

/* What lies behind an fm_ref_cell. */
typedef struct place {
  fm_ref_cell shown;
  const problem *p;
  int64_t at[3];
  int64_t near[NEAR_CELLS], guess[NEAR_CELLS]; /* on a sparse grid; a guess is an offset */
  reduction *totals;                           /* by slot */
} place;

static int64_t find_listed(place *cell, const int64_t *index, int near) {
  const problem *p = cell->p;
  const int64_t guess = cell->shown.position + (near < 0 ? 0 : cell->guess[near]);
  const int64_t found = fmv_find_cell(p->listed, p->cells, p->ndim, index + 3 - p->ndim, guess);
  if (near >= 0) cell->near[near] = found;
  if (near >= 0 && found >= 0) cell->guess[near] = found - cell->shown.position;
  return found;
}

/* -1 beyond a fixed edge, and for an absent cell. */
static inline int64_t position_of(place *cell, int z, int y, int x) {
  const problem *p = cell->p;
  const bool is_near = p->listed && abs(z) <= 1 && abs(y) <= 1 && abs(x) <= 1;
  const int near = is_near ? 9 * z + 3 * y + x + NEAR_CELLS / 2 : -1;
  if (is_near && cell->near[near] != NOT_LOOKED_UP) return cell->near[near];
  int64_t index[] = {cell->at[0] + z, cell->at[1] + y, cell->at[2] + x};
  for (int axis = 0; axis < 3; axis++) {
    const int64_t n = p->shape[axis];
    if (index[axis] >= 0 && index[axis] < n) continue;
    if (!p->is_periodic || axis + p->ndim < 3) return -1;
    index[axis] = (index[axis] % n + n) % n;
  }
  return p->listed ? find_listed(cell, index, near)
                   : (index[0] * p->shape[1] + index[1]) * p->shape[2] + index[2];
}

/* -1 for a slot that the body does not declare. */
static int array_read(const problem *p, int slot) {
  if (slot < 0 || slot >= p->slots.count) return -1;
  const int array = p->slots.array[slot];
  return array >= 0 ? array : p->slots.array[p->slots.partner[slot]];
}

static int components_of(const problem *p, int slot) {
  return p->slots.info[slot].rows * p->slots.info[slot].columns;
}

long double fm_ref_look_up(fm_ref_cell *cell, int slot, int z, int y, int x, int component) {
  const problem *p = ((place *)cell)->p;
  const fm_ref_input *in = &p->input[slot >= 0 && slot < FM_MAX_SLOTS ? slot : FM_MAX_SLOTS];
  if (component < 0 || component >= in->components) return NAN;
  const int64_t position = position_of((place *)cell, z, y, x);
  if (position < 0) return 0;
  const int64_t i = position * in->components + component;
  return fmv_value_of(in->type, fmv_bits(in->data, fm_type_size(in->type), i));
}

bool fm_ref_has(fm_ref_cell *cell, int z, int y, int x) {
  return !((place *)cell)->p->listed || position_of((place *)cell, z, y, x) >= 0;
}

static void store(const fm_arrays *arrays, int array, int64_t i, long double value,
                  long double magnitude) {
  const fm_type type = arrays->problem->array[array].type;
  if (type == FM_F32)
    ((float *)arrays->out[array])[i] = (float)value;
  else if (type == FM_F64)
    ((double *)arrays->out[array])[i] = (double)value;
  else
    fmv_set_bits(arrays->out[array], fm_type_size(type), i,
                 value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
  if (arrays->magnitude[array])
    arrays->magnitude[array][i] = magnitude < DBL_MAX ? (double)magnitude : DBL_MAX;
}

/* An output ends up in the array of the input that it becomes. */
void fm_ref_out1(fm_ref_cell *cell, int slot, int component, long double value,
                 long double magnitude) {
  const place *at = (place *)cell;
  const problem *p = at->p;
  if (array_read(p, slot) < 0 || !p->slots.info[slot].is_written) return;
  if (component < 0 || component >= components_of(p, slot)) return;
  store(p->arrays, p->slots.array[p->slots.partner[slot]],
        cell->position * components_of(p, slot) + component, value, magnitude);
}

static void combine(fm_op op, reduction *total, reduction term) {
  if (op == FM_OP_SUM) {
    total->value += term.value;
    total->magnitude += term.magnitude;
    return;
  }
  const bool wins = op == FM_OP_MIN ? term.value < total->value : term.value > total->value;
  if (wins || isnan(term.value)) total->value = term.value;
  total->magnitude = fmaxl(total->magnitude, term.magnitude);
}

void fm_ref_reduce(fm_ref_cell *cell, int slot, long double term, long double magnitude) {
  const place *at = (place *)cell;
  if (array_read(at->p, slot) < 0 || !at->p->slots.info[slot].op) return;
  combine(at->p->slots.info[slot].op, &at->totals[slot], (reduction){term, magnitude});
}

static void start_totals(const problem *p, reduction *totals) {
  for (int slot = 0; slot < p->slots.count; slot++) {
    const fm_op op = p->slots.info[slot].op;
    totals[slot] = (reduction){op == FM_OP_MIN ? INFINITY : op == FM_OP_MAX ? -INFINITY : 0, 0};
  }
}

/* What the reference leaves alone keeps its value, and entries change places. */
static void carry_over(const problem *p, int64_t first, int64_t count) {
  for (int slot = 0; slot < p->slots.count; slot++) {
    const int to = p->slots.array[slot];
    if (to < 0 || !p->arrays->in[to] || !p->arrays->out[to]) continue;
    const int from = array_read(p, p->slots.partner[slot]), components = components_of(p, slot);
    const int64_t bytes = (int64_t)fm_type_size(p->slots.info[slot].type) * components;
    memcpy((char *)p->arrays->out[to] + first * bytes,
           (const char *)p->arrays->in[from] + first * bytes, (size_t)(count * bytes));
    if (p->arrays->magnitude[to])
      memset(p->arrays->magnitude[to] + first * components, 0,
             (size_t)(count * components) * sizeof(double));
  }
}

/* Divisions are slow, so the next cell of a row takes none. */
static void move_in_box(place *cell, int64_t position) {
  const int64_t *shape = cell->p->shape;
  int64_t *at = cell->at;
  if (position == cell->shown.position + 1 && at[2] + 1 < shape[2]) {
    at[2]++;
  } else {
    at[0] = position / shape[2] / shape[1];
    at[1] = position / shape[2] % shape[1];
    at[2] = position % shape[2];
  }
  for (int axis = 0; axis < 3; axis++) {
    const int64_t after = shape[axis] - 1 - at[axis];
    cell->shown.margin[axis] = at[axis] < after ? at[axis] : after;
  }
}

static void move_in_list(place *cell, int64_t position) {
  const problem *p = cell->p;
  for (int axis = 0; axis < p->ndim; axis++)
    cell->at[axis + 3 - p->ndim] = p->listed[position * p->ndim + axis];
  for (int k = 0; k < NEAR_CELLS; k++) cell->near[k] = NOT_LOOKED_UP;
}

static void move_to(place *cell, int64_t position) {
  const int ndim = cell->p->ndim;
  if (cell->p->listed)
    move_in_list(cell, position);
  else
    move_in_box(cell, position);
  cell->shown.position = position;
  for (int axis = 0; axis < ndim; axis++) cell->shown.global[axis] = cell->at[axis + 3 - ndim];
}

static void list_inputs(problem *p) {
  for (int slot = 0; slot < p->slots.count; slot++) {
    const int array = array_read(p, slot);
    if (array < 0 || !p->arrays->in[array]) continue;
    p->input[slot] =
        (fm_ref_input){p->arrays->in[array], p->slots.info[slot].type, components_of(p, slot)};
  }
}

static void read_domain(problem *p) {
  const fm_arrays *arrays = p->arrays;
  const int64_t *shape;
  if (p->slots.is_sparse) {
    p->listed = arrays->in[COORDS];
    p->cells = arrays->problem->array[COORDS].shape[0];
    p->ndim = (int)arrays->count[SHAPE];
    shape = arrays->in[SHAPE];
  } else {
    const fm_array *first = arrays->problem->array;
    while (!(first->flags & FM_ARRAY_PLACED)) first++;
    p->ndim = fm_case_list(arrays->c, "shape").count;
    shape = first->shape;
  }
  for (int at = 0; at < 3; at++) p->shape[at] = at + p->ndim < 3 ? 1 : shape[at + p->ndim - 3];
  if (!p->slots.is_sparse) p->cells = p->shape[0] * p->shape[1] * p->shape[2];
  p->is_periodic = fm_case_is(arrays->c, "boundary", "periodic");
}

/* An integer has no infinity, so a minimum or maximum of nothing is its type's furthest value. */
static void store_total(const problem *p, int slot, reduction total) {
  const fm_type type = p->slots.info[slot].type;
  if (!fm_type_is_float(type) && isinf(total.value)) {
    const long double range = ldexpl(1, 8 * fm_type_size(type) - !fm_type_is_unsigned(type));
    total.value = total.value > 0 ? range - 1 : fm_type_is_unsigned(type) ? 0 : -range;
  }
  store(p->arrays, p->slots.array[slot], 0, total.value, total.magnitude);
}

void fm_refer_to_cells(const fm_arrays *arrays, void (*step)(fm_ref_cell *cell)) {
  problem p = {.arrays = arrays};
  if (fmk_slots_of(arrays->c, &p.slots) != FM_OK) return;
  read_domain(&p);
  list_inputs(&p);
  reduction totals[FM_MAX_SLOTS];
  start_totals(&p, totals);
#pragma omp parallel if (p.cells > CELLS_IN_A_RUN)
  {
    reduction own[FM_MAX_SLOTS];
    place cell = {.shown = {.c = arrays->c,
                            .input = p.input,
                            .pitch = {p.shape[1] * p.shape[2], p.shape[2], 1}},
                  .p = &p,
                  .totals = own};
    start_totals(&p, own);
#pragma omp for schedule(static)
    for (int64_t first = 0; first < p.cells; first += CELLS_IN_A_RUN) {
      const int64_t count = p.cells - first < CELLS_IN_A_RUN ? p.cells - first : CELLS_IN_A_RUN;
      carry_over(&p, first, count);
      for (int64_t position = first; position < first + count; position++) {
        move_to(&cell, position);
        step(&cell.shown);
      }
    }
#pragma omp critical
    for (int slot = 0; slot < p.slots.count; slot++)
      if (p.slots.info[slot].op) combine(p.slots.info[slot].op, &totals[slot], own[slot]);
  }
  for (int slot = 0; slot < p.slots.count; slot++)
    if (p.slots.info[slot].op) store_total(&p, slot, totals[slot]);
}
