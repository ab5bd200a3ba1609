/* What the planners of a launch over a dense grid share. dense.c chooses the frame, and
 * dense_march.c and dense_direct.c choose the brick that each thread block takes. */
#ifndef FMI_DENSE_H
#define FMI_DENSE_H

#include "launch/frames.h"

enum { FMI_MOST_BLOCK_THREADS = 1024, FMI_LEAST_THIN_PLANES = 4 /* in a thin stencil's march */ };

/* The cells that are to be cut into bricks. */
typedef struct fmi_dense_work {
  const fmi_geometry *geometry;
  int64_t extent[3]; /* that the launch takes of the first patch. The others' are mostly alike */
} fmi_dense_work;

typedef bool (*fmi_slot_test)(const fm_declaration *d, const fm_slot *s);

bool fmi_slot_is_half(const fm_declaration *d, const fm_slot *s);

/* Whether the test holds for any slot of a declared kernel. */
bool fmi_launch_has_slot(const fmi_launch *launch, fmi_slot_test test);

/* The fewest cells in a brick for which `extent` takes as many bricks as with `most` in each. */
static inline int32_t fmi_even_share(int64_t extent, int64_t most) {
  return (int32_t)fmi_ceil_div(extent, fmi_ceil_div(extent, most));
}

/* Halves the planes of a brick, down to `least_planes`, until all processors have work. */
void fmi_shorten_brick(const fmi_launch *launch, const fmi_dense_work *work, int least_planes,
                       int32_t *brick);

/* These set the brick for the frame that the launch has taken, and the second its threads too. */
void fmi_cut_for_march(const fmi_launch *launch, const fmi_dense_work *work, fmi_cut *cut);
void fmi_cut_for_direct(fmi_launch *launch, const fmi_dense_work *work, fmi_cut *cut);

#endif
