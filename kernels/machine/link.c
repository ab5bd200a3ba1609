/* The link between a GPU and its host, from any of the host's NUMA nodes. */
#include "machine/binding.h"
#include "machine/numa.h"
#include "machine/probes.h"

#include <stdio.h>

enum { MOST_ARRAYS = 4 };

typedef struct link_state {
  fm_context *beside; /* its stream runs beside the case's */

  /* For a case that is bound to a node. The memory is by array, for those on the host. */
  fmk_bound memory[MOST_ARRAYS];
  const cpu_set_t *cores; /* for the threads that copy pageable memory */
} link_state;

/* Read once, since `numa=all` describes thousands of cases. */
static const fmk_numa *host_nodes(void) {
  static fmk_numa numa;
  static bool is_read;
  if (!is_read) fmk_numa_read(fmk_sysfs(), &numa);
  is_read = true;
  return &numa;
}

/* On a host with one node there is nothing to bind. */
static bool is_bound(const fm_case *c) {
  return !fm_case_is(c, "numa", "any") && host_nodes()->count > 1;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  FM_REQUIRE(fm_case_is(c, "backend", "cuda"), "it needs a GPU");
  const int64_t bytes = fm_case_count(c, "bytes"), offset = fm_case_count(c, "numa");
  const int nodes = host_nodes()->count > 0 ? host_nodes()->count : 1;
  FM_REQUIRE(offset < nodes, "numa must be below the %d NUMA node(s) with CPUs and memory", nodes);
  const fm_space host = fm_case_is(c, "memory", "pinned") ? FM_SPACE_PINNED : FM_SPACE_HOST;
  for (fm_role role = FM_ROLE_IN; role <= FM_ROLE_OUT; role++)
    for (int down = 0; down < 2; down++) {
      if (fm_case_is(c, "direction", down ? "upload" : "download")) continue;
      const bool is_on_host = down == (role == FM_ROLE_OUT);
      fm_array *array = fm_problem_add(problem, down ? "down" : "up", role, FM_U8, 1, &bytes);
      array->space = is_on_host ? host : FM_SPACE_DEVICE;
      if (is_on_host && is_bound(c)) array->flags = FM_ARRAY_PLACED;
    }
  problem->useful_bytes = (double)bytes * problem->array_count / 2;
  problem->host_paced = true;
  return FM_OK;
}

/* The place among the host's nodes of the one that the case names. */
static fm_status find_node(const fm_run *run, int *place) {
  const fmk_numa *numa = host_nodes();
  char bus[FMK_BUS_BYTES] = "";
  FM_TRY(FMK_ON_CUDA(fmk_vendor_bus_id(fm_context_device(run->ctx), bus, sizeof bus)));
  const int of_gpu = fmk_numa_place(numa, fmk_numa_node_of_bus(fmk_sysfs(), numa, bus));
  *place = ((of_gpu < 0 ? 0 : of_gpu) + (int)fm_case_count(run->c, "numa")) % numa->count;
  return FM_OK;
}

static fm_status bind_to_node(fm_run *run) {
  link_state *s = run->state;
  int place = 0;
  FM_TRY(find_node(run, &place));
  if (fm_case_is(run->c, "memory", "pageable")) s->cores = &host_nodes()->cores[place];
  for (int k = 0; k < run->problem->array_count; k++) {
    const fm_array *array = &run->problem->array[k];
    if (array->flags & FM_ARRAY_PLACED)
      FM_TRY(fmk_bound_alloc(run->ctx, array->space, *array->shape, host_nodes()->number[place],
                             &s->memory[k]));
  }
  return FM_OK;
}

static fm_status set_up(fm_run *run) {
  link_state *s = run->state;
  fm_context_options options = {
      .size = sizeof options, .backend = FM_BACKEND_CUDA, .device = fm_context_device(run->ctx)};
  FM_TRY(fm_context_create(&options, &s->beside));
  return is_bound(run->c) ? bind_to_node(run) : FM_OK;
}

static void tear_down(fm_run *run) {
  link_state *s = run->state;
  fm_context_destroy(s->beside);
  for (int k = 0; k < MOST_ARRAYS; k++) fmk_bound_free(run->ctx, &s->memory[k]);
}

static void *data_of(const fm_run *run, int array) {
  void *bound = ((const link_state *)run->state)->memory[array].data;
  return bound ? bound : run->array[array].data;
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  placement->base = data_of(run, array);
}

static fm_status carry(fm_context *ctx, const fm_run *run, int way) {
  const link_state *s = run->state;
  const int ways = run->problem->array_count / 2;
  cpu_set_t before;
  const bool has_moved = s->cores && fmk_thread_bind(s->cores, &before);
  fm_status status =
      fm_copy_bytes(ctx, data_of(run, ways + way), data_of(run, way), *run->problem->array->shape);
  if (status == FM_OK) status = fm_context_sync(ctx);
  if (has_moved) fmk_thread_release(&before);
  return status;
}

/* A copy of pageable memory blocks, so each way needs a thread of its own. */
static fm_status run_link(fm_run *run) {
  if (run->problem->array_count == 2) return carry(run->ctx, run, 0);
  const link_state *s = run->state;
  fm_status status[2];
  char message[2][256];
  FM_TRY(fm_context_sync(run->ctx));
#pragma omp parallel for num_threads(2)
  for (int way = 0; way < 2; way++) {
    status[way] = carry(way ? s->beside : run->ctx, run, way);
    snprintf(message[way], sizeof *message, "%s", fm_error_message());
  }
  const int way = status[0] == FM_OK;
  return status[way] == FM_OK ? FM_OK : FM_FAIL(status[way], "%s", message[way]);
}

/* A job may be kept from some nodes, so `verify` binds only when asked. */
const fm_kernel fmk_machine_link = {
    FMK_MACHINE_KERNEL,
    .name = "machine.link",
    .summary = "copies between the host and the GPU",
    .axes =
        (const fm_axis[]){
            FMK_COUNT_AXIS("bytes", "128Mi", "1,100003"),
            {.name = "direction", .default_value = "upload", .choices = "upload,download,both"},
            {.name = "memory", .default_value = "pinned", .choices = "pinned,pageable"},
            {.name = "numa",
             .kind = FM_AXIS_OTHER,
             .hidden_at_default = 1,
             .default_value = "any",
             .awkward = "any",
             .choices = "any,0"},
            {0}},
    .state_bytes = sizeof(link_state),
    .describe = describe,
    .setup = set_up,
    .teardown = tear_down,
    .place = place,
    .run = run_link};
