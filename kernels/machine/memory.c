/* The memory hierarchy: its bandwidth, its latency, and whether it keeps its bits. */
#include "machine/probes.h"

enum { LINE_WORDS = 16 };

static fm_status describe_bandwidth(const fm_case *c, fm_problem *problem) {
  const int64_t bytes = fm_case_count(c, "bytes"), each = (int64_t)FMK_ROW_BYTES * FMK_SUM_ROWS,
                least = INT64_C(1) << (fm_case_is(c, "backend", "cuda") ? 32 : 28);
  FM_REQUIRE(bytes > 0 && bytes % FMK_ROW_BYTES == 0 && bytes <= INT64_C(1) << 40,
             "bytes is a multiple of %d, up to 1Ti", FMK_ROW_BYTES);
  const int64_t sums = ((bytes > least ? bytes : least) - 1) / each + 1;
  fm_problem_add(problem, "a", FM_ROLE_IN, FM_U32, 1, (int64_t[]){bytes / 4});
  fm_problem_add(problem, "sums", FM_ROLE_OUT, FM_U32, 1, &sums);
  problem->useful_bytes = (double)(sums * each);
  problem->rereads = true;
  return FM_OK;
}

static fm_status run_bandwidth(fm_run *run) {
  const fm_view a = run->array[0], sums = run->array[1];
  const int64_t rows = *a.extent * 4 / FMK_ROW_BYTES;
  if (fmk_on_gpu(run))
    return FMK_PROBE(
        fmk_read_cuda(sums.data, *sums.extent, a.data, rows, fm_context_stream(run->ctx)));
  fmk_read_host(sums.data, *sums.extent, a.data, rows);
  return FM_OK;
}

static fm_status describe_latency(const fm_case *c, fm_problem *problem) {
  const int64_t bytes = fm_case_count(c, "bytes"), hops = fm_case_count(c, "hops");
  FM_REQUIRE(bytes >= INT64_C(8) * LINE_WORDS && !(bytes & (bytes - 1)) && hops > 0,
             "bytes is a power of two from 128, and hops is at least 1");
  fm_problem_add(problem, "next", FM_ROLE_IN, FM_U64, 1, (int64_t[]){bytes / 8})->input =
      FM_INPUT_PERMUTATION;
  fm_problem_add(problem, "end", FM_ROLE_OUT, FM_U64, 1, (int64_t[]){2});
  problem->trips = (double)hops;
  problem->useful_bytes = 8 * problem->trips;
  return FM_OK;
}

/* One cycle through the first words of all lines. A linear congruence modulo a power of two has the
 * full period if its term is odd and its factor is 1 modulo 4. */
static void link_lines(const fm_case *c, int array, uint64_t seed, void *data) {
  (void)array;
  const uint64_t words = (uint64_t)fm_case_count(c, "bytes") / 8;
#pragma omp parallel for if (words > 1 << 16)
  for (uint64_t i = 0; i < words; i++)
    ((uint64_t *)data)[i] =
        i % LINE_WORDS ? i : (i * UINT64_C(0x9e3779b5) + (2 * seed + 1) * LINE_WORDS) & (words - 1);
}

static fm_status run_latency(fm_run *run) {
  const int64_t hops = (int64_t)run->problem->trips;
  if (fmk_on_gpu(run))
    return FMK_PROBE(
        fmk_chase_cuda(run->array[1].data, run->array[0].data, hops, fm_context_stream(run->ctx)));
  fmk_chase(run->array[1].data, run->array[0].data, hops);
  return FM_OK;
}

static fm_status describe_relay(const fm_case *c, fm_problem *problem) {
  const int64_t piece = fm_case_count(c, "piece"), bytes = fm_case_count(c, "bytes"),
                laps = fm_case_count(c, "laps");
  FM_REQUIRE(piece > 0 && piece % 8 == 0 && bytes / piece >= 2 && laps >= 1 && laps <= 1 << 20 &&
                 bytes / piece <= 1 << 20,
             "piece is a multiple of 8, bytes holds 2 to 2^20 of them, and laps is 1 to 2^20");
  const int64_t pieces = bytes / piece;
  fm_problem_add(problem, "a", FM_ROLE_IN, FM_U64, 1, (int64_t[]){piece / 8});
  fm_problem_add(problem, "c", FM_ROLE_OUT, FM_U64, 1, (int64_t[]){piece / 8});
  problem->extra_bytes = (double)bytes;
  problem->useful_bytes = 2 * (double)piece * (double)(pieces * laps + 1);
  problem->rereads = true;
  return FM_OK;
}

static fm_status set_up_relay(fm_run *run) {
  const int64_t piece = fm_case_count(run->c, "piece");
  return fm_buffer_create(run->ctx, FM_U64, 2,
                          (int64_t[]){fm_case_count(run->c, "bytes") / piece, piece / 8}, NULL,
                          run->state);
}

static void tear_down_relay(fm_run *run) {
  fm_buffer_destroy(*(fm_buffer **)run->state);
}

static fm_status run_relay(fm_run *run) {
  const fm_view ring = fm_buffer_view(*(fm_buffer **)run->state);
  fm_view from = run->array[0], to;
  for (int64_t k = 0, copies = *ring.extent * fm_case_count(run->c, "laps"); k < copies;
       k++, from = to) {
    FM_TRY(fm_view_index(ring, 0, k % *ring.extent, &to));
    FM_TRY(fm_copy(run->ctx, to, from));
  }
  return fm_copy(run->ctx, run->array[1], from);
}

const fm_kernel fmk_machine_bandwidth = {
    FMK_MACHINE_KERNEL,
    .name = "machine.bandwidth",
    .summary = "reads an array over and over",
    .axes = (const fm_axis[]){FMK_COUNT_AXIS("bytes", "1Gi", "4Ki,1204Ki"), {0}},
    .describe = describe_bandwidth,
    .run = run_bandwidth};

const fm_kernel fmk_machine_latency = {
    FMK_MACHINE_KERNEL,
    .name = "machine.latency",
    .summary = "one thread follows pointers through an array",
    .axes = (const fm_axis[]){FMK_COUNT_AXIS("bytes", "1Gi", "128,1Mi"),
                              FMK_COUNT_AXIS("hops", "64Ki", "1,9001"),
                              {0}},
    .describe = describe_latency,
    .refine = link_lines,
    .run = run_latency};

const fm_kernel fmk_machine_relay = {
    FMK_MACHINE_KERNEL,
    .name = "machine.relay",
    .summary = "copies an array around a ring of buffers",
    .axes = (const fm_axis[]){FMK_COUNT_AXIS("bytes", "2Gi", "200000"),
                              FMK_COUNT_AXIS("piece", "256Mi", "4104,100000"),
                              FMK_COUNT_AXIS("laps", "1", "1,3"),
                              {0}},
    .state_bytes = sizeof(fm_buffer *),
    .describe = describe_relay,
    .setup = set_up_relay,
    .teardown = tear_down_relay,
    .run = run_relay};
