/* Random views against a model that moves one element at a time. Each buffer is exactly as large as
 * its view spans, so that a sanitizer sees any access beyond. */
#include "fixture.h"

enum { ROUNDS = 500, MOST_ELEMENTS = 90000, MOST_BYTES = 3 << 20 };

typedef struct sample {
  fm_view view;
  int64_t start, bytes; /* where the view's data is in its buffer, and the buffer's size */
  char *buffer, *model;
} sample;

static fm_view random_shape(void) {
  fm_view shape = {.type = (fm_type)(FM_F32 + random_below(FM_BF16)),
                   .ndim = (int)(random_below(3) ? 1 + random_below(3) : random_below(9))};
  int64_t left = random_below(4) ? MOST_ELEMENTS : 1 + random_below(300), turn = random_below(8);
  for (int k = 0; k < shape.ndim; k++) {
    int64_t fair = 1;
    for (int64_t power = 1; power <= left; fair++) {
      power = 1;
      for (int rest = k; rest < shape.ndim; rest++) power *= fair + 1;
    }
    int64_t extent = k == shape.ndim - 1 ? left - random_below(left / 2 + 1)
                                         : 1 + random_below(random_below(3) ? 2 * fair : 6);
    if (extent > 16 && random_below(2)) extent -= extent % 16;
    shape.extent[(k + turn) % shape.ndim] = extent = extent < left ? extent : left;
    left /= extent;
  }
  return shape;
}

/* Lays the axes out in a random order, with steps, gaps and perhaps a tile. */
static void lay_out(sample *s, bool may_repeat) {
  fm_view *v = &s->view;
  int order[FM_MAX_DIMS] = {0},
      tiled = v->ndim && !random_below(4) ? (int)random_below(v->ndim) : -1;
  for (int k = 0, shuffles = (int)random_below(2); k < v->ndim; k++) {
    int other = shuffles ? (int)random_below(k + 1) : k;
    order[k] = order[other];
    order[other] = k;
  }
  int64_t pitch = s->bytes = fm_type_size(v->type);
  for (int k = v->ndim - 1; k >= 0; k--) {
    int axis = order[k];
    int64_t step = random_below(4) ? 1 : LIST(-1, 2, -3, 4)[random_below(4)],
            last = (v->extent[axis] - 1) * llabs(step);
    if (axis == tiled) {
      v->tile = (fm_tile){INT64_C(1) << random_below(8),
                          0,
                          (random_below(2) ? random_below(50) : 0) + (step < 0 ? last : 0),
                          step,
                          axis,
                          0};
      last = v->tile.lanes - 1;
      step = 1;
    } else if (may_repeat && !random_below(12)) {
      step = last = 0;
    }
    v->stride[axis] = step * pitch;
    s->start += step < 0 ? last * pitch : 0;
    s->bytes += last * pitch;
    pitch *= last + 1 + (random_below(3) ? 0 : random_below(9));
  }
  if (!v->tile.lanes) return;
  v->tile.stride = pitch;
  s->bytes += (v->tile.first + (v->tile.step > 0 ? (v->extent[tiled] - 1) * v->tile.step : 0)) /
              v->tile.lanes * pitch;
}

static sample new_sample(fm_view shape, bool may_repeat, bool may_misalign, bool anywhere) {
  sample s;
  do {
    s = (sample){.view = shape};
    lay_out(&s, may_repeat);
  } while (s.bytes > MOST_BYTES);
  int64_t lead =
      random_below(2)
          ? 0
          : random_below(40) * (may_misalign && !random_below(3) ? 1 : fm_type_size(shape.type));
  s.start += lead;
  s.bytes += lead;
  fm_view where;
  OK(fm_view_wrap(ctx,
                  anywhere && !random_below(4) ? (fm_space)(FM_SPACE_HOST + random_below(2))
                                               : FM_SPACE_DEFAULT,
                  &where, FM_U8, 0, NULL, NULL, &where));
  OK(fm_alloc(ctx, where.space, s.bytes, (void **)&s.buffer));
  s.view.space = where.space;
  s.view.data = s.buffer + s.start;
  s.model = malloc((size_t)s.bytes);
  random_bytes(s.model, s.bytes);
  move_bytes(s.buffer, s.model, s.bytes);
  return s;
}

static char *model_at(const sample *s, int64_t position) {
  const fm_view *v = &s->view;
  char *at = s->model + s->start;
  for (int axis = v->ndim - 1; axis >= 0; position /= v->extent[axis--]) {
    int64_t i = position % v->extent[axis], j = v->tile.first + i * v->tile.step;
    at += v->tile.lanes && axis == v->tile.axis
              ? j / v->tile.lanes * v->tile.stride + j % v->tile.lanes * v->stride[axis]
              : i * v->stride[axis];
  }
  return at;
}

static void check_and_free(sample *s, int round) {
  char *actual = malloc((size_t)s->bytes);
  move_bytes(actual, s->buffer, s->bytes);
  bool same = memcmp(actual, s->model, (size_t)s->bytes) == 0;
  free(actual);
  free(s->model);
  fm_free(ctx, s->view.space, s->buffer);
  if (!same) fail_msg("round %d differs from the model", round);
}

static fm_type any_integer(void) {
  return (fm_type)(FM_I8 + random_below(8));
}

TEST(copies_match_the_model) {
  for (int round = 0; round < ROUNDS; round++) {
    fm_view shape = random_shape();
    sample dst = new_sample(shape, false, true, true), src = new_sample(shape, true, true, true);
    OK(fm_copy(ctx, dst.view, src.view));
    for (int64_t k = 0; k < fm_view_count(&shape); k++)
      memcpy(model_at(&dst, k), model_at(&src, k), (size_t)fm_type_size(shape.type));
    check_and_free(&dst, round);
    check_and_free(&src, round);
  }
}

TEST(conversions_match_the_model) {
  for (int round = 0; round < ROUNDS / 3; round++) {
    fm_view to = random_shape(), from = to;
    from.type = any_integer(); /* random floats would hold NaNs, whose converted bits vary */
    sample dst = new_sample(to, false, false, true), src = new_sample(from, true, false, true);
    OK(fm_convert(ctx, dst.view, src.view));
    for (int64_t k = 0; k < fm_view_count(&to); k++)
      fm_scalar_store(to.type, model_at(&dst, k), from.type,
                      fm_scalar_load(from.type, model_at(&src, k)));
    check_and_free(&dst, round);
    check_and_free(&src, round);
  }
}

TEST(fills_match_the_model) {
  char *values = new_bytes(FM_SPACE_HOST, 8 * (int64_t)MOST_ELEMENTS);
  for (int round = 0; round < ROUNDS / 2; round++) {
    fm_view shape = random_shape();
    sample dst = new_sample(shape, false, true, true);
    int64_t size = fm_type_size(shape.type), count = fm_view_count(&shape),
            period = round % 3 == 2 && shape.ndim ? count / shape.extent[0] : 1;
    random_bytes(values, period * size);
    if (round % 3 == 1) memset(values, *values, 8);
    OK(round % 3 == 1                 ? fm_fill_bytes(ctx, dst.view, (uint8_t)*values)
       : round % 3 == 2 && shape.ndim ? fm_fill_element(ctx, dst.view, values)
                                      : fm_fill(ctx, dst.view, values));
    for (int64_t k = 0; k < count; k++)
      memcpy(model_at(&dst, k), values + k % period * size, (size_t)size);
    check_and_free(&dst, round);
  }
}

TEST(sums_and_dots_match_the_model) {
  for (int round = 0; round < ROUNDS / 3; round++) {
    fm_view shape = random_shape();
    shape.type = any_integer();
    sample a = new_sample(shape, true, false, false), b = new_sample(shape, true, false, false);
    uint64_t sum, dot;
    OK(fm_reduce(ctx, host_view(&sum, FM_U64, 0, NULL), a.view, FM_OP_SUM));
    OK(fm_dot(ctx, host_view(&dot, FM_U64, 0, NULL), a.view, b.view));
    for (int64_t k = 0; k < fm_view_count(&shape); k++) {
      sum -= fm_scalar_load(shape.type, model_at(&a, k)).u;
      dot -= fm_scalar_load(shape.type, model_at(&a, k)).u *
             fm_scalar_load(shape.type, model_at(&b, k)).u;
    }
    check_and_free(&a, round);
    check_and_free(&b, round);
    if (sum || dot) fail_msg("round %d differs from the model", round);
  }
}

GROUP(copy_random, CASE(copies_match_the_model), CASE(conversions_match_the_model),
      CASE(fills_match_the_model), CASE(sums_and_dots_match_the_model))
