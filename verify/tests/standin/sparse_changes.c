/* Usage: mpirun sparse_changes SIDE
 *
 * Changes a sparse grid in every way that takes a list, a mask or a dense grid, with a cube of
 * SIDE^3 cells that every rank holds on its device. The cube starts in a corner, so a rebalance
 * moves most of it. Then it gets the ghosts. For each call, it prints the most bytes that a rank
 * copied to or from its host.
 */
#include "rank.h"
#include "standin.h"

#include <fieldmark/comm_mpi.h>
#include <fieldmark/fieldmark.h>

enum { EXTENT = 126 }; /* it ends within a block, so even a lone rank has ghosts */

static fm_comm *comm;
static fm_context *ctx;
static fm_sparse *grid;
static fm_grid *dense;
static fm_buffer *points, *values, *mask;
static int64_t noted_bytes;

static void make_grids(void) {
  start_rank(&comm, &ctx);
  const int64_t shape[] = {EXTENT, EXTENT, EXTENT};
  const fm_entry entry = {.name = "u", .type = FM_F32};
  const fm_decomposition_options cut = {
      .size = sizeof cut, .ghost = {1, 1, 1}, .periodic = {1, 1, 1}};
  const fm_sparse_options sparse_options = {
      .size = sizeof sparse_options, .comm = comm, .decomposition = &cut};
  const fm_grid_options dense_options = {.size = sizeof dense_options, .comm = comm};
  OK(fm_sparse_create(ctx, 3, shape, &entry, 1, &sparse_options, &grid));
  OK(fm_grid_create(ctx, 3, shape, &entry, 1, &dense_options, &dense));
}

static void make_cube(int64_t side) {
  const int64_t cells = side * side * side;
  int32_t(*indices)[3] = calloc((size_t)cells, sizeof *indices);
  REQUIRE(indices);
  for (int64_t k = 0; k < cells; k++)
    for (int64_t axis = 2, rest = k; axis >= 0; axis--, rest /= side)
      indices[k][axis] = (int32_t)(rest % side);
  fm_view listed;
  OK(fm_view_wrap(NULL, FM_SPACE_HOST, indices, FM_I32, 2, (int64_t[]){cells, 3}, NULL, &listed));
  OK(fm_buffer_create(ctx, FM_I32, 2, listed.extent, NULL, &points));
  OK(fm_buffer_create(ctx, FM_F32, 1, &cells, NULL, &values));
  OK(fm_buffer_create(ctx, FM_U8, 3, (int64_t[]){side, side, side}, NULL, &mask));
  OK(fm_copy(ctx, fm_buffer_view(points), listed));
  OK(fm_fill(ctx, fm_buffer_view(values), &(float){1}));
  OK(fm_fill_bytes(ctx, fm_buffer_view(mask), 1));
  free(indices);
  noted_bytes = fms_count.host_bytes;
}

/* Flushes, and reports on that and the call before. */
static void report(const char *call, fm_status status) {
  OK(status);
  OK(fm_sparse_flush(grid, NULL));
  int64_t bytes = fms_count.host_bytes - noted_bytes, cells;
  MPI_Allreduce(MPI_IN_PLACE, &bytes, 1, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
  OK(fm_sparse_total(grid, NULL, &cells, NULL));
  if (fm_comm_rank(comm) == 0)
    printf("{\"call\": \"%s\", \"host_bytes\": %lld, \"cells\": %lld}\n", call, (long long)bytes,
           (long long)cells);
  noted_bytes = fms_count.host_bytes;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  REQUIRE(argc == 2);
  make_grids();
  make_cube(strtol(argv[1], NULL, 10));
  const fm_view ones = fm_buffer_view(values);
  report("insert", fm_sparse_insert(grid, fm_buffer_view(points), &ones));
  report("rebalance", fm_sparse_rebalance(grid));
  report("to_grid", fm_sparse_to_grid(dense, grid));
  report("remove", fm_sparse_remove(grid, fm_buffer_view(points)));
  report("from_grid", fm_sparse_from_grid(grid, dense, -1));
  report("clear", fm_sparse_clear(grid));
  report("insert_mask", fm_sparse_insert_mask(grid, NULL, fm_buffer_view(mask)));
  fm_exchange *get, *put;
  report("ghost_get", fm_sparse_ghost_get(grid, NULL));
  report("plan_get", fm_sparse_plan_get(grid, NULL, &get));
  report("plan_put", fm_sparse_plan_put(grid, FM_OP_SUM, NULL, &put));
  fm_exchange_destroy(get);
  fm_exchange_destroy(put);
  fm_buffer_destroy(points);
  fm_buffer_destroy(values);
  fm_buffer_destroy(mask);
  fm_grid_destroy(dense);
  fm_sparse_destroy(grid);
  fm_context_destroy(ctx);
  fm_comm_destroy(comm);
  MPI_Finalize();
  return 0;
}
