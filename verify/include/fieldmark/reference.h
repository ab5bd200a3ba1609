/* Pairs a kernel with the reference that it is checked against. */
#ifndef FIELDMARK_REFERENCE_H
#define FIELDMARK_REFERENCE_H

#include <fieldmark/solver.h>

#include <stdlib.h>

/* The scalars at the positions [first, first + count) of an array. A rank holds them from the index
 * `place` on. */
typedef struct fm_ref_range {
  int64_t first, count, place;
} fm_ref_range;

/* In ascending order. */
typedef struct fm_ref_ranges {
  const fm_ref_range *at;
  int64_t count;
} fm_ref_ranges;

/* A case's arrays, by position, each packed in C order. An in-place array has both an input and an
 * output. They are whole, unless a kernel with `sharing` runs on several ranks: then the placed
 * ones are this rank's share, and the reference writes only the scalars that the rank owns. */
typedef struct fm_arrays {
  const fm_case *c;
  const fm_problem *problem;
  const void *const *in;
  void *const *out;
  const int64_t *count; /* of the scalars that are held */
  /* For each float output with a relative bound: what the bound is relative to, such as the sum of
   * the magnitudes of the terms. A value that is left alone stands for the output's own. */
  double *const *magnitude;
  const fm_ref_ranges *own;
  float *const *unrounded; /* for fm_ref_store */
} fm_arrays;

/* The obvious loop, in higher precision where it rounds, sharing no code with the kernel. */
typedef void (*fm_reference)(const fm_arrays *arrays);

/* The scalar at a place in `in`. This and the next take any type, halves too. */
FM_API long double fm_ref_load(const fm_arrays *arrays, int array, int64_t place);

/* Rounds a result to a place in `out`, and notes its magnitude. For a half, the result is that of
 * arithmetic in f32, to which a relative bound then applies: the kernel's half must be the rounding
 * of a value within the bound. */
FM_API void fm_ref_store(const fm_arrays *arrays, int array, int64_t place, long double value,
                         long double magnitude);

/* Copies `count` scalars of an input from the position `first` on, whether the rank holds them or
 * not: it generates the others. But an array that steps must be read within the share. */
FM_API void fm_ref_read(const fm_arrays *arrays, int array, int64_t first, int64_t count,
                        void *scalars);

/* The index at which this rank holds the scalar at a position, or -1. */
FM_API int64_t fm_ref_place(const fm_arrays *arrays, int array, int64_t position);

/* Collective. The sum, minimum or maximum of all ranks' partial results, which is NaN if one is;
 * and a sum of integers, modulo 2^64. */
FM_API long double fm_ref_total(const fm_arrays *arrays, fm_op op, long double partial);
FM_API uint64_t fm_ref_wrapped_total(const fm_arrays *arrays, uint64_t partial);

/* Scalars of an input that contribute to as many of an output. Both are positions. */
typedef struct fm_ref_move {
  int64_t from, to, count;
} fm_ref_move;

/* For contributions that only the rank with their source knows of, as in a ghost put. One thread
 * sends any number of moves. The second call is collective: it gives all ranks' moves into the
 * scalars of `array` that this rank owns, in the order of `from`, until the reference returns. */
FM_API void fm_ref_send(const fm_arrays *arrays, fm_ref_move move);
FM_API const fm_ref_move *fm_ref_receive(const fm_arrays *arrays, int array, int64_t *count);

/* Collective. For an output that repeats on several ranks, so that each need work out only a part.
 * The `wanted` positions are other ranks' own: it copies what those have written there to the
 * ranges' places in this rank's share. */
FM_API void fm_ref_fetch(const fm_arrays *arrays, int array, fm_ref_ranges wanted);

/* Defines the fm_reference `name` of a solver. The block that follows takes one step for one cell,
 * and may run on several threads:
 *
 *   FM_CELL_REFERENCE(smooth_reference, cell) {
 *     const long double a = fm_ref_in(cell, U, 0, 0, -1), b = fm_ref_in(cell, U, 0, 0, 1);
 *     fm_ref_out(cell, NEXT, (a + b) / 2, (fabsl(a) + fabsl(b)) / 2);
 *   }
 *
 * It names the body's slots. What it does not write keeps its value, as in the body. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `cell` is being declared. */
#define FM_CELL_REFERENCE(name, cell)                                                              \
  static void name##_of_cell(fm_ref_cell *cell);                                                   \
  FM_EXTERN void name(const fm_arrays *arrays);                                                    \
  void name(const fm_arrays *arrays) {                                                             \
    fm_refer_to_cells(arrays, name##_of_cell);                                                     \
  }                                                                                                \
  static void name##_of_cell(fm_ref_cell *cell)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct fm_ref_input {
  const void *data;
  fm_type type;
  int components; /* 0 if the slot is no input */
} fm_ref_input;

typedef struct fm_ref_cell {
  const fm_case *c;
  int64_t global[FM_MAX_GRID_DIMS]; /* as `it.global` */

  /* For fm_ref_in1: the inputs by slot, and the cell's position in them. Along z, y and x, a
   * neighbour up to `margin` away lies a multiple of `pitch` from there. */
  const fm_ref_input *input;
  int64_t position, margin[3], pitch[3];
} fm_ref_cell;

FM_API void fm_refer_to_cells(const fm_arrays *arrays, void (*step)(fm_ref_cell *cell));

/* fm_ref_in1 for any type and neighbour, at several times the cost. */
FM_API long double fm_ref_look_up(fm_ref_cell *cell, int slot, int z, int y, int x, int component);

/* An input at an offset, as for fm_near3: a grid of two axes has y and x. Components count in C
 * order. It is 0 beyond a fixed edge and in an absent cell, and NaN for what is no input or lies
 * beyond the reach that the body declares. */
static inline long double fm_ref_in1(fm_ref_cell *cell, int slot, int z, int y, int x,
                                     int component) {
  const fm_ref_input *in = &cell->input[slot >= 0 && slot < FM_MAX_SLOTS ? slot : FM_MAX_SLOTS];
  const bool is_near =
      abs(z) <= cell->margin[0] && abs(y) <= cell->margin[1] && abs(x) <= cell->margin[2];
  if (__builtin_expect(is_near && component >= 0 && component < in->components, true)) {
    const int64_t position = cell->position + z * cell->pitch[0] + y * cell->pitch[1] + x;
    const int64_t i = position * in->components + component;
    if (in->type == FM_F32) return ((const float *)in->data)[i];
    if (__builtin_expect(in->type == FM_F64, true)) return ((const double *)in->data)[i];
  }
  return fm_ref_look_up(cell, slot, z, y, x, component);
}
#define fm_ref_in(cell, slot, z, y, x) fm_ref_in1(cell, slot, z, y, x, 0)

/* As fm_sparse_has. */
FM_API bool fm_ref_has(fm_ref_cell *cell, int z, int y, int x);

/* `magnitude` is what the slot's `roundings` are relative to: the sum of the terms' magnitudes. */
FM_API void fm_ref_out1(fm_ref_cell *cell, int slot, int component, long double value,
                        long double magnitude);
#define fm_ref_out(cell, slot, value, magnitude) fm_ref_out1(cell, slot, 0, value, magnitude)
FM_API void fm_ref_reduce(fm_ref_cell *cell, int slot, long double term, long double magnitude);

typedef struct fm_checked_kernel {
  const fm_kernel *kernel;
  fm_reference reference;
} fm_checked_kernel;

/* fieldmark's own kernels. */
FM_API const fm_checked_kernel *fm_catalogue(int *count);

#endif
