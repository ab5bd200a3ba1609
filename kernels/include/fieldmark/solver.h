/* A solver is a declared cell kernel that takes time steps on a dense or a sparse grid. The harness
 * works out its grids, arrays and useful bytes from the declarations:
 *
 *   static const fm_solver solver = {.body = &smooth, .slot[U] = {"u", .roundings = 6}};
 *   const fm_kernel kernel = {FM_GRID_SOLVER("4096x4096", "f32"), .name = "my.smooth",
 *                             .solver = &solver};
 *
 * Its reference is an FM_CELL_REFERENCE, from reference.h. Beyond a fixed edge, and in absent
 * cells, every entry is zero. */
#ifndef FIELDMARK_SOLVER_H
#define FIELDMARK_SOLVER_H

#include <fieldmark/axes.h>
#include <fieldmark/kernel.h>

/* Every declared slot has one, but for an FM_WRITES with FM_BECOMES: that is its input's array. */
typedef struct fm_solver_slot {
  const char *name; /* of its array */
  double low, high; /* of a float's inputs; [-1, 1) if both are 0 */
  /* A float's result may differ from the reference's by this many roundoffs of its magnitude. With
   * 0, it must match bit for bit. The harness adds what the adding up of a reduction may lose.
   * For a half, they are roundoffs of f32, and the one rounding to the half comes after them. */
  double roundings;
  bool is_mask; /* whether it only describes the domain, and so has no useful bytes */

  /* Optional. Reworks `count` generated scalars of the input, from the position `first` on, in the
   * C order of `array`. Several threads call it at once. */
  void (*refine)(const fm_case *c, const fm_array *array, int64_t first, int64_t count, void *data);
} fm_solver_slot;

struct fm_solver {
  const fm_cell_kernel *body;
  fm_solver_slot slot[FM_MAX_SLOTS];
  double flops; /* for a cell in a step */

  /* The body's arguments, unless it takes none. Or a function sets them, for each case. */
  const void *args;
  void (*set_args)(const fm_case *c, void *args);
};

/* These start an fm_kernel, and take its default shape and type. The impl `plain` is the same body
 * with a thread for each cell. */
#define FM_GRID_SOLVER(shape, type)                                                                \
  FM_SOLVER_CALLS, .impls = "tuned,plain", .axes = (const fm_axis[]) {                             \
    FM_GRID_SOLVER_AXES(shape, type), {                                                            \
      0                                                                                            \
    }                                                                                              \
  }
#define FM_SPARSE_SOLVER(shape, type)                                                              \
  FM_SOLVER_CALLS, .impls = "tuned,plain", .axes = (const fm_axis[]) {                             \
    FM_SPARSE_SOLVER_AXES(shape, type), {                                                          \
      0                                                                                            \
    }                                                                                              \
  }

/* Their parts, for a kernel with more axes. The axis `domain` makes it sparse. */
#define FM_GRID_SOLVER_AXES(shape, type)                                                           \
  FM_GRID_AXES(shape, FM_SOLID_SHAPES ",45x131,2x3,12x260,1031", type, FM_FLOAT_TYPES, true),      \
      FM_STEPS_AXIS("4"), FM_GRID_LAYOUT_AXIS("layout"), FM_FUSE_AXIS(false)
#define FM_SPARSE_SOLVER_AXES(shape, type)                                                         \
  FM_SPARSE_AXES(shape, type, true), FM_STEPS_AXIS("4"), FM_REPEAT_AXIS
#define FM_SOLVER_CALLS                                                                            \
  .size = sizeof(fm_kernel), .distributed = true, .state_bytes = sizeof(void *),                   \
  .describe = fm_solver_describe, .sharing = &fm_solver_sharing, .setup = fm_solver_set_up,        \
  .place = fm_solver_place, .reset = fm_solver_reset, .run = fm_solver_run,                        \
  .teardown = fm_solver_tear_down

extern const fm_sharing fm_solver_sharing;
FM_API fm_status fm_solver_describe(const fm_case *c, fm_problem *problem);
FM_API fm_status fm_solver_set_up(fm_run *run);
FM_API void fm_solver_place(const fm_run *run, int array, int box, fm_placement *placement);
FM_API fm_status fm_solver_reset(fm_run *run);
FM_API fm_status fm_solver_run(fm_run *run);
FM_API void fm_solver_tear_down(fm_run *run);

#endif
