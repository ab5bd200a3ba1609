/* The patches of one rank, and where they lie in storage. Grids that are alike share one. */
#ifndef FMI_GEOMETRY_H
#define FMI_GEOMETRY_H

#include "core/list.h"
#include "grid/decomposition.h"

#include <fieldmark/cell.h>

/* Cell i of a patch is element first + the sum of (i - origin) * pitch. */
typedef struct fmi_patch_place {
  int64_t first, pitch[FM_MAX_GRID_DIMS];
  fm_box interior;
} fmi_patch_place;

typedef struct fmi_tiling_key {
  fm_box box;
  int32_t cells, tile[3];
  int64_t band;
} fmi_tiling_key;

typedef struct fmi_kept_tiling {
  fmi_tiling_key key;
  fm_tiling tiling;
} fmi_kept_tiling;

enum { FMI_KEPT_TILINGS = 16 };

typedef struct fmi_geometry {
  fm_context *ctx;
  const fm_comm *comm;
  int users;
  fm_geometry info;
  fm_decomposition *decomposition;
  int64_t row_alignment, elements;
  FMI_LIST(fm_patch) patches;
  fmi_patch_place *places;
  fmi_kept_tiling kept[FMI_KEPT_TILINGS]; /* the latest first */
  int kept_count;
} fmi_geometry;

/* Not collective. Release `*geometry` even if this fails. */
fm_status fmi_geometry_create(const char *who, fm_context *ctx, int ndim, const int64_t *shape,
                              const fm_grid_options *options, int64_t lanes,
                              fmi_geometry **geometry);
void fmi_geometry_release(fmi_geometry *g);

/* Of everything that the ranks must agree on. */
uint64_t fmi_geometry_hash(const fmi_geometry *g);

/* The position among this rank's patches of one that it owns. */
int fmi_geometry_find(const fmi_geometry *g, int64_t number);

/* The element of a box's first cell. */
int64_t fmi_geometry_element(const fmi_geometry *g, int patch, fm_box box);

/* Reads a caller's options, and cuts the cells that they choose into tiles of that z, y and x.
 * Unless `band` is 0, wide boxes are cut along y, so that a layer of each fills one to two times
 * that many tiles. The latest tilings are kept, so that a time loop plans each once. */
fm_status fmi_geometry_tile(const char *who, fmi_geometry *g, const fm_cell_options *options,
                            const int32_t *tile, int band, fm_tiling *tiling);

/* The tile that the host back end takes. */
#define FMI_HOST_TILE                                                                              \
  { 8, 16, 4096 }

#endif
