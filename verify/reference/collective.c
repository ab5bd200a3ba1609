/* The arrays have the axes rank, call and scalar. Each rank works out its own row of the output,
 * from the other ranks' inputs, which it generates. */
#include "reference/reference.h"

enum { IN, OUT };

/* The scalars that a thread takes at a time. */
enum { BATCH = 1024 };

typedef struct row {
  const fm_arrays *arrays;
  fm_type type;
  int64_t rank, ranks, calls, sent, received;
} row;

/* `count` scalars, from `first` on in a rank's row of the input, and from `place` on in this rank's
 * of the output. */
typedef struct span {
  int64_t first, count, place;
} span;

static void read_row(const row *r, int64_t rank, span s, void *scalars) {
  fm_ref_read(r->arrays, IN, rank * r->calls * r->sent + s.first, s.count, scalars);
}

static void sum_integers(const row *r, span s) {
  const int size = fm_type_size(r->type);
  uint64_t terms[BATCH], sums[BATCH] = {0};
  for (int64_t rank = 0; rank < r->ranks; rank++) {
    read_row(r, rank, s, terms);
    for (int64_t i = 0; i < s.count; i++) sums[i] += fmv_bits(terms, size, i);
  }
  for (int64_t i = 0; i < s.count; i++)
    fmv_set_bits(r->arrays->out[OUT], size, s.place + i, sums[i]);
}

/* Halves are summed in f64, in the order of the ranks, and rounded once. */
static void sum_halves(const row *r, span s) {
  uint16_t terms[BATCH], *out = r->arrays->out[OUT];
  double sums[BATCH];
  for (int64_t i = 0; i < s.count; i++) sums[i] = -0.0;
  for (int64_t rank = 0; rank < r->ranks; rank++) {
    read_row(r, rank, s, terms);
    for (int64_t i = 0; i < s.count; i++) sums[i] += fmv_half_value(r->type, terms[i]);
  }
  for (int64_t i = 0; i < s.count; i++)
    out[s.place + i] = (uint16_t)fmv_half_bits(r->type, sums[i]);
}

static void sum_floats(const row *r, span s) {
  uint64_t terms[BATCH];
  fmv_sum sums[BATCH] = {{0}};
  for (int64_t rank = 0; rank < r->ranks; rank++) {
    read_row(r, rank, s, terms);
    for (int64_t i = 0; i < s.count; i++) fmv_sum_add(&sums[i], r->type, terms, NULL, i);
  }
  for (int64_t i = 0; i < s.count; i++)
    fmv_store(r->arrays, OUT, s.place + i, sums[i].value, sums[i].magnitude);
}

static span batch_of(span whole, int64_t at) {
  return (span){whole.first + at, whole.count - at < BATCH ? whole.count - at : BATCH,
                whole.place + at};
}

static void sum_rows(const row *r, span whole) {
#pragma omp parallel for if (whole.count > FMV_PARALLEL)
  for (int64_t at = 0; at < whole.count; at += BATCH) {
    if (fm_type_is_half(r->type))
      sum_halves(r, batch_of(whole, at));
    else if (fm_type_is_float(r->type))
      sum_floats(r, batch_of(whole, at));
    else
      sum_integers(r, batch_of(whole, at));
  }
}

static void copy_from(const row *r, int64_t rank, span whole) {
#pragma omp parallel for if (whole.count > FMV_PARALLEL)
  for (int64_t at = 0; at < whole.count; at += BATCH) {
    const span s = batch_of(whole, at);
    read_row(r, rank, s, (char *)r->arrays->out[OUT] + s.place * fm_type_size(r->type));
  }
}

/* All rows are the same. Each rank sums a part, and fetches the rest, so that its work does not
 * grow with the ranks. But magnitudes cannot be fetched. */
static void all_reduce(const row *r) {
  const int64_t scalars = r->calls * r->sent;
  if (r->arrays->magnitude[OUT]) {
    sum_rows(r, (span){0, scalars, 0});
    return;
  }
  const int64_t own = scalars * r->rank / r->ranks, own_end = scalars * (r->rank + 1) / r->ranks;
  sum_rows(r, (span){own, own_end - own, own});
  fm_ref_range *parts = calloc((size_t)r->ranks, sizeof *parts);
  int64_t count = 0;
  for (int64_t rank = 0; parts && rank < r->ranks; rank++) {
    const int64_t first = scalars * rank / r->ranks, end = scalars * (rank + 1) / r->ranks;
    if (rank != r->rank && first < end)
      parts[count++] = (fm_ref_range){rank * scalars + first, end - first, first};
  }
  fm_ref_fetch(r->arrays, OUT, (fm_ref_ranges){parts, count});
  free(parts);
}

static void expect_call(const row *r, int64_t call) {
  const fm_case *c = r->arrays->c;
  const int64_t first = call * r->sent, place = call * r->received;
  if (fm_case_is(c, "op", "broadcast")) {
    copy_from(r, 0, (span){first, r->sent, place});
  } else if (fm_case_is(c, "op", "reduce_scatter")) {
    sum_rows(r, (span){first + r->rank * r->received, r->received, place});
  } else {
    const int64_t piece = r->received / r->ranks;
    const int64_t offset = fm_case_is(c, "op", "all_to_all") ? r->rank * piece : 0;
    for (int64_t rank = 0; rank < r->ranks; rank++)
      copy_from(r, rank, (span){first + offset, piece, place + rank * piece});
  }
}

void fmv_machine_collective(const fm_arrays *arrays) {
  const int64_t *in = arrays->problem->array[IN].shape, *out = arrays->problem->array[OUT].shape;
  const row r = {.arrays = arrays,
                 .type = arrays->problem->array[IN].type,
                 .rank = arrays->own[OUT].at->first / (out[1] * out[2]),
                 .ranks = in[0],
                 .calls = in[1],
                 .sent = in[2],
                 .received = out[2]};
  if (fm_case_is(arrays->c, "op", "all_reduce"))
    all_reduce(&r);
  else
    for (int64_t call = 0; call < r.calls; call++) expect_call(&r, call);
}
