/* Usage: mpirun exchange TRANSPORT [captured]
 *
 * Each rank takes a device as a user's program would, and a slab of a periodic grid. They fill
 * their ghosts a few times, and check every value. If the transport is refused, they go on with
 * `staged`. For each rank, it prints any such refusal, and how the ghosts were filled. */
#include "rank.h"
#include "standin.h"

#include <fieldmark/comm_mpi.h>
#include <fieldmark/fieldmark.h>

#include <cuda_runtime_api.h>
#include <string.h>

enum { SLAB = 3, WIDTH = 40, ROUNDS = 4, LINE = 1024 };

static const char *const transports[] = {[FM_TRANSPORT_AUTO] = "auto",
                                         [FM_TRANSPORT_STAGED] = "staged",
                                         [FM_TRANSPORT_DIRECT] = "direct",
                                         [FM_TRANSPORT_IPC] = "ipc",
                                         [FM_TRANSPORT_NCCL] = "nccl"};
enum { TRANSPORTS = sizeof transports / sizeof *transports };

static fm_comm *comm;
static fm_context *ctx;
static fm_grid *grid;

static void set_up(void) {
  fm_decomposition_options cut = FM_DECOMPOSITION_OPTIONS;
  fm_grid_options options = FM_GRID_OPTIONS;
  start_rank(&comm, &ctx);
  cut.split = FM_SPLIT_SLABS;
  cut.ghost[0] = cut.periodic[0] = 1;
  options.comm = comm;
  options.decomposition = &cut;
  const int64_t shape[] = {(int64_t)SLAB * fm_comm_size(comm), WIDTH};
  OK(fm_grid_create(ctx, 2, shape, &(fm_entry){.name = "u", .type = FM_I64}, 1, &options, &grid));
}

static int64_t value_at(int round, int64_t row, int column) {
  const int64_t rows = fm_grid_geometry(grid)->shape[0];
  return (round * rows + (row + rows) % rows) * WIDTH + column;
}

/* Moves the rows of a box between the grid and `values`. */
static void move_box(fm_box box, int64_t (*values)[WIDTH], bool writes) {
  fm_view cells, host;
  OK(fm_grid_view(grid, 0, 0, box, &cells));
  OK(fm_view_wrap(NULL, FM_SPACE_HOST, values, FM_I64, cells.ndim, cells.extent, NULL, &host));
  OK(writes ? fm_copy(ctx, cells, host) : fm_copy(ctx, host, cells));
}

/* A graph of the user's own, with one run of the exchange. */
static cudaGraphExec_t capture(fm_exchange *exchange) {
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CUDA(cudaSetDevice(fm_context_device(ctx)));
  CUDA(cudaStreamBeginCapture(fm_context_stream(ctx), cudaStreamCaptureModeGlobal));
  OK(fm_exchange_run(exchange));
  CUDA(cudaStreamEndCapture(fm_context_stream(ctx), &graph));
  CUDA(cudaGraphInstantiate(&executable, graph, 0));
  CUDA(cudaGraphDestroy(graph));
  return executable;
}

/* Adds to `spent` what the exchange alone has asked for. */
static void run_round(fm_exchange *exchange, cudaGraphExec_t graph, int round, fms_counts *spent) {
  const fm_patch *patch = fm_grid_patches(grid);
  int64_t values[SLAB + 2][WIDTH];
  for (int row = 0; row < SLAB; row++)
    for (int column = 0; column < WIDTH; column++)
      values[row][column] = value_at(round, patch->owned.begin[0] + row, column);
  move_box(patch->owned, values, true);

  const fms_counts before = fms_count;
  if (graph)
    CUDA(cudaGraphLaunch(graph, fm_context_stream(ctx)));
  else
    OK(fm_exchange_run(exchange));
  spent->host_waits += fms_count.host_waits - before.host_waits;
  spent->host_bytes += fms_count.host_bytes - before.host_bytes;
  spent->mpi_buffers += fms_count.mpi_buffers - before.mpi_buffers;

  move_box(patch->with_ghosts, values, false);
  for (int row = 0; row < SLAB + 2; row++)
    for (int column = 0; column < WIDTH; column++)
      REQUIRE(values[row][column] == value_at(round, patch->with_ghosts.begin[0] + row, column));
}

static void run(fm_transport transport, bool captures, FILE *out) {
  fm_exchange_options options = FM_EXCHANGE_OPTIONS;
  fm_exchange *exchange;
  options.transport = transport;
  fm_status status = fm_grid_plan_get(grid, &options, &exchange);
  fprintf(out, "{\"refused\": \"%.400s\"", status == FM_OK ? "" : fm_error_message());
  if (status == FM_ERROR_UNSUPPORTED) {
    options.transport = FM_TRANSPORT_STAGED;
    status = fm_grid_plan_get(grid, &options, &exchange);
  }
  OK(status);
  cudaGraphExec_t graph = captures ? capture(exchange) : NULL;
  fms_counts spent = {0};
  for (int round = 0; round < ROUNDS; round++) run_round(exchange, graph, round, &spent);
  fprintf(out, ", \"host_waits\": %lld, \"host_bytes\": %lld, \"mpi_buffers\": %lld",
          (long long)spent.host_waits, (long long)spent.host_bytes, (long long)spent.mpi_buffers);
  for (int k = FM_TRANSPORT_AUTO + 1; k < TRANSPORTS; k++)
    fprintf(out, ", \"%s\": %d", transports[k], fm_exchange_neighbours(exchange, (fm_transport)k));
  fputs("}", out);
  if (graph) CUDA(cudaGraphExecDestroy(graph));
  fm_exchange_destroy(exchange);
}

static void print_in_order(const char *line) {
  char(*all)[LINE] = calloc((size_t)fm_comm_size(comm), LINE);
  REQUIRE(all);
  MPI_Gather(line, LINE, MPI_CHAR, all, LINE, MPI_CHAR, 0, MPI_COMM_WORLD);
  for (int rank = 0; fm_comm_rank(comm) == 0 && rank < fm_comm_size(comm); rank++) puts(all[rank]);
  free(all);
}

int main(int argc, char **argv) {
  REQUIRE(argc == 2 || argc == 3);
  int transport = 0;
  while (transport < TRANSPORTS && strcmp(argv[1], transports[transport]) != 0) transport++;
  MPI_Init(NULL, NULL);
  set_up();
  char line[LINE] = "";
  FILE *out = fmemopen(line, LINE - 1, "w");
  REQUIRE(out);
  run((fm_transport)transport, argc == 3, out);
  fclose(out);
  print_in_order(line);
  fm_grid_destroy(grid);
  fm_context_destroy(ctx);
  fm_comm_destroy(comm);
  return MPI_Finalize();
}
