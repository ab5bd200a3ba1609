/* What the domains share in choosing a frame. An obstacle is the reason why a launch cannot take a
 * frame, in words for fm_plan_summary, or NULL if it can. An item is an element, row or cell. */
#ifndef FMI_FRAMES_H
#define FMI_FRAMES_H

#include "launch/launch.h"

/* As a `row_alignment`, for a domain whose rows never rule out vectors. */
#define FMI_ANY_ALIGNMENT INT64_MAX

/* The compiled frame, for a launch on a GPU. */
static inline const fm_cuda_frame *fmi_frame_of(const fmi_launch *launch, fm_frame frame) {
  return &launch->cuda->frame[launch->job.is_sparse][frame];
}

/* Why the kernel or its slots rule out a frame that moves vectors, or NULL if they do not. Rows of
 * elements start on multiples of `row_alignment`. */
fm_status fmi_frame_obstacle(const fmi_launch *launch, fm_frame frame, int64_t row_alignment,
                             const char **obstacle);

/* The bytes that a declared kernel reads for each item. */
int64_t fmi_launch_bytes_read(const fmi_launch *launch);

/* Takes a frame and its threads, all along x. It also sets what follows from the `items` that it
 * runs for. The host ignores `frame` and `reason`. */
void fmi_frame_take(fmi_launch *launch, fm_frame frame, const char *reason, int64_t items);

/* Takes `frame`, which moves vectors, for a declared kernel. If there is an obstacle, it takes the
 * scalar frame instead. `obstacle` is one that the domain has found, or NULL. */
fm_status fmi_frame_take_vectors(fmi_launch *launch, fm_frame frame, int64_t row_alignment,
                                 const char *obstacle, int64_t items);

/* The same with the vector frame. A kernel that declares nothing takes a plain frame. */
fm_status fmi_frame_take_direct(fmi_launch *launch, int64_t row_alignment, const char *obstacle,
                                int64_t items);

/* Sets the number of blocks, for items that are numbered along one dimension. */
fm_status fmi_frame_cover(fmi_launch *launch, int64_t items);

/* Names the frame and the reason for it, as in "march: the kernel reads other planes". */
void fmi_frame_describe(const fmi_launch *launch, char *text, size_t size);

#endif
