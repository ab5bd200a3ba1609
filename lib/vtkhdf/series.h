/* ParaView's list of a time series' files: JSON, written and read back with one file to a line.
 * Messages give the cause, except for those of the check. */
#ifndef FMI_VTKHDF_SERIES_H
#define FMI_VTKHDF_SERIES_H

#include "core/replace.h"

bool fmi_is_series(const char *path);

/* Refuses a series that ParaView would not open, or that cannot name the file at `path`. */
fm_status fmi_series_check(const char *who, const char *series, const char *path);

/* Writes a new list beside the old one, which need not exist: the other files that are earlier, and
 * then this one. Clear the replacement even if this fails. */
fm_status fmi_series_extend(const char *series, const char *path, double time,
                            fmi_replacement *replacement);

/* The path of the last file, in PATH_MAX bytes. */
fm_status fmi_series_last(const char *series, char *path);

#endif
