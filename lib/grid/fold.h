/* The tables of a ghost put. The cells that take ghosts are cut into zones, in each of which every
 * cell has the same sources. One thread then combines all of a cell's, in their order. */
#ifndef FMI_FOLD_H
#define FMI_FOLD_H

#include <fieldmark/detail/divisor.h>
#include <fieldmark/element.h>
#include <fieldmark/grid.h>

/* A zone's cell i has the number first + the sum of i * pitch: an element, or one of a move's
 * cells. */
typedef struct fmi_fold_place {
  int64_t first, pitch[FM_MAX_GRID_DIMS];
} fmi_fold_place;

typedef struct fmi_fold_source {
  fmi_fold_place place;
  const char *message[2]; /* the move, by side; NULL for ghosts on this rank */
  int64_t cells;          /* of the whole move */
} fmi_fold_source;

typedef struct fmi_fold_zone {
  int64_t first_item;
  fmi_fold_place place;
  fm_divisor extent[FM_MAX_GRID_DIMS];
  int32_t first_source, end_source;
} fmi_fold_zone;

typedef struct fmi_fold {
  const fmi_fold_zone *zones;
  const fmi_fold_source *sources;
  const fm_slot *entries;
  int32_t zone_count, entry_count, side;
  fm_op op;
} fmi_fold;

FM_DECLARE_ELEMENT_KERNEL(fmi_fold_cell);

#endif
