/* A caller's own graphs. This group runs only on a GPU, and on several ranks needs NCCL. */
#include "lib/stepping_scene.h"

#ifdef FM_KERNELS_HAVE_CUDA

#include "lib/cell_kernels.h"
#include "lib/declared_kernels.h"
#include "lib/marked_fields.h"
#include "lib/rows.h"

#include "core/context.h"
#include "grid/geometry.h"

#include <cuda_runtime_api.h>

#define UNCAPTURABLE(call, words) FAILS(call, FM_ERROR_UNSUPPORTED, words)

static fmi_backend strict;
static const fmi_backend *real;
static cudaGraphExec_t graph;

static void *refuse_to_allocate(fm_context *on, fm_space space, size_t bytes) {
  (void)on, (void)space;
  fail_msg("%zu bytes were allocated in a capture", bytes);
  return NULL;
}

static void refuse_to_release(fm_context *on, fm_space space, void *data) {
  (void)on, (void)space;
  fail_msg("%p was freed in a capture", data);
}

/* CUDA itself fails a capture in which the host waits, but would take memory from a pool. */
static void begin_capture(void) {
  strict = *(real = ctx->ops);
  strict.allocate = refuse_to_allocate;
  strict.release = refuse_to_release;
  ctx->ops = &strict;
  assert_int_equal(cudaStreamBeginCapture(fm_context_stream(ctx), cudaStreamCaptureModeGlobal),
                   cudaSuccess);
}

static void end_capture(void) {
  cudaGraph_t captured;
  ctx->ops = real;
  assert_int_equal(cudaStreamEndCapture(fm_context_stream(ctx), &captured), cudaSuccess);
  assert_int_equal(cudaGraphInstantiate(&graph, captured, 0), cudaSuccess);
  assert_int_equal(cudaGraphDestroy(captured), cudaSuccess);
}

static void replay(void) {
  assert_int_equal(cudaGraphLaunch(graph, fm_context_stream(ctx)), cudaSuccess);
}

static void destroy_graph(void) {
  assert_int_equal(cudaGraphExecDestroy(graph), cudaSuccess);
}

/* Pushes all tables of bricks out of the grid's own list, and spoils the memory that is freed. */
static void launch_in_other_ways(fm_grid *model_grid) {
  fm_grid *grid;
  OK(fm_grid_create_like(model_grid, &(fm_entry){.name = "u", .type = FM_F64}, 1, NULL, &grid));
  for (int64_t k = 1; k <= 2 * (int64_t)FMI_KEPT_CUTS; k++) {
    const fm_box box = {{-k, 0, 0}, {1000, 1000, 1000}};
    const fm_cell_options options = {sizeof options, .box = &box};
    OK(fm_grid_launch(&add_to_cell, &grid, 1, &options, &(int){1}, sizeof(int)));
    OK(fm_fill_bytes(ctx, new_array(FM_U8, SHAPE(FM_ALIGNMENT)), UINT8_MAX));
  }
  fm_grid_destroy(grid);
}

TEST(captured_steps_replay_from_either_order_of_the_entries) {
  const fm_transport transport = transport_for_graphs();
  for (int round = 0; round < 6; round++) {
    const fm_plan_options options = {sizeof options, .fuse = round / 2, .transport = transport};
    choose_domain(3 - round % 3, false);
    if (round > 1) replace_faces(FM_BOUNDARY_MIRROR, FM_BOUNDARY_CONSTANT);
    if (round > 1) replace_faces(FM_BOUNDARY_KEPT, FM_BOUNDARY_PRESET);
    grid_plan layout = choose_grid(3);
    layout.cut.patches_per_rank = 1 + round % 4;
    fm_grid *grid[2];
    fm_binding slots[3];
    fm_plan *plan;
    set_dense_scene(layout, grid, slots);
    OK(fm_plan_create(ctx, model_kernel(&m), slots, 3, &options, &plan));
    bool is_swapped = false;
    OK(fm_plan_step(plan, round % 2, &m.salt, sizeof m.salt, &is_swapped));
    model_step(&m, round % 2);
    const int steps = round == 2 ? 4 : 5;
    begin_capture();
    OK(fm_plan_step(plan, steps, &m.salt, sizeof m.salt, &is_swapped));
    end_capture();
    assert_int_equal(is_swapped, round % 2);
    launch_in_other_ways(*grid);
    for (int replays = 0; replays < 3; replays++) {
      replay();
      model_step(&m, steps);
      expect_reductions(plan);
      expect_entry(grid[is_swapped], STATE);
    }
    destroy_graph();
    fm_plan_destroy(plan);
    clear_dense_scene(grid);
  }
}

TEST(captured_steps_replay_on_a_sparse_grid_until_it_changes) {
  const fm_plan_options options = {sizeof options, .transport = transport_for_graphs()};
  choose_domain(3, true);
  const grid_plan layout = choose_grid(1);
  fm_sparse *grid[2];
  fm_binding slots[3];
  fm_plan *plan;
  set_sparse_scene(layout, 4, grid, slots);
  fm_grid *dense = new_grid(layout, m.ndim, m.shape);
  OK(fm_plan_create(ctx, &churn_star, slots, 3, &options, &plan));
  OK(fm_plan_step(plan, 0, &m.salt, sizeof m.salt, NULL));
  begin_capture();
  OK(fm_plan_step(plan, 3, &m.salt, sizeof m.salt, NULL));
  end_capture();
  for (int replays = 0; replays < 2; replays++) replay();
  model_step(&m, 6);
  expect_reductions(plan);
  expect_sparse(grid[0], dense);
  destroy_graph();
  for (int k = 0; k < 2; k++) remove_corner(grid[k]);
  begin_capture();
  UNCAPTURABLE(fm_plan_step(plan, 3, &m.salt, sizeof m.salt, NULL), "take 0 steps before");
  end_capture();
  destroy_graph();
  fm_plan_destroy(plan);
  fm_grid_destroy(dense);
  clear_sparse_scene(grid);
}

enum { PARTICLES = 70001 };

/* Its total goes to `total`. Each rank's scale is its own, and no sum is exact. */
static fm_plan *new_drift(fm_transport transport, fm_view total) {
  const fm_plan_options options = {sizeof options, .comm = comm, .transport = transport};
  const fm_view scale = new_array(FM_F64, SHAPE(1));
  OK(fm_fill(ctx, scale, &(double){1.0 / (3 + 4 * fm_comm_rank(comm))}));
  const fm_binding slots[] = {[POSITION] = {.view = new_array(FM_F64, SHAPE(PARTICLES, 3))},
                              [VELOCITY] = {.view = new_array(FM_F64, SHAPE(PARTICLES, 3))},
                              [MARK] = {.view = new_array(FM_I16, SHAPE(PARTICLES))},
                              [SCALE] = {.view = scale},
                              [TOTAL] = {.view = total}};
  fm_plan *plan;
  OK(fm_plan_create(ctx, &drift, slots, TOTAL + 1, &options, &plan));
  return plan;
}

TEST(a_captured_launch_reduces_to_the_bits_that_the_host_gives) {
  const fm_transport transport = transport_for_graphs();
  const fm_view total = new_array(FM_F64, SHAPE(1));
  double expected, unreachable;
  fm_plan *plan = new_drift(transport, total);
  fm_plan *on_host = new_drift(FM_TRANSPORT_STAGED, host_view(&expected, FM_F64, SHAPE(1)));
  fm_plan *to_host = new_drift(transport, host_view(&unreachable, FM_F64, SHAPE(1)));
  if (comm) OK(fm_plan_step(plan, 0, NULL, 0, NULL));
  begin_capture();
  OK(fm_plan_launch(plan, NULL, 0));
  end_capture();
  for (int replays = 0; replays < 3; replays++) {
    fm_scalar least, least_expected;
    replay();
    OK(fm_plan_fetch(plan, LEAST, &least));
    OK(fm_plan_launch(on_host, NULL, 0));
    OK(fm_plan_fetch(on_host, LEAST, &least_expected));
    OK(fm_plan_launch(to_host, NULL, 0));
    assert_true(expected > 0 && *values_of(total) == expected && unreachable == expected);
    assert_int_equal(least.u, least_expected.u);
  }
  destroy_graph();
  begin_capture();
  UNCAPTURABLE(fm_plan_launch(on_host, NULL, 0), comm ? "the host combines" : "cannot reach");
  UNCAPTURABLE(fm_plan_launch(to_host, NULL, 0), "cannot reach");
  end_capture();
  destroy_graph();
  fm_plan_destroy(plan);
  fm_plan_destroy(on_host);
  fm_plan_destroy(to_host);
}

TEST(captured_exchanges_overlap_with_a_launch_and_carry_new_values_in_each_replay) {
  const fm_exchange_options options = {sizeof options, .transport = transport_for_graphs()};
  fm_grid *grid = new_grid(plan_of(2, true, 3), SHAPE(12, 9, 20)), *beside;
  fm_grid *other = new_grid(plan_of(0, true, 2), SHAPE(12, 9, 20));
  fm_exchange *get, *remap;
  OK(fm_grid_create_like(grid, plan_of(2, true, 3).entries, 1, NULL, &beside));
  OK(fm_grid_plan_get(grid, &options, &get));
  OK(fm_grid_plan_remap(other, grid, &options, &remap));
  begin_capture();
  UNCAPTURABLE(fm_grid_launch(&add_to_cell, &beside, 1, NULL, &(int){1}, sizeof(int)),
               "launch once before the capture");
  end_capture();
  destroy_graph();
  OK(fm_grid_launch(&add_to_cell, &beside, 1, NULL, &(int){0}, sizeof(int)));
  begin_capture();
  OK(fm_exchange_begin(get));
  OK(fm_exchange_begin(remap));
  OK(fm_grid_launch(&add_to_cell, &beside, 1, NULL, &(int){1}, sizeof(int)));
  OK(fm_exchange_end(remap));
  OK(fm_exchange_end(get));
  end_capture();
  launch_in_other_ways(grid);
  for (int replays = 1; replays <= 3; replays++) {
    added_to_all = replays;
    write_cells(grid, 0, own_number);
    replay();
    expect_cells(grid, 0, number_of);
    expect_cells(other, 0, number_of);
    assert_true(total_of(beside, 0, NULL, FM_OP_SUM) == replays * 12 * 9 * 20);
  }
  destroy_graph();
  fm_exchange_destroy(get);
  fm_exchange_destroy(remap);
  fm_grid_destroy(beside);
  fm_grid_destroy(other);
  fm_grid_destroy(grid);
}

/* Each rank has two rows, and wants the first of the next rank. */
TEST(a_transfer_to_the_host_sees_the_latest_replay_of_a_pull) {
  const fm_ghost_plan_options options = {sizeof options, comm, .copies_own = true,
                                         .transport = transport_for_graphs()};
  const int first = 2 * fm_comm_rank(comm), wanted = (first + 2) % (2 * fm_comm_size(comm));
  fm_rows *own = new_table(stored_as(FM_STORAGE_CSR, 0), 2, LIST(3, 1)), *ghosts;
  fm_ghost_plan *plan;
  fm_exchange *pull;
  OK(fm_ghost_plan_create(ctx, 2, LIST(wanted), 1, &options, &plan));
  OK(fm_rows_create(ctx, FM_F64, NULL, &ghosts));
  OK(fm_rows_plan_pull(plan, own, ghosts, &pull));
  begin_capture();
  OK(fm_exchange_run(pull));
  end_capture();
  for (int shift = 1; shift <= 3; shift++) {
    label(own, first + shift);
    replay();
    assert_true(FM_ROW_IN(double, read_on_host(ghosts), 0, 2) == 10 * (wanted + shift) + 3);
  }
  destroy_graph();
  fm_exchange_destroy(pull);
  fm_ghost_plan_destroy(plan);
  fm_rows_destroy(ghosts);
  fm_rows_destroy(own);
}

TEST(what_a_graph_cannot_hold_is_refused_and_harms_neither_capture_nor_context) {
  const fm_plan_options options = {sizeof options, .transport = FM_TRANSPORT_STAGED};
  const fm_exchange_options staged = {sizeof staged, .transport = FM_TRANSPORT_STAGED};
  fm_grid *grid[2];
  fm_binding slots[3];
  fm_plan *fresh, *planned, *late;
  fm_exchange *get, *late_get;
  choose_domain(3, false);
  set_dense_scene(choose_grid(1), grid, slots);
  OK(fm_plan_create(ctx, &churn_star, slots, 3, &options, &fresh));
  OK(fm_plan_create(ctx, &churn_star, slots, 3, &options, &planned));
  OK(fm_plan_step(planned, 1, &m.salt, sizeof m.salt, NULL));
  OK(fm_grid_plan_get(*grid, &staged, &get));
  begin_capture();
  UNCAPTURABLE(fm_plan_step(fresh, 2, &m.salt, sizeof m.salt, NULL), "take 0 steps before");
  UNCAPTURABLE(fm_step(ctx, &churn_star, slots, 3, NULL, 2, &m.salt, sizeof m.salt), "keep a plan");
  UNCAPTURABLE(fm_plan_create(ctx, &churn_star, slots, 3, NULL, &late), "before the capture");
  UNCAPTURABLE(fm_grid_plan_get(*grid, NULL, &late_get), "plan before the capture");
  UNCAPTURABLE(fm_plan_fetch(planned, SUM, &(fm_scalar){0}), "a fetch waits");
  UNCAPTURABLE(fm_context_sync(ctx), "waits for the device");
  if (fm_comm_size(comm) > 1) {
    UNCAPTURABLE(fm_exchange_begin(get), "the host passes the messages");
    UNCAPTURABLE(fm_plan_step(planned, 2, &m.salt, sizeof m.salt, NULL), "the host passes");
  }
  fm_context_profile(ctx, &(fm_phase_times){0});
  UNCAPTURABLE(fm_exchange_begin(get), "being captured");
  fm_context_profile(ctx, NULL);
  end_capture();
  replay();
  destroy_graph();
  OK(fm_plan_step(fresh, 2, &m.salt, sizeof m.salt, NULL));
  model_step(&m, 3);
  expect_entry(*grid, STATE);
  fm_exchange_destroy(get);
  fm_plan_destroy(fresh);
  fm_plan_destroy(planned);
  clear_dense_scene(grid);
}

TEST(a_captured_gather_of_a_field_takes_no_work_space) {
  enum { COUNT = 10000 };
  const fm_entry entry = {.name = "x", .type = FM_F32, .rows = 3};
  fm_field *dst = new_field(&entry, 1, IN_LAYOUT(FM_LAYOUT_SOA), COUNT);
  fm_field *src = new_field(&entry, 1, IN_LAYOUT(FM_LAYOUT_SOA), COUNT);
  const fm_view index = new_list(LIST_PACKED, FM_I32, COUNT);
  int64_t count;
  go_through_records(ctx);
  begin_capture();
  OK(fm_field_gather(dst, src, index));
  UNCAPTURABLE(fm_field_sort(src, index, NULL), "fm_field_sort");
  UNCAPTURABLE(fm_field_compact(src, index), "fm_field_compact");
  UNCAPTURABLE(fm_nonzero(ctx, NULL, index, &count), "fm_nonzero");
  end_capture();
  const int64_t *origin = new_permutation(COUNT, COUNT);
  write_list(index, FM_I64, origin);
  mark_field(src, 0);
  replay();
  assert_elements(dst, copy_entries(src), origin);
  destroy_graph();
  fm_field_destroy(dst);
  fm_field_destroy(src);
}

GROUP(capture, CASE(a_captured_gather_of_a_field_takes_no_work_space),
      CASE(captured_steps_replay_from_either_order_of_the_entries),
      CASE(captured_steps_replay_on_a_sparse_grid_until_it_changes),
      CASE(a_captured_launch_reduces_to_the_bits_that_the_host_gives),
      CASE(captured_exchanges_overlap_with_a_launch_and_carry_new_values_in_each_replay),
      CASE(a_transfer_to_the_host_sees_the_latest_replay_of_a_pull),
      CASE(what_a_graph_cannot_hold_is_refused_and_harms_neither_capture_nor_context))

#else

/* The runner skips this group in a build without CUDA, so reaching it is a failure. */
int test_capture(void) {
  return 1;
}

#endif
