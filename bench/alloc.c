#include "alloc.h"

#include <fieldmark/main.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *fmb_must(void *allocated) {
  if (allocated) return allocated;
  fputs("fieldmark: out of host memory\n", stderr);
  exit(FM_EXIT_CANNOT_RUN);
}

char *fmb_format(const char *format, ...) {
  char *text;
  va_list values;
  va_start(values, format);
  int length = vasprintf(&text, format, values);
  va_end(values);
  return fmb_must(length < 0 ? NULL : text);
}

void *fmb_grow(void *array, size_t count, size_t size) {
  if ((count & (count - 1)) == 0) array = fmb_must(realloc(array, (count ? 2 * count : 1) * size));
  memset((char *)array + count * size, 0, size);
  return array;
}
