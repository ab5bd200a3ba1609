/* The checker's own reading of the documented layouts. It uses no address from the library but the
 * start of a buffer, so that a wrong formula there cannot cancel itself. */
#ifndef FMV_LOCATOR_H
#define FMV_LOCATOR_H

#include <fieldmark/kernel.h>

/* Consecutive elements of a sparse grid's field, whose cells have consecutive positions. */
typedef struct fmv_segment {
  int64_t before; /* the cells in the segments before it */
  int64_t element, position;
} fmv_segment;

/* A box of an array. Index i lies at start + the sum of i[k] * pitch[k] from `base`, except that
 * with lanes, `lane_axis` counts from `first` in tiles. */
typedef struct fmv_locator {
  char *base;
  int ndim, size, lane_axis, lane_shift;
  int64_t count, start, first, lanes, tile_bytes;
  int64_t extent[FM_MAX_DIMS], pitch[FM_MAX_DIMS];
  int64_t global_start, global_pitch[FM_MAX_DIMS];
  const int64_t *starts; /* of ragged rows, which are `row_bytes` apart */
  int64_t rows, row_bytes;
  fmv_segment *segments; /* of a sparse grid, and one more that only counts their cells */
  int64_t segment_count;
  int64_t padding_begin, padding_end; /* within each tile: the gap after this entry */
} fmv_locator;

/* How far the elements of a grid's patches have been added up. It starts zeroed, and saves starting
 * over for each box. */
typedef struct fmv_patch_cursor {
  const fm_patch *patches;
  int64_t alignment, elements; /* the second are those before `patch` */
  int patch;
} fmv_patch_cursor;

/* The placement that a kernel's `place` starts from. */
FM_EXTERN fm_placement fmv_placement_of(const fm_array *array);

/* That of an array which is a whole entry, in the field of another placement. */
FM_EXTERN fm_placement fmv_placement_in_field(const fm_array *array, const fm_placement *other);

/* The caller has checked that the box lies in the array, if its global positions matter. */
FM_EXTERN fm_status fmv_locate(const fm_array *array, const fm_placement *placement,
                               fmv_patch_cursor *cursor, fmv_locator *locator);

/* `count` segments of a field, which it takes. */
FM_EXTERN void fmv_locate_segments(const fm_array *array, const fm_placement *placement,
                                   fmv_segment *segments, int64_t count, fmv_locator *locator);

/* The bytes of padding after a box's entry in each of its tiles. */
FM_EXTERN fmv_locator fmv_locate_padding(const fmv_locator *box);

/* Visits the ranges of positions that a box holds. */
FM_EXTERN fm_status fmv_locator_each_range(const fmv_locator *box, bool is_own,
                                           fm_range_visitor visit, void *user);

/* The range of offsets from `base` that a box that is not empty takes. */
FM_EXTERN void fmv_locator_bounds(const fmv_locator *locator, int64_t *begin, int64_t *end);

FM_INLINE int64_t fmv_along(const fmv_locator *l, int axis, int64_t i) {
  if (axis != l->lane_axis || !l->lanes) return i * l->pitch[axis];
  int64_t j = l->first + i;
  return (j >> l->lane_shift) * l->tile_bytes + (j & (l->lanes - 1)) * l->pitch[axis];
}

FM_INLINE void fmv_block_of_rows(const fmv_locator *l, int64_t from, int count, int64_t *offset,
                                 int64_t *global) {
  int64_t row = 0;
  for (int64_t step = INT64_C(1) << 40; step; step /= 2)
    if (row + step < l->rows && l->starts[row + step] <= from) row += step;
  for (int i = 0; i < count; i++) {
    while (l->starts[row + 1] <= from + i) row++;
    offset[i] = row * l->row_bytes + (from + i - l->starts[row]) * l->size;
    global[i] = l->global_start + from + i;
  }
}

FM_INLINE void fmv_block_of_segments(const fmv_locator *l, int64_t from, int count, int64_t *offset,
                                     int64_t *global) {
  const int64_t rows = l->extent[1], columns = l->extent[2];
  int64_t cell = from / (rows * columns), row = from / columns % rows, column = from % columns;
  const fmv_segment *segment = l->segments;
  for (int64_t left = l->segment_count; left > 1; left -= left / 2)
    if (segment[left / 2].before <= cell) segment += left / 2;
  for (int i = 0; i < count; i++) {
    if (segment[1].before == cell) segment++;
    const int64_t within = cell - segment->before;
    offset[i] = l->start + fmv_along(l, 0, segment->element + within) + row * l->pitch[1] +
                column * l->pitch[2];
    global[i] = ((segment->position + within) * rows + row) * columns + column;
    if (++column < columns) continue;
    column = 0;
    if (++row < rows) continue;
    row = 0;
    cell++;
  }
}

/* For `count` elements from number `from` of the box: offsets from `base`, and global positions. */
FM_INLINE void fmv_locator_block(const fmv_locator *l, int64_t from, int count, int64_t *offset,
                                 int64_t *global) {
  if (l->segments) {
    fmv_block_of_segments(l, from, count, offset, global);
    return;
  }
  if (l->starts) {
    fmv_block_of_rows(l, from, count, offset, global);
    return;
  }
  int64_t index[FM_MAX_DIMS] = {0};
  for (int k = l->ndim - 1; k >= 0; from /= l->extent[k--]) index[k] = from % l->extent[k];
  int last = l->ndim - 1;
  while (last > 0 && l->extent[last] == 1) last--;
  for (int done = 0; done < count;) {
    int64_t row = l->start, global_row = l->global_start;
    for (int k = 0; k < l->ndim; k++) {
      if (k == last) continue;
      row += fmv_along(l, k, index[k]);
      global_row += index[k] * l->global_pitch[k];
    }
    for (int64_t i = index[last]; i < l->extent[last] && done < count; i++, done++) {
      offset[done] = row + fmv_along(l, last, i);
      global[done] = global_row + i * l->global_pitch[last];
    }
    index[last] = 0;
    for (int k = last - 1; k >= 0 && ++index[k] == l->extent[k]; k--) index[k] = 0;
  }
}

#endif
