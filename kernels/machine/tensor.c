/* Matrix products on the tensor cores, through cuBLAS: c = a b^T, for square matrices of integers
 * that are small enough for every sum to be exact. */
#include "axes.h"
#include "machine/probes.h"

#include <math.h>
#include <string.h>

enum { MOST_N = 1 << 16, MOST_PRODUCTS = 1 << 20 };

/* All other rows of an input repeat one of these, so the reference has few different sums to find.
 */
enum { DISTINCT_ROWS = 128 };

typedef struct precision {
  fmk_precision id;
  fm_type input, output;
  int input_bits, output_bits; /* of the significands */
} precision;

static precision precision_of(const fm_case *c) {
  if (fm_case_is(c, "precision", "f16")) return (precision){FMK_F16, FM_F16, FM_F32, 11, 24};
  if (fm_case_is(c, "precision", "bf16")) return (precision){FMK_BF16, FM_BF16, FM_F32, 8, 24};
  if (fm_case_is(c, "precision", "tf32")) return (precision){FMK_TF32, FM_F32, FM_F32, 11, 24};
  return (precision){FMK_F64, FM_F64, FM_F64, 53, 53};
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  const int64_t n = fm_case_count(c, "n"), products = fm_case_count(c, "products");
  FM_REQUIRE(fm_case_is(c, "backend", "cuda"), "it needs a GPU");
  FM_REQUIRE(n >= 1 && n <= MOST_N && products >= 1 && products <= MOST_PRODUCTS,
             "n is 1 to 64Ki, and products is 1 to 1Mi");
  const precision p = precision_of(c);
  const int64_t shape[] = {n, n};
  fm_problem_add(problem, "a", FM_ROLE_IN, p.input, 2, shape);
  fm_problem_add(problem, "b", FM_ROLE_IN, p.input, 2, shape);
  fm_problem_add(problem, "c", FM_ROLE_OUT, p.output, 2, shape);
  for (int k = 0; k < problem->array_count; k++)
    problem->useful_bytes += fm_array_bytes(&problem->array[k]);
  problem->flops = 2 * pow((double)n, 3) * (double)products;
  return FM_OK;
}

/* The larger the inputs, the more of a multiplier's bits they test. Each must be exact itself, and
 * so must the largest sum, which is twice n products of two. */
static uint64_t largest_input(precision p, int64_t n) {
  const double by_sum = sqrt(ldexp(1, p.output_bits) / (2 * (double)n));
  return (uint64_t)fmin(by_sum, ldexp(1, p.input_bits));
}

/* From 1 to `largest`, with either sign. */
static double random_integer(uint64_t random, uint64_t largest) {
  const double magnitude = (double)(1 + (random >> 1) % largest);
  return random & 1 ? -magnitude : magnitude;
}

static void draw_matrix(const fm_case *c, int array, uint64_t seed, void *data) {
  const precision p = precision_of(c);
  const int64_t n = fm_case_count(c, "n"), row_bytes = n * fm_type_size(p.input);
  const int64_t distinct = n < DISTINCT_ROWS ? n : DISTINCT_ROWS;
  const uint64_t key = fmk_scramble(seed, (uint64_t)array), largest = largest_input(p, n);
  for (int64_t i = 0; i < distinct * n; i++) {
    const fm_scalar value = {.f = random_integer(fmk_scramble(key, (uint64_t)i), largest)};
    fm_scalar_store(p.input, (char *)data + i * fm_type_size(p.input), FM_F64, value);
  }
#pragma omp parallel for
  for (int64_t row = distinct; row < n; row++) {
    const int64_t original = (int64_t)(fmk_scramble(~key, (uint64_t)row) % DISTINCT_ROWS);
    memcpy((char *)data + row * row_bytes, (char *)data + original * row_bytes, (size_t)row_bytes);
  }
}

static fm_status set_up(fm_run *run) {
  return FMK_ON_CUDA(fmk_vendor_product_require(run->ctx, precision_of(run->c).id));
}

/* Every product goes into c, so that an error in any shows. From the third on they are subtracted
 * and added in turn, which keeps c exact. It ends as one product or two, never none: so an error
 * that all products share does not cancel. */
static fm_status multiply(fm_run *run) {
  fmk_product product = {.precision = precision_of(run->c).id,
                         .n = *run->array->extent,
                         .a = run->array[0].data,
                         .b = run->array[1].data,
                         .c = run->array[2].data};
  for (int64_t k = 0, count = fm_case_count(run->c, "products"); k < count; k++) {
    product.alpha = k >= 2 && k % 2 == 0 ? -1 : 1;
    product.beta = k == 0 ? 0 : 1;
    FM_TRY(FMK_ON_CUDA(fmk_vendor_product(run->ctx, &product)));
  }
  return FM_OK;
}

const fm_kernel fmk_machine_tensor = {
    FMK_MACHINE_KERNEL,
    .name = "machine.tensor",
    .summary = "matrix products on the tensor cores",
    .axes =
        (const fm_axis[]){
            {.name = "precision", .default_value = "bf16", .choices = "f16,bf16,tf32,f64"},
            FMK_COUNT_AXIS("n", "8Ki", "1,67,136,520"),
            FMK_COUNT_AXIS("products", "1", "1,2,5"),
            {0}},
    .describe = describe,
    .setup = set_up,
    .refine = draw_matrix,
    .run = multiply};
