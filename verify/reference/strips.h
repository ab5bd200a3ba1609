/* Walks over the cells that a rank owns of a dense grid, a strip of a row at a time, and gathers
 * the halo of each strip into a window. There, every neighbour lies at a fixed offset. */
#ifndef FMV_STRIPS_H
#define FMV_STRIPS_H

#include "reference/reference.h"

/* The most cells of a strip, and those that a thread takes at a time. */
enum { FMV_STRIP_CELLS = 512, FMV_TASK_CELLS = 4096 };

/* A grid's shape, with axes of one cell before its own to make three. */
typedef struct fmv_box_shape {
  int ndim;
  int64_t n[3], cells;
  bool is_periodic;
} fmv_box_shape;

/* From an array of the grid's cells. */
fmv_box_shape fmv_shape_of(const fm_arrays *arrays, int array);

/* Gives three values for z, y and x, with `missing` for the axes that a grid lacks. */
void fmv_pad(int ndim, const int64_t *given, int64_t missing, int64_t *three);

/* The position of a cell or of its image; -1 beyond a fixed edge. */
int64_t fmv_cell_position(const fmv_box_shape *shape, int64_t z, int64_t y, int64_t x);

typedef struct fmv_strip {
  int64_t at[3];    /* its first cell */
  int64_t position; /* of that cell */
  int64_t cells;
} fmv_strip;

/* Tasks share out an array's own cells. The walk over one starts zeroed, but for its first three.
 */
typedef struct fmv_walk {
  const fm_arrays *arrays;
  int array;
  int64_t task;
  int64_t components, place, end;
  fm_ref_range rest;
} fmv_walk;

int64_t fmv_task_count(const fm_arrays *arrays, int array, const fmv_box_shape *shape);
bool fmv_next_strip(fmv_walk *walk, const fmv_box_shape *shape, fmv_strip *strip);

/* The cells around a strip, as far as `margin` along z, y and x. */
typedef struct fmv_window {
  int64_t margin[3], pitch[3];
  int64_t origin, cells; /* the first is where the strip starts */
} fmv_window;

fmv_window fmv_window_with(const int64_t *margin);

/* Memory for one input's window, for the caller to free. Until they are filled, all its bits are
 * set, so that a float is NaN. */
void *fmv_window_allocate(const fm_arrays *arrays, int array, const fmv_box_shape *shape,
                          const fmv_window *window);

/* Fills the rows within `reach`: all of them, or only those of a star. */
void fmv_window_fill(const fm_arrays *arrays, int array, const fmv_box_shape *shape,
                     const fmv_window *window, const int *reach, bool has_corners,
                     const fmv_strip *strip, void *data);

#endif
