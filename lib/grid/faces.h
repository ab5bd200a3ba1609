/* Fills the ghosts beyond a grid's faces, as schedules of the copy engine. The axes take turns, so
 * that the last decides the edges and corners. */
#ifndef FMI_FACES_H
#define FMI_FACES_H

#include "copy/schedule.h"
#include "grid/grid.h"

#include <fieldmark/grid_exchange.h>

/* It starts zeroed. */
typedef struct fmi_faces {
  fmi_pieces pieces[FM_MAX_GRID_DIMS];
  fmi_schedule schedule[FM_MAX_GRID_DIMS];
  bool has_mirror;
} fmi_faces;

/* Whether any face that is not periodic is of that kind. */
bool fmi_faces_have(const fmi_geometry *g, const fm_boundaries *boundaries, fm_boundary_kind kind);

/* Adds an entry's faces. Kept ones are copied from `model`, if that is given. */
fm_status fmi_faces_add(const char *who, fmi_faces *faces, fmi_grid_entry own,
                        const fm_boundaries *boundaries, const fmi_grid_entry *model);

/* Follows the last addition. */
fm_status fmi_faces_schedule(fm_context *ctx, fmi_faces *faces);

fm_status fmi_faces_run(fm_context *ctx, const fmi_faces *faces);
void fmi_faces_clear(fm_context *ctx, fmi_faces *faces);

#endif
