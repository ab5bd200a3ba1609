/* Collective operations, sized as in nccl-tests. The arrays have a row for each rank, and in it an
 * array for each call, so that no call can cover up the one before. Sums of the default u32 wrap,
 * which makes them exact for any bits, in any order. */
#include "machine/probes.h"

enum { LEAST_BYTES = 4, VECTOR_BYTES = 16, MOST_CALLS = 1 << 16 };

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
static int64_t scalars_of_a_piece(const fm_case *c) {
  const operation *o = operation_of(c);
  const int64_t size = fm_type_size(fm_case_type(c, "type")), lanes = VECTOR_BYTES / size;
  const int64_t pieces = o->scatters || o->gathers ? fm_case_count(c, "ranks") : 1;
  const int64_t piece = fm_case_count(c, "bytes") / size / pieces;
  if ((o->scatters || o->gathers) && piece >= lanes) return piece - piece % lanes;
  return piece > 0 ? piece : 1;
}

/* In any order, the ranks' terms err by fewer roundoffs than there are ranks, and the reference by
 * one. The library fixes the order for halves, so they must match. */
static void describe_sums(int64_t ranks, fm_array *terms, fm_array *sums) {
  terms->input = FM_INPUT_RANGE;
  if (!fm_type_is_half(sums->type))
    sums->bound.relative = (double)(ranks + 1) * fm_roundoff(sums->type);
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const int64_t ranks = fm_case_count(c, "ranks"), bytes = fm_case_count(c, "bytes"),
                calls = fm_case_count(c, "calls");
  const bool is_on_gpu = fm_case_is(c, "backend", "cuda"), is_mpi = fm_case_is(c, "library", "mpi");
  const fm_type type = fm_case_type(c, "type");
  const int size = fm_type_size(type);
  FM_REQUIRE(fm_type_is_float(type) || size >= 4, "it takes floats, and integers of 32 or 64 bits");
  FM_REQUIRE(is_on_gpu || is_mpi, "NCCL needs a GPU");
  FM_REQUIRE(bytes >= LEAST_BYTES && bytes <= MOST_BYTES && calls >= 1 && calls <= MOST_CALLS,
             "bytes is 4 to 1Ti, and calls is 1 to 64Ki");
  const operation *o = operation_of(c);
  const int64_t piece = scalars_of_a_piece(c), sent = o->scatters ? ranks * piece : piece,
                received = o->gathers ? ranks * piece : piece;
  fm_array *in = fm_problem_add(problem, "u", FM_ROLE_IN, type, 3, (int64_t[]){ranks, calls, sent});
  fm_array *out =
      fm_problem_add(problem, "u", FM_ROLE_OUT, type, 3, (int64_t[]){ranks, calls, received});
  in->flags = out->flags = FM_ARRAY_PLACED;
  const bool adds = o->op == FM_ALL_REDUCE || o->op == FM_REDUCE_SCATTER;
  if (adds && fm_type_is_float(type)) describe_sums(ranks, in, out);
  problem->trips = (double)calls;
  problem->useful_bytes = problem->trips * size * (double)(sent > received ? sent : received);
  /* The plan has arrays of its own on a GPU. */
  if (is_on_gpu) problem->extra_bytes = (double)ranks * size * (double)(sent + received);
  problem->host_paced = is_mpi;
  return FM_OK;
}

static fm_status set_up(fm_run *run) {
  state *s = run->state;
  const fm_transport transport =
      fm_case_is(run->c, "library", "nccl") ? FM_TRANSPORT_NCCL : FM_TRANSPORT_AUTO;
  const fm_type type = fm_case_type(run->c, "type");
  FM_TRY(fm_collective_plan(run->ctx, run->comm, operation_of(run->c)->op, type,
                            scalars_of_a_piece(run->c), transport, &s->plan));
  for (int k = 0; k < 2; k++)
    FM_TRY(fm_buffer_create(run->ctx, type, 2, run->problem->array[k].shape + 1, NULL, &s->row[k]));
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
            {.name = "type",
             .kind = FM_AXIS_TYPE,
             .hidden_at_default = 1,
             .default_value = "u32",
             .awkward = "u32,f32,f16,bf16"},
            {0}},
    .distributed = true,
    .state_bytes = sizeof(state),
    .describe = describe,
    .sharing = &(const fm_sharing){0},
    .setup = set_up,
    .teardown = tear_down,
    .place = place,
    .run = make_calls};
