/* Peak arithmetic, and the cost of a launch. */
#include "machine/probes.h"

#include <omp.h>

static fm_status describe_flops(const fm_case *c, fm_problem *problem) {
  const fm_type type = fm_case_type(c, "type");
  const int64_t rounds = fm_case_count(c, "rounds"),
                copies = fm_case_is(c, "backend", "cuda") ? 8192 : 256;
  FM_REQUIRE((type == FM_F32 || type == FM_F64) && rounds <= 1 << 20,
             "it takes f32 or f64, and up to 2^20 rounds");
  fm_array *start = fm_problem_add(problem, "x", FM_ROLE_IN, type, 1, (int64_t[]){FMK_CHAINS});
  start->input = FM_INPUT_RANGE;
  problem->useful_bytes = fm_array_bytes(start);
  problem->useful_bytes += fm_array_bytes(
      fm_problem_add(problem, "y", FM_ROLE_OUT, type, 2, (int64_t[]){copies, FMK_CHAINS}));
  problem->flops = 2.0 * FMK_CHAINS * (double)(copies * rounds);
  return FM_OK;
}

/* Every round changes every value, and none overflows. */
static fm_status run_flops(fm_run *run) {
  const fm_view out = run->array[1];
  const fmk_chains job = {
      out.type,    out.data, run->array[0].data, *out.extent, fm_case_count(run->c, "rounds"),
      1 + 0x1p-18, 0x1p-10};
  if (fmk_on_gpu(run)) return FMK_PROBE(fmk_chains_cuda(&job, fm_context_stream(run->ctx)));
  fmk_chains_host(&job);
  return FM_OK;
}

static fm_status describe_launch(const fm_case *c, fm_problem *problem) {
  problem->trips = (double)fm_case_count(c, "launches");
  FM_REQUIRE(problem->trips >= 1, "launches is at least 1");
  fm_problem_add(problem, "count", FM_ROLE_IN_PLACE, FM_U32, 1, (int64_t[]){1});
  problem->host_paced = true;
  return FM_OK;
}

static fm_status run_launch(fm_run *run) {
  uint32_t *counter = run->array->data;
  const bool waits = fm_case_is(run->c, "wait", "each"), on_gpu = fmk_on_gpu(run);
  for (int64_t left = (int64_t)run->problem->trips; left > 0; left--) {
    if (on_gpu) {
      FM_TRY(FMK_PROBE(fmk_count_cuda(counter, fm_context_stream(run->ctx))));
      if (waits) FM_TRY(fm_context_sync(run->ctx));
    } else {
#pragma omp parallel
      if (omp_get_thread_num() == 0) ++*counter;
    }
  }
  return FM_OK;
}

const fm_kernel fmk_machine_flops = {
    FMK_MACHINE_KERNEL,
    .name = "machine.flops",
    .summary = "chains of fused multiply-adds",
    .axes =
        (const fm_axis[]){
            {.name = "type", .kind = FM_AXIS_TYPE, .default_value = "f32", .awkward = "f32,f64"},
            FMK_COUNT_AXIS("rounds", "8Ki", "67"),
            {0}},
    .describe = describe_flops,
    .run = run_flops};

const fm_kernel fmk_machine_launch = {
    FMK_MACHINE_KERNEL,
    .name = "machine.launch",
    .summary = "launches that do next to nothing",
    .axes = (const fm_axis[]){FMK_COUNT_AXIS("launches", "200", "1,7"),
                              {.name = "wait", .default_value = "end", .choices = "end,each"},
                              {0}},
    .describe = describe_launch,
    .run = run_launch};
