/* The links of a GPU: to its host, and to the other GPUs there. */
#include "machine/probes.h"

#include <stdio.h>

enum { ROUND_TRIPS = 7 };

static fm_status describe_link(const fm_case *c, fm_problem *problem) {
  FM_REQUIRE(fm_case_is(c, "backend", "cuda"), "it needs a GPU");
  const int64_t bytes = fm_case_count(c, "bytes");
  const fm_space host = fm_case_is(c, "memory", "pinned") ? FM_SPACE_PINNED : FM_SPACE_HOST;
  for (fm_role role = FM_ROLE_IN; role <= FM_ROLE_OUT; role++)
    for (int down = 0; down < 2; down++)
      if (!fm_case_is(c, "direction", down ? "upload" : "download"))
        fm_problem_add(problem, down ? "down" : "up", role, FM_U8, 1, &bytes)->space =
            down == (role == FM_ROLE_OUT) ? host : FM_SPACE_DEVICE;
  problem->useful_bytes = (double)bytes * problem->array_count / 2;
  problem->host_paced = true;
  return FM_OK;
}

/* The state is a second context, whose stream runs beside the case's. */
static fm_status set_up_link(fm_run *run) {
  fm_context_options options = {
      .size = sizeof options, .backend = FM_BACKEND_CUDA, .device = fm_context_device(run->ctx)};
  return fm_context_create(&options, run->state);
}

static fm_status carry(fm_context *ctx, const fm_run *run, int way) {
  const fm_view src = run->array[way], dst = run->array[run->problem->array_count / 2 + way];
  FM_TRY(fm_copy_bytes(ctx, dst.data, src.data, *src.extent));
  return fm_context_sync(ctx);
}

/* A copy of pageable memory blocks, so each way needs a thread of its own. */
static fm_status run_link(fm_run *run) {
  if (run->problem->array_count == 2) return carry(run->ctx, run, 0);
  fm_status status[2];
  char message[2][256];
  FM_TRY(fm_context_sync(run->ctx));
#pragma omp parallel for num_threads(2)
  for (int way = 0; way < 2; way++) {
    status[way] = carry(way ? *(fm_context **)run->state : run->ctx, run, way);
    snprintf(message[way], sizeof *message, "%s", fm_error_message());
  }
  const int way = status[0] == FM_OK;
  return status[way] == FM_OK ? FM_OK : FM_FAIL(status[way], "%s", message[way]);
}

static void tear_down_link(fm_run *run) {
  fm_context_destroy(*(fm_context **)run->state);
}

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

const fm_kernel fmk_machine_link = {
    FMK_MACHINE_KERNEL,
    .name = "machine.link",
    .summary = "copies between the host and the GPU",
    .axes =
        (const fm_axis[]){
            FMK_COUNT_AXIS("bytes", "128Mi", "1,100003"),
            {.name = "direction", .default_value = "upload", .choices = "upload,download,both"},
            {.name = "memory", .default_value = "pinned", .choices = "pinned,pageable"},
            {0}},
    .state_bytes = sizeof(fm_context *),
    .describe = describe_link,
    .setup = set_up_link,
    .teardown = tear_down_link,
    .run = run_link};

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
