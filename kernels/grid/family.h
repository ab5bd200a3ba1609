/* What the grid kernels share. All have the same first axes, so that one line of a suite fits them.
 */
#ifndef FMK_GRID_FAMILY_H
#define FMK_GRID_FAMILY_H

#include "axes.h"
#include "grid/survey.h"

#define FMK_GRID_AXES(types, exchanges)                                                            \
  FM_GRID_AXES("512x512x512", FM_ANY_SHAPES, "f64", types, exchanges)

/* With `record` at auto, the grid has one scalar of `type`, and its array is `u`. */
#define FMK_GRID_RECORD_AXES(exchanges)                                                            \
  FMK_GRID_AXES("f64,f32,u8,i16", exchanges),                                                      \
      {.name = "ghost", .kind = FM_AXIS_SHAPE, .default_value = "1", .awkward = "1,0,4,2x0x1"},    \
      {.name = "record",                                                                           \
       .kind = FM_AXIS_RECORD,                                                                     \
       .default_value = "auto",                                                                    \
       .choices = "auto",                                                                          \
       .awkward = "auto,3f32,f64+u8+2x3i16,3f16+bf16"},                                            \
      FM_GRID_LAYOUT_AXIS("layout")

/* A kernel's grids and exchanges. The placed arrays with the role FM_ROLE_OUT lie in the second
 * grid, and the rest in the first, each entry after the last. */
typedef struct fmk_grids {
  fm_record record;
  fm_grid *grid[2];
  fm_field_options layout[2];
  int row_alignment; /* of a grid that is like one with another record; otherwise 0 */
  fm_exchange *exchange;
} fmk_grids;

/* Reads the domain, and checks the split. */
fm_status fmk_grid_describe(const fm_case *c, int64_t width, fmk_domain *domain);

/* Likewise with the axes `record` and `type`. */
fm_status fmk_grid_describe_record(const fm_case *c, fmk_domain *domain, fm_record *record);

/* Adds a placed array for each entry, and returns the bytes of a cell. */
double fmk_grid_add_entries(const fm_case *c, fm_problem *problem, const fmk_domain *domain,
                            const fm_record *record, fm_role role, unsigned flags);

/* Surveys a grid with ghosts of that width, of which nothing travels. */
fm_status fmk_grid_survey(const fm_case *c, int64_t width, fm_survey *survey);

/* Creates grid[which] from the axes of these names, with their record or else the case's. */
fm_status fmk_grids_create(fm_run *run, fmk_grids *grids, int which, int64_t width,
                           const char *split, const char *patches, const char *layout);

/* Creates the first grid, and with `twins` a second like it. */
fm_status fmk_grids_set_up(fm_run *run, fmk_grids *grids, int64_t width, bool twins);

fm_exchange_options fmk_exchange_options(const fm_case *c);

/* Places a patch's own cells of an entry, or nothing if the grid lacks that patch. */
void fmk_grids_place_patch(const fmk_grids *grids, int which, int entry, int patch,
                           fm_placement *placement);

void fmk_grids_place(const fm_run *run, int array, int box, fm_placement *placement);
void fmk_grids_clear(fmk_grids *grids);
void fmk_grids_destroy(fm_run *run);

#define FMK_GRID_KERNEL                                                                            \
  .size = sizeof(fm_kernel), .distributed = true, .state_bytes = sizeof(fmk_grids),                \
  .teardown = fmk_grids_destroy

#endif
