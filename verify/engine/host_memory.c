#include "engine/host_memory.h"

#include <inttypes.h>
#include <malloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

void fmv_host_memory_keep(void) {
#ifdef __GLIBC__
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

fm_status fmv_host_alloc(int64_t bytes, void **data) {
  bool large = bytes >= 4 * (int64_t)HUGE_PAGE;
  *data = NULL;
  if (posix_memalign(data, large ? HUGE_PAGE : 64, (size_t)bytes + 1) != 0)
    return FM_FAIL(FM_ERROR_MEMORY, "out of host memory for %" PRId64 " bytes", bytes);
  if (large) madvise(*data, (size_t)bytes, MADV_HUGEPAGE);
  return FM_OK;
}

/* The number after `label` in a file, or infinity if there is none. */
static double number_in(const char *path, const char *label) {
  FILE *file = fopen(path, "r");
  double number = INFINITY;
  for (char line[128], *end; file && isinf(number) && fgets(line, sizeof line, file);) {
    if (strncmp(line, label, strlen(label)) != 0) continue;
    double value = strtod(line + strlen(label), &end);
    if (end != line + strlen(label)) number = value;
  }
  if (file) fclose(file);
  return number;
}

double fmv_host_memory_available(void) {
  double available = 1024 * number_in("/proc/meminfo", "MemAvailable:");
  double limit = number_in("/sys/fs/cgroup/memory.max", ""),
         used = number_in("/sys/fs/cgroup/memory.stat", "anon ");
  if (isfinite(limit) && isfinite(used)) available = fmin(available, limit - used);
#if defined __GLIBC__ && __GLIBC_MINOR__ >= 33
  available += (double)mallinfo2().fordblks;
#endif
  return available;
}
