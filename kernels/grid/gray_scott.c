/* Euler steps of the Gray-Scott reaction and diffusion. */
#include "grid/gray_scott.h"

#include "grid/plain.h"
#include "grid/sweep.h"

static void make_record(const fm_case *c, fm_record *record) {
  record->count = 2;
  for (int k = 0; k < 2; k++)
    record->entry[k] = (fm_entry){k ? "v" : "u", fm_case_type(c, "type"), 1, 1, 0};
}

void fmk_describe_species(int species, fm_array *array) {
  array->input = FM_INPUT_RANGE;
  array->low = species == FMK_U ? 0.25 : 0.125;
  array->high = 3 * array->low;
  /* A neighbour's way has five sums, two fma and a constant that rounds, which no term exceeds.
   * The reference rounds once, and one more covers the errors of the errors. */
  array->bound.relative = 10 * fm_roundoff(array->type);
}

static fm_status describe(const fm_case *c, fm_problem *problem) {
  fm_record record;
  make_record(c, &record);
  FM_REQUIRE(fm_case_is(c, "boundary", "periodic"), "it is periodic");
  FM_TRY(fmk_steps_describe(c, &record, 1, problem));
  for (int k = FMK_U; k <= FMK_V; k++) fmk_describe_species(k, &problem->array[k]);
  problem->flops *= FMK_REACT_FLOPS;
  return FM_OK;
}

static fm_status setup(fm_run *run) {
  make_record(run->c, &((fmk_grids *)run->state)->record);
  return fmk_steps_set_up(run, 1);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define U(dz, dy, dx) u[x + (dz)*box.plane + (dy)*box.row + (dx)]
#define V(dz, dy, dx) v[x + (dz)*box.plane + (dy)*box.row + (dx)]
#define STEP_ROW(T)                                                                                \
  const T *u = (T *)slot[FMK_U].data + row, *v = (T *)slot[FMK_V].data + row;                      \
  T *next_u = (T *)slot[FMK_NEXT_U].data + row, *next_v = (T *)slot[FMK_NEXT_V].data + row;        \
  _Pragma("omp simd") for (int64_t x = box.begin[2]; x < box.end[2]; x++)                          \
      fmk_react_##T(u[x], v[x], FMK_SIX(U), FMK_SIX(V), &next_u[x], &next_v[x])
/* NOLINTEND(bugprone-macro-parentheses) */

/* For SoA, whose rows the compiler can vectorise. */
FM_HOST_CLONES static void step_on_host(const fm_cell_launch *launch, const void *args,
                                        uint32_t tile) {
  (void)args;
  const fm_cell_box box = fm_tiling_cells(&launch->tiling, fm_tiling_at(&launch->tiling, tile));
  const fm_slot *slot = launch->slots.slot;
  for (int32_t z = box.begin[0]; z < box.end[0]; z++)
    for (int32_t y = box.begin[1]; y < box.end[1]; y++) {
      int64_t row = fm_cell_element(&box, z, y, 0);
      if (slot->type == FM_F32) {
        STEP_ROW(float);
      } else {
        STEP_ROW(double);
      }
    }
}

static void tune(fm_cell_kernel *kernel, const fm_field_options *layout, fm_type type) {
  if (layout->layout == FM_LAYOUT_SOA) kernel->host = step_on_host;
#ifdef FM_KERNELS_HAVE_CUDA
  bool is_aos = layout->layout == FM_LAYOUT_AOS || layout->lanes == 1;
  int lanes = (is_aos ? 8 : 16) / fm_type_size(type);
  if (!is_aos && layout->layout == FM_LAYOUT_AOSOA && layout->lanes < lanes) return;
  kernel->cuda = fmk_gray_scott_cuda;
  kernel->tile[0] = FMK_REACT_DEPTH;
  kernel->tile[1] = FMK_REACT_WARPS * FMK_REACT_ROWS(is_aos);
  kernel->tile[2] = FMK_REACT_WIDTH * lanes;
#else
  (void)type;
#endif
}

static fm_status pass(fm_run *run, fm_cells cells) {
  const fmk_grids *grids = run->state;
  fm_type type = grids->record.entry->type;
  fm_cell_kernel kernel = type == FM_F32 ? fmk_gray_scott_f32 : fmk_gray_scott_f64;
  if (fm_case_is(run->c, "impl", "tuned")) tune(&kernel, grids->layout, type);
  return fm_grid_launch(
      &kernel, (fm_grid *[]){grids->grid[grids->current], grids->grid[!grids->current]}, 2,
      &(fm_cell_options){.size = sizeof(fm_cell_options), .cells = cells}, &(int){0}, sizeof(int));
}

static fm_status take_steps(fm_run *run) {
  return fmk_passes_take(run, pass, run->steps);
}

static const fm_axis axes[] = {FMK_GRID_AXES(FMK_SOLID_SHAPE, "f32", "f32,f64", true),
                               FMK_STEPS_AXIS("8"),
                               FMK_GRID_LAYOUT_AXIS("layout"),
                               {0}};

const fm_kernel fmk_grid_gray_scott = {FMK_GRID_KERNEL,
                                       .name = "grid.gray_scott",
                                       .summary =
                                           "steps of a reaction and diffusion of two entries",
                                       .impls = "tuned,plain",
                                       .axes = axes,
                                       .describe = describe,
                                       .setup = setup,
                                       .reset = fmk_steps_reset,
                                       .place = fmk_grids_place,
                                       .run = take_steps};
