/* References that move or combine ranges of scalars, wherever those lie. */
#include "ranges.h"
#include "reference/reference.h"

enum { TASK_SCALARS = 1 << 15, BUFFER_SCALARS = 512 };

void fmv_copy_input(const fm_arrays *arrays, int from, int to) {
  const fm_array *input = &arrays->problem->array[from];
  const int64_t size = fm_type_size(input->type), given = (int64_t)fm_array_bytes(input) / size;
#pragma omp parallel for if (arrays->count[to] > TASK_SCALARS)
  for (int64_t start = 0; start < arrays->count[to]; start += TASK_SCALARS) {
    int64_t place = start;
    for (fm_ref_range piece;
         (piece = fmv_next_piece(arrays->own[to], &place, start + TASK_SCALARS)).count;) {
      char *out = (char *)arrays->out[to] + piece.place * size;
      const int64_t left = given > piece.first ? given - piece.first : 0;
      const int64_t copied = piece.count < left ? piece.count : left;
      fm_ref_read(arrays, from, piece.first, copied, out);
      memset(out + copied * size, 0, (size_t)((piece.count - copied) * size));
    }
  }
}

void fmv_outputs_are_inputs(const fm_arrays *arrays) {
  const int inputs = arrays->problem->array_count / 2;
  for (int k = 0; k < inputs; k++) fmv_copy_input(arrays, k, inputs + k);
}

void fmv_unchanged(const fm_arrays *arrays) {
  for (int k = 0; k < arrays->problem->array_count; k++)
    if (arrays->in[k] && arrays->out[k]) fmv_copy_input(arrays, k, k);
}

/* `totals` is the output, or a copy of it in a wider type. */
static void combine_move(const fm_arrays *arrays, int from, int to, fm_ref_move move, fm_type type,
                         void *totals) {
  const fm_type stored = arrays->problem->array[from].type;
  const int size = fm_type_size(type);
  const fm_op op = fmv_op_of(arrays->c);
  for (int64_t done = 0; done < move.count; done += BUFFER_SCALARS) {
    uint64_t buffer[BUFFER_SCALARS];
    const int64_t left = move.count - done;
    const int64_t scalars = left < BUFFER_SCALARS ? left : BUFFER_SCALARS;
    const int64_t place = fm_ref_place(arrays, to, move.to + done);
    fm_ref_read(arrays, from, move.from + done, scalars, buffer);
    for (int64_t i = 0; i < scalars; i++) {
      uint64_t term = fmv_bits(buffer, fm_type_size(stored), i);
      if (type != stored) term = fmv_round_double(type, fmv_float_of(stored, term));
      fmv_set_bits(totals, size, place + i,
                   fmv_combined(op, type, fmv_bits(totals, size, place + i), term));
    }
  }
}

/* Halves are summed in f32, and rounded once. Without memory it adds nothing, which fails the case.
 */
static void add_halves(const fm_arrays *arrays, int from, int to, const fm_ref_move *moves,
                       int64_t count) {
  const fm_type type = arrays->problem->array[to].type;
  const int64_t scalars = arrays->count[to];
  uint16_t *out = arrays->out[to];
  uint32_t *sums = calloc((size_t)scalars + 1, sizeof *sums);
  if (!sums) return;
#pragma omp parallel for if (scalars > FMV_PARALLEL)
  for (int64_t i = 0; i < scalars; i++)
    sums[i] = (uint32_t)fmv_round_double(FM_F32, fmv_half_value(type, out[i]));
  for (int64_t k = 0; k < count; k++) combine_move(arrays, from, to, moves[k], FM_F32, sums);
#pragma omp parallel for if (scalars > FMV_PARALLEL)
  for (int64_t i = 0; i < scalars; i++)
    out[i] = (uint16_t)fmv_half_bits(type, fmv_float_of(FM_F32, sums[i]));
  free(sums);
}

void fmv_combine_moves(const fm_arrays *arrays, int from, int to) {
  const fm_type type = arrays->problem->array[to].type;
  int64_t count;
  const fm_ref_move *moves = fm_ref_receive(arrays, to, &count);
  if (fm_type_is_half(type) && fmv_op_of(arrays->c) == FM_OP_SUM)
    add_halves(arrays, from, to, moves, count);
  else
    for (int64_t k = 0; k < count; k++)
      combine_move(arrays, from, to, moves[k], type, arrays->out[to]);
}
