/* The classic bandwidth kernels. Inputs are `a` and `b`, and the output is `c`. */
#include "stream/stream.h"

#include "baseline/baseline.h"
#include "catalogue.h"
#include "view/plain.h"

#include <omp.h>
#include <string.h>

static const fm_axis axes[] = {
    {.name = "type",
     .kind = FM_AXIS_TYPE,
     .default_value = "f64",
     .awkward = "f32,f64,f16,bf16,i8,u16,i32,u64"},
    {.name = "n", .kind = FM_AXIS_COUNT, .default_value = "2^27", .awkward = "0,1,33,4096,100003"},
    {0}};

static fmk_stream_op op_of(const fm_kernel *kernel) {
  return kernel == &fmk_stream_copy    ? FMK_COPY
         : kernel == &fmk_stream_fill  ? FMK_FILL
         : kernel == &fmk_stream_scale ? FMK_SCALE
         : kernel == &fmk_stream_add   ? FMK_ADD
                                       : FMK_TRIAD;
}

static void add_inputs(const fm_case *c, fm_problem *problem, int count, fm_input input) {
  int64_t n = fm_case_count(c, "n");
  for (int k = 0; k < count; k++) {
    fm_array *array =
        fm_problem_add(problem, k ? "b" : "a", FM_ROLE_IN, fm_case_type(c, "type"), 1, &n);
    array->input = input;
    problem->useful_bytes += fm_array_bytes(array);
  }
}

static fm_status check_vendor(const fm_case *c, bool on_host, bool on_any_type) {
  if (!fm_case_is(c, "impl", "vendor")) return FM_OK;
  FM_REQUIRE(on_host || fm_case_is(c, "backend", "cuda"), "it has a vendor baseline only on cuda");
  const fm_type type = fm_case_type(c, "type");
  FM_REQUIRE(on_any_type || type == FM_F32 || type == FM_F64,
             "its vendor baseline takes only f32 and f64");
  return FM_OK;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  static const int inputs[] = {[FMK_COPY] = 1, [FMK_SCALE] = 1, [FMK_ADD] = 2, [FMK_TRIAD] = 2};
  static const int flops[] = {[FMK_SCALE] = 1, [FMK_ADD] = 1, [FMK_TRIAD] = 2};
  fmk_stream_op op = op_of(c->kernel);
  int64_t n = fm_case_count(c, "n");
  FM_TRY(check_vendor(c, op == FMK_COPY, op <= FMK_FILL));
  add_inputs(c, problem, inputs[op], op == FMK_COPY ? FM_INPUT_BITS : FM_INPUT_RANGE);
  fm_array *out = fm_problem_add(problem, "c", FM_ROLE_OUT, fm_case_type(c, "type"), 1, &n);
  /* One operation rounds as the reference does. The triad's two, and the reference's one, each err
   * by at most a roundoff of |a| + |3b|. */
  if (op == FMK_TRIAD) out->bound.relative = 3 * fm_roundoff(fm_compute_type(out->type));
  problem->useful_bytes += fm_array_bytes(out);
  problem->flops = (double)flops[op] * (double)n;
  return FM_OK;
}

/* One memcpy for each thread. */
static void copy_on_host(char *dst, const char *src, size_t bytes) {
#pragma omp parallel if (bytes > (128 << 10))
  {
    size_t share = (bytes / (size_t)omp_get_num_threads() / 4096 + 1) * 4096,
           begin = share * (size_t)omp_get_thread_num();
    if (begin < bytes)
      memcpy(dst + begin, src + begin, bytes - begin < share ? bytes - begin : share);
  }
}

static fm_status run_vendor(const fm_run *run, const fmk_stream_job *job, const fm_view *views) {
  if (job->op != FMK_COPY)
    return FMK_ON_CUDA(
        fmk_cuda_status("Thrust", fmk_stream_thrust(job, fm_context_stream(run->ctx))));
  if (fm_context_backend(run->ctx) == FM_BACKEND_CUDA)
    return FMK_ON_CUDA(fmk_vendor_copy(run->ctx, views[0], views[1]));
  copy_on_host(job->out, job->a, (size_t)(job->n * fm_type_size(job->type)));
  return FM_OK;
}

static fm_status run_tuned(const fm_run *run, const fmk_stream_job *job, const fm_view *views) {
  if (job->op == FMK_COPY) return fm_copy(run->ctx, views[0], views[1]);
  if (job->op == FMK_FILL) {
    _Alignas(8) char value[8];
    fm_scalar_store(job->type, value, FM_I64, (fm_scalar){.i = FMK_STREAM_SCALAR});
    return fm_fill(run->ctx, views[0], value);
  }
  if (fm_context_backend(run->ctx) == FM_BACKEND_CUDA)
    return FMK_ON_CUDA(
        fmk_cuda_status("the stream kernel", fmk_stream_cuda(job, fm_context_stream(run->ctx))));
  fmk_stream_host(job);
  return FM_OK;
}

static fm_status run_stream(fm_run *run) {
  int last = run->problem->array_count - 1;
  fm_view views[] = {run->array[last], run->array[0], run->array[last > 1 ? 1 : last]};
  fmk_stream_job job = {op_of(run->c->kernel), views[0].type, views[0].extent[0],
                        views[0].data,         views[1].data, views[2].data};
  if (job.op == FMK_COPY && fm_type_is_half(job.type)) job.type = FM_U16; /* keeps a NaN's bits */
  if (fm_case_is(run->c, "impl", "plain"))
    return fm_launch(run->ctx, &fmk_stream_element, job.n, views, 3, &job, sizeof job);
  return (fm_case_is(run->c, "impl", "vendor") ? run_vendor : run_tuned)(run, &job, views);
}

static fm_status describe_dot(const fm_case *c, fm_problem *problem) {
  FM_TRY(check_vendor(c, false, false));
  fm_type type = fm_case_type(c, "type");
  double n = (double)fm_case_count(c, "n");
  add_inputs(c, problem, 2, FM_INPUT_RANGE);
  /* In any order, n products and their sum err by at most (n + 1) roundoffs of the accumulator
   * times the sum of |a b|. The result and the reference then round once each. cuBLAS accumulates
   * in the inputs' type. */
  double accumulator = fm_roundoff(fm_case_is(c, "impl", "vendor") ? type : FM_F64);
  const fm_type result = fm_type_is_float(type) ? fm_compute_type(type) : fm_sum_type(type);
  fm_problem_add(problem, "dot", FM_ROLE_OUT, result, 0, NULL)->bound =
      (fm_bound){.ulps = 1, .relative = (n + 1) * accumulator};
  problem->flops = 2 * n;
  problem->sums = true;
  return FM_OK;
}

static fm_status run_dot(fm_run *run) {
  const fm_view *v = run->array;
  if (fm_case_is(run->c, "impl", "plain"))
    return fmk_plain_reduce(run->ctx, v[2], v[0], &v[1], FM_OP_SUM);
  if (fm_case_is(run->c, "impl", "vendor"))
    return FMK_ON_CUDA(fmk_vendor_dot(run->ctx, v[2], v[0], v[1]));
  return fm_dot(run->ctx, v[2], v[0], v[1]);
}

#define STREAM .size = sizeof(fm_kernel), .impls = "tuned,plain,vendor", .axes = axes
#define ELEMENTWISE STREAM, .describe = describe, .run = run_stream

const fm_kernel fmk_stream_copy = {ELEMENTWISE, .name = "stream.copy", .summary = "c = a"};
const fm_kernel fmk_stream_fill = {ELEMENTWISE, .name = "stream.fill", .summary = "c = 3"};
const fm_kernel fmk_stream_scale = {ELEMENTWISE, .name = "stream.scale", .summary = "c = 3 a"};
const fm_kernel fmk_stream_add = {ELEMENTWISE, .name = "stream.add", .summary = "c = a + b"};
const fm_kernel fmk_stream_triad = {ELEMENTWISE, .name = "stream.triad", .summary = "c = a + 3 b"};
const fm_kernel fmk_stream_dot = {STREAM, .name = "stream.dot", .summary = "the sum of a b",
                                  .describe = describe_dot, .run = run_dot};
