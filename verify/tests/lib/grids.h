/* What the tests of grids share. They run alone, and under mpirun on any number of ranks. */
#ifndef FMT_GRIDS_H
#define FMT_GRIDS_H

#include "fixture.h"

typedef struct grid_plan {
  fm_decomposition_options cut;
  fm_field_options field;
  fm_grid_options options;
  const fm_entry *entries; /* one f64 by default */
  int entry_count;
} grid_plan;

/* SoA over all ranks, with one width and one boundary on every axis. */
grid_plan plan_of(int64_t ghost, bool periodic, int patches);
fm_status try_grid(grid_plan plan, int ndim, const int64_t *shape, fm_grid **grid);
fm_grid *new_grid(grid_plan plan, int ndim, const int64_t *shape);

/* The value of a cell or a ghost. Its component adds 1/1024 for each place in C order. */
typedef double (*cell_value)(const fm_geometry *info, const fm_patch *patch, const int64_t *index);

/* Added to every value. */
extern double added_to_all;

bool box_holds(const fm_box *box, const int64_t *index);

/* A cell's number in C order, or its image's; -1 beyond a fixed edge. */
double number_of(const fm_geometry *info, const fm_patch *patch, const int64_t *index);

/* That for a patch's own cells, and -1 for its ghosts. */
double own_number(const fm_geometry *info, const fm_patch *patch, const int64_t *index);

void write_cells(fm_grid *grid, int entry, cell_value value);

/* Values that are NaN are not compared. */
void expect_cells(const fm_grid *grid, int entry, cell_value value);

double total_of(const fm_grid *grid, int entry, const fm_box *box, fm_op op);

/* A transport whose exchanges a graph can hold. It skips the test on ranks of a GPU without NCCL.
 */
fm_transport transport_for_graphs(void);

void wait_for_all(void);

/* A new folder that all ranks see. Removing it fails unless it holds that many files. */
const char *shared_folder(void);
void remove_shared_folder(int files);

#endif
