/* What the domains share in choosing a frame. */
#ifndef FMI_FRAMES_H
#define FMI_FRAMES_H

#include "launch/launch.h"

/* The launch is on a GPU. */
static inline const fm_cuda_frame *fmi_frame_of(const fmi_launch *launch, fm_frame frame) {
  return &launch->cuda->frame[launch->job.is_sparse][frame];
}

/* Why the kernel or its slots rule out a frame that moves vectors, or NULL if they do not. Rows of
 * elements start on multiples of `row_alignment`. */
fm_status fmi_frame_obstacle(const fmi_launch *launch, fm_frame frame, int64_t row_alignment,
                             const char **obstacle);

/* What a declared kernel reads for each item. */
int64_t fmi_launch_bytes_read(const fmi_launch *launch);

/* Takes a frame and its threads, all along x. It also sets what follows from the `items` that it
 * runs for. The host ignores `frame` and `reason`. */
void fmi_frame_take(fmi_launch *launch, fm_frame frame, const char *reason, int64_t items);

/* Takes the vector frame if nothing is against it, and otherwise a thread for each element.
 * `obstacle` is the domain's own, or NULL. */
fm_status fmi_frame_take_direct(fmi_launch *launch, int64_t row_alignment, const char *obstacle,
                                int64_t items);

/* Sets the blocks for items that lie in one line. */
fm_status fmi_frame_cover(fmi_launch *launch, int64_t items);

/* "march: the reason", and so on. */
void fmi_frame_describe(const fmi_launch *launch, char *text, size_t size);

#endif
