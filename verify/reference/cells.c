/* Runs a solver's reference for each cell that the rank owns. On a dense grid, the cell's
 * neighbours lie in a window around its strip. On a sparse one, they are sought in the list of the
 * cells that the rank holds. */
#include "ranges.h"
#include "reference/strips.h"
#include "solver/slots.h"

#include <math.h>
#include <stdlib.h>

enum { COORDS, SHAPE, NEAR_CELLS = 27, NOT_LOOKED_UP = -2 };

typedef struct problem {
  const fm_arrays *arrays;
  fmk_slots slots;
  fmv_box_shape shape;
  int64_t tasks;

  int first_entry; /* on a dense grid: the array whose cells the tasks share out */
  fmv_window window;

  const int64_t *listed; /* on a sparse grid: the active cells that the rank holds */
  int64_t listed_count;
} problem;

typedef struct reduction {
  long double value, magnitude;
} reduction;

/* What lies behind an fm_ref_cell. Each thread has one. Axes are z, y and x. */
typedef struct visit {
  fm_ref_cell shown;
  const problem *p;
  int64_t at[3];
  fm_ref_input input[FM_MAX_SLOTS + 1]; /* the last stands for all that are out of range */
  reduction totals[FM_MAX_SLOTS];

  /* The cells are taken in runs. By slot: where the first of this one lies in the slot's array. */
  int64_t run_place[FM_MAX_SLOTS], in_run;
  int64_t near[NEAR_CELLS], guess[NEAR_CELLS]; /* on a sparse grid; a guess is an offset */
} visit;

static int64_t find_listed(visit *cell, const int64_t *index, int near) {
  const problem *p = cell->p;
  const int ndim = p->shape.ndim;
  const int64_t guess = cell->shown.position + (near < 0 ? 0 : cell->guess[near]);
  const int64_t found = fmv_find_cell(p->listed, p->listed_count, ndim, index + 3 - ndim, guess);
  if (near >= 0) cell->near[near] = found;
  if (near >= 0 && found >= 0) cell->guess[near] = found - cell->shown.position;
  return found;
}

/* A neighbour's number in the list; -1 beyond a fixed edge, and for an absent cell. */
static inline int64_t find_neighbour(visit *cell, int z, int y, int x) {
  const problem *p = cell->p;
  const bool is_near = abs(z) <= 1 && abs(y) <= 1 && abs(x) <= 1;
  const int near = is_near ? 9 * z + 3 * y + x + NEAR_CELLS / 2 : -1;
  if (is_near && cell->near[near] != NOT_LOOKED_UP) return cell->near[near];
  int64_t index[] = {cell->at[0] + z, cell->at[1] + y, cell->at[2] + x};
  for (int axis = 0; axis < 3; axis++) {
    const int64_t n = p->shape.n[axis];
    if (index[axis] >= 0 && index[axis] < n) continue;
    if (!p->shape.is_periodic || axis + p->shape.ndim < 3) return -1;
    index[axis] = (index[axis] % n + n) % n;
  }
  return find_listed(cell, index, near);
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
  const fm_ref_input *in = &cell->input[slot >= 0 && slot < FM_MAX_SLOTS ? slot : FM_MAX_SLOTS];
  const int64_t *margin = cell->margin;
  if (component < 0 || component >= in->components) return NAN;
  int64_t position = cell->position + z * cell->pitch[0] + y * cell->pitch[1] + x;
  if (((visit *)cell)->p->listed)
    position = find_neighbour((visit *)cell, z, y, x);
  else if (abs(z) > margin[0] || abs(y) > margin[1] || abs(x) > margin[2])
    return NAN;
  if (position < 0) return 0;
  const int64_t i = position * in->components + component;
  return fmv_value_of(in->type, fmv_bits(in->data, fm_type_size(in->type), i));
}

bool fm_ref_has(fm_ref_cell *cell, int z, int y, int x) {
  return !((visit *)cell)->p->listed || find_neighbour((visit *)cell, z, y, x) >= 0;
}

/* An output ends up in the array of the input that it becomes. */
void fm_ref_out1(fm_ref_cell *cell, int slot, int component, long double value,
                 long double magnitude) {
  const visit *at = (visit *)cell;
  const problem *p = at->p;
  if (array_read(p, slot) < 0 || !p->slots.info[slot].is_written) return;
  if (component < 0 || component >= components_of(p, slot)) return;
  const int holder = p->slots.partner[slot];
  const int64_t place = at->run_place[holder] + at->in_run * components_of(p, slot) + component;
  fmv_store(p->arrays, p->slots.array[holder], place, value, magnitude);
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
  visit *at = (visit *)cell;
  if (array_read(at->p, slot) < 0 || !at->p->slots.info[slot].op) return;
  combine(at->p->slots.info[slot].op, &at->totals[slot], (reduction){term, magnitude});
}

static void start_totals(const problem *p, reduction *totals) {
  for (int slot = 0; slot < p->slots.count; slot++) {
    const fm_op op = p->slots.info[slot].op;
    totals[slot] = (reduction){op == FM_OP_MIN ? INFINITY : op == FM_OP_MAX ? -INFINITY : 0, 0};
  }
}

/* Starts on the `count` cells from a position on. What the reference leaves alone keeps its value,
 * and entries change places. */
static void begin_run(visit *cell, int64_t position, int64_t count) {
  const problem *p = cell->p;
  const fm_arrays *arrays = p->arrays;
  for (int slot = 0; slot < p->slots.count; slot++) {
    const int to = p->slots.array[slot], components = components_of(p, slot);
    if (to < 0 || !arrays->out[to] || p->slots.info[slot].op) continue;
    const int64_t first = position * components, scalars = count * components;
    const int64_t place = cell->run_place[slot] = fm_ref_place(arrays, to, first);
    if (!arrays->in[to]) continue;
    fm_ref_read(arrays, array_read(p, p->slots.partner[slot]), first, scalars,
                (char *)arrays->out[to] + place * fm_type_size(p->slots.info[slot].type));
    if (arrays->magnitude[to])
      memset(arrays->magnitude[to] + place, 0, (size_t)scalars * sizeof(double));
  }
}

static void show_index(visit *cell) {
  const int ndim = cell->p->shape.ndim;
  for (int axis = 0; axis < ndim; axis++) cell->shown.global[axis] = cell->at[axis + 3 - ndim];
}

static void step_in_box(visit *cell, int64_t task, void (*step)(fm_ref_cell *cell)) {
  const problem *p = cell->p;
  fmv_walk walk = {.arrays = p->arrays, .array = p->first_entry, .task = task};
  for (fmv_strip strip; fmv_next_strip(&walk, &p->shape, &strip);) {
    begin_run(cell, strip.position, strip.cells);
    for (int slot = 0; slot < p->slots.count; slot++) {
      const fm_slot_info *info = &p->slots.info[slot];
      if (cell->input[slot].data)
        fmv_window_fill(p->arrays, array_read(p, slot), &p->shape, &p->window, info->reach,
                        info->has_corners, &strip, (void *)cell->input[slot].data);
    }
    memcpy(cell->at, strip.at, sizeof cell->at);
    for (cell->in_run = 0; cell->in_run < strip.cells; cell->in_run++, cell->at[2]++) {
      cell->shown.position = p->window.origin + cell->in_run;
      show_index(cell);
      step(&cell->shown);
    }
  }
}

static void step_in_list(visit *cell, int64_t task, void (*step)(fm_ref_cell *cell)) {
  const problem *p = cell->p;
  const int ndim = p->shape.ndim;
  int64_t place = task * FMV_TASK_CELLS * ndim;
  const int64_t end = place + (int64_t)FMV_TASK_CELLS * ndim;
  for (fm_ref_range run; (run = fmv_next_piece(p->arrays->own[COORDS], &place, end)).count;) {
    begin_run(cell, run.first / ndim, run.count / ndim);
    for (cell->in_run = 0; cell->in_run < run.count / ndim; cell->in_run++) {
      cell->shown.position = run.place / ndim + cell->in_run;
      fmv_pad(ndim, p->listed + cell->shown.position * ndim, 0, cell->at);
      for (int k = 0; k < NEAR_CELLS; k++) cell->near[k] = NOT_LOOKED_UP;
      show_index(cell);
      step(&cell->shown);
    }
  }
}

/* Gives a thread its inputs. False if memory runs out, which leaves its outputs unwritten. */
static bool open_inputs(visit *cell) {
  const problem *p = cell->p;
  cell->shown.input = cell->input;
  memcpy(cell->shown.margin, p->window.margin, sizeof cell->shown.margin);
  memcpy(cell->shown.pitch, p->window.pitch, sizeof cell->shown.pitch);
  for (int slot = 0; slot < p->slots.count; slot++) {
    const int array = array_read(p, slot);
    if (array < 0 || !p->arrays->in[array]) continue;
    const void *data = p->listed ? p->arrays->in[array]
                                 : fmv_window_allocate(p->arrays, array, &p->shape, &p->window);
    if (!data) return false;
    cell->input[slot] = (fm_ref_input){data, p->slots.info[slot].type, components_of(p, slot)};
  }
  return true;
}

static void read_list(problem *p) {
  const fm_arrays *arrays = p->arrays;
  p->shape.ndim = (int)arrays->count[SHAPE];
  p->shape.is_periodic = fm_case_is(arrays->c, "boundary", "periodic");
  fmv_pad(p->shape.ndim, arrays->in[SHAPE], 1, p->shape.n);
  p->listed = arrays->in[COORDS];
  p->listed_count = arrays->count[COORDS] / p->shape.ndim;
  p->tasks = (p->listed_count + FMV_TASK_CELLS - 1) / FMV_TASK_CELLS;
}

static void read_box(problem *p) {
  int64_t margin[3] = {0};
  while (!(p->arrays->problem->array[p->first_entry].flags & FM_ARRAY_PLACED)) p->first_entry++;
  for (int slot = 0; slot < p->slots.count; slot++)
    for (int axis = 0; axis < 3; axis++)
      if (p->slots.info[slot].reach[axis] > margin[axis])
        margin[axis] = p->slots.info[slot].reach[axis];
  p->shape = fmv_shape_of(p->arrays, p->first_entry);
  p->window = fmv_window_with(margin);
  p->tasks = fmv_task_count(p->arrays, p->first_entry, &p->shape);
}

/* An integer has no infinity, so a minimum or maximum of nothing is its type's furthest value. */
static void store_total(const problem *p, int slot, reduction total) {
  const fm_type type = p->slots.info[slot].type;
  const fm_op op = p->slots.info[slot].op;
  total.value = fm_ref_total(p->arrays, op, total.value);
  total.magnitude = fm_ref_total(p->arrays, op == FM_OP_SUM ? op : FM_OP_MAX, total.magnitude);
  if (!fm_type_is_float(type) && isinf(total.value)) {
    const long double range = ldexpl(1, 8 * fm_type_size(type) - !fm_type_is_unsigned(type));
    total.value = total.value > 0 ? range - 1 : fm_type_is_unsigned(type) ? 0 : -range;
  }
  fmv_store(p->arrays, p->slots.array[slot], 0, total.value, total.magnitude);
}

void fm_refer_to_cells(const fm_arrays *arrays, void (*step)(fm_ref_cell *cell)) {
  problem p = {.arrays = arrays};
  if (fmk_slots_of(arrays->c, &p.slots) != FM_OK) return;
  (p.slots.is_sparse ? read_list : read_box)(&p);
  reduction totals[FM_MAX_SLOTS];
  start_totals(&p, totals);
#pragma omp parallel if (p.tasks > 1)
  {
    visit cell = {.shown.c = arrays->c, .p = &p};
    const bool is_ready = open_inputs(&cell);
    start_totals(&p, cell.totals);
#pragma omp for schedule(static)
    for (int64_t task = 0; task < p.tasks; task++)
      if (is_ready) (p.listed ? step_in_list : step_in_box)(&cell, task, step);
    for (int slot = 0; !p.listed && slot < p.slots.count; slot++)
      free((void *)cell.input[slot].data);
#pragma omp critical
    for (int slot = 0; slot < p.slots.count; slot++)
      if (p.slots.info[slot].op) combine(p.slots.info[slot].op, &totals[slot], cell.totals[slot]);
  }
  for (int slot = 0; slot < p.slots.count; slot++)
    if (p.slots.info[slot].op) store_total(&p, slot, totals[slot]);
}
