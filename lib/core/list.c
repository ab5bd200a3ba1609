#include "core/list.h"

#include <limits.h>
#include <string.h>

fm_status fmi_list_append(void *items, int *count, int *capacity, const void *item, size_t size) {
  char *at;
  memcpy(&at, items, sizeof at);
  if (*count == *capacity) {
    int grown = *capacity < INT_MAX / 2 ? 2 * *capacity + 8 : 0;
    at = grown ? realloc(at, (size_t)grown * size) : NULL;
    if (!at) return FM_FAIL(FM_ERROR_MEMORY, "out of host memory for a list of %d items", *count);
    memcpy(items, &at, sizeof at);
    *capacity = grown;
  }
  memcpy(at + (size_t)(*count)++ * size, item, size);
  return FM_OK;
}

void *fmi_calloc(size_t count, size_t size) {
  void *data = calloc(count ? count : 1, size);
  if (!data) fm_error_set("out of host memory for %zu items of %zu bytes", count, size);
  return data;
}
