#include "reference/reference.h"

#include <math.h>

/* The elements of a window in C order, as positions in its packed parent. */
typedef struct window {
  int ndim;
  int64_t start, rows, length, along; /* a row is `length` elements, `along` apart */
  int64_t extent[FM_MAX_DIMS], jump[FM_MAX_DIMS];
} window;

static int64_t setting(const fm_case *c, const char *axis, int k, int64_t otherwise) {
  fm_list list = fm_case_list(c, axis);
  return list.count < 0 ? otherwise : list.at[k];
}

static window window_of(const fm_case *c) {
  fm_list shape = fm_case_list(c, "shape");
  window w = {.ndim = shape.count, .rows = 1, .length = 1};
  for (int k = 0; k < w.ndim; k++) {
    int from = (int)setting(c, "order", k, k);
    int64_t offset = setting(c, "offset", from, 0),
            span = setting(c, "extent", from, shape.at[from] - offset);
    int64_t step = setting(c, "step", from, 1), pitch = 1;
    for (int inner = from + 1; inner < w.ndim; inner++) pitch *= shape.at[inner];
    w.start += (step > 0 ? offset : offset + span - 1) * pitch;
    w.rows *= w.length;
    w.length = w.extent[k] = span ? (span - 1) / (step > 0 ? step : -step) + 1 : 0;
    w.along = w.jump[k] = w.length > 1 ? step * pitch : 0;
  }
  return w;
}

static int64_t row_start(const window *w, int64_t row) {
  int64_t position = w->start;
  for (int k = w->ndim - 2; k >= 0; row /= w->extent[k--])
    position += row % w->extent[k] * w->jump[k];
  return position;
}

static uint64_t convert(fm_type to, fm_type from, uint64_t bits) {
  if (to == from) return bits;
  long double value = fmv_value_of(from, bits);
  if (fm_type_is_float(to)) return fmv_round(to, value);
  if (!fm_type_is_float(from)) return fmv_extend(from, bits);
  long double range = ldexpl(1, 8 * fm_type_size(to)),
              lowest = fm_type_is_unsigned(to) ? 0 : -range / 2;
  value = isnan(value) ? 0 : fminl(fmaxl(truncl(value), lowest), lowest + range - 1);
  return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

void fmv_view_copy(const fm_arrays *arrays) {
  const window w = window_of(arrays->c);
  fm_type from = arrays->problem->array[0].type, to = arrays->problem->array[1].type;
#pragma omp parallel for if (arrays->count[1] > FMV_PARALLEL)
  for (int64_t row = 0; row < w.rows; row++)
    for (int64_t i = 0, start = row_start(&w, row); i < w.length; i++)
      fmv_set_bits(
          arrays->out[1], fm_type_size(to), row * w.length + i,
          convert(to, from, fmv_bits(arrays->in[0], fm_type_size(from), start + i * w.along)));
}

void fmv_view_fill(const fm_arrays *arrays) {
  int size = fm_type_size(arrays->problem->array->type);
#pragma omp parallel for if (arrays->count[1] > FMV_PARALLEL)
  for (int64_t i = 0; i < arrays->count[1]; i++)
    fmv_set_bits(arrays->out[1], size, i, fmv_bits(arrays->in[0], size, 0));
}

static void find_extreme(const fm_arrays *arrays, const window *w, int sign) {
  fm_type type = arrays->problem->array->type;
  uint64_t best = fmv_bits(arrays->in[0], fm_type_size(type), w->start);
  for (int64_t row = 0; row < w->rows; row++)
    for (int64_t i = 0, start = row_start(w, row); i < w->length; i++) {
      uint64_t bits = fmv_bits(arrays->in[0], fm_type_size(type), start + i * w->along);
      long double value = fmv_value_of(type, bits);
      long double so_far = fmv_value_of(type, best);
      bool is_better_zero = value == so_far && !signbit(value) == (sign > 0);
      if (sign * value > sign * so_far || is_better_zero || isnan(value)) best = bits;
    }
  fmv_set_bits(arrays->out[1], fm_type_size(type), 0, best);
}

static void add_up(const fm_arrays *arrays, const window *w) {
  const void *other = fm_case_is(arrays->c, "op", "dot") ? arrays->in[1] : NULL;
  fmv_sum sum = {0};
#pragma omp parallel for reduction(fmv_sum : sum) if (w->rows * w->length > FMV_PARALLEL)
  for (int64_t row = 0; row < w->rows; row++)
    for (int64_t i = 0, start = row_start(w, row); i < w->length; i++)
      fmv_sum_add(&sum, arrays->problem->array->type, arrays->in[0], other, start + i * w->along);
  fmv_sum_store(arrays, sum);
}

void fmv_view_reduce(const fm_arrays *arrays) {
  const window w = window_of(arrays->c);
  bool is_max = fm_case_is(arrays->c, "op", "max");
  if (is_max || fm_case_is(arrays->c, "op", "min"))
    find_extreme(arrays, &w, is_max ? 1 : -1);
  else
    add_up(arrays, &w);
}
