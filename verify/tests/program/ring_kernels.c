/* A distributed kernel that steps, checked in shares and as a whole. On a ring of numbers, a step
 * adds the next to each, and `total` is the sum of the results. */
#include <fieldmark/comm_mpi.h>
#include <fieldmark/main.h>

enum { X, TOTAL };

typedef struct part {
  int64_t first, count;
  uint32_t *x;
} part;

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const int64_t n = fm_case_count(c, "n");
  FM_REQUIRE(fm_case_is(c, "backend", "host"), "it runs only on the host");
  FM_REQUIRE(n >= fm_case_count(c, "ranks"), "each rank needs a number");
  fm_problem_add(problem, "x", FM_ROLE_IN_PLACE, FM_U32, 1, &n)->flags =
      FM_ARRAY_PLACED | FM_ARRAY_NAMED_SHARE;
  fm_problem_add(problem, "total", FM_ROLE_OUT, FM_U64, 0, NULL);
  problem->steps = 4;
  return FM_OK;
}

static fm_status set_up(fm_run *run) {
  part *own = run->state;
  const int64_t n = fm_case_count(run->c, "n");
  own->first = n * run->rank / run->ranks;
  own->count = n * (run->rank + 1) / run->ranks - own->first;
  if (fm_case_is(run->c, "bug", "overlap")) own->first = 0;
  return fm_alloc(run->ctx, FM_SPACE_HOST, own->count * 4, (void **)&own->x);
}

static void tear_down(fm_run *run) {
  fm_free(run->ctx, FM_SPACE_HOST, ((part *)run->state)->x);
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)array, (void)box;
  const part *own = run->state;
  placement->base = own->x;
  placement->origin[0] = own->first;
  placement->extent[0] = placement->parent[0] = own->count;
}

/* The halo is the number after the rank's last. */
static fm_status name_share(const fm_run *run, int array, fm_range_visitor visit, void *user) {
  const part *own = run->state;
  const int64_t next = (own->first + own->count) % *run->problem->array[array].shape;
  FM_TRY(visit(user, own->first, own->count - fm_case_is(run->c, "bug", "short_share"), true));
  return fm_case_is(run->c, "bug", "no_halo") ? FM_OK : visit(user, next, 1, false);
}

/* With `stale`, the last rank uses the number that its first step of a call received. */
static fm_status take_steps(fm_run *run) {
  const part *own = run->state;
  const bool is_stale = fm_case_is(run->c, "bug", "stale") && run->rank == run->ranks - 1;
  uint64_t *total = run->array[TOTAL].data;
  uint32_t next = 0;
  for (int64_t step = 0; step < run->steps; step++) {
    uint32_t received = *own->x;
    if (run->ranks > 1)
      MPI_Sendrecv_replace(&received, 1, MPI_UINT32_T, (run->rank + run->ranks - 1) % run->ranks, 0,
                           (run->rank + 1) % run->ranks, 0, fm_comm_mpi(run->comm),
                           MPI_STATUS_IGNORE);
    if (step == 0 || !is_stale) next = received;
    *total = 0;
    for (int64_t i = 0; i < own->count; i++)
      *total += own->x[i] += i + 1 < own->count ? own->x[i + 1] : next;
  }
  if (run->ranks > 1 && !fm_case_is(run->c, "bug", "partial_total"))
    MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_UINT64_T, MPI_SUM, fm_comm_mpi(run->comm));
  return FM_OK;
}

/* Without `sharing`, every rank owns the whole, and so the same reference serves. */
static void reference(const fm_arrays *arrays) {
  const int64_t n = *arrays->problem->array[X].shape + fm_case_is(arrays->c, "bug", "no_wrap");
  const fm_ref_ranges own = arrays->own[X];
  uint64_t total = 0;
  for (const fm_ref_range *range = own.at; range < own.at + own.count; range++)
    for (int64_t i = 0; i < range->count; i++) {
      uint32_t next = 0;
      fm_ref_read(arrays, X, (range->first + i + 1) % n, 1, &next);
      const uint32_t sum = ((const uint32_t *)arrays->in[X])[range->place + i] + next;
      total += ((uint32_t *)arrays->out[X])[range->place + i] = sum;
    }
  if (fm_case_is(arrays->c, "bug", "no_total") && own.at->first > 0) return;
  *(uint64_t *)arrays->out[TOTAL] = fm_ref_wrapped_total(arrays, total);
}

static const fm_axis axes[] = {
    {.name = "n", .kind = FM_AXIS_COUNT, .default_value = "1000", .awkward = "5,1001"},
    {.name = "bug",
     .default_value = "none",
     .awkward = "none",
     .choices = "none,stale,partial_total,no_halo,short_share,no_wrap,no_total,overlap"},
    {0}};

#define RING_KERNEL                                                                                \
  .size = sizeof(fm_kernel), .impls = "plain", .axes = axes, .distributed = true,                  \
  .state_bytes = sizeof(part), .describe = describe, .setup = set_up, .teardown = tear_down,       \
  .place = place, .run = take_steps

static const fm_sharing sharing = {.name_share = name_share};
static const fm_kernel in_shares = {RING_KERNEL, .name = "ring.shares", .sharing = &sharing};
static const fm_kernel as_whole = {RING_KERNEL, .name = "ring.whole"};

int main(int argc, char **argv) {
  const fm_checked_kernel list[] = {{&in_shares, reference}, {&as_whole, reference}};
  return fm_main(argc, argv, list, 2);
}
