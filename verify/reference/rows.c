/* Every rows kernel starts with the matrix's starts and values. A rank holds one range of
 * rows: their starts and the end of the last, and their scalars from the first start on. */
#include "ranges.h"
#include "reference/reference.h"

#include <math.h>

enum { STARTS, VALUES };

#define EACH_ROW(i)                                                                                \
  _Pragma("omp parallel for schedule(guided) if (arrays->count[VALUES] > FMV_PARALLEL)") for (     \
      int64_t i = 0; (i) < arrays->count[STARTS] - 1; (i)++)

/* In any order, a row of w terms errs by at most w + 1 roundoffs of the sum of their magnitudes,
 * and the reference by one. */
static void store_sum(const fm_arrays *arrays, int k, int64_t i, long double sum,
                      long double magnitude) {
  const int64_t *starts = arrays->in[STARTS];
  fmv_store(arrays, k, i, sum, magnitude * (starts[i + 1] - starts[i] + 2));
}

static long double element_of(const fm_arrays *arrays, int vector, int64_t position) {
  const fm_ref_ranges own = arrays->own[vector];
  if (own.count && fmv_range_has(*own.at, position))
    return fmv_input(arrays, vector, own.at->place + position - own.at->first);
  const fm_type type = arrays->problem->array[vector].type;
  uint64_t scalar = 0;
  fm_ref_read(arrays, vector, position, 1, &scalar);
  return fmv_float_of(type, fmv_bits(&scalar, fm_type_size(type), 0));
}

void fmv_rows_spmv(const fm_arrays *arrays) {
  enum { Y = VALUES + 1, X, COLUMNS };
  const int64_t *starts = arrays->in[STARTS];
  const int32_t *columns = arrays->in[COLUMNS];
  EACH_ROW(i) {
    long double sum = 0, magnitude = 0;
    for (int64_t k = starts[i] - *starts; k < starts[i + 1] - *starts; k++) {
      long double term = fmv_input(arrays, VALUES, k) * element_of(arrays, X, columns[k]);
      sum += term;
      magnitude += fabsl(term);
    }
    store_sum(arrays, Y, i, sum, magnitude);
  }
}

void fmv_rows_reduce(const fm_arrays *arrays) {
  enum { Y = VALUES + 1 };
  const int64_t *starts = arrays->in[STARTS];
  const fm_op op = fmv_op_of(arrays->c);
  const fm_type type = arrays->problem->array[Y].type;
  EACH_ROW(i) {
    long double sum = 0, magnitude = 0, least = INFINITY, most = -INFINITY;
    for (int64_t k = starts[i] - *starts; k < starts[i + 1] - *starts; k++) {
      long double term = fmv_input(arrays, VALUES, k);
      sum += term;
      magnitude += fabsl(term);
      least = term < least ? term : least;
      most = term > most ? term : most;
    }
    if (op == FM_OP_SUM)
      store_sum(arrays, Y, i, sum, magnitude);
    else
      fmv_set_bits(arrays->out[Y], fm_type_size(type), i,
                   fmv_round(type, op == FM_OP_MIN ? least : most));
  }
}

/* A last output, if there is one, is a list of starts or of widths. */
void fmv_rows_convert(const fm_arrays *arrays) {
  enum { OUT = VALUES + 1, LIST };
  const int64_t *starts = arrays->in[STARTS];
  if (arrays->count[OUT])
    memcpy(arrays->out[OUT], arrays->in[VALUES],
           (size_t)fm_array_bytes(&arrays->problem->array[OUT]));
  for (int64_t i = 0; arrays->problem->array_count > LIST && i < arrays->count[LIST]; i++) {
    int size = fm_type_size(arrays->problem->array[LIST].type);
    fmv_set_bits(arrays->out[LIST], size, i,
                 (uint64_t)(size == 8 ? starts[i] : starts[i + 1] - starts[i]));
  }
}

/* All ranks' ghosts follow each other, in the order of the ranks. */
enum { GHOSTS = VALUES + 1, GHOST_ROWS, WIDTHS };

/* Where the row of this rank's ghost k starts and ends. */
static void find_ghost(const fm_arrays *arrays, int64_t k, int64_t bounds[2]) {
  fm_ref_read(arrays, STARTS, ((const int64_t *)arrays->in[GHOST_ROWS])[k], 2, bounds);
}

void fmv_rows_pull(const fm_arrays *arrays) {
  const int size = fm_type_size(arrays->problem->array[VALUES].type);
  char *next = arrays->out[GHOSTS];
  for (int64_t k = 0, bounds[2]; k < arrays->count[GHOST_ROWS]; k++) {
    find_ghost(arrays, k, bounds);
    const int64_t width = bounds[1] - bounds[0];
    fm_ref_read(arrays, VALUES, bounds[0], width, next);
    next += width * size;
    if (arrays->problem->array_count > WIDTHS) ((int32_t *)arrays->out[WIDTHS])[k] = (int32_t)width;
  }
}

void fmv_rows_push(const fm_arrays *arrays) {
  int64_t next = arrays->own[GHOSTS].count ? arrays->own[GHOSTS].at->first : 0;
  fmv_unchanged(arrays);
  for (int64_t k = 0, bounds[2]; k < arrays->count[GHOST_ROWS]; k++) {
    find_ghost(arrays, k, bounds);
    fm_ref_send(arrays, (fm_ref_move){next, bounds[0], bounds[1] - bounds[0]});
    next += bounds[1] - bounds[0];
  }
  fmv_combine_moves(arrays, GHOSTS, VALUES);
}
