#include "engine/image.h"

#include <string.h>

enum { SHARE = 1 << 20, STAGE = 32 * SHARE };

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

static void copy_on_host(char *dst, const char *src, int64_t bytes) {
#pragma omp parallel for if (bytes > SHARE)
  for (int64_t at = 0; at < bytes; at += SHARE) memcpy(dst + at, src + at, share_at(at, bytes));
}

/* The driver stages pageable memory on one core, several times slower than this. The library's own
 * transfers are under test, so they cannot serve. */
static fm_status copy(fmv_arena *arena, const fmv_block *block, char *dst, const char *src) {
  if (block->bytes < STAGE) return fmv_arena_copy(arena, dst, src, block->bytes);
  FM_TRY(fm_context_sync(arena->plain));
  if (block->space != FM_SPACE_DEVICE) {
    copy_on_host(dst, src, block->bytes);
    return FM_OK;
  }
  if (!arena->stage) FM_TRY(fm_alloc(arena->plain, FM_SPACE_PINNED, STAGE, &arena->stage));
  for (int64_t at = 0; at < block->bytes; at += STAGE) {
    const int64_t bytes = block->bytes - at < STAGE ? block->bytes - at : STAGE;
    if (dst == block->data) {
      copy_on_host(arena->stage, src + at, bytes);
      FM_TRY(fmv_arena_copy(arena, dst + at, arena->stage, bytes));
    } else {
      FM_TRY(fmv_arena_copy(arena, arena->stage, src + at, bytes));
      copy_on_host(dst + at, arena->stage, bytes);
    }
  }
  return FM_OK;
}

fm_status fmv_image_download(fmv_arena *arena, const fmv_block *block, char *image) {
  return copy(arena, block, image, block->data);
}

fm_status fmv_image_upload(fmv_arena *arena, const fmv_block *block, const char *image) {
  return copy(arena, block, block->data, image);
}
