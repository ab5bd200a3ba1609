// Changes the layout of records in one pass, from a description that is known only at run time.
//
// A block loads the spans of a chunk of records into shared memory, moves each column into the
// destination's image, and stores that image's spans. Memory sees only whole 16-byte vectors of
// long runs on both sides, so its bandwidth is the limit.
#include "backend/cuda/launch.cuh"
#include "backend/cuda/units.cuh"
#include "backend/cuda/vectors.cuh"

constexpr int warp_threads = FMI_WARP, warps = FMI_THREADS / warp_threads;

// Trades vectors within each 128 bytes, so that a stride that is a large power of two meets all
// banks.
struct swizzle {
  int shift, mask;
  __device__ explicit swizzle(int bit) : shift(bit ? bit - 4 : 0), mask(bit ? 0x70 : 0) {}
  __device__ int operator()(int at) const {
    return at ^ (at >> shift & mask);
  }
};

// Through the shuffle the compiler knows it to be the same in all threads, and reads tables once
// for the warp.
__device__ __forceinline__ int warp_number() {
  return __shfl_sync(~0U, threadIdx.x / warp_threads, 0);
}

// Shares out a list of runs, each of tasks_of(run) tasks. A few runs are each shared by all warps;
// of many, a warp takes whole ones. Calls f(run, first task, step) for those that this warp has a
// part in.
template <class Tasks, class F>
__device__ __forceinline__ void share_runs(int runs, Tasks tasks_of, F f) {
  const bool whole = runs >= FMI_MANY_RUNS;
  const int warp = warp_number();
  for (int run = whole ? warp : 0, before = 0; run < runs; run += whole ? warps : 1) {
    const int first = whole ? 0 : (warp - before) & (warps - 1), tasks = tasks_of(run);
    if (first < tasks) f(run, first, whole ? 1 : warps);
    before += tasks;
  }
}

// Calls f(vector, place in the image, begin, end, span).
template <class F>
__device__ __forceinline__ void each_vector(const fmi_span *spans, int count, uint32_t chunk, F f) {
  const int own_offset = threadIdx.x % warp_threads * FMI_VECTOR;
  share_runs(
      count, [&](int run) { return spans[run].count; },
      [&](int run, int k, int step) {
        const fmi_span span = spans[run];
        const int first = own_offset - (span.image & (FMI_VECTOR - 1));
        char *start = fmi_span_at(&span, chunk) + first;
#pragma unroll 1
        for (; k < span.count; k += step) {
          char *vector = start + k * span.pitch;
          const int image = span.image + k * span.image_pitch;
#pragma unroll 1
          for (int at = first; at < span.bytes;
               at += warp_threads * FMI_VECTOR, vector += warp_threads * FMI_VECTOR)
            f(vector, image + at, -at, span.bytes - at, span);
        }
      });
}

// A task is one stretch of one column.
template <bool may_convert>
__device__ __forceinline__ void shuffle(const fmi_records &records, char *image, swizzle to,
                                        swizzle from) {
  const int stretch = records.stretch, shift = __ffs(records.chunk) - __ffs(stretch),
            in_warp = threadIdx.x % warp_threads;
  const fmi_column *columns = fmi_records_columns(&records);
  share_runs(
      records.columns, [&](int run) { return columns[run].count << shift; },
      [&](int run, int task, int step) {
        const fmi_column column = columns[run];
        const int units = stretch >> column.merged;
        with_mover<may_convert>(column.unit, [&](auto move) {
#pragma unroll 1
          for (; task < column.count << shift; task += step) {
            const int k = task >> shift, first = (task - (k << shift)) * units + in_warp;
            move(image + to(fmi_column_at(column.dst, first) + k * column.dst.pitch),
                 column.dst.step,
                 image + from(fmi_column_at(column.src, first) + k * column.src.pitch),
                 column.src.step, units / warp_threads);
          }
        });
      });
}

template <bool may_convert, class Table>
__global__ void FM_LAUNCH_BOUNDS(FMI_THREADS, may_convert ? 4 : 6)
    relayout(bool is_large, const __grid_constant__ Table table) {
  char *image = shared_image();
  const fmi_records &records = *table.template as<fmi_records>();
  const fmi_span *spans = fmi_records_spans(&records);
  const swizzle to(records.dst_swizzle), from(records.src_swizzle);
  const uint32_t first = blockIdx.x * records.repeat,
                 last = min(first + records.repeat, records.chunks);

  // Between the first chunk and the last, the bytes beside a span are the source's too.
  const bool inside = first > 0 && last < records.chunks;
  each_vector(spans, records.loads, first,
              [&](const char *vector, int at, int begin, int end, const fmi_span &span) {
                start_load(fm_loader(is_large), image + from(at), vector,
                           (inside && span.step) || (begin <= 0 && end >= FMI_VECTOR), begin, end);
              });
  if (records.clear)
    for (int at = records.dst_image + threadIdx.x * FMI_VECTOR; at < records.image_bytes;
         at += FMI_THREADS * FMI_VECTOR)
      *reinterpret_cast<uint4 *>(image + at) = {};
  finish_loads();

  shuffle<may_convert>(records, image, to, from);
  __syncthreads();

  for (uint32_t chunk = first; chunk < last; chunk++)
    each_vector(spans + records.loads, records.stores, chunk,
                [&](char *vector, int at, int begin, int end, const fmi_span &) {
                  store_vector(vector, *reinterpret_cast<const uint4 *>(image + to(at)), begin,
                               end);
                });
}

template <class Table>
static cudaError_t launch_records(const fmi_step *step, cudaStream_t stream) {
  return launch(step->converts ? relayout<true, Table> : relayout<false, Table>, step->blocks,
                step->image_bytes, stream, is_large(step), Table(step));
}

cudaError_t fmi_cuda_records(const fmi_step *step, cudaStream_t stream) {
  return step->device_table ? launch_records<device_table>(step, stream)
                            : launch_records<inline_table<FMI_INLINE_TABLE>>(step, stream);
}
