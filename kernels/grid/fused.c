/* On the host, a strip of a tile keeps three planes of each step between the first and the last. */
#include "grid/fused.h"

#include <string.h>

enum {
  STRIP_ROWS = 16,
  STRIP_BYTES = 1024,
  ROWS = STRIP_ROWS + 2 * FMK_MOST_FUSED,
  ROW_BYTES = STRIP_BYTES + 128
};

typedef struct strip {
  const fm_cell_launch *launch;
  const fmk_fusion *fusion;
  fm_cell_box box;
  _Alignas(64) char planes[FMK_MOST_FUSED - 1][3][ROWS][ROW_BYTES];
} strip;

/* Where a cell lies after that many steps. */
FM_INLINE char *cell_at(strip *s, int steps, int32_t z, int32_t y, int32_t x, int64_t size) {
  if (steps == 0 || steps == s->fusion->steps)
    return s->launch->slots.slot[steps > 0].data + size * fm_cell_element(&s->box, z, y, x);
  return s->planes[steps - 1][(z + 3 * FMK_MOST_FUSED) % 3][y - s->box.begin[1] + FMK_MOST_FUSED] +
         64 + size * (x - s->box.begin[2]);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define STEP_ROW(T)                                                                                \
  const T *u = (T *)from[0], *back = (T *)from[1], *up = (T *)from[2], *down = (T *)from[3],       \
          *front = (T *)from[4], w = (T)FMK_HEAT_NEAR;                                             \
  _Pragma("omp simd") for (int64_t i = 0; i < count; i++) {                                        \
    const T before = fm_fma(w, u[i - 1], fm_fma(w, up[i], w * back[i]));                           \
    ((T *)to)[i] =                                                                                 \
        fm_fma(w, front[i],                                                                        \
               fm_fma(w, down[i], fm_fma(w, u[i + 1], fm_fma((T)FMK_HEAT_OWN, u[i], before))));    \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

FM_INLINE bool is_inside(const strip *s, int axis, int32_t index) {
  return index + s->box.origin[axis] >= s->fusion->low[axis] &&
         index + s->box.origin[axis] < s->fusion->high[axis];
}

/* Each step covers one cell less on every side than the one before. */
FM_INLINE void step_plane(strip *s, int step, int32_t z, int64_t size) {
  const int32_t rim = s->fusion->steps - step, x = s->box.begin[2] - rim,
                count = s->box.end[2] + rim - x;
  for (int32_t y = s->box.begin[1] - rim; y < s->box.end[1] + rim; y++) {
    char *to = cell_at(s, step, z, y, x, size);
    char *from[] = {cell_at(s, step - 1, z, y, x, size), cell_at(s, step - 1, z - 1, y, x, size),
                    cell_at(s, step - 1, z, y - 1, x, size),
                    cell_at(s, step - 1, z, y + 1, x, size),
                    cell_at(s, step - 1, z + 1, y, x, size)};
    if (!is_inside(s, 0, z) || !is_inside(s, 1, y)) {
      memset(to, 0, (size_t)(count * size));
    } else if (size == sizeof(float)) {
      STEP_ROW(float)
    } else {
      STEP_ROW(double)
    }
    for (int32_t i = 0; i < rim; i++) {
      if (!is_inside(s, 2, x + i)) memset(to + i * size, 0, (size_t)size);
      if (!is_inside(s, 2, x + count - 1 - i)) memset(to + (count - 1 - i) * size, 0, (size_t)size);
    }
  }
}

FM_HOST_CLONES static void run_strip(strip *s, int64_t size) {
  const int steps = s->fusion->steps;
  for (int32_t front = s->box.begin[0] - steps + 1; front < s->box.end[0] + steps - 1; front++)
    for (int step = 1; step <= steps && front - step + 1 >= s->box.begin[0] - (steps - step);
         step++)
      step_plane(s, step, front - step + 1, size);
}

void fmk_fused_host(const fm_cell_launch *launch, const void *fusion, uint32_t tile) {
  const fm_cell_box cells = fm_tiling_cells(&launch->tiling, fm_tiling_at(&launch->tiling, tile));
  const int32_t size = fm_type_size(launch->slots.slot->type),
                edge[] = {0, STRIP_ROWS, STRIP_BYTES / size};
  strip s;
  s.launch = launch;
  s.fusion = fusion;
  s.box = cells;
  for (s.box.begin[1] = cells.begin[1]; s.box.begin[1] < cells.end[1]; s.box.begin[1] += edge[1])
    for (s.box.begin[2] = cells.begin[2]; s.box.begin[2] < cells.end[2];
         s.box.begin[2] += edge[2]) {
      for (int axis = 1; axis < 3; axis++)
        s.box.end[axis] = cells.end[axis] - s.box.begin[axis] < edge[axis]
                              ? cells.end[axis]
                              : s.box.begin[axis] + edge[axis];
      run_strip(&s, size);
    }
}
