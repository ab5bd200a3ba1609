/* Every sparse kernel starts with the sorted list of its active cells, and the grid's shape. A
 * rank holds the same cells of the list and of each input. */
#include "reference/reference.h"

#include <math.h>

enum { COORDS, SHAPE, U };

typedef struct list {
  const int64_t *cells, *shape;
  int64_t count;
  int ndim;
  bool periodic;
} list;

static list list_of(const fm_arrays *arrays) {
  const int ndim = (int)arrays->count[SHAPE];
  return (list){arrays->in[COORDS], arrays->in[SHAPE], arrays->count[COORDS] / ndim, ndim,
                fm_case_is(arrays->c, "boundary", "periodic")};
}

#define EACH_CELL(l, i)                                                                            \
  _Pragma("omp parallel for if (l.count > FMV_PARALLEL / 8)") for (int64_t i = 0; (i) < (l).count; \
                                                                   (i)++)

/* Side 2a is below cell i on axis a, and side 2a + 1 above. `guess` is an offset from i, and is
 * updated. */
FM_INLINE int64_t neighbour(const list *l, int64_t i, int side, int64_t *guess) {
  int64_t index[FM_MAX_GRID_DIMS], n = l->shape[side / 2];
  memcpy(index, l->cells + i * l->ndim, (size_t)l->ndim * sizeof *index);
  index[side / 2] += side % 2 ? 1 : -1;
  if (l->periodic) index[side / 2] = (index[side / 2] + n) % n;
  int64_t found = fmv_find_cell(l->cells, l->count, l->ndim, index, i + *guess);
  if (found >= 0) *guess = found - i;
  return found;
}

static _Thread_local int64_t guesses[2 * FM_MAX_GRID_DIMS];

/* What it gives the cells of the halo is not used. */
void fmv_sparse_stencil(const fm_arrays *arrays) {
  const list l = list_of(arrays);
  EACH_CELL(l, i) {
    long double sum = 0.4L * fmv_input(arrays, U, i), magnitude = fabsl(sum);
    for (int side = 0; side < 2 * l.ndim; side++) {
      long double term = 0.1L * fmv_input(arrays, U, neighbour(&l, i, side, &guesses[side]));
      sum += term;
      magnitude += fabsl(term);
    }
    fmv_store(arrays, U + 1, i, sum, magnitude);
  }
}

void fmv_sparse_insert(const fm_arrays *arrays) {
  enum { SALT = SHAPE + 1, NEW_COORDS, NEW_U };
  const list l = list_of(arrays);
  const fm_type type = arrays->problem->array[NEW_U].type;
  const uint64_t period = (uint64_t)(1 / fm_roundoff(fm_type_is_half(type) ? type : FM_F32));
  EACH_CELL(l, i) {
    uint64_t number = 0;
    for (int axis = 0; axis < l.ndim; axis++)
      number = number * (uint64_t)l.shape[axis] +
               (uint64_t)(((int64_t *)arrays->out[NEW_COORDS])[i * l.ndim + axis] =
                              l.cells[i * l.ndim + axis]);
    fmv_set_bits(arrays->out[NEW_U], fm_type_size(type), i,
                 fmv_round(type, (number + *(const uint32_t *)arrays->in[SALT]) % period + 1));
  }
}

void fmv_sparse_remove(const fm_arrays *arrays) {
  enum { NEW_COORDS = U + 1, NEW_U };
  const list l = list_of(arrays);
  const int size = fm_type_size(arrays->problem->array[U].type);
  const bool by_box = fm_case_is(arrays->c, "by", "box");
  for (int64_t i = 0, kept = 0; i < l.count && kept < arrays->count[NEW_U]; i++) {
    const int64_t *index = l.cells + i * l.ndim;
    int64_t sum = 0;
    bool goes = true;
    for (int axis = 0; axis < l.ndim; sum += index[axis++])
      goes &= index[axis] >= l.shape[axis] / 3;
    if (goes && (by_box || sum % 3 == 0)) continue;
    memcpy((int64_t *)arrays->out[NEW_COORDS] + kept * l.ndim, index,
           (size_t)l.ndim * sizeof *index);
    fmv_set_bits(arrays->out[NEW_U], size, kept++, fmv_bits(arrays->in[U], size, i));
  }
}

void fmv_sparse_rebalance(const fm_arrays *arrays) {
  enum { NEW_COORDS = U + 1, NEW_U };
  fmv_copy_input(arrays, COORDS, NEW_COORDS);
  fmv_copy_input(arrays, U, NEW_U);
}

void fmv_sparse_lookup(const fm_arrays *arrays) {
  enum { POINTS = U + 1, VALUES };
  const list l = list_of(arrays);
  const int size = fm_type_size(arrays->problem->array[U].type);
#pragma omp parallel for if (arrays->count[VALUES] > FMV_PARALLEL)
  for (int64_t k = 0; k < arrays->count[VALUES]; k++) {
    int64_t i = fmv_find_cell(l.cells, l.count, l.ndim,
                              (const int64_t *)arrays->in[POINTS] + k * l.ndim, 0);
    fmv_set_bits(arrays->out[VALUES], size, k, i < 0 ? 0 : fmv_bits(arrays->in[U], size, i));
  }
}

/* Of `u`, or of its products with a second input. The last array is the total. */
void fmv_sparse_reduce(const fm_arrays *arrays) {
  const int total = arrays->problem->array_count - 1;
  const bool multiplies = total > U + 1;
  const fm_op op = fmv_op_of(arrays->c);
  long double sum = 0, magnitude = 0, least = INFINITY, most = -INFINITY;
  for (int64_t r = 0; r < arrays->own[U].count; r++) {
    const fm_ref_range own = arrays->own[U].at[r];
    for (int64_t i = own.place; i < own.place + own.count; i++) {
      const long double term =
          fmv_input(arrays, U, i) * (multiplies ? fmv_input(arrays, U + 1, i) : 1);
      sum += term;
      magnitude += fabsl(term);
      if (isnan(term) || term < least) least = term;
      if (isnan(term) || term > most) most = term;
    }
  }
  const fm_type type = arrays->problem->array[total].type;
  const long double own = op == FM_OP_SUM ? sum : op == FM_OP_MIN ? least : most;
  fmv_set_bits(arrays->out[total], fm_type_size(type), 0,
               fmv_round(type, fm_ref_total(arrays, op, own)));
  if (op == FM_OP_SUM) *arrays->magnitude[total] = (double)fm_ref_total(arrays, op, magnitude);
}
