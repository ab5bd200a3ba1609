/* Time steps that replay graphs. This group runs only on a GPU, and on several ranks needs NCCL. */
#include "lib/declared_kernels.h"
#include "lib/stepping_scene.h"

#include "launch/steps.h"

/* The context's graphs, counted, and refused if a test wants that. */
static fmi_backend watched;
static fmi_graphs counted;
static const fmi_graphs *real;
static int recorded, alive, replayed;
static bool refuses;

static fm_status count_record(fm_context *on, fm_status (*queue)(void *), void *work,
                              void **graph) {
  FM_TRY(real->record(on, queue, work, graph));
  if (refuses) {
    real->destroy(on, *graph);
    *graph = NULL;
    fm_error_set("no room for a graph");
  }
  recorded++;
  alive += *graph != NULL;
  return FM_OK;
}
static fm_status count_launch(fm_context *on, void *graph) {
  return replayed++, real->launch(on, graph);
}
static void count_destroy(fm_context *on, void *graph) {
  alive--, real->destroy(on, graph);
}

/* Starts the counts, and gives options with which graphs can be replayed. */
static fm_plan_options watch_graphs(int fuse) {
  const fm_plan_options options = {sizeof options, .fuse = fuse,
                                   .transport = transport_for_graphs()};
  if (ctx->ops != &watched) real = ctx->ops->graphs;
  watched = *ctx->ops;
  counted = (fmi_graphs){real->is_capturing, count_record, count_launch, count_destroy};
  watched.graphs = &counted;
  ctx->ops = &watched;
  recorded = alive = replayed = 0;
  refuses = false;
  return options;
}

static void expect_summary(fm_plan *plan, const char *words) {
  const char *summary = fm_plan_summary(plan);
  if (!strstr(summary, words)) fail_msg("'%s' lacks '%s'", summary, words);
}

static fm_grid *grids[2];
static fm_binding slots[3];
static bool is_swapped;

static fm_plan *new_dense_plan(int ndim, fm_plan_options options) {
  choose_domain(ndim, false);
  if (options.fuse != 1) replace_faces(FM_BOUNDARY_MIRROR, FM_BOUNDARY_CONSTANT);
  if (options.fuse != 1) replace_faces(FM_BOUNDARY_KEPT, FM_BOUNDARY_PRESET);
  set_dense_scene(choose_grid(4), grids, slots);
  is_swapped = false;
  fm_plan *plan;
  OK(fm_plan_create(ctx, model_kernel(&m), slots, 3, &options, &plan));
  return plan;
}

static void end_dense_plan(fm_plan *plan) {
  fm_plan_destroy(plan);
  assert_int_equal(alive, 0);
  clear_dense_scene(grids);
}

static void step_and_check(fm_plan *plan, int steps, int calls) {
  for (int call = 0; call < calls; call++) {
    OK(fm_plan_step(plan, steps, &m.salt, sizeof m.salt, &is_swapped));
    model_step(&m, steps);
    expect_entry(grids[is_swapped], STATE);
    expect_reductions(plan);
  }
}

/* Nine steps a call end the timed turns, and meet both orders of the entries twice, in eight calls.
 */
TEST(steps_that_recur_are_replayed_until_the_arguments_change) {
  for (int round = 0; round < (comm ? 4 : 12); round++) {
    fm_plan_options options = watch_graphs(round % 4);
    options.forgoes_overlap = round == 1;
    fm_plan *plan = new_dense_plan(3 - round % 3, options);
    step_and_check(plan, 9, 8);
    expect_summary(plan, "a graph replays the passes");
    recorded = replayed = 0;
    step_and_check(plan, 9, 1);
    assert_true(recorded == 0 && replayed == 1);
    m.salt++;
    step_and_check(plan, 9, 1);
    expect_summary(plan, "no graph: the arguments or the addresses have changed");
    assert_int_equal(alive, 0);
    step_and_check(plan, 9, 2);
    expect_summary(plan, "a graph replays the passes");
    end_dense_plan(plan);
  }
}

TEST(neither_many_steps_nor_many_counts_take_more_graphs) {
  const fm_plan_options options = watch_graphs(1);
  fm_plan *plan = new_dense_plan(1, options);
  step_and_check(plan, 1, 2);
  expect_summary(plan, "no graph: the call has too few steps");
  const int many = comm ? 135 : 5001;
  OK(fm_step(ctx, model_kernel(&m), slots, 3, &options, many, &m.salt, sizeof m.salt));
  model_step(&m, many);
  expect_entry(grids[0], STATE);
  assert_true(recorded == 1 && replayed == many / 32 && alive == 0);
  for (int steps = 2; steps < 2 + FMI_KEPT_STRETCHES; steps++) step_and_check(plan, steps, 4);
  assert_true(recorded > 1 + FMI_KEPT_STRETCHES && alive <= FMI_KEPT_STRETCHES);
  end_dense_plan(plan);
}

TEST(what_befalls_one_ranks_graphs_befalls_all) {
  fm_plan *plan = new_dense_plan(2, watch_graphs(1));
  const bool is_last = fm_comm_rank(comm) == fm_comm_size(comm) - 1;
  step_and_check(plan, 4, 2);
  assert_int_equal(alive, 1);
  plan->stepper->replay.is_stale = is_last;
  step_and_check(plan, 4, 1);
  assert_int_equal(alive, 0);
  refuses = is_last;
  step_and_check(plan, 4, 3);
  expect_summary(plan, "no room for a graph");
  assert_true(recorded == 2 && alive == 0);
  end_dense_plan(plan);
}

TEST(steps_whose_messages_the_host_passes_say_so) {
  if (fm_comm_size(comm) == 1) skip();
  fm_plan_options options = watch_graphs(1);
  options.transport = FM_TRANSPORT_STAGED;
  fm_plan *plan = new_dense_plan(3, options);
  step_and_check(plan, 3, 3);
  expect_summary(plan, "no graph: the host passes the messages");
  assert_int_equal(recorded, 0);
  end_dense_plan(plan);
}

TEST(graphs_follow_a_sparse_grid_that_changes) {
  const fm_plan_options options = watch_graphs(0);
  choose_domain(3, true);
  const grid_plan layout = choose_grid(1);
  fm_sparse *sparse[2];
  set_sparse_scene(layout, 4, sparse, slots);
  fm_grid *dense = new_grid(layout, m.ndim, m.shape);
  fm_plan *plan;
  OK(fm_plan_create(ctx, &churn_star, slots, 3, &options, &plan));
  for (int call = 0; call < 6; call++) {
    if (call == 3) {
      assert_true(remove_corner(sparse[0]));
      remove_corner(sparse[1]);
    }
    OK(fm_plan_step(plan, 5, &m.salt, sizeof m.salt, NULL));
    model_step(&m, 5);
    expect_sparse(sparse[0], dense);
    expect_reductions(plan);
  }
  assert_true(recorded == 2 && replayed == 4);
  fm_plan_destroy(plan);
  fm_grid_destroy(dense);
  clear_sparse_scene(sparse);
}

/* Each step adds 1, 2 and 3 to a particle's position. */
TEST(graphs_follow_a_field_that_grows) {
  const fm_entry entries[] = {
      {"x", FM_F64, 3, 1, 0}, {"v", FM_F64, 3, 1, 0}, {"mark", FM_I16, 1, 1, 0}};
  const double ones[] = {1, 1, 1};
  watch_graphs(0);
  fm_field *field;
  OK(fm_field_create(ctx, entries, 3, NULL, &field));
  const fm_view scale = new_array(FM_F64, SHAPE(1));
  OK(fm_fill(ctx, scale, ones));
  const fm_binding bindings[] = {{.field = field, .entry = "x"},
                                 {.field = field, .entry = "v"},
                                 {.field = field, .entry = "mark"},
                                 {.view = scale}};
  fm_plan *plan;
  OK(fm_plan_create(ctx, &drift, bindings, 4, NULL, &plan));
  double expected = 0;
  for (int64_t count = 10; count <= 100000; count *= 100) {
    fm_view velocity;
    OK(fm_field_resize(field, count));
    OK(fm_field_entry(field, "v", &velocity));
    OK(fm_fill(ctx, velocity, ones));
    for (int call = 0; call < 3; call++) {
      fm_scalar total;
      OK(fm_plan_step(plan, 5, NULL, 0, NULL));
      OK(fm_plan_fetch(plan, TOTAL, &total));
      expected += 5 * 6 * (double)count;
      assert_true(total.f == expected);
    }
    expect_summary(plan, "a graph replays the passes");
  }
  fm_plan_destroy(plan);
  fm_field_destroy(field);
}

GROUP(replay, CASE(steps_that_recur_are_replayed_until_the_arguments_change),
      CASE(neither_many_steps_nor_many_counts_take_more_graphs),
      CASE(what_befalls_one_ranks_graphs_befalls_all),
      CASE(steps_whose_messages_the_host_passes_say_so),
      CASE(graphs_follow_a_sparse_grid_that_changes), CASE(graphs_follow_a_field_that_grows))
