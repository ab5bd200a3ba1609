#ifndef FMI_OPTIONS_H
#define FMI_OPTIONS_H

#include <fieldmark/status.h>

/* Reads a caller's options struct, which starts with its size, into ours. NULL and members that an
 * older caller lacks become zero. A newer caller's extra members must be zero. */
fm_status fmi_options_read(const char *who, const void *given, void *ours, size_t our_size);

#endif
