/* The arrays are of words, with the axes rank, call and word. Each rank works out its own row of
 * the output, from the other ranks' inputs, which it generates. */
#include "reference/reference.h"

/* The words that a thread takes at a time. */
enum { BATCH = 4096 };

typedef struct row {
  const fm_arrays *arrays;
  int64_t rank, ranks, calls, sent, received;
  uint32_t *out;
} row;

/* Sums the rows [first_rank, end_rank) of the input, over `count` words from `first` on. */
static void sum_rows(const row *r, int64_t first_rank, int64_t end_rank, int64_t first,
                     int64_t count, uint32_t *sums) {
#pragma omp parallel for if (count > FMV_PARALLEL)
  for (int64_t at = 0; at < count; at += BATCH) {
    const int64_t words = count - at < BATCH ? count - at : BATCH;
    uint32_t terms[BATCH];
    memset(sums + at, 0, (size_t)words * sizeof *sums);
    for (int64_t rank = first_rank; rank < end_rank; rank++) {
      fm_ref_read(r->arrays, 0, rank * r->calls * r->sent + first + at, words, terms);
      for (int64_t i = 0; i < words; i++) sums[at + i] += terms[i];
    }
  }
}

static void copy_from(const row *r, int64_t rank, int64_t first, int64_t count, uint32_t *words) {
  sum_rows(r, rank, rank + 1, first, count, words);
}

/* All rows are the same. Each rank sums a part, and fetches the rest, so that its work does not
 * grow with the ranks. */
static void all_reduce(const row *r) {
  const int64_t words = r->calls * r->sent;
  const int64_t own = words * r->rank / r->ranks, own_end = words * (r->rank + 1) / r->ranks;
  sum_rows(r, 0, r->ranks, own, own_end - own, r->out + own);
  fm_ref_range *parts = calloc((size_t)r->ranks, sizeof *parts);
  int64_t count = 0;
  for (int64_t rank = 0; parts && rank < r->ranks; rank++) {
    const int64_t first = words * rank / r->ranks, end = words * (rank + 1) / r->ranks;
    if (rank != r->rank && first < end)
      parts[count++] = (fm_ref_range){rank * words + first, end - first, first};
  }
  fm_ref_fetch(r->arrays, 1, (fm_ref_ranges){parts, count});
  free(parts);
}

static void expect_call(const row *r, int64_t call) {
  const fm_case *c = r->arrays->c;
  const int64_t first = call * r->sent;
  uint32_t *out = r->out + call * r->received;
  if (fm_case_is(c, "op", "broadcast")) {
    copy_from(r, 0, first, r->sent, out);
  } else if (fm_case_is(c, "op", "reduce_scatter")) {
    sum_rows(r, 0, r->ranks, first + r->rank * r->received, r->received, out);
  } else {
    const int64_t piece = r->received / r->ranks;
    const int64_t offset = fm_case_is(c, "op", "all_to_all") ? r->rank * piece : 0;
    for (int64_t rank = 0; rank < r->ranks; rank++)
      copy_from(r, rank, first + offset, piece, out + rank * piece);
  }
}

void fmv_machine_collective(const fm_arrays *arrays) {
  const int64_t *in = arrays->problem->array[0].shape, *out = arrays->problem->array[1].shape;
  const row r = {.arrays = arrays,
                 .rank = arrays->own[1].at->first / (out[1] * out[2]),
                 .ranks = in[0],
                 .calls = in[1],
                 .sent = in[2],
                 .received = out[2],
                 .out = arrays->out[1]};
  if (fm_case_is(arrays->c, "op", "all_reduce"))
    all_reduce(&r);
  else
    for (int64_t call = 0; call < r.calls; call++) expect_call(&r, call);
}
