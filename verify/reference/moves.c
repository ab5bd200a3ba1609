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

void fmv_combine_moves(const fm_arrays *arrays, int from, int to) {
  const fm_type type = arrays->problem->array[to].type;
  const int size = fm_type_size(type);
  const fm_op op = fmv_op_of(arrays->c);
  void *out = arrays->out[to];
  int64_t count;
  const fm_ref_move *moves = fm_ref_receive(arrays, to, &count);
  for (int64_t k = 0; k < count; k++)
    for (int64_t done = 0; done < moves[k].count; done += BUFFER_SCALARS) {
      uint64_t buffer[BUFFER_SCALARS];
      const int64_t left = moves[k].count - done;
      const int64_t scalars = left < BUFFER_SCALARS ? left : BUFFER_SCALARS;
      const int64_t place = fm_ref_place(arrays, to, moves[k].to + done);
      fm_ref_read(arrays, from, moves[k].from + done, scalars, buffer);
      for (int64_t i = 0; i < scalars; i++)
        fmv_set_bits(
            out, size, place + i,
            fmv_combined(op, type, fmv_bits(out, size, place + i), fmv_bits(buffer, size, i)));
    }
}
