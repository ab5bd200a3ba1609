/* Usage: [mpirun -np 2] mistakes NAME right|wrong
 *
 * Small programs that show each check of the stand-in at work. The two forms of one differ by one
 * mistake. It exits with 1 if a call fails or a value is wrong. */
#include "kernels.h"
#include "require.h"

#include <mpi.h>
#include <string.h>

enum { BYTES = 1 << 20, VALUE = 7 };

static bool is_wrong;
static int rank;

/* What a device has been given. The memory holds VALUE. */
typedef struct device {
  cudaStream_t stream;
  cudaEvent_t event;
  cudaMemPool_t pool;
  char *memory;
} device;

static device on[2];

static void open_device(int number) {
  device *d = &on[number];
  const struct cudaMemPoolProps where = {.location = {cudaMemLocationTypeDevice, number}};
  CUDA(cudaSetDevice(number));
  CUDA(cudaStreamCreateWithFlags(&d->stream, cudaStreamNonBlocking));
  CUDA(cudaEventCreate(&d->event));
  CUDA(cudaMemPoolCreate(&d->pool, &where));
  CUDA(cudaMalloc((void **)&d->memory, BYTES));
  CUDA(cudaMemsetAsync(d->memory, VALUE, BYTES, d->stream));
  CUDA(cudaStreamSynchronize(d->stream));
}

static void free_memory(int number) {
  CUDA(cudaSetDevice(number));
  CUDA(cudaFree(on[number].memory));
  on[number].memory = NULL;
}

static char first_byte(const char *memory) {
  char byte = 0;
  CUDA(cudaMemcpyAsync(&byte, memory, 1, cudaMemcpyDefault, on[0].stream));
  return byte;
}

static bool run_increment(fms_task *task) {
  ++**(char **)task->arguments;
  return true;
}

static void increment(char *memory, cudaStream_t stream) {
  fms_require_not_pageable("a kernel", memory);
  CUDA(FMS_LAUNCH("a kernel", stream, run_increment, memory));
}

/* Device 0 is current. These use what is its own, or else what is device 1's. */

static void stream(void) {
  CUDA(cudaStreamSynchronize(on[is_wrong].stream));
}

static void event(void) {
  CUDA(cudaEventRecord(on[is_wrong].event, on[0].stream));
}

static void pool(void) {
  void *memory;
  CUDA(cudaMallocFromPoolAsync(&memory, BYTES, on[is_wrong].pool, on[0].stream));
  CUDA(cudaFreeAsync(memory, on[0].stream));
}

static void launch(void) {
  increment(on[is_wrong].memory, on[is_wrong].stream);
}

static void release(void) {
  CUDA(cudaFree(on[is_wrong].memory));
  on[is_wrong].memory = NULL;
}

static void graph(void) {
  cudaGraph_t captured;
  cudaGraphExec_t executable;
  CUDA(cudaStreamBeginCapture(on[0].stream, cudaStreamCaptureModeThreadLocal));
  increment(on[0].memory, on[0].stream);
  CUDA(cudaStreamEndCapture(on[0].stream, &captured));
  CUDA(cudaGraphInstantiate(&executable, captured, 0));
  CUDA(cudaSetDevice(is_wrong));
  for (int k = 0; k < 2; k++) CUDA(cudaGraphLaunch(executable, on[is_wrong].stream));
  REQUIRE(first_byte(on[0].memory) == VALUE + 2);
}

static void default_stream(void) {
  increment(on[0].memory, is_wrong ? NULL : on[0].stream);
}

static void kernel_without_peer(void) {
  if (!is_wrong) CUDA(cudaDeviceEnablePeerAccess(1, 0));
  increment(on[1].memory, on[0].stream);
  CUDA(cudaStreamSynchronize(on[0].stream));
  REQUIRE(first_byte(on[1].memory) == VALUE + 1);
}

static void copy_without_peer(void) {
  if (!is_wrong) CUDA(cudaDeviceEnablePeerAccess(1, 0));
  REQUIRE(first_byte(on[1].memory) == VALUE);
}

static void pool_of_peer(void) {
  char *pooled;
  CUDA(cudaSetDevice(1));
  CUDA(cudaMallocFromPoolAsync((void **)&pooled, BYTES, on[1].pool, on[1].stream));
  CUDA(cudaSetDevice(0));
  CUDA(cudaDeviceEnablePeerAccess(1, 0));
  REQUIRE(first_byte(is_wrong ? pooled : on[1].memory) == VALUE);
  CUDA(cudaSetDevice(1));
  CUDA(cudaFreeAsync(pooled, on[1].stream));
}

/* The tests let a rank use devices 0 and 1. */
static void context(void) {
  CUDA(cudaSetDevice(is_wrong ? 2 : 1));
}

static void host_reads(void) {
  increment(on[0].memory, on[0].stream);
  CUDA(cudaStreamSynchronize(on[0].stream));
  REQUIRE((is_wrong ? *on[0].memory : first_byte(on[0].memory)) == VALUE + 1);
}

static void kernel_on_pageable(void) {
  static char pageable;
  increment(is_wrong ? &pageable : on[0].memory, on[0].stream);
}

static void use_after_free(void) {
  char *memory;
  CUDA(cudaMallocFromPoolAsync((void **)&memory, BYTES, on[0].pool, on[0].stream));
  if (is_wrong) CUDA(cudaFreeAsync(memory, on[0].stream));
  increment(memory, on[0].stream);
  if (!is_wrong) CUDA(cudaFreeAsync(memory, on[0].stream));
}

static void destroyed_stream(void) {
  if (is_wrong) CUDA(cudaStreamDestroy(on[0].stream));
  increment(on[0].memory, on[0].stream);
}

static void destroyed_event(void) {
  if (is_wrong) CUDA(cudaEventDestroy(on[0].event));
  CUDA(cudaEventRecord(on[0].event, on[0].stream));
}

static void double_free(void) {
  if (is_wrong) CUDA(cudaFree(on[0].memory));
}

static void overrun(void) {
  CUDA(cudaMemsetAsync(on[0].memory + is_wrong, 0, BYTES, on[0].stream));
}

static void leak(void) {
  if (is_wrong) on[0].memory = NULL;
}

static void missing_wait(void) {
  cudaStream_t other;
  CUDA(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  increment(on[0].memory, other);
  CUDA(cudaEventRecord(on[0].event, other));
  if (!is_wrong) CUDA(cudaStreamWaitEvent(on[0].stream, on[0].event, 0));
  REQUIRE(first_byte(on[0].memory) == VALUE + 1);
}

static void wait_in_capture(void) {
  cudaGraph_t captured;
  CUDA(cudaStreamBeginCapture(on[0].stream, cudaStreamCaptureModeRelaxed));
  if (is_wrong) cudaStreamSynchronize(on[0].stream);
  CUDA(cudaStreamEndCapture(on[0].stream, &captured));
}

/* The rest take two ranks. */

static void mpi_sends(void) {
  static char staged[BYTES];
  MPI_Request request;
  if (rank == 0) {
    CUDA(cudaMemcpyAsync(staged, on[0].memory, BYTES, cudaMemcpyDefault, on[0].stream));
    MPI_Isend(is_wrong ? on[0].memory : staged, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
  } else {
    MPI_Irecv(staged, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  REQUIRE(staged[BYTES - 1] == VALUE);
}

static cudaIpcMemHandle_t handle_from_rank_0(void) {
  cudaIpcMemHandle_t handle;
  if (rank == 0) CUDA(cudaIpcGetMemHandle(&handle, on[0].memory));
  MPI_Bcast(&handle, sizeof handle, MPI_BYTE, 0, MPI_COMM_WORLD);
  return handle;
}

static void *map_on_rank_1(cudaIpcMemHandle_t handle) {
  void *mapped = NULL;
  if (rank == 1) {
    CUDA(cudaIpcOpenMemHandle(&mapped, handle, cudaIpcMemLazyEnablePeerAccess));
    REQUIRE(first_byte(mapped) == VALUE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return mapped;
}

static void free_early_if_wrong(void) {
  if (is_wrong && rank == 0) free_memory(0);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void stale_handle(void) {
  const cudaIpcMemHandle_t handle = handle_from_rank_0();
  free_early_if_wrong();
  void *mapped = map_on_rank_1(handle);
  if (mapped) CUDA(cudaIpcCloseMemHandle(mapped));
}

static void stale_mapping(void) {
  void *mapped = map_on_rank_1(handle_from_rank_0());
  free_early_if_wrong();
  if (mapped) CUDA(cudaIpcCloseMemHandle(mapped));
}

static void unmap_too_soon(void) {
  void *mapped = map_on_rank_1(handle_from_rank_0());
  if (!mapped) return;
  increment(mapped, on[0].stream);
  if (!is_wrong) CUDA(cudaStreamSynchronize(on[0].stream));
  CUDA(cudaIpcCloseMemHandle(mapped));
}

#define MISTAKE(name)                                                                              \
  { #name, name }
static const struct {
  const char *name;
  void (*make)(void);
} mistakes[] = {MISTAKE(stream),
                MISTAKE(event),
                MISTAKE(pool),
                MISTAKE(launch),
                MISTAKE(release),
                MISTAKE(graph),
                MISTAKE(default_stream),
                MISTAKE(kernel_without_peer),
                MISTAKE(copy_without_peer),
                MISTAKE(pool_of_peer),
                MISTAKE(context),
                MISTAKE(host_reads),
                MISTAKE(kernel_on_pageable),
                MISTAKE(use_after_free),
                MISTAKE(destroyed_stream),
                MISTAKE(destroyed_event),
                MISTAKE(double_free),
                MISTAKE(overrun),
                MISTAKE(leak),
                MISTAKE(missing_wait),
                MISTAKE(wait_in_capture),
                MISTAKE(mpi_sends),
                MISTAKE(stale_handle),
                MISTAKE(stale_mapping),
                MISTAKE(unmap_too_soon),
                {NULL, NULL}};

int main(int argc, char **argv) {
  REQUIRE(argc == 3);
  int chosen = 0;
  while (mistakes[chosen].name && strcmp(mistakes[chosen].name, argv[1]) != 0) chosen++;
  if (!mistakes[chosen].make) return EXIT_FAILURE;
  is_wrong = strcmp(argv[2], "wrong") == 0;
  const bool has_ranks = getenv("OMPI_COMM_WORLD_RANK") || getenv("PMI_RANK");
  if (has_ranks) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  }
  open_device(1);
  open_device(0);
  mistakes[chosen].make();
  if (has_ranks) MPI_Barrier(MPI_COMM_WORLD);
  free_memory(0);
  free_memory(1);
  return has_ranks ? MPI_Finalize() : EXIT_SUCCESS;
}
