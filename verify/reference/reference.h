/* The references of the catalogue's kernels. */
#ifndef FMV_REFERENCES_H
#define FMV_REFERENCES_H

#include "number.h"

#include <fieldmark/reference.h>

#include <float.h>

/* An output starts with an input, and is zero after. */
void fmv_copy_input(const fm_arrays *arrays, int from, int to);

/* That for each of the second half of the arrays and its like in the first, or for each array that
 * is in place. */
void fmv_outputs_are_inputs(const fm_arrays *arrays);
void fmv_unchanged(const fm_arrays *arrays);

/* Collective. Combines the moves that the ranks have sent into an output, by the axis `op`. */
void fmv_combine_moves(const fm_arrays *arrays, int from, int to);

void fmv_stream_fill(const fm_arrays *arrays);
void fmv_stream_scale(const fm_arrays *arrays);
void fmv_stream_add(const fm_arrays *arrays);
void fmv_stream_triad(const fm_arrays *arrays);
void fmv_stream_dot(const fm_arrays *arrays);

void fmv_field_fill(const fm_arrays *arrays);
void fmv_field_gather(const fm_arrays *arrays);
void fmv_field_scatter(const fm_arrays *arrays);
void fmv_field_integrate(const fm_arrays *arrays);
void fmv_field_update(const fm_arrays *arrays);

void fmv_view_copy(const fm_arrays *arrays);
void fmv_view_fill(const fm_arrays *arrays);
void fmv_view_reduce(const fm_arrays *arrays);

void fmv_grid_stencil(const fm_arrays *arrays);
void fmv_grid_ghost_put(const fm_arrays *arrays);
void fmv_grid_reduce(const fm_arrays *arrays);
void fmv_grid_launch(const fm_arrays *arrays);

void fmv_rows_spmv(const fm_arrays *arrays);
void fmv_rows_reduce(const fm_arrays *arrays);
void fmv_rows_convert(const fm_arrays *arrays);
void fmv_rows_pull(const fm_arrays *arrays);
void fmv_rows_push(const fm_arrays *arrays);

void fmv_sparse_insert(const fm_arrays *arrays);
void fmv_sparse_remove(const fm_arrays *arrays);
void fmv_sparse_rebalance(const fm_arrays *arrays);
void fmv_sparse_lookup(const fm_arrays *arrays);
void fmv_sparse_reduce(const fm_arrays *arrays);
void fmv_sparse_stencil(const fm_arrays *arrays);

void fmv_particles_migrate(const fm_arrays *arrays);
void fmv_particles_deposit(const fm_arrays *arrays);
void fmv_particles_interpolate(const fm_arrays *arrays);

void fmv_heat(const fm_arrays *arrays);
void fmv_gray_scott(const fm_arrays *arrays);
void fmv_wave(const fm_arrays *arrays);
void fmv_diffusion(const fm_arrays *arrays);
void fmv_jacobi(const fm_arrays *arrays);
void fmv_lbm(const fm_arrays *arrays);

void fmv_machine_bandwidth(const fm_arrays *arrays);
void fmv_machine_latency(const fm_arrays *arrays);
void fmv_machine_flops(const fm_arrays *arrays);
void fmv_machine_tensor(const fm_arrays *arrays);
void fmv_machine_collective(const fm_arrays *arrays);
void fmv_machine_launch(const fm_arrays *arrays);

/* fm_ref_store, for inner loops. */
FM_INLINE void fmv_store(const fm_arrays *arrays, int k, int64_t place, long double value,
                         long double magnitude) {
  const fm_type type = arrays->problem->array[k].type;
  if (type == FM_F32)
    ((float *)arrays->out[k])[place] = (float)value;
  else if (type == FM_F64)
    ((double *)arrays->out[k])[place] = (double)value;
  else if (fm_type_is_half(type))
    ((uint16_t *)arrays->out[k])[place] = (uint16_t)fmv_half_bits(type, (float)value);
  else
    fmv_set_bits(arrays->out[k], fm_type_size(type), place, fmv_bits_of(type, value));
  if (arrays->unrounded[k]) arrays->unrounded[k][place] = (float)value;
  if (arrays->magnitude[k])
    arrays->magnitude[k][place] = magnitude < DBL_MAX ? (double)magnitude : DBL_MAX;
}

/* A float of an input; 0 at a place of -1. */
FM_INLINE long double fmv_input(const fm_arrays *arrays, int k, int64_t place) {
  const fm_type type = arrays->problem->array[k].type;
  return place < 0 ? 0 : fmv_float_of(type, fmv_bits(arrays->in[k], fm_type_size(type), place));
}

/* What the axis `op` names; a sum if there is none. */
FM_INLINE fm_op fmv_op_of(const fm_case *c) {
  return fm_case_is(c, "op", "min")       ? FM_OP_MIN
         : fm_case_is(c, "op", "max")     ? FM_OP_MAX
         : fm_case_is(c, "op", "replace") ? FM_OP_REPLACE
                                          : FM_OP_SUM;
}

/* The bits of `b` combined into `a`, in their own type. */
FM_INLINE uint64_t fmv_combined(fm_op op, fm_type type, uint64_t a, uint64_t b) {
  if (op == FM_OP_REPLACE) return b;
  if (op != FM_OP_SUM)
    return (fmv_value_of(type, b) < fmv_value_of(type, a)) == (op == FM_OP_MIN) ? b : a;
  return fm_type_is_float(type) ? fmv_round(type, fmv_float_of(type, a) + fmv_float_of(type, b))
                                : a + b;
}

/* A running sum of terms, or of products of two. */
typedef struct fmv_sum {
  long double value, magnitude;
  uint64_t wrapped;
} fmv_sum;

FM_INLINE void fmv_sum_add(fmv_sum *sum, fm_type type, const void *a, const void *b, int64_t i) {
  uint64_t x = fmv_bits(a, fm_type_size(type), i), y = b ? fmv_bits(b, fm_type_size(type), i) : 0;
  if (fm_type_is_float(type)) {
    long double term = fmv_value_of(type, x) * (b ? fmv_value_of(type, y) : 1);
    sum->value += term;
    sum->magnitude += term < 0 ? -term : term;
  } else {
    sum->wrapped += fmv_extend(type, x) * (b ? fmv_extend(type, y) : 1);
  }
}

#pragma omp declare reduction(                                                                     \
    fmv_sum:fmv_sum                                                                                \
    : omp_out.value += omp_in.value, omp_out.magnitude += omp_in.magnitude,                        \
      omp_out.wrapped += omp_in.wrapped) initializer(omp_priv = (fmv_sum){0})

/* Writes the last array, which is one scalar. */
FM_INLINE void fmv_sum_store(const fm_arrays *arrays, fmv_sum sum) {
  int last = arrays->problem->array_count - 1;
  fm_type type = arrays->problem->array[last].type;
  fmv_set_bits(arrays->out[last], fm_type_size(type), 0,
               fm_type_is_float(type) ? fmv_round(type, sum.value) : sum.wrapped);
  if (arrays->magnitude[last]) *arrays->magnitude[last] = (double)sum.magnitude;
}

#endif
