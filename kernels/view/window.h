/* The window that a view kernel works on: NumPy's
 * parent[offset : offset + extent][::step].transpose(order), with each on every axis. */
#ifndef FMK_WINDOW_H
#define FMK_WINDOW_H

#include "catalogue.h"

typedef struct fmk_window {
  int ndim;
  int64_t shape[FM_MAX_DIMS], offset[FM_MAX_DIMS], extent[FM_MAX_DIMS], step[FM_MAX_DIMS];
  int order[FM_MAX_DIMS];
  int64_t taken[FM_MAX_DIMS];  /* the extents after stepping */
  int64_t result[FM_MAX_DIMS]; /* and after permuting */
  bool steps, permutes;
} fmk_window;

/* Refuses axes that do not fit the shape. */
fm_status fmk_window_of(const fm_case *c, fmk_window *window);

/* The window of a parent, before any permuting. */
fm_status fmk_window_take(const fmk_window *window, fm_view parent, fm_view *view);

/* The window as it lies in a parent that has been permuted as the source is. */
fmk_window fmk_window_permuted(const fmk_window *window);

void fmk_window_place(const fmk_window *window, void *parent, fm_placement *placement);

#define FMK_TYPE_AXIS(axis, preset, values)                                                        \
  { .name = (axis), .kind = FM_AXIS_TYPE, .default_value = (preset), .awkward = (values) }

#define FMK_WINDOW_AXES                                                                            \
  {.name = "shape",                                                                                \
   .kind = FM_AXIS_SHAPE,                                                                          \
   .default_value = "512x512x512",                                                                 \
   .awkward = "scalar,3x0x4,70001,263x517,37x29x131,11x9x13x37,9x5x7x6x23"},                       \
      {.name = "offset",                                                                           \
       .kind = FM_AXIS_LIST,                                                                       \
       .default_value = "auto",                                                                    \
       .awkward = "auto,1,2x3x4"},                                                                 \
      {.name = "extent",                                                                           \
       .kind = FM_AXIS_LIST,                                                                       \
       .default_value = "auto",                                                                    \
       .awkward = "auto,4,259x400,30x21x97"},                                                      \
  {                                                                                                \
    .name = "step", .kind = FM_AXIS_LIST, .default_value = "auto", .awkward = "auto,-1,2,1x-3x1"   \
  }

#endif
