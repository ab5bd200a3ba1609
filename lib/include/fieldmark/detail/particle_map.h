/* From a particle's position to its cell, its patch and that cell's element in a grid's storage.
 * Migration, sorting and kernels all use this, so they agree on every particle. Arrays are by the
 * grid's own axes. */
#ifndef FIELDMARK_DETAIL_PARTICLE_MAP_H
#define FIELDMARK_DETAIL_PARTICLE_MAP_H

#include <fieldmark/detail/box_search.h>
#include <fieldmark/detail/slot.h>

/* A product that is never fused with a later sum. */
#ifdef __CUDA_ARCH__
#define FM_PRODUCT_f32 __fmul_rn
#define FM_PRODUCT_f64 __dmul_rn
#else
#define FM_PRODUCT_f32(a, b) ((a) * (b))
#define FM_PRODUCT_f64(a, b) ((a) * (b))
#endif

/* The lesser of two numbers that are not NaN. */
#ifdef __CUDA_ARCH__
#define FM_LESSER_f32 fminf
#define FM_LESSER_f64 fmin
#else
#define FM_LESSER_f32(a, b) ((a) < (b) ? (a) : (b))
#define FM_LESSER_f64 FM_LESSER_f32
#endif

/* A GPU's conversion saturates. */
#ifdef __CUDA_ARCH__
#define FM_FLOOR_f32 __float2int_rd
#define FM_FLOOR_f64 __double2int_rd
#else
#define FM_FLOOR_f32(u) ((u) < 0x1p31F ? (int32_t)(u) - ((u) < (float)(int32_t)(u)) : INT32_MAX)
#define FM_FLOOR_f64(u) ((u) < INT32_MAX ? (int32_t)(u) - ((u) < (double)(int32_t)(u)) : INT32_MAX)
#endif

/* For each type of position, an axis and two functions.
 *
 * fm_coordinate_T gives a position in units of cells. Rounding cannot take one that lies in the
 * domain out of the grid. One that is NaN, or far below the domain, gives -2^31.
 *
 * fm_cell_at_T gives the cell of such a coordinate. */
/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define FM_PARTICLE_AXIS(suffix, T)                                                                \
  typedef struct fm_particle_axis_##suffix {                                                       \
    T low, top; /* the least and the greatest position in the domain */                            \
    T scale;    /* cells for each unit of length */                                                \
    T last;     /* the greatest coordinate in the domain */                                        \
  } fm_particle_axis_##suffix;                                                                     \
                                                                                                   \
  FM_INLINE T fm_coordinate_##suffix(const fm_particle_axis_##suffix *axis, T position) {          \
    const T coordinate = FM_PRODUCT_##suffix(position - axis->low, axis->scale);                   \
    const T limit = position <= axis->top ? axis->last : (T)INFINITY;                              \
    const T number = coordinate > (T)INT32_MIN ? coordinate : (T)INT32_MIN;                        \
    return FM_LESSER_##suffix(number, limit);                                                      \
  }                                                                                                \
                                                                                                   \
  FM_INLINE int32_t fm_cell_at_##suffix(T coordinate) {                                            \
    return FM_FLOOR_##suffix(coordinate);                                                          \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

FM_PARTICLE_AXIS(f32, float)
FM_PARTICLE_AXIS(f64, double)

/* One of this rank's patches. A cell of it or of its ghosts is the element zero + the sum of
 * cell * pitch, modulo 2^32. */
typedef struct fm_particle_patch {
  int32_t begin[3], end[3]; /* of the cells that it owns */
  uint32_t zero, pitch[3];
} fm_particle_patch;

typedef struct fm_particle_map {
  fm_type type; /* of the positions, which picks `f32` or `f64` */
  int32_t ndim, ghost[3], patch_count;
  int32_t fixed_cells[3]; /* of an axis that is not periodic, or else 0 */
  fm_particle_axis_f32 f32[3];
  fm_particle_axis_f64 f64[3];
  fm_particle_patch only; /* if there is one patch. With none, it is empty */

  /* In the context's space. The trees give a position in `patches`: the first has their own cells,
   * and the second all cells whose linear weights lie within a patch and its ghosts. */
  const fm_particle_patch *patches;
  const fm_box_node *owned, *covered;
} fm_particle_map;

/* The cell of element i of a slot of positions. */
FM_INLINE void fm_particle_cell(const fm_particle_map *map, const fm_slot *positions, int64_t i,
                                int32_t *cell) {
  for (int axis = 0; axis < 3; axis++) {
    cell[axis] = 0;
    if (axis >= map->ndim) continue;
    const void *x = fm_slot_at(positions, FM_ADDRESS_TILED, i, axis, 0, 0);
    if (map->type == FM_F32)
      cell[axis] = fm_cell_at_f32(fm_coordinate_f32(&map->f32[axis], *(const float *)x));
    else
      cell[axis] = fm_cell_at_f64(fm_coordinate_f64(&map->f64[axis], *(const double *)x));
  }
}

/* Finds this rank's patch that owns a cell, or returns false. */
FM_INLINE bool fm_owning_patch(const fm_particle_map *map, const int32_t *cell,
                               fm_particle_patch *patch) {
  *patch = map->only;
  if (map->patch_count <= 1) return fm_cell_is_in(cell, patch->begin, patch->end);
  const int32_t found = fm_box_search(map->owned, cell);
  if (found != FM_NO_BOX) *patch = map->patches[found];
  return found != FM_NO_BOX;
}

FM_INLINE uint32_t fm_patch_element(const fm_particle_patch *patch, const int32_t *cell) {
  return patch->zero + (uint32_t)cell[0] * patch->pitch[0] + (uint32_t)cell[1] * patch->pitch[1] +
         (uint32_t)cell[2] * patch->pitch[2];
}

#endif
