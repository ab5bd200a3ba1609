/* The inside of a grid. */
#ifndef FMI_GRID_H
#define FMI_GRID_H

#include "field/field.h"
#include "grid/geometry.h"

struct fm_grid {
  fmi_geometry *geometry;
  fm_field *field;
};

typedef struct fmi_grid_entry {
  const fm_grid *grid;
  int entry;
} fmi_grid_entry;

/* Refuses a NULL grid, or an entry that it lacks. */
fm_status fmi_grid_check_entry(const char *who, const fm_grid *grid, int entry);

/* Refuses two grids that are not on the same patches. */
fm_status fmi_grid_check_alike(const char *who, const fm_grid *a, const fm_grid *b);

/* Also refuses two entries that differ in shape or type. */
fm_status fmi_grid_check_pair(const char *who, const fm_grid *a, int a_entry, const fm_grid *b,
                              int b_entry);

/* Refuses a box that does not lie within this rank's `patch`-th patch and its ghosts, and sets its
 * unused axes. */
fm_status fmi_geometry_check_box(const char *who, const fmi_geometry *g, int patch, fm_box *box);

/* fm_grid_view for arguments known to be sound. `elements` is a view of the storage's. */
fm_view fmi_geometry_view(const fmi_geometry *g, int patch, const fm_view *elements, fm_box box);

static inline fm_view fmi_grid_view(const fm_grid *grid, int patch, const fm_view *elements,
                                    fm_box box) {
  return fmi_geometry_view(grid->geometry, patch, elements, box);
}

#endif
