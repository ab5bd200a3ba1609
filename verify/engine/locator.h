/* The checker's own reading of the documented layouts. It uses no address from the library but the
 * start of a buffer, so that a wrong formula there cannot cancel itself. */
#ifndef FMV_LOCATOR_H
#define FMV_LOCATOR_H

#include <fieldmark/kernel.h>

enum { FMV_BLOCK = 1024 };

/* A box of an array. Index i lies at start + the sum of i[k] * pitch[k] from `base`, except that
 * with lanes, `lane_axis` counts from `first` in tiles. */
typedef struct fmv_locator {
  char *base;
  int ndim, size, lane_axis;
  int64_t count, start, first, lanes, tile_bytes;
  int64_t extent[FM_MAX_DIMS], pitch[FM_MAX_DIMS];
  int64_t global_start, global_pitch[FM_MAX_DIMS];
  const int64_t *starts; /* of ragged rows, which are `row_bytes` apart */
  int64_t rows, row_bytes;
  int64_t
      *listed; /* for a sparse grid: each element of the field, followed by its global position */
  int64_t padding_begin, padding_end; /* within each tile: the gap after this entry */
} fmv_locator;

/* The placement that a kernel's `place` starts from. */
fm_placement fmv_placement_of(const fm_array *array);

/* The caller has checked that the box lies in the array, if its global positions matter. */
fm_status fmv_locate(const fm_array *array, const fm_placement *placement, fmv_locator *locator);

/* A list of `count` elements of a field, which it takes. */
void fmv_locate_listed(const fm_array *array, const fm_placement *placement, int64_t *listed,
                       int64_t count, fmv_locator *locator);

/* The range of offsets from `base` that a box that is not empty takes. */
void fmv_locator_bounds(const fmv_locator *locator, int64_t *begin, int64_t *end);

/* For `count` elements from position `from` of the box: offsets from `base`, and global positions.
 */
void fmv_locator_block(const fmv_locator *locator, int64_t from, int count, int64_t *offset,
                       int64_t *global);

#endif
