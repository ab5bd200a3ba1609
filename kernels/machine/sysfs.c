#include "machine/sysfs.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *fmk_sysfs(void) {
  return "/sys";
}

bool fmk_sysfs_line(char *line, size_t room, const char *format, ...) {
  char path[PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  FILE *file = fopen(path, "re");
  const bool has_line = file && fgets(line, (int)room, file);
  if (file) fclose(file);
  line[has_line ? strcspn(line, "\n") : 0] = '\0';
  return has_line;
}

bool fmk_sysfs_bus_name(const char *bus, char name[FMK_BUS_BYTES]) {
  enum { DOMAIN, BUS, DEVICE, FUNCTION, PARTS };
  static const char ends[PARTS] = {':', ':', '.', '\0'};
  unsigned part[PARTS];
  *name = '\0';
  for (int k = 0; k < PARTS; k++) {
    char *end;
    part[k] = (unsigned)strtoul(bus, &end, 16);
    if (end == bus || *end != ends[k]) return false;
    bus = end + 1;
  }
  snprintf(name, FMK_BUS_BYTES, "%04x:%02x:%02x.%x", part[DOMAIN], part[BUS] & 0xff,
           part[DEVICE] & 0xff, part[FUNCTION] & 0xf);
  return true;
}
