/* Usage: mpirun -np N heat STEPS CHECKPOINT.npy
 *
 * Takes that many steps of the heat equation on a periodic square. It goes on from the checkpoint
 * if that exists, on any number of ranks, and replaces it every 100 steps and at the end.
 *
 * If fieldmark has HDF5, it also saves each of those states for ParaView: for a checkpoint u.npy,
 * open u.vtkhdf.series. The time is counted in steps. Without a checkpoint, the series starts anew.
 */
#include <fieldmark/fieldmark.h>

enum { U, NEXT };

FM_CELL_KERNEL(start_wave, it, FM_WRITES(U, double)) {
  FM_OUT(double, it, U, it.index) = fm_cos(6.283185307179586 * fm_cell_position(it, 0));
}

FM_CELL_HELPER double u_at(fm_cell it, int x, int y) {
  return FM_IN(double, it, U, fm_near2(it, x, y));
}

FM_CELL_KERNEL(diffuse, it, FM_READS(U, double, FM_STAR2(1)),
               FM_WRITES(NEXT, double, FM_BECOMES(U))) {
  const double around = u_at(it, -1, 0) + u_at(it, 1, 0) + u_at(it, 0, -1) + u_at(it, 0, 1);
  FM_OUT(double, it, NEXT, it.index) = 0.5 * u_at(it, 0, 0) + 0.125 * around;
}

#ifndef __CUDACC__

#include <fieldmark/comm_mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STEPS_BETWEEN_SAVES = 100, PATH_BYTES = 4096 };

typedef struct solver {
  fm_comm *comm;
  fm_context *ctx;
  fm_grid *u, *next;
  fm_plan *plan;
  double time;
  char stem[PATH_BYTES], series[PATH_BYTES + 32]; /* "u" and "u.vtkhdf.series" */
} solver;

static fm_status set_up(solver *s) {
  fm_context_options where = FM_CONTEXT_OPTIONS;
  fm_decomposition_options cut = FM_DECOMPOSITION_OPTIONS;
  fm_grid_options options = FM_GRID_OPTIONS;
  int visible;
  FM_TRY(fm_comm_create(MPI_COMM_WORLD, &s->comm));
  FM_TRY(fm_device_count(&visible));
  where.device = fm_choose_device(fm_comm_node_rank(s->comm), visible);
  FM_TRY(fm_context_create(&where, &s->ctx));
  for (int axis = 0; axis < 2; axis++) {
    cut.ghost[axis] = cut.periodic[axis] = 1;
    options.high[axis] = 1;
  }
  options.comm = s->comm;
  options.decomposition = &cut;
  FM_TRY(fm_grid_create(s->ctx, 2, (int64_t[]){128, 128}, &(fm_entry){.name = "u", .type = FM_F64},
                        1, &options, &s->u));
  FM_TRY(fm_grid_create_like(s->u, NULL, 0, NULL, &s->next));
  const fm_binding slots[] = {[U] = {.grid = s->u}, [NEXT] = {.grid = s->next}};
  return fm_plan_create(s->ctx, &diffuse, slots, 2, NULL, &s->plan);
}

static void name_series(solver *s, const char *checkpoint) {
  snprintf(s->stem, sizeof s->stem, "%s", checkpoint);
  char *ending = strrchr(s->stem, '.');
  if (ending && strcmp(ending, ".npy") == 0) *ending = '\0';
  snprintf(s->series, sizeof s->series, "%s.vtkhdf.series", s->stem);
}

static fm_status add_to_series(const solver *s) {
  if (!fm_vtkhdf_is_built()) return FM_OK;
  char path[PATH_BYTES + 32];
  snprintf(path, sizeof path, "%s-%06ld.vtkhdf", s->stem, (long)s->time);
  fm_vtkhdf_options options = FM_VTKHDF_OPTIONS;
  options.time = s->time;
  options.series = s->series;
  return fm_grid_save_vtkhdf(s->u, path, &options);
}

/* Rank 0 decides for all. */
static bool exists(const char *path) {
  int is_there = access(path, F_OK) == 0;
  MPI_Bcast(&is_there, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return is_there;
}

static fm_status find_peak(const solver *s, double *peak) {
  fm_view result;
  FM_TRY(fm_view_wrap(NULL, FM_SPACE_HOST, peak, FM_F64, 0, NULL, NULL, &result));
  return fm_grid_reduce(result, s->u, 0, NULL, FM_OP_MAX);
}

/* A .npy file has no time, so that comes from the series. The peak falls with every step, and so
 * tells whether the two hold the same state. A program that always has HDF5 needs only the series.
 */
static fm_status start(solver *s, const char *checkpoint) {
  if (!exists(checkpoint)) return fm_grid_launch(&start_wave, &s->u, 1, NULL, NULL, 0);
  if (!fm_vtkhdf_is_built() || !exists(s->series)) return fm_grid_load(s->u, 0, checkpoint);
  double of_series, of_checkpoint;
  FM_TRY(fm_grid_load_vtkhdf(s->u, s->series, &s->time));
  FM_TRY(find_peak(s, &of_series));
  FM_TRY(fm_grid_load(s->u, 0, checkpoint));
  FM_TRY(find_peak(s, &of_checkpoint));
  FM_REQUIRE(of_series == of_checkpoint,
             "%s is not the latest state of %s; remove the series to go on from it", checkpoint,
             s->series);
  return FM_OK;
}

static fm_status solve(solver *s, long steps, const char *checkpoint) {
  name_series(s, checkpoint);
  FM_TRY(set_up(s));
  FM_TRY(start(s, checkpoint));
  FM_TRY(add_to_series(s));
  for (long left = steps; left > 0; left -= STEPS_BETWEEN_SAVES) {
    const long now = left < STEPS_BETWEEN_SAVES ? left : STEPS_BETWEEN_SAVES;
    FM_TRY(fm_plan_step(s->plan, now, NULL, 0, NULL));
    s->time += (double)now;
    FM_TRY(fm_grid_save(s->u, 0, checkpoint));
    FM_TRY(add_to_series(s));
  }
  double peak;
  FM_TRY(find_peak(s, &peak));
  if (fm_comm_rank(s->comm) > 0) return FM_OK;
  printf("The peak is %.9f.\n", peak);
  if (fm_vtkhdf_is_built())
    fprintf(stderr, "Open %s in ParaView.\n", s->series);
  else
    fprintf(stderr, "There is no time series, since fieldmark was built without HDF5.\n");
  return FM_OK;
}

int main(int argc, char **argv) {
  solver s = {0};
  MPI_Init(&argc, &argv);
  const long steps = argc == 3 ? strtol(argv[1], NULL, 10) : 0;
  if (steps < 1 || solve(&s, steps, argv[2]) != FM_OK) {
    fprintf(stderr, "%s\n", steps < 1 ? "Usage: heat STEPS CHECKPOINT.npy" : fm_error_message());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
  }
  fm_plan_destroy(s.plan);
  fm_grid_destroy(s.next);
  fm_grid_destroy(s.u);
  fm_context_destroy(s.ctx);
  fm_comm_destroy(s.comm);
  return MPI_Finalize();
}

#endif
