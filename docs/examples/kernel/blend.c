/* z = x / 4 + 3 y / 4, with the whole command line: verify, bench, compare, report and the rest. */
#include <fieldmark/main.h>

enum { X, Y, Z };

FM_ELEMENT_KERNEL(blend, float, it, weight, FM_READS(X, float), FM_READS(Y, float),
                  FM_WRITES(Z, float)) {
  FM_OUT(float, it, Z, it.index) =
      *weight * FM_IN(float, it, X, it.index) + (1 - *weight) * FM_IN(float, it, Y, it.index);
}

#ifndef __CUDACC__

/* In blend.cu. A kernel that is only written once needs neither it nor the impl `by_hand`. */
const char *blend_by_hand(float *z, const float *x, const float *y, float weight, int64_t n,
                          void *stream);

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const int64_t n = fm_case_count(c, "n");
  FM_REQUIRE(fm_case_is(c, "impl", "declared") || fm_case_is(c, "backend", "cuda"),
             "it needs a GPU");
  fm_problem_add(problem, "x", FM_ROLE_IN, FM_F32, 1, &n)->input = FM_INPUT_RANGE;
  fm_problem_add(problem, "y", FM_ROLE_IN, FM_F32, 1, &n)->input = FM_INPUT_RANGE;
  /* A product, the sum and the reference each round once. */
  fm_problem_add(problem, "z", FM_ROLE_OUT, FM_F32, 1, &n)->bound.relative =
      3 * fm_roundoff(FM_F32);
  problem->useful_bytes = 3 * fm_array_bytes(&problem->array[Z]);
  return FM_OK;
}

static fm_status run(fm_run *run) {
  const fm_view *v = run->array;
  const float weight = 0.25F;
  if (fm_case_is(run->c, "impl", "declared"))
    return fm_launch(run->ctx, &blend, *v->extent, v, 3, &weight, sizeof weight);
#ifdef FM_KERNELS_HAVE_CUDA
  const char *error = blend_by_hand(v[Z].data, v[X].data, v[Y].data, weight, *v->extent,
                                    fm_context_stream(run->ctx));
  return error ? FM_FAIL(FM_ERROR_DEVICE, "%s", error) : FM_OK;
#else
  return FM_FAIL(FM_ERROR_UNSUPPORTED, "this program was built without nvcc");
#endif
}

static void reference(const fm_arrays *arrays) {
  const float *x = arrays->in[X], *y = arrays->in[Y];
  for (int64_t i = 0; i < arrays->count[Z]; i++) {
    ((float *)arrays->out[Z])[i] = (float)(0.25 * x[i] + 0.75 * y[i]);
    arrays->magnitude[Z][i] = 0.25 * fabsf(x[i]) + 0.75 * fabsf(y[i]);
  }
}

int main(int argc, char **argv) {
  static const fm_axis axes[] = {
      {.name = "n", .kind = FM_AXIS_COUNT, .default_value = "64Mi", .awkward = "0,1,1001"}, {0}};
  static const fm_kernel kernel = {.size = sizeof kernel,
                                   .name = "my.blend",
                                   .impls = "declared,by_hand",
                                   .axes = axes,
                                   .describe = describe,
                                   .run = run};
  return fm_main(argc, argv, &(fm_checked_kernel){&kernel, reference}, 1);
}

#endif
