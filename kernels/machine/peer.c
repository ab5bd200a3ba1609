/* The links between a GPU and the others of its host. */
#include "machine/probes.h"

enum { ROUND_TRIPS = 7 };

static fm_status describe_peer(const fm_case *c, fm_problem *problem) {
  const int64_t bytes = fm_case_count(c, "bytes"), peer = fm_case_count(c, "peer");
  int devices = 0;
  FM_REQUIRE(fm_case_is(c, "backend", "cuda") && bytes > 0, "it needs a GPU, and some bytes");
  FM_REQUIRE(peer == 0 || (fm_device_count(&devices) == FM_OK && peer < devices),
             "peer must be below the %d visible GPUs", devices);
  fm_problem_add(problem, "a", FM_ROLE_IN, FM_U8, 1, &bytes);
  fm_problem_add(problem, "c", FM_ROLE_OUT, FM_U8, 1, &bytes);
  problem->useful_bytes = 2 * ROUND_TRIPS * (double)bytes;
  problem->rereads = true;
  return FM_OK;
}

/* Memory from a pool is closed to other GPUs, so the trips run between buffers of their own: two on
 * this GPU, and one on the other. */
typedef struct peer_state {
  int own, other;
  void *buffer[3];
} peer_state;

static fm_status set_up_peer(fm_run *run) {
  peer_state *s = run->state;
  int devices;
  FM_TRY(fm_device_count(&devices));
  s->own = fm_context_device(run->ctx);
  s->other = (s->own + (int)fm_case_count(run->c, "peer")) % devices;
  for (int k = 0; k < 3; k++)
    FM_TRY(FMK_ON_CUDA(fmk_vendor_peer_alloc(s->own, k < 2 ? s->own : s->other, *run->array->extent,
                                             &s->buffer[k])));
  return FM_OK;
}

static fm_status run_peer(fm_run *run) {
  const peer_state *s = run->state;
  const int64_t bytes = *run->array->extent;
  FM_TRY(fm_copy_bytes(run->ctx, s->buffer[0], run->array[0].data, bytes));
  for (int trip = 0; trip < ROUND_TRIPS; trip++) {
    FM_TRY(FMK_ON_CUDA(fmk_vendor_peer_copy(run->ctx, s->buffer[2], s->other, s->buffer[trip % 2],
                                            s->own, bytes)));
    FM_TRY(FMK_ON_CUDA(fmk_vendor_peer_copy(run->ctx, s->buffer[1 - trip % 2], s->own, s->buffer[2],
                                            s->other, bytes)));
  }
  return fm_copy_bytes(run->ctx, run->array[1].data, s->buffer[ROUND_TRIPS % 2], bytes);
}

static void tear_down_peer(fm_run *run) {
  const peer_state *s = run->state;
  for (int k = 0; k < 3; k++)
    (void)FMK_ON_CUDA(fmk_vendor_peer_free(s->own, k < 2 ? s->own : s->other, s->buffer[k]));
}

const fm_kernel fmk_machine_peer = {
    FMK_MACHINE_KERNEL,
    .name = "machine.peer",
    .summary = "copies to another GPU and back",
    .axes =
        (const fm_axis[]){
            FMK_COUNT_AXIS("bytes", "128Mi", "1,100003"),
            {.name = "peer", .kind = FM_AXIS_OTHER, .default_value = "1", .awkward = "0"},
            {0}},
    .examples = "bytes=100003 peer=all",
    .state_bytes = sizeof(peer_state),
    .describe = describe_peer,
    .setup = set_up_peer,
    .teardown = tear_down_peer,
    .run = run_peer};
