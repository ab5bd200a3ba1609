/* A build without HDF5. */
#include "vtkhdf/outline.h"

#include <fieldmark/vtkhdf.h>

bool fm_vtkhdf_is_built(void) {
  return false;
}

fm_status fmi_outline_write(FILE *file, fmi_outline *outline) {
  (void)file, (void)outline;
  return FM_FAIL(FM_ERROR_UNSUPPORTED, "this build has no HDF5");
}

fm_status fmi_outline_read(const char *path, int64_t bytes, fmi_outline *outline) {
  (void)path, (void)bytes;
  return fmi_outline_write(NULL, outline);
}
