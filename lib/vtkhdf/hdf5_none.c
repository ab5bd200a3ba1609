/* In place of the folder hdf5, in a build without it. */
#include "vtkhdf/outline.h"
#include "vtkhdf/series.h"

#include <fieldmark/vtkhdf.h>

bool fm_vtkhdf_is_built(void) {
  return false;
}

static fm_status refuse(void) {
  return FM_FAIL(FM_ERROR_UNSUPPORTED, "this build has no HDF5");
}

fm_status fmi_outline_write(FILE *file, fmi_outline *outline) {
  (void)file, (void)outline;
  return refuse();
}

fm_status fmi_outline_read(const char *path, int64_t bytes, fmi_outline *outline) {
  (void)path, (void)bytes, (void)outline;
  return refuse();
}

fm_status fmi_series_extend(const char *series, const char *path, double time,
                            fmi_replacement *replacement) {
  (void)series, (void)path, (void)time, (void)replacement;
  return refuse();
}

fm_status fmi_series_latest(const char *series, char *path, double *time) {
  (void)series, (void)path, (void)time;
  return refuse();
}
