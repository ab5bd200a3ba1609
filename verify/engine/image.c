#include "engine/image.h"

#include <string.h>

enum { SHARE = 1 << 20 };

static size_t share_at(int64_t at, int64_t bytes) {
  return (size_t)(bytes - at < SHARE ? bytes - at : SHARE);
}

void fmv_image_paint(char *image, int64_t bytes, uint8_t poison) {
#pragma omp parallel for if (bytes > SHARE)
  for (int64_t at = 0; at < bytes; at += SHARE) memset(image + at, poison, share_at(at, bytes));
}

int64_t fmv_image_first_stain(const char *image, int64_t bytes, uint8_t poison) {
  int64_t first = bytes;
#pragma omp parallel for reduction(min : first) if (bytes > SHARE)
  for (int64_t at = 0; at < bytes; at += SHARE) {
    if ((uint8_t)image[at] == poison &&
        memcmp(image + at, image + at + 1, share_at(at, bytes) - 1) == 0)
      continue;
    int64_t stain = at;
    while ((uint8_t)image[stain] == poison) stain++;
    if (stain < first) first = stain;
  }
  return first;
}
