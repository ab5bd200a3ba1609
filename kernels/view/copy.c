/* The kernels that write a view `dst`. The input `src` is a whole parent, or a fill's one value. */
#include "view/copy.h"

#include "baseline/baseline.h"
#include "view/plain.h"

enum { SRC, DST };

static bool is_transfer(const fm_kernel *kernel) {
  return kernel == &fmk_view_upload || kernel == &fmk_view_download;
}

static bool into_window(const fm_case *c) {
  return c->kernel == &fmk_view_fill || fm_case_is(c, "into", "window");
}

static fm_status check_vendor(const fm_case *c, const fmk_window *w) {
  FM_REQUIRE(fm_case_is(c, "backend", "cuda"), "it has a vendor baseline only on cuda");
  const fm_type type = fm_case_type(c, "type");
  bool transposes =
      c->kernel == &fmk_view_copy && w->ndim == 2 && (type == FM_F32 || type == FM_F64);
  FM_REQUIRE(!w->steps && w->ndim <= 3 && (!w->permutes || transposes),
             "CUDA's libraries offer only windows of up to 3 dimensions without steps, and "
             "transposes of f32 or f64 matrices");
  return FM_OK;
}

static fm_input input_for_converting(fm_type from, fm_type to) {
  const bool rounds_to_half = fm_type_is_float(from) && fm_type_is_half(to);
  return rounds_to_half || from == FM_F16 ? FM_INPUT_TIES : FM_INPUT_WIDE;
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  fmk_window w;
  FM_TRY(fmk_window_of(c, &w));
  bool is_vendor = fm_case_is(c, "impl", "vendor"), fills = c->kernel == &fmk_view_fill;
  if (is_vendor) FM_TRY(check_vendor(c, &w));
  fm_type type = fm_case_type(c, "type"),
          to = c->kernel == &fmk_view_convert ? fm_case_type(c, "to_type") : type;
  fm_array *src = fm_problem_add(problem, fills ? "value" : "src", FM_ROLE_IN, type,
                                 fills ? 0 : w.ndim, w.shape);
  fm_array *dst = fm_problem_add(problem, "dst", FM_ROLE_OUT, to, w.ndim, w.result);
  if (to != type) src->input = input_for_converting(type, to);
  if (is_vendor && w.permutes)
    src->input = FM_INPUT_RANGE; /* geam multiplies by 1, which may change a NaN */
  if (is_vendor && fills) src->input = FM_INPUT_ONE_BYTE;
  if (fills && !fm_case_is(c, "impl", "plain")) src->space = FM_SPACE_HOST;
  if (is_transfer(c->kernel)) {
    (c->kernel == &fmk_view_upload ? src : dst)->space =
        fm_case_is(c, "memory", "pinned") ? FM_SPACE_PINNED : FM_SPACE_HOST;
    problem->host_paced = true;
  }
  double count = fm_array_bytes(dst) / fm_type_size(to);
  problem->useful_bytes = count * (fm_type_size(to) + (fills ? 0 : fm_type_size(type)));
  if (into_window(c)) {
    dst->flags = FM_ARRAY_PLACED;
    problem->extra_bytes = fm_type_size(to);
    for (int k = 0; k < w.ndim; k++) problem->extra_bytes *= (double)w.shape[k];
    problem->extra_bytes -= fm_array_bytes(dst);
  }
  return FM_OK;
}

static fm_status setup_destination(fm_run *run, const fmk_window *w) {
  fmk_view_state *s = run->state;
  const fm_array *dst = &run->problem->array[DST];
  s->dst = run->array[DST];
  if (!into_window(run->c)) return FM_OK;
  fm_buffer_options options = FM_BUFFER_OPTIONS;
  options.space = dst->space;
  s->window = fmk_window_permuted(w);
  FM_TRY(fm_buffer_create(run->ctx, dst->type, w->ndim, s->window.shape, &options, &s->parent));
  return fmk_window_take(&s->window, fm_buffer_view(s->parent), &s->dst);
}

static fm_status setup(fm_run *run) {
  fmk_view_state *s = run->state;
  fmk_window w;
  FM_TRY(fmk_window_of(run->c, &w));
  FM_TRY(setup_destination(run, &w));
  if (run->c->kernel == &fmk_view_fill)
    return fm_view_broadcast(run->array[SRC], w.ndim, w.result, &s->src);
  FM_TRY(fmk_window_take(&w, run->array[SRC], &s->src));
  s->transposes = w.permutes && fm_case_is(run->c, "impl", "vendor");
  if (!s->transposes) FM_TRY(fm_view_permute(s->src, w.order, &s->src));
  if (!fm_case_is(run->c, "impl", "tuned")) return FM_OK;
  fm_copy_options options = FM_COPY_OPTIONS;
  options.convert = 1;
  return fm_copy_plan_create(run->ctx, &(fm_copy_pair){s->dst, s->src}, 1, &options, &s->plan);
}

static fm_status run_vendor(const fm_run *run) {
  const fmk_view_state *s = run->state;
  if (run->c->kernel == &fmk_view_fill)
    return FMK_ON_CUDA(fmk_vendor_set(run->ctx, s->dst, *(const uint8_t *)s->src.data));
  return FMK_ON_CUDA(
      (s->transposes ? fmk_vendor_transpose : fmk_vendor_copy)(run->ctx, s->dst, s->src));
}

static fm_status run_copy(fm_run *run) {
  const fmk_view_state *s = run->state;
  if (s->plan) return fm_copy_plan_run(s->plan);
  if (fm_case_is(run->c, "impl", "plain")) return fmk_plain_copy(run->ctx, s->dst, s->src);
  return fm_case_is(run->c, "impl", "vendor") ? run_vendor(run)
                                              : fm_fill(run->ctx, s->dst, s->src.data);
}

static void place(const fm_run *run, int array, int box, fm_placement *placement) {
  (void)array, (void)box;
  const fmk_view_state *s = run->state;
  fmk_window_place(&s->window, fm_buffer_view(s->parent).data, placement);
}

static void teardown(fm_run *run) {
  fmk_view_state *s = run->state;
  fm_copy_plan_destroy(s->plan);
  fm_buffer_destroy(s->parent);
}

#define WIDTHS "u8,i16,f16,f32,f64"
#define COPY_AXES                                                                                  \
  FMK_WINDOW_AXES,                                                                                 \
      {.name = "order",                                                                            \
       .kind = FM_AXIS_ORDER,                                                                      \
       .default_value = "auto",                                                                    \
       .awkward = "auto,10,210,102,021,3210,2031,42031"},                                          \
  {                                                                                                \
    .name = "into", .default_value = "packed", .choices = "packed,window"                          \
  }

static const fm_axis copy_axes[] = {FMK_TYPE_AXIS("type", "f64", WIDTHS), COPY_AXES, {0}};
static const fm_axis convert_axes[] = {
    FMK_TYPE_AXIS("type", "f64", NULL), FMK_TYPE_AXIS("to_type", "f32", NULL), COPY_AXES, {0}};
static const fm_axis fill_axes[] = {FMK_TYPE_AXIS("type", "f64", WIDTHS), FMK_WINDOW_AXES, {0}};
static const fm_axis transfer_axes[] = {
    FMK_TYPE_AXIS("type", "f64", "u8,f64"),
    COPY_AXES,
    {.name = "memory", .default_value = "pinned", .choices = "pinned,pageable"},
    {0}};

#define WRITES_A_VIEW                                                                              \
  .size = sizeof(fm_kernel), .state_bytes = sizeof(fmk_view_state), .describe = describe,          \
  .setup = setup, .run = run_copy, .place = place, .teardown = teardown

#define AWKWARD_WINDOWS                                                                            \
  "type=f32 shape=4x5x6 offset=1x2x3 extent=2x2x2\n"                                               \
  "type=f32 shape=4x3 offset=4x0 extent=0x3\n"                                                     \
  "type=f32 shape=1x1x1,2x131072,70001x3\n"                                                        \
  "type=i32 shape=11x10x9 offset=2x3x4 extent=8x6x4\n"                                             \
  "type=u8,i16,f32,f64 shape=70x1031 offset=1x3 extent=60x1001\n"                                  \
  "type=u8 shape=2x3x2x3x2x3x2x3 step=-1\n"

#define SEVERAL_LOADS                                                                              \
  "type=f32 shape=131x67x259 offset=1 order=auto,210 into=packed,window memory=all"

const fm_kernel fmk_view_copy = {
    WRITES_A_VIEW,
    .name = "view.copy",
    .summary = "copies a window, in any axis order",
    .impls = "tuned,plain,vendor",
    .axes = copy_axes,
    .examples =
        AWKWARD_WINDOWS "type=f32 shape=4x5x6 offset=1x2x3 extent=2x2x2 into=window\n"
                        "type=u8,i16,f32,f64 shape=70x1031 offset=1x3 extent=60x1001 into=window\n"
                        "type=u8,i16,f32,f64 shape=2x131072,131072x2,384x272,263x517 order=10\n"
                        "type=f32 shape=40001x141 order=10\n"
                        "type=f64 shape=2051x2053 order=10\n"
                        "type=u8 shape=12x100004,20x9004 order=10\n"
                        "type=f64 shape=70x50x2,7x5x2 order=102\n"
                        "type=u8,f64 shape=4096 offset=0,1,2,4,8\n"
                        "type=u8 shape=70x1031 offset=1x3 extent=60x1000\n"
                        "type=i16 shape=3x4x3x5x3x4x3x5 order=75316420",
    .large = "type=u8 shape=4096x33x32768 offset=0x32x0 extent=4096x1x32768\n"
             "type=u8 shape=65537x65599 order=10\n"
             "type=u8 shape=4300000001 step=-2"};
const fm_kernel fmk_view_convert = {WRITES_A_VIEW,
                                    .name = "view.convert",
                                    .summary = "view.copy from `type` to `to_type`",
                                    .impls = "tuned,plain",
                                    .axes = convert_axes,
                                    .examples =
                                        "type=all to_type=all shape=9001\n"
                                        "type=f64,u8 to_type=f32,i64 shape=3x9001 order=10"};
const fm_kernel fmk_view_fill = {
    WRITES_A_VIEW,
    .name = "view.fill",
    .summary = "sets a window to one value",
    .impls = "tuned,plain,vendor",
    .axes = fill_axes,
    .examples = AWKWARD_WINDOWS,
    .large = "type=u8 shape=4096x33x32768 offset=0x32x0 extent=4096x1x32768"};
const fm_kernel fmk_view_upload = {WRITES_A_VIEW,
                                   .name = "view.upload",
                                   .summary = "view.copy from host memory to the back end's",
                                   .impls = "tuned,vendor",
                                   .axes = transfer_axes,
                                   .examples = SEVERAL_LOADS};
const fm_kernel fmk_view_download = {WRITES_A_VIEW,
                                     .name = "view.download",
                                     .summary =
                                         "view.copy from the back end's memory to the host's",
                                     .impls = "tuned,vendor",
                                     .axes = transfer_axes,
                                     .examples = SEVERAL_LOADS};
