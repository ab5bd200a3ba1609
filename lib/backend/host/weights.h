/* Interpolation and deposits for a sheet of particles. A grid's slot has a staging buffer with a
 * value for each particle, so the kernel's loop is that of any other. The arithmetic is that of the
 * GPU's frames, in detail/particles.cuh. */
#ifndef FMI_HOST_WEIGHTS_H
#define FMI_HOST_WEIGHTS_H

#include "backend/host/sheets.h"

#include <fieldmark/detail/weights.h>

typedef struct fmi_footprint {
  fm_corners corners;
  double fraction[3]; /* of the way to the next cell */
} fmi_footprint;

/* Locates the particles [first, first + count), at the positions that they have in memory. */
void fmi_footprints_find(const fm_job *job, int64_t first, int64_t count, bool interpolates,
                         fmi_footprint *footprints);

void fmi_staging_interpolate(const fmi_staging *staging, const fmi_call *call, int slot,
                             const fmi_footprint *footprints, int64_t count);
void fmi_staging_deposit(const fmi_staging *staging, const fmi_call *call, int slot,
                         const fmi_footprint *footprints, int64_t count);

#endif
