#ifndef FMK_VIEW_COPY_H
#define FMK_VIEW_COPY_H

#include "view/window.h"

typedef struct fmk_view_state {
  fm_view dst, src;
  fm_copy_plan *plan;
  fm_buffer *parent; /* of a destination that is a window */
  fmk_window window;
  bool transposes; /* whether `src` is left for cuBLAS to permute */
} fmk_view_state;

#endif
