/* Collective operations, sized as in nccl-tests. The arrays have a row for each rank, and in it an
 * array of words for each call, so that no call can cover up the one before. Sums wrap, which makes
 * them exact for any bits, in any order. */
#include "machine/probes.h"

enum { WORD_BYTES = 4, WORDS_IN_A_VECTOR = 4, MOST_CALLS = 1 << 16 };

#define MOST_BYTES (INT64_C(1) << 40)

typedef struct operation {
  const char *name;
  fm_collective_op op;
  bool scatters, gathers; /* whether a rank's input, and its output, has a piece for each rank */
} operation;

static const operation operations[] = {{"all_reduce", FM_ALL_REDUCE, false, false},
                                       {"all_gather", FM_ALL_GATHER, false, true},
                                       {"reduce_scatter", FM_REDUCE_SCATTER, true, false},
                                       {"broadcast", FM_BROADCAST, false, false},
                                       {"all_to_all", FM_ALL_TO_ALL, true, true}};

typedef struct state {
  fm_collective *plan;
  fm_buffer *row[2]; /* this rank's, of the input and the output */
} state;

static const operation *operation_of(const fm_case *c) {
  const operation *found = operations;
  while (!fm_case_is(c, "op", found->name)) found++;
  return found;
}

/* `bytes` is the larger of a rank's input and output. Where that is cut into pieces, they are
 * rounded down to whole vectors, which keeps each aligned. But none is empty. */
static int64_t words_of_a_piece(const fm_case *c) {
  const operation *o = operation_of(c);
  const int64_t words = fm_case_count(c, "bytes") / WORD_BYTES;
  if (!o->scatters && !o->gathers) return words;
  const int64_t piece = words / fm_case_count(c, "ranks");
  if (piece >= WORDS_IN_A_VECTOR) return piece - piece % WORDS_IN_A_VECTOR;
  return piece > 0 ? piece : 1;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const int64_t ranks = fm_case_count(c, "ranks"), bytes = fm_case_count(c, "bytes"),
                calls = fm_case_count(c, "calls");
  const bool is_on_gpu = fm_case_is(c, "backend", "cuda"), is_mpi = fm_case_is(c, "library", "mpi");
  FM_REQUIRE(is_on_gpu || is_mpi, "NCCL needs a GPU");
  FM_REQUIRE(bytes >= WORD_BYTES && bytes <= MOST_BYTES && calls >= 1 && calls <= MOST_CALLS,
             "bytes is 4 to 1Ti, and calls is 1 to 64Ki");
  const operation *o = operation_of(c);
  const int64_t piece = words_of_a_piece(c), sent = o->scatters ? ranks * piece : piece,
                received = o->gathers ? ranks * piece : piece;
  fm_problem_add(problem, "u", FM_ROLE_IN, FM_U32, 3, (int64_t[]){ranks, calls, sent})->flags =
      FM_ARRAY_PLACED;
  fm_problem_add(problem, "u", FM_ROLE_OUT, FM_U32, 3, (int64_t[]){ranks, calls, received})->flags =
      FM_ARRAY_PLACED;
  problem->trips = (double)calls;
  problem->useful_bytes = problem->trips * WORD_BYTES * (double)(sent > received ? sent : received);
  /* The plan has arrays of its own on a GPU. */
  if (is_on_gpu) problem->extra_bytes = (double)ranks * WORD_BYTES * (double)(sent + received);
  problem->host_paced = is_mpi;
  return FM_OK;
}

static fm_status set_up(fm_run *run) {
  state *s = run->state;
  const fm_transport transport =
      fm_case_is(run->c, "library", "nccl") ? FM_TRANSPORT_NCCL : FM_TRANSPORT_AUTO;
  FM_TRY(fm_collective_plan(run->ctx, run->comm, operation_of(run->c)->op, FM_U32,
                            words_of_a_piece(run->c), transport, &s->plan));
  for (int k = 0; k < 2; k++)
    FM_TRY(
        fm_buffer_create(run->ctx, FM_U32, 2, run->problem->array[k].shape + 1, NULL, &s->row[k]));
  return FM_OK;
}

static void tear_down(fm_run *run) {
  state *s = run->state;
  fm_collective_destroy(s->plan);
  for (int k = 0; k < 2; k++) fm_buffer_destroy(s->row[k]);
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  placement->base = fm_buffer_view(((const state *)run->state)->row[array]).data;
  placement->origin[0] = run->rank;
  placement->extent[0] = placement->parent[0] = 1;
}

static fm_status make_calls(fm_run *run) {
  const state *s = run->state;
  const fm_view src = fm_buffer_view(s->row[0]), dst = fm_buffer_view(s->row[1]);
  for (int64_t call = 0; call < *src.extent; call++)
    FM_TRY(fm_collective_run(s->plan, (char *)dst.data + call * *dst.stride,
                             (char *)src.data + call * *src.stride));
  return FM_OK;
}

/* Only MPI is on every machine, so `verify` takes NCCL when asked. */
const fm_kernel fmk_machine_collective = {
    FMK_MACHINE_KERNEL,
    .name = "machine.collective",
    .summary = "a collective operation of all ranks",
    .axes =
        (const fm_axis[]){
            {.name = "op",
             .default_value = "all_reduce",
             .choices = "all_reduce,all_gather,reduce_scatter,broadcast,all_to_all"},
            FMK_COUNT_AXIS("bytes", "256Mi", "4,1004,1000004"),
            FMK_COUNT_AXIS("calls", "1", "1,3"),
            {.name = "library", .default_value = "mpi", .choices = "mpi,nccl", .awkward = "mpi"},
            {0}},
    .distributed = true,
    .state_bytes = sizeof(state),
    .describe = describe,
    .sharing = &(const fm_sharing){0},
    .setup = set_up,
    .teardown = tear_down,
    .place = place,
    .run = make_calls};
