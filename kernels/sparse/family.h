/* What the sparse kernels share. Their first arrays are `coords`, the domain's cells in C order,
 * and the grid's `shape`. Each placed array has a scalar for each of some such list. */
#ifndef FMK_SPARSE_FAMILY_H
#define FMK_SPARSE_FAMILY_H

#include "catalogue.h"
#include "sparse/sow.h"

enum { FMK_COORDS, FMK_SHAPE, FMK_FIRST_VALUES };

typedef struct fmk_sparse {
  fm_sparse *grid;
  fm_sparse_view blocks; /* as of the last fmk_sparse_note */
  fm_geometry info;
  fm_record record;
  fm_field_options layout;
  fmk_sowing sowing;
  fm_exchange *get;
  fm_plan *plan;
  fm_buffer *points;
} fmk_sparse;

/* Adds `coords` and `shape`. */
fm_status fmk_sparse_describe(const fm_case *c, fm_problem *problem, const fmk_region **region);

/* Adds a placed array of the case's type, for that many cells. */
fm_array *fmk_sparse_add(const fm_case *c, fm_problem *problem, const char *name, fm_role role,
                         int64_t cells);

void fmk_sparse_refine(const fm_case *c, int array, uint64_t seed, void *data);

/* Makes an empty grid with ghosts of that width, in place of any earlier one. It has the entries
 * of `record`, or else one scalar of the case's type. */
fm_status fmk_sparse_create(fm_run *run, fmk_sparse *s, int width);

/* Each empties the grid, inserts the domain and flushes. The first gives the one entry values. */
fm_status fmk_sparse_sow(fmk_sparse *s);
fm_status fmk_sparse_activate(fmk_sparse *s);

/* Call it after the blocks may have changed. It passes `status` on. */
fm_status fmk_sparse_note(fmk_sparse *s, fm_status status);

/* Places an array in an entry, for the cells in another array. */
void fmk_sparse_place_in(const fmk_sparse *s, int entry, int cells, fm_placement *placement);
void fmk_sparse_clear(fm_context *ctx, fmk_sparse *s);
void fmk_sparse_destroy(fm_run *run);

#define FMK_SPARSE_KERNEL                                                                          \
  .size = sizeof(fm_kernel), .state_bytes = sizeof(fmk_sparse), .teardown = fmk_sparse_destroy

#endif
