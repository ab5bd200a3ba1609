/* Usage: mpirun -np N poisson
 *
 * Solves Poisson's equation on a cube with walls at 0, by conjugate gradients, and compares the
 * result with the known solution. The method's scalars stay on the device, where the next kernel
 * reads them. So an iteration only queues work: on one rank, and on several GPUs with
 * FIELDMARK_TRANSPORT=nccl in the environment. Other transports wait for their messages.
 */
#include <fieldmark/fieldmark.h>

enum { N = 48 };

/* All kernels have these slots. RR is r . r, and PAP is p . A p. */
enum { X, R, P, AP, RR, OLD_RR, PAP, ERROR, SLOTS };

#define OWN(slot) FM_IN(double, it, slot, it.index)
#define SET(slot) FM_OUT(double, it, slot, it.index)
#define SCALAR(slot) FM_IN(double, it, slot, 0)
#define P_AT(z, y, x) FM_IN(double, it, P, fm_near3(it, z, y, x))

/* The solution is the product of one parabola for each axis, which is 0 in the ghosts. */
FM_CELL_HELPER double parabola(fm_cell it, int axis) {
  const double t = (double)(it.global[axis] + 1) / (N + 1);
  return 4 * t * (1 - t);
}

/* Once the residual is exactly 0, further iterations change nothing. */
FM_INLINE double ratio(double above, double below) {
  return below > 0 ? above / below : 0;
}

FM_CELL_KERNEL(start, it, FM_WRITES(X, double), FM_WRITES(R, double), FM_WRITES(P, double),
               FM_REDUCES(RR, double, FM_OP_SUM)) {
  const double z = parabola(it, 0), y = parabola(it, 1), x = parabola(it, 2);
  const double source = 8 * (y * x + z * x + z * y) / ((N + 1) * (N + 1));
  SET(X) = 0;
  SET(R) = source;
  SET(P) = source;
  FM_REDUCE(double, it, RR, source *source);
}

FM_CELL_KERNEL(multiply, it, FM_READS(P, double, FM_STAR3(1)), FM_WRITES(AP, double),
               FM_REDUCES(PAP, double, FM_OP_SUM)) {
  const double around = P_AT(-1, 0, 0) + P_AT(1, 0, 0) + P_AT(0, -1, 0) + P_AT(0, 1, 0) +
                        P_AT(0, 0, -1) + P_AT(0, 0, 1);
  const double product = 6 * OWN(P) - around;
  SET(AP) = product;
  FM_REDUCE(double, it, PAP, OWN(P) * product);
}

FM_CELL_KERNEL(descend, it, FM_UPDATES(X, double), FM_UPDATES(R, double), FM_READS(P, double),
               FM_READS(AP, double), FM_READS(OLD_RR, double, FM_ANYWHERE),
               FM_READS(PAP, double, FM_ANYWHERE), FM_REDUCES(RR, double, FM_OP_SUM)) {
  const double alpha = ratio(SCALAR(OLD_RR), SCALAR(PAP));
  const double residual = OWN(R) - alpha * OWN(AP);
  SET(X) += alpha * OWN(P);
  SET(R) = residual;
  FM_REDUCE(double, it, RR, residual *residual);
}

FM_CELL_KERNEL(turn, it, FM_READS(R, double), FM_UPDATES(P, double),
               FM_READS(RR, double, FM_ANYWHERE), FM_READS(OLD_RR, double, FM_ANYWHERE)) {
  SET(P) = OWN(R) + ratio(SCALAR(RR), SCALAR(OLD_RR)) * OWN(P);
}

FM_CELL_KERNEL(compare, it, FM_READS(X, double), FM_REDUCES(ERROR, double, FM_OP_MAX)) {
  const double solution = parabola(it, 0) * parabola(it, 1) * parabola(it, 2);
  FM_REDUCE(double, it, ERROR, fm_fabs(OWN(X) - solution));
}

#ifndef __CUDACC__

#include <fieldmark/comm_mpi.h>

#include <stdio.h>
#include <stdlib.h>

enum { START, MULTIPLY, DESCEND, TURN, COMPARE, PLANS };
enum { ITERATIONS_BETWEEN_TESTS = 20, MOST_ITERATIONS = 400 };

typedef struct solver {
  fm_comm *comm;
  fm_context *ctx;
  fm_grid *grid;
  fm_buffer *scalars;
  fm_binding slot[SLOTS];
  fm_plan *plan[PLANS];
} solver;

static const fm_entry entries[] = {[X] = {.name = "x", .type = FM_F64},
                                   [R] = {.name = "r", .type = FM_F64},
                                   [P] = {.name = "p", .type = FM_F64},
                                   [AP] = {.name = "ap", .type = FM_F64}};

/* A new grid holds zeros, so its ghosts are the walls. */
static fm_status create_data(solver *s) {
  fm_context_options where = FM_CONTEXT_OPTIONS;
  fm_decomposition_options cut = FM_DECOMPOSITION_OPTIONS;
  fm_grid_options options = FM_GRID_OPTIONS;
  int visible;
  FM_TRY(fm_comm_create(MPI_COMM_WORLD, &s->comm));
  FM_TRY(fm_device_count(&visible));
  where.device = fm_choose_device(fm_comm_node_rank(s->comm), visible);
  FM_TRY(fm_context_create(&where, &s->ctx));
  cut.ghost[0] = cut.ghost[1] = cut.ghost[2] = 1;
  options.comm = s->comm;
  options.decomposition = &cut;
  FM_TRY(fm_grid_create(s->ctx, 3, (int64_t[]){N, N, N}, entries, AP + 1, &options, &s->grid));
  return fm_buffer_create(s->ctx, FM_F64, 1, (int64_t[]){SLOTS}, NULL, &s->scalars);
}

/* ERROR stays unbound, to be fetched. */
static fm_status create_plans(solver *s) {
  const fm_cell_kernel *kernels[PLANS] = {&start, &multiply, &descend, &turn, &compare};
  for (int k = X; k <= AP; k++)
    s->slot[k] = (fm_binding){.grid = s->grid, .entry = entries[k].name};
  for (int k = RR; k <= PAP; k++)
    FM_TRY(fm_view_slice(fm_buffer_view(s->scalars), 0, k, k + 1, &s->slot[k].view));
  for (int k = 0; k < PLANS; k++)
    FM_TRY(fm_plan_create(s->ctx, kernels[k], s->slot, SLOTS, NULL, &s->plan[k]));
  return FM_OK;
}

/* A step, unlike a launch, first fills the ghosts that its kernel reads. */
static fm_status iterate(solver *s) {
  FM_TRY(fm_copy(s->ctx, s->slot[OLD_RR].view, s->slot[RR].view));
  FM_TRY(fm_plan_step(s->plan[MULTIPLY], 1, NULL, 0, NULL));
  FM_TRY(fm_plan_launch(s->plan[DESCEND], NULL, 0));
  return fm_plan_launch(s->plan[TURN], NULL, 0);
}

static fm_status solve(solver *s, int *iterations, fm_scalar *error) {
  FM_TRY(create_data(s));
  FM_TRY(create_plans(s));
  FM_TRY(fm_plan_launch(s->plan[START], NULL, 0));
  for (double rr = 1; rr > 1e-24 && *iterations < MOST_ITERATIONS;) {
    for (int k = 0; k < ITERATIONS_BETWEEN_TESTS; k++) FM_TRY(iterate(s));
    *iterations += ITERATIONS_BETWEEN_TESTS;
    FM_TRY(fm_copy_bytes(s->ctx, &rr, s->slot[RR].view.data, sizeof rr));
    FM_TRY(fm_context_sync(s->ctx));
  }
  FM_TRY(fm_plan_launch(s->plan[COMPARE], NULL, 0));
  return fm_plan_fetch(s->plan[COMPARE], ERROR, error);
}

int main(int argc, char **argv) {
  solver s = {0};
  int iterations = 0;
  fm_scalar error = {0};
  MPI_Init(&argc, &argv);
  if (solve(&s, &iterations, &error) != FM_OK) {
    fprintf(stderr, "%s\n", fm_error_message());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  if (fm_comm_rank(s.comm) == 0)
    printf("After %d iterations, the largest error is %.1e.\n", iterations, error.f);
  for (int k = 0; k < PLANS; k++) fm_plan_destroy(s.plan[k]);
  fm_buffer_destroy(s.scalars);
  fm_grid_destroy(s.grid);
  fm_context_destroy(s.ctx);
  fm_comm_destroy(s.comm);
  MPI_Finalize();
  return error.f < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}

#endif
