/* ParaView's list of a time series' files, which is JSON. Messages give only the cause. */
#ifndef FMI_VTKHDF_SERIES_H
#define FMI_VTKHDF_SERIES_H

#include "core/replace.h"

#include <string.h>

static inline bool fmi_is_series(const char *path) {
  const char *ending = strrchr(path, '.');
  return ending && strcmp(ending, ".series") == 0;
}

/* Writes a new list beside the old one, which need not exist: the other files that are earlier, and
 * then this one. Clear the replacement even if this fails. */
fm_status fmi_series_extend(const char *series, const char *path, double time,
                            fmi_replacement *replacement);

/* The path of the file with the latest time, in PATH_MAX bytes, and that time. */
fm_status fmi_series_latest(const char *series, char *path, double *time);

#endif
