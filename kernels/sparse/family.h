/* What the sparse kernels share. Their first arrays are `coords`, the domain's cells in C order,
 * and the grid's `shape`. Each placed array has a scalar for each of some such list. */
#ifndef FMK_SPARSE_FAMILY_H
#define FMK_SPARSE_FAMILY_H

#include "catalogue.h"
#include "grid/survey.h"
#include "sparse/cell_list.h"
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

  /* What cells are inserted or removed from. */
  fm_buffer *points, *values, *mask;
  int64_t mask_origin[FM_MAX_GRID_DIMS];
  fm_grid *dense;

  /* For the ranks' shares. */
  fmk_cell_list cells, kept; /* the second, if it is made, lists those of the outputs */
  bool has_halo;
  bool is_rebalanced; /* whether the outputs lie in this patch, and not in the grid's of now */
  fm_patch balanced;
} fmk_sparse;

/* Adds `coords` and `shape`. */
fm_status fmk_sparse_describe(const fm_case *c, fm_problem *problem, const fmk_region **region);

/* Adds a placed array of the case's type, for that many cells. */
fm_array *fmk_sparse_add(const fm_case *c, fm_problem *problem, const char *name, fm_role role,
                         int64_t cells);

/* The parts of an fm_sharing. The last two are for a state that is an fmk_sparse. */
fm_status fmk_sparse_name_share(const fm_run *run, const fmk_sparse *s, int array,
                                fm_range_visitor visit, void *user);
void fmk_sparse_write_structure(const fmk_sparse *s, int array, int64_t first, int64_t count,
                                void *data);
fm_status fmk_sparse_share(const fm_run *run, int array, fm_range_visitor visit, void *user);
void fmk_sparse_refine(const fm_run *run, int array, uint64_t seed, int64_t first, int64_t count,
                       void *data);

/* The box around the domain, with ghosts of that width. A survey counts the messages that it would
 * send if all its cells were active. */
fm_status fmk_sparse_domain(const fm_case *c, int64_t width, fmk_domain *domain);
fm_status fmk_sparse_survey(const fm_case *c, int64_t width, fmk_traffic traffic,
                            fm_survey *survey);

/* Makes an empty grid with ghosts of that width, in place of any earlier one. It has the entries
 * of `record`, or else one scalar of the case's type. */
fm_status fmk_sparse_create(fm_run *run, fmk_sparse *s, int width);

/* Each empties the grid, inserts the domain and flushes. The first gives the one entry values. The
 * second is for kernels that read neighbours, so their shares get a halo. */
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
