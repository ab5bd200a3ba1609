/* A program over kernels of its own: a distributed one, a plain one and one that steps,
 * each with a bug of the caller's choice.
 */
#include <fieldmark/comm_mpi.h>
#include <fieldmark/main.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static fm_status describe(const fm_case *c, fm_problem *problem) {
  int64_t n = fm_case_count(c, "n");
  FM_REQUIRE(fm_case_is(c, "backend", "host"), "it runs only on the host");
  for (int k = 0; k < 2; k++) {
    fm_array *array =
        fm_problem_add(problem, k ? "y" : "x", k ? FM_ROLE_OUT : FM_ROLE_IN, FM_U32, 1, &n);
    array->flags = c->kernel->distributed ? FM_ARRAY_PLACED : 0;
    problem->useful_bytes += fm_array_bytes(array);
  }
  return FM_OK;
}

static void double_all(const fm_arrays *arrays) {
  for (int64_t i = 0; i < arrays->count[0]; i++)
    ((uint32_t *)arrays->out[1])[i] = 2 * ((const uint32_t *)arrays->in[0])[i];
}

typedef struct share {
  int64_t begin, count;
  void *data[2];
} share;

static fm_status take_share(fm_run *run) {
  share *s = run->state;
  int64_t n = fm_case_count(run->c, "n");
  s->begin = n * run->rank / run->ranks;
  s->count = n * (run->rank + 1) / run->ranks - s->begin;
  if (fm_case_is(run->c, "bug", "gap") && run->rank == run->ranks - 1) s->count--;
  FM_TRY(fm_alloc(run->ctx, FM_SPACE_HOST, 4 * s->count, &s->data[0]));
  return fm_alloc(run->ctx, FM_SPACE_HOST, 4 * (s->count + 1), &s->data[1]);
}

static void free_share(fm_run *run) {
  for (int k = 0; k < 2; k++) fm_free(run->ctx, FM_SPACE_HOST, ((share *)run->state)->data[k]);
}

static void place_share(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const share *s = run->state;
  placement->base = s->data[array];
  placement->origin[0] = s->begin;
  placement->extent[0] = placement->parent[0] = s->count;
}

static fm_status run_share(fm_run *run) {
  const share *s = run->state;
  if (fm_case_is(run->c, "bug", "stray")) ((uint32_t *)s->data[1])[s->count] = 0;
  bool is_last = run->rank == run->ranks - 1;
  bool deserts = fm_case_is(run->c, "bug", "desert");
  if (is_last && (deserts || fm_case_is(run->c, "bug", "error")))
    return FM_FAIL(FM_ERROR_DEVICE, "the last rank broke");
  if (deserts) MPI_Barrier(fm_comm_mpi(run->comm));
  for (int64_t i = 0; i < s->count; i++)
    ((uint32_t *)s->data[1])[i] =
        2 * ((const uint32_t *)s->data[0])[i] + (is_last && fm_case_is(run->c, "bug", "wrong"));
  return FM_OK;
}

static int world_rank(void) {
  int has_mpi, rank = 0;
  MPI_Initialized(&has_mpi);
  if (has_mpi) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

static fm_status run_with_bug(fm_run *run) {
  uint32_t *x = run->array[0].data, *y = run->array[1].data;
  int64_t n = run->array->extent[0], runs = ++*(int64_t *)run->state;
  if (fm_case_is(run->c, "bug", "unsupported")) return FM_FAIL(FM_ERROR_UNSUPPORTED, "not here");
  if (fm_case_is(run->c, "bug", "hang")) sleep(600);
  if (fm_case_is(run->c, "bug", "crash") && world_rank() == 0) raise(SIGKILL);
  if (fm_case_is(run->c, "bug", "slow")) usleep(world_rank() == 2 ? 100000 : 10000);
  if (fm_case_is(run->c, "bug", "cached") && runs > 1) return FM_OK;
  for (int64_t i = 0; i < n - fm_case_is(run->c, "bug", "short"); i++) y[i] = 2 * x[i];
  if (fm_case_is(run->c, "bug", "past") || (fm_case_is(run->c, "bug", "past_once") && runs == 1))
    y[n] = 0;
  if (fm_case_is(run->c, "bug", "before")) y[-1] = 0;
  if (fm_case_is(run->c, "bug", "input")) x[3]++;
  if (getenv("BREAK_KERNEL") && n > 1) y[1]++;
  return FM_OK;
}

static fm_status describe_steps(const fm_case *c, fm_problem *problem) {
  FM_REQUIRE(fm_case_is(c, "backend", "host"), "it runs only on the host");
  fm_problem_add(problem, "x", FM_ROLE_IN_PLACE, FM_U32, 1, (int64_t[]){3});
  problem->steps = 5;
  return FM_OK;
}

static void triple_all(const fm_arrays *arrays) {
  for (int i = 0; i < 3; i++)
    ((uint32_t *)arrays->out[0])[i] = 3 * ((const uint32_t *)arrays->in[0])[i];
}

/* With `stale`, each step but the very first uses that one's value, as a message that is never
 * renewed would. */
static fm_status take_steps(fm_run *run) {
  uint32_t *x = run->array->data, *first = run->state;
  for (int64_t step = 0; step < run->steps; step++) {
    if (!*first) *first = *x;
    x[0] = 3 * (fm_case_is(run->c, "bug", "stale") ? *first : x[0]);
    x[1] *= step && fm_case_is(run->c, "bug", "later") ? 5 : 3;
    x[2] *= 3;
  }
  return FM_OK;
}

#define COUNT_AXIS                                                                                 \
  { .name = "n", .kind = FM_AXIS_COUNT, .default_value = "1000", .awkward = "0,2,1001" }
#define BUG_AXIS(bugs)                                                                             \
  {                                                                                                \
    .name = "bug", .hidden_at_default = 1, .default_value = "none", .awkward = "none",             \
    .choices = "none," bugs                                                                        \
  }

static const fm_kernel spread = {
    .size = sizeof(fm_kernel),
    .name = "user.spread",
    .impls = "plain",
    .axes = (const fm_axis[]){COUNT_AXIS, BUG_AXIS("wrong,gap,error,desert,stray"), {0}},
    .distributed = true,
    .state_bytes = sizeof(share),
    .describe = describe,
    .run = run_share,
    .setup = take_share,
    .teardown = free_share,
    .place = place_share};

static const fm_kernel buggy = {
    .size = sizeof(fm_kernel),
    .name = "user.buggy",
    .impls = "plain",
    .axes =
        (const fm_axis[]){
            COUNT_AXIS,
            BUG_AXIS("short,past,past_once,before,input,cached,hang,crash,slow,unsupported"),
            {0}},
    .state_bytes = sizeof(int64_t),
    .describe = describe,
    .run = run_with_bug};

static const fm_kernel stepping = {.size = sizeof(fm_kernel),
                                   .name = "steps.triple",
                                   .impls = "plain",
                                   .axes = (const fm_axis[]){BUG_AXIS("stale,later"), {0}},
                                   .state_bytes = sizeof(uint32_t),
                                   .describe = describe_steps,
                                   .run = take_steps};

int main(int argc, char **argv) {
  fm_checked_kernel list[] = {{&spread, double_all},
                              {&buggy, getenv("FORGET_REFERENCE") ? NULL : double_all},
                              {&stepping, triple_all}};
  return fm_main(argc, argv, list, 3);
}
