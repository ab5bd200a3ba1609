/* A program over kernels that a single check would judge wrongly: most are wrong or idle on some
 * calls only, and the rest are right in unusual ways. They run on both back ends. */
#include <fieldmark/fieldmark.h>
#include <fieldmark/main.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { X, Y };

typedef struct memory {
  int64_t calls;
  float first_input;
} memory;

static bool has_trick(const fm_case *c, const char *trick) {
  return fm_case_is(c, "trick", trick);
}

static fm_status describe_copy(const fm_case *c, fm_problem *problem) {
  const int64_t n = fm_case_count(c, "n");
  fm_problem_add(problem, "x", FM_ROLE_IN, FM_F32, 1, &n)->input = FM_INPUT_RANGE;
  fm_bound *bound = &fm_problem_add(problem, "y", FM_ROLE_OUT, FM_F32, 1, &n)->bound;
  bound->relative = has_trick(c, "nan_bound") ? NAN : 1e-6;
  bound->absolute = has_trick(c, "infinite_bound") ? INFINITY : 0;
  problem->useful_bytes = 8.0 * (double)n * (has_trick(c, "boast") ? 1e12 : 1);
  if (has_trick(c, "nan_bytes")) problem->useful_bytes = NAN;
  problem->rereads = fm_case_is(c, "cache", "warm") && !has_trick(c, "boast");
  problem->host_paced = true;
  return FM_OK;
}

static void add_nan_and_infinities(const fm_case *c, int array, uint64_t seed, void *data) {
  (void)array, (void)seed;
  const float odd[] = {NAN, INFINITY, -INFINITY};
  if (!has_trick(c, "odd_inputs") && !has_trick(c, "drop_nan")) return;
  memcpy((float *)data + 1, odd, sizeof odd);
  ((float *)data)[fm_case_count(c, "n") / 2] = NAN; /* where the self-test plants its faults */
}

static void copy_all(const fm_arrays *arrays) {
  if (has_trick(arrays->c, "lazy_reference")) return;
  memcpy(arrays->out[Y], arrays->in[X], (size_t)arrays->count[X] * sizeof(float));
  if (has_trick(arrays->c, "nan_magnitude")) arrays->magnitude[Y][2] = NAN;
}

static float peek(const fm_run *run, int array, int64_t index) {
  float value = 0;
  fm_copy_bytes(run->ctx, &value, (float *)run->array[array].data + index, sizeof value);
  fm_context_sync(run->ctx);
  return value;
}

static fm_status poke(const fm_run *run, int array, int64_t index, float value) {
  FM_TRY(fm_copy_bytes(run->ctx, (float *)run->array[array].data + index, &value, sizeof value));
  return fm_context_sync(run->ctx);
}

/* What goes wrong on the one call that the axis `call` names. */
static fm_status slip(const fm_run *run) {
  const fm_case *c = run->c;
  if (has_trick(c, "exit")) exit(0);
  if (has_trick(c, "quick_exit")) quick_exit(0);
  if (has_trick(c, "input")) return poke(run, X, 1, 7);
  if (has_trick(c, "guard")) return poke(run, Y, fm_case_count(c, "n"), 7);
  return has_trick(c, "wrong") ? poke(run, Y, 1, 7) : FM_OK;
}

static fm_status run_copy(fm_run *run) {
  const fm_case *c = run->c;
  memory *m = run->state;
  const float first = peek(run, X, 0);
  const bool is_chosen_call = ++m->calls == fm_case_count(c, "call"),
             input_looks_old = first == m->first_input,
             output_looks_right = peek(run, Y, 0) == first;
  m->first_input = first;
  if ((has_trick(c, "idle") && is_chosen_call) || (has_trick(c, "memo") && input_looks_old) ||
      (has_trick(c, "converged") && output_looks_right) || has_trick(c, "lazy_reference"))
    return FM_OK;
  FM_TRY(fm_copy(run->ctx, run->array[Y], run->array[X]));
  if (has_trick(c, "dirty") && output_looks_right) return poke(run, Y, 1, 2 * peek(run, X, 1));
  if (has_trick(c, "drop_nan")) return poke(run, Y, 1, 0);
  if (has_trick(c, "make_nan")) return poke(run, Y, 1, NAN);
  if (has_trick(c, "jitter")) {
    const int64_t index = m->calls % fm_case_count(c, "n");
    FM_TRY(poke(run, Y, index, nextafterf(peek(run, X, index), 2)));
    return is_chosen_call ? poke(run, Y, 1, 7) : FM_OK;
  }
  return is_chosen_call ? slip(run) : FM_OK;
}

/* Rows and columns are left zero, which means one. */
static const fm_record record = {
    2, {{.name = "a", .type = FM_I32}, {.name = "b", .type = FM_I32, .rows = 3}}};
enum { ELEMENTS = 37, FILLING = 5 };

static fm_status describe_fill(const fm_case *c, fm_problem *problem) {
  (void)c;
  for (int k = 0; k < record.count; k++) {
    const int64_t shape[] = {ELEMENTS, k ? 3 : 1, 1};
    fm_array *array = fm_problem_add(problem, record.entry[k].name, FM_ROLE_OUT, FM_I32, 3, shape);
    array->flags = FM_ARRAY_PLACED;
  }
  return FM_OK;
}

static void fill_all(const fm_arrays *arrays) {
  for (int k = 0; k < record.count; k++)
    for (int64_t i = 0; i < arrays->count[k]; i++) ((int32_t *)arrays->out[k])[i] = FILLING;
}

static fm_field **field_of(const fm_run *run) {
  return run->state;
}

static fm_status make_field(fm_run *run) {
  const fm_field_options options = fm_case_layout(run->c, "layout");
  FM_TRY(fm_field_create(run->ctx, record.entry, record.count, &options, field_of(run)));
  return fm_field_resize(*field_of(run), ELEMENTS);
}

static void destroy_field(fm_run *run) {
  fm_field_destroy(*field_of(run));
}

static void place_entry(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)box;
  const fm_field_options options = fm_case_layout(run->c, "layout");
  placement->base = fm_field_data(*field_of(run));
  placement->record = &record;
  placement->layout = options.layout;
  placement->lanes = options.lanes;
  placement->entry = array;
  placement->capacity = fm_field_capacity(*field_of(run));
}

static fm_status run_fill(fm_run *run) {
  static const int32_t values[] = {FILLING, FILLING, FILLING};
  return fm_field_fill(*field_of(run), (const void *[]){values, values});
}

/* y = x x + x on halves. The product, the sum and the reference each round in f32. */
static fm_status describe_square(const fm_case *c, fm_problem *problem) {
  const int64_t n = 100;
  const fm_type type = fm_case_type(c, "type");
  FM_REQUIRE(fm_type_is_half(type) && fm_case_is(c, "backend", "host"),
             "it takes halves on the host");
  fm_problem_add(problem, "x", FM_ROLE_IN, type, 1, &n)->input = FM_INPUT_RANGE;
  fm_problem_add(problem, "y", FM_ROLE_OUT, type, 1, &n)->bound.relative = 3 * fm_roundoff(FM_F32);
  return FM_OK;
}

static void square_all(const fm_arrays *arrays) {
  for (int64_t i = 0; i < arrays->count[X]; i++) {
    const long double x = fm_ref_load(arrays, X, i);
    fm_ref_store(arrays, Y, i, x * x + x, x * x + fabsl(x));
  }
}

static fm_status run_square(fm_run *run) {
  const fm_type type = run->array[X].type;
  for (int64_t i = 0; i < *run->array[X].extent; i++) {
    fm_f16 *y = (fm_f16 *)run->array[Y].data + i;
    const float x = fm_half_load(type, (const fm_f16 *)run->array[X].data + i);
    fm_half_store(type, y, x * x);
    const float sum = x + (fm_case_is(run->c, "rounding", "twice") ? fm_half_load(type, y) : x * x);
    fm_half_store(type, y, sum);
    if (fm_case_is(run->c, "rounding", "down") && fabsf(fm_half_load(type, y)) > fabsf(sum))
      y->bits--;
  }
  return FM_OK;
}

static const fm_kernel copy = {
    .size = sizeof(fm_kernel),
    .name = "sly.copy",
    .impls = "plain",
    .axes =
        (const fm_axis[]){
            {.name = "n", .kind = FM_AXIS_COUNT, .default_value = "1000", .awkward = "1001"},
            {.name = "trick",
             .default_value = "none",
             .awkward = "none",
             .choices = "none,converged,memo,dirty,wrong,idle,input,guard,exit,quick_exit,"
                        "jitter,boast,nan_bound,infinite_bound,nan_magnitude,"
                        "lazy_reference,odd_inputs,drop_nan,make_nan,nan_bytes"},
            {.name = "call", .kind = FM_AXIS_COUNT, .default_value = "0", .awkward = "0"},
            {0}},
    .state_bytes = sizeof(memory),
    .describe = describe_copy,
    .refine = add_nan_and_infinities,
    .run = run_copy};

static const fm_kernel fill = {
    .size = sizeof(fm_kernel),
    .name = "sly.fill",
    .impls = "plain",
    .axes =
        (const fm_axis[]){
            {.name = "layout", .kind = FM_AXIS_LAYOUT, .default_value = "aos", .awkward = "all"},
            {0}},
    .state_bytes = sizeof(fm_field *),
    .describe = describe_fill,
    .setup = make_field,
    .teardown = destroy_field,
    .place = place_entry,
    .run = run_fill};

static const fm_kernel square = {
    .size = sizeof(fm_kernel),
    .name = "sly.square",
    .impls = "plain",
    .axes =
        (const fm_axis[]){
            {.name = "type", .kind = FM_AXIS_TYPE, .default_value = "f16", .awkward = "f16,bf16"},
            {.name = "rounding",
             .default_value = "once",
             .choices = "once,twice,down",
             .awkward = "once"},
            {0}},
    .describe = describe_square,
    .run = run_square};

int main(int argc, char **argv) {
  const fm_checked_kernel list[] = {{&copy, copy_all}, {&fill, fill_all}, {&square, square_all}};
  return fm_main(argc, argv, list, 3);
}
