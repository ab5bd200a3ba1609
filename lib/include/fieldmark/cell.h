/* Write-once kernels over the cells of a grid. They are built as element.h says, and use the same
 * accessors: `it.index` is the cell's element, and fm_near1, 2 and 3 give a neighbour's.
 *
 *   FM_CELL_KERNEL(slope, slope_args, it, args) {
 *     FM_OUT(float, it, DU, it.index) = args->scale * (FM_IN(float, it, U, fm_near2(it, 1, 0)) -
 *                                                      FM_IN(float, it, U, fm_near2(it, -1, 0)));
 *   } */
#ifndef FIELDMARK_CELL_H
#define FIELDMARK_CELL_H

#include <fieldmark/element.h>
#include <fieldmark/grid.h>
#include <fieldmark/tiling.h>

typedef enum fm_cells {
  FM_CELLS_OWNED = 0,
  FM_CELLS_WITH_GHOSTS = 1,
  FM_CELLS_INTERIOR = 2, /* owned cells that reach no ghost which another rank fills */
  FM_CELLS_RIM = 3       /* the other owned cells */
} fm_cells;

typedef struct fm_cell_options {
  size_t size;
  const fm_box *box; /* only the cells within it; it may pass the grid's edges */
  fm_cells cells;
  int block[FM_MAX_GRID_DIMS]; /* threads along each axis, up to 1024 in all; the host ignores it */
} fm_cell_options;

#define FM_CELL_OPTIONS FM_SIZED(fm_cell_options)

typedef struct fm_cell_launch {
  fm_element_launch slots;
  fm_tiling tiling;
  double low[FM_MAX_GRID_DIMS], spacing[FM_MAX_GRID_DIMS];
  int32_t block_depth, reserved; /* threads along z, which take a tile's planes in turn */
} fm_cell_launch;

/* What FM_CELL_KERNEL defines. A hand-written kernel gives its own `cuda`, which queues a block for
 * each tile and returns a cudaError_t, and the z, y and x of the `tile` that it takes. */
typedef struct fm_cell_kernel {
  const char *name;
  size_t args_bytes;
  void (*host)(const fm_cell_launch *launch, const void *args, uint32_t tile);
  int (*cuda)(const fm_cell_launch *launch, const void *args, void *stream);
  int tile[3];
} fm_cell_kernel;

/* Runs `kernel` on this rank's cells, in any order and in one launch. The grids are on the same
 * patches. Their entries, one grid after another, are the slots. `args` is copied before returning,
 * and `args_bytes` is its sizeof. `options` may be NULL. */
FM_API fm_status fm_grid_launch(const fm_cell_kernel *kernel, fm_grid *const *grids, int grid_count,
                                const fm_cell_options *options, const void *args,
                                size_t args_bytes);

/* A kernel's cell. Arrays are by the grid's axes, and hold 0 beyond them. */
typedef struct fm_cell {
  int64_t index;
  int64_t global[FM_MAX_GRID_DIMS];
  int32_t local[FM_MAX_GRID_DIMS];  /* from the patch's origin; ghosts lie outside [0, extent) */
  int32_t extent[FM_MAX_GRID_DIMS]; /* of the patch's own cells */
  int32_t patch;                    /* its number */

  /* For the accessors. */
  fm_addressing addressing;
  const fm_element_launch *launch;
  const fm_cell_launch *all;
  const fm_cell_box *box;
  int32_t z, y, x;
} fm_cell;

/* The cell's coordinate in the physical domain. */
FM_INLINE double fm_cell_position(fm_cell it, int axis) {
  return fm_fma((double)it.global[axis], it.all->spacing[axis], it.all->low[axis]);
}

/* The element at an offset from the cell, for a grid of 3, 2 or 1 dimensions. With FM_CHECKED, one
 * beyond the ghosts is -1, which no access accepts. */
FM_INLINE int64_t fm_near3(fm_cell it, int i, int j, int k) {
#ifdef FM_CHECKED
  const int32_t to[] = {it.z + i, it.y + j, it.x + k}, *ghost = it.all->tiling.ghost;
  for (int axis = 0; axis < 3; axis++)
    if (to[axis] < -ghost[axis] || to[axis] >= it.box->owned[axis] + ghost[axis]) return -1;
#endif
  return it.index + i * it.box->plane + j * it.box->row + k;
}
FM_INLINE int64_t fm_near2(fm_cell it, int i, int j) {
  return fm_near3(it, 0, i, j);
}
FM_INLINE int64_t fm_near1(fm_cell it, int i) {
  return fm_near3(it, 0, 0, i);
}

/* The next two are for the macros. */

/* The value for one of the grid's axes, out of those for z, y and x. */
FM_INLINE int32_t fm_cell_axis(int ndim, int axis, int32_t z, int32_t y, int32_t x) {
  return axis + 3 == ndim ? z : axis + 2 == ndim ? y : axis + 1 == ndim ? x : 0;
}

FM_INLINE fm_cell fm_cell_of(const fm_cell_launch *all, fm_addressing addressing,
                             const fm_cell_box *box, int32_t z, int32_t y, int32_t x) {
  int ndim = all->tiling.ndim;
#define FM_BY_AXIS(z, y, x)                                                                        \
  {fm_cell_axis(ndim, 0, z, y, x), fm_cell_axis(ndim, 1, z, y, x), fm_cell_axis(ndim, 2, z, y, x)}
  fm_cell it = {fm_cell_element(box, z, y, x),
                FM_BY_AXIS(box->origin[0] + z, box->origin[1] + y, box->origin[2] + x),
                FM_BY_AXIS(z, y, x),
                FM_BY_AXIS(box->owned[0], box->owned[1], box->owned[2]),
                box->patch,
                addressing,
                &all->slots,
                all,
                box,
                z,
                y,
                x};
#undef FM_BY_AXIS
  return it;
}

#define FM_DECLARE_CELL_KERNEL(name) FM_EXTERN const fm_cell_kernel name

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names being declared. */
#define FM_CELL_BODY(name, args_type, it, args)                                                    \
  FM_INLINE void name##_body(const fm_cell it __attribute__((unused)),                             \
                             const args_type *args __attribute__((unused)))

#ifdef __CUDACC__

#define FM_CELL_KERNEL(name, args_type, it, args)                                                  \
  FM_CELL_BODY(name, args_type, it, args);                                                         \
  static_assert(sizeof(args_type) <= FM_MAX_ARGS_BYTES, "the arguments are too large");            \
  template <fm_addressing fm_how>                                                                  \
  static __global__ void name##_global(const __grid_constant__ fm_cell_launch fm_all,              \
                                       const __grid_constant__ args_type fm_args) {                \
    const fm_cell_tile fm_at = fm_tiling_at(&fm_all.tiling, blockIdx.x);                           \
    const int32_t fm_y = fm_at.start[1] + (int32_t)threadIdx.y,                                    \
                  fm_x = fm_at.start[2] + (int32_t)threadIdx.x;                                    \
    const int32_t fm_end = min(fm_at.box.end[0], fm_at.start[0] + fm_all.tiling.tile[0]);          \
    if (fm_y >= fm_at.box.end[1] || fm_x >= fm_at.box.end[2] || fm_x < fm_at.box.begin[2]) return; \
    _Pragma("unroll 1") for (int32_t fm_z = fm_at.start[0] + (int32_t)threadIdx.z; fm_z < fm_end;  \
                             fm_z += (int32_t)blockDim.z)                                          \
        name##_body(fm_cell_of(&fm_all, fm_how, &fm_at.box, fm_z, fm_y, fm_x), &fm_args);          \
  }                                                                                                \
  FM_EXTERN int name##_cuda(const fm_cell_launch *fm_all, const void *fm_args, void *fm_on) {      \
    void *fm_parameters[] = {(void *)fm_all, (void *)fm_args};                                     \
    const int32_t *fm_block = fm_all->tiling.tile;                                                 \
    return cudaLaunchKernel(FM_BY_ADDRESSING(name##_global, fm_all->slots.addressing),             \
                            fm_all->tiling.tiles,                                                  \
                            dim3(fm_block[2], fm_block[1], fm_all->block_depth), fm_parameters, 0, \
                            (cudaStream_t)fm_on);                                                  \
  }                                                                                                \
  FM_CELL_BODY(name, args_type, it, args)

#else

#define FM_CELL_LOOP(name, how)                                                                    \
  for (int32_t fm_z = fm_at.begin[0]; fm_z < fm_at.end[0]; fm_z++)                                 \
    for (int32_t fm_y = fm_at.begin[1]; fm_y < fm_at.end[1]; fm_y++)                               \
      for (int32_t fm_x = fm_at.begin[2]; fm_x < fm_at.end[2]; fm_x++)                             \
  name##_body(fm_cell_of(fm_all, how, &fm_at, fm_z, fm_y, fm_x), fm_args)

#define FM_CELL_KERNEL(name, args_type, it, args)                                                  \
  FM_CELL_BODY(name, args_type, it, args);                                                         \
  FM_EXTERN int name##_cuda(const fm_cell_launch *launch, const void *args, void *stream);         \
  _Static_assert(sizeof(args_type) <= FM_MAX_ARGS_BYTES, "the arguments are too large");           \
  FM_HOST_CLONES static void name##_host(const fm_cell_launch *restrict fm_all,                    \
                                         const void *restrict fm_args, uint32_t fm_number) {       \
    const fm_cell_box fm_at =                                                                      \
        fm_tiling_cells(&fm_all->tiling, fm_tiling_at(&fm_all->tiling, fm_number));                \
    if (fm_all->slots.addressing == FM_ADDRESS_DENSE)                                              \
      FM_CELL_LOOP(name, FM_ADDRESS_DENSE);                                                        \
    else if (fm_all->slots.addressing == FM_ADDRESS_STRIDED)                                       \
      FM_CELL_LOOP(name, FM_ADDRESS_STRIDED);                                                      \
    else                                                                                           \
      FM_CELL_LOOP(name, FM_ADDRESS_TILED);                                                        \
  }                                                                                                \
  const fm_cell_kernel name = {#name, sizeof(args_type), name##_host, FM_ELEMENT_CUDA(name), {0}}; \
  FM_CELL_BODY(name, args_type, it, args)

#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
