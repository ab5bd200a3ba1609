/* The patches of one rank, and where they lie in storage. Grids that are alike share one. */
#ifndef FMI_GEOMETRY_H
#define FMI_GEOMETRY_H

#include "core/list.h"
#include "field/layout.h"
#include "grid/decomposition.h"

#include <fieldmark/cell.h>

/* Cell i of a patch is element first + the sum of (i - origin) * pitch. */
typedef struct fmi_patch_place {
  int64_t first, pitch[FM_MAX_GRID_DIMS];
  fm_box interior;
} fmi_patch_place;

/* Which cells a launch takes, and how to cut them. It has no padding. */
typedef struct fmi_cut {
  fm_box box;
  int32_t cells;     /* an fm_cells */
  int32_t extent[3]; /* of a brick, along z, y and x */
  /* Unless it is 0, wide boxes are cut into bands along y, so that a layer of each has one to two
   * times this many bricks. */
  int64_t band;
} fmi_cut;

/* A cut's bricks. Their table lasts until its last holder lets go. */
typedef struct fmi_kept_bricks {
  fmi_cut cut;
  fm_bricks bricks;
  int holders;
} fmi_kept_bricks;

/* It starts zeroed. */
typedef FMI_LIST(fmi_kept_bricks *) fmi_cuts;

enum { FMI_KEPT_CUTS = 16 };

typedef struct fmi_geometry {
  fm_context *ctx;
  const fm_comm *comm;
  int users;
  fm_geometry info;
  double high[FM_MAX_GRID_DIMS]; /* the end of the domain, without the rounding of the spacing */
  fm_decomposition *decomposition;
  int64_t row_alignment, elements;
  FMI_LIST(fm_patch) patches;
  fmi_patch_place *places;
  fmi_cuts latest;   /* up to FMI_KEPT_CUTS, the newest last */
  fmi_cuts captured; /* that a caller's graph may hold */
} fmi_geometry;

/* Not collective. Release `*geometry` even if this fails. */
fm_status fmi_geometry_create(const char *who, fm_context *ctx, int ndim, const int64_t *shape,
                              const fm_grid_options *options, const fmi_layout *layout,
                              fmi_geometry **geometry);
void fmi_geometry_release(fmi_geometry *g);

/* Of everything that the ranks must agree on. */
uint64_t fmi_geometry_hash(const fmi_geometry *g);

/* The position among this rank's patches of one that it owns. */
int fmi_geometry_find(const fmi_geometry *g, int64_t number);

/* The element of a box's first cell. */
int64_t fmi_geometry_element(const fmi_geometry *g, int patch, fm_box box);

/* Cuts this rank's cells into bricks. The latest cuts are kept, so that a time loop plans each
 * once. `held`, if given, keeps this one too. */
fm_status fmi_geometry_cut(const char *who, fmi_geometry *g, const fmi_cut *cut, fmi_cuts *held,
                           fm_bricks *bricks);

void fmi_cuts_clear(fm_context *ctx, fmi_cuts *cuts);

#endif
