/* A decomposition cuts a box of cells into patches, gives each to a rank, and says where every
 * ghost cell comes from. It is plain arithmetic: no call communicates, and the same arguments give
 * every rank the same answers. Arrays by axis use their first `ndim` values. */
#ifndef FIELDMARK_DECOMPOSITION_H
#define FIELDMARK_DECOMPOSITION_H

#include <fieldmark/status.h>

#define FM_MAX_GRID_DIMS 3

typedef struct fm_decomposition fm_decomposition;

/* The cells [begin, end) of each axis. Axes beyond `ndim` are ignored, and returned as [0, 1). */
typedef struct fm_box {
  int64_t begin[FM_MAX_GRID_DIMS], end[FM_MAX_GRID_DIMS];
} fm_box;

typedef enum fm_split {
  FM_SPLIT_AUTO = 0,    /* the least ghost surface between ranks, and then within each */
  FM_SPLIT_SLABS = 1,   /* cuts only the first axis */
  FM_SPLIT_PENCILS = 2, /* cuts only the first two */
  FM_SPLIT_COUNTS = 3,  /* `counts` patches along each axis, dealt to the ranks in C order */
  FM_SPLIT_BOXES = 4    /* the caller's own */
} fm_split;

typedef struct fm_decomposition_options {
  size_t size;
  fm_split split;
  int patches_per_rank; /* for the first three splits, if there are cells enough; 1 by default */
  int64_t counts[FM_MAX_GRID_DIMS];

  /* Boxes that hold every cell once, and the rank of each. They are copied. Box k is patch k. */
  const fm_box *boxes;
  const int *owners;
  int64_t box_count;

  int64_t ghost[FM_MAX_GRID_DIMS]; /* the width on either side of a patch */
  int periodic[FM_MAX_GRID_DIMS];  /* if not, ghosts beyond the edge have no source */
  int reserved;
} fm_decomposition_options;

#define FM_DECOMPOSITION_OPTIONS FM_SIZED(fm_decomposition_options)

/* No patch is empty, so ranks may be left without any. Memory is constant, except for
 * FM_SPLIT_BOXES, where it follows the boxes. `options` may be NULL. */
FM_API fm_status fm_decomposition_create(int ndim, const int64_t *shape, int ranks,
                                         const fm_decomposition_options *options,
                                         fm_decomposition **decomposition);

/* NULL is allowed. */
FM_API void fm_decomposition_destroy(fm_decomposition *decomposition);

/* Patches are numbered from 0. */
FM_API int64_t fm_decomposition_count(const fm_decomposition *decomposition);

typedef struct fm_patch {
  int64_t number;
  int rank, reserved;
  fm_box owned, with_ghosts;
} fm_patch;

FM_API fm_status fm_decomposition_patch(const fm_decomposition *decomposition, int64_t number,
                                        fm_patch *patch);

/* A walk stops at the first visit that fails, and returns its status. */
typedef fm_status (*fm_patch_visitor)(void *user, const fm_patch *patch);

/* Visits a rank's patches, in the order of their numbers. */
FM_API fm_status fm_decomposition_each_owned(const fm_decomposition *decomposition, int rank,
                                             fm_patch_visitor visit, void *user);

/* Visits the patches that own a cell of `box`, which may reach beyond the shape. Other patches cost
 * nothing. */
FM_API fm_status fm_decomposition_each_in(const fm_decomposition *decomposition, fm_box box,
                                          fm_patch_visitor visit, void *user);

/* Ghost cells of the patch `to`, and the cells of `from` that they mirror. The two boxes have one
 * shape, and differ by whole periods. */
typedef struct fm_ghost_region {
  fm_patch to, from;
  fm_box ghosts, source;
} fm_ghost_region;

typedef fm_status (*fm_region_visitor)(void *user, const fm_ghost_region *region);

typedef enum fm_ghost_reach {
  FM_GHOST_ALL = 0,  /* faces, edges and corners */
  FM_GHOST_FACES = 1 /* only cells that lie outside the patch on one axis */
} fm_ghost_reach;

/* Visit the regions that fill a patch's ghosts, or those that its cells fill. The regions from one
 * patch to another come in the same order from both, so a message needs no description. */
FM_API fm_status fm_decomposition_each_incoming(const fm_decomposition *decomposition,
                                                int64_t number, fm_ghost_reach reach,
                                                fm_region_visitor visit, void *user);
FM_API fm_status fm_decomposition_each_outgoing(const fm_decomposition *decomposition,
                                                int64_t number, fm_ghost_reach reach,
                                                fm_region_visitor visit, void *user);

#endif
