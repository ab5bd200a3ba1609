#include "view/plain.h"

enum { FAN_IN = 32 };

typedef struct copy_args {
  fm_view dst, src;
} copy_args;

typedef struct fold_args {
  fm_view a, b;
  fm_scalar *partials;
  int64_t count;
  fm_op op;
  bool multiplies;
} fold_args;

/* The element at a position in C order. */
FM_INLINE char *element_at(const fm_view *view, int64_t position) {
  char *at = (char *)view->data;
  for (int axis = view->ndim - 1; axis > 0; position /= view->extent[axis--])
    at += position % view->extent[axis] * view->stride[axis];
  return at + position * view->stride[0];
}

/* An integer type of the same size, through which a NaN passes unchanged. */
FM_INLINE fm_type bits_of(fm_type type) {
  if (fm_type_is_half(type)) return FM_U16;
  return type == FM_F32 ? FM_U32 : type == FM_F64 ? FM_U64 : type;
}

FM_ELEMENT_KERNEL(fmk_copy_element, copy_args, it, args) {
  fm_type to = args->dst.type, from = args->src.type;
  if (to == from) to = from = bits_of(from);
  fm_scalar_store(to, element_at(&args->dst, it.index), from,
                  fm_scalar_load(from, element_at(&args->src, it.index)));
}

FM_INLINE bool is_below(fm_type type, fm_scalar a, fm_scalar b) {
  if (fm_type_is_float(type) && a.f == b.f) return a.i < b.i; /* -0 is below 0 */
  return fm_type_is_float(type) ? a.f < b.f : fm_type_is_unsigned(type) ? a.u < b.u : a.i < b.i;
}

/* Thread i takes every count-th element from i on. */
FM_ELEMENT_KERNEL(fmk_fold_elements, fold_args, it, args) {
  fm_type type = args->a.type;
  fm_scalar total = {0};
  for (int64_t i = it.index; i < args->count; i += it.launch->count) {
    fm_scalar term = fm_scalar_load(type, element_at(&args->a, i));
    if (args->multiplies && fm_type_is_float(type))
      term.f *= fm_scalar_load(type, element_at(&args->b, i)).f;
    if (args->multiplies && !fm_type_is_float(type))
      term.u *= fm_scalar_load(type, element_at(&args->b, i)).u;
    if (args->op != FM_OP_SUM) {
      if (i == it.index ||
          (args->op == FM_OP_MIN ? is_below(type, term, total) : is_below(type, total, term)))
        total = term;
    } else if (fm_type_is_float(type)) {
      total.f += term.f;
    } else {
      total.u += term.u;
    }
  }
  args->partials[it.index] = total;
}

#ifndef __CUDACC__

fm_status fmk_plain_copy(fm_context *ctx, fm_view dst, fm_view src) {
  copy_args args = {dst, src};
  return fm_launch(ctx, &fmk_copy_element, fm_view_count(&dst), NULL, 0, &args, sizeof args);
}

static int64_t partials_of(int64_t count) {
  return count > FAN_IN ? (count - 1) / FAN_IN + 1 : 1;
}

static fm_status fold_passes(fm_context *ctx, fm_view result, fold_args args) {
  for (;;) {
    int64_t left = partials_of(args.count);
    FM_TRY(fm_launch(ctx, &fmk_fold_elements, left, NULL, 0, &args, sizeof args));
    FM_TRY(fm_view_wrap(ctx, FM_SPACE_DEFAULT, args.partials, fm_sum_type(args.a.type), 1, &left,
                        NULL, &args.a));
    if (left == 1) return fmk_plain_copy(ctx, result, args.a);
    args.partials += left;
    args.count = left;
    args.multiplies = false;
  }
}

fm_status fmk_plain_reduce(fm_context *ctx, fm_view result, fm_view a, const fm_view *b, fm_op op) {
  fold_args args = {
      .a = a, .b = b ? *b : a, .count = fm_view_count(&a), .op = op, .multiplies = b != NULL};
  void *scratch;
  FM_TRY(fm_alloc(ctx, FM_SPACE_DEFAULT, 2 * partials_of(args.count) * (int64_t)sizeof(fm_scalar),
                  &scratch));
  args.partials = scratch;
  fm_status status = fold_passes(ctx, result, args);
  fm_free(ctx, FM_SPACE_DEFAULT, scratch);
  return status;
}

#endif
