/* Reads the small text files in which Linux describes the hardware. */
#ifndef FMK_SYSFS_H
#define FMK_SYSFS_H

#include <fieldmark/api.h>

#include <stdbool.h>
#include <stddef.h>

/* Where sysfs is mounted. Its readers take that as a parameter, so that tests can give a folder. */
const char *fmk_sysfs(void);

/* Reads the first line of the file whose path `format` gives. If there is none, `line` is empty and
 * it returns false. */
bool fmk_sysfs_line(char *line, size_t room, const char *format, ...) FM_PRINTF(3);

/* Writes a PCI bus id as sysfs names it, "0000:3b:00.0". CUDA and NVML use capitals, and NVML has 8
 * digits for the domain. It returns false, with `name` empty, if `bus` is not a bus id. */
enum { FMK_BUS_BYTES = 32 };
bool fmk_sysfs_bus_name(const char *bus, char name[FMK_BUS_BYTES]);

#endif
