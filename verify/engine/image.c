#include "engine/image.h"

#include <string.h>

enum { SHARE = 1 << 20, STAGE = 16 * SHARE };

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

/* The driver stages pageable memory on one core, several times slower than the copies below. The
 * library's own transfers are under test, so they cannot serve. Two stages are taken in turn, so
 * that the host works on one while the other crosses the link. */
static fm_status find_stage(fmv_arena *arena, int64_t at, char **stage) {
  if (!arena->stage) FM_TRY(fm_alloc(arena->plain, FM_SPACE_PINNED, 2L * STAGE, &arena->stage));
  *stage = (char *)arena->stage + at % (2L * STAGE);
  return FM_OK;
}

static int64_t stage_bytes(int64_t at, int64_t bytes) {
  return bytes - at < STAGE ? bytes - at : STAGE;
}

fm_status fmv_image_send(fmv_arena *arena, void *device, const void *host, int64_t bytes) {
  if (bytes < STAGE) return fmv_arena_copy(arena, device, host, bytes);
  for (int64_t at = 0; at < bytes; at += STAGE) {
    char *stage;
    FM_TRY(find_stage(arena, at, &stage));
    copy_on_host(stage, (const char *)host + at, stage_bytes(at, bytes));
    FM_TRY(fm_context_sync(arena->plain));
    FM_TRY(fm_copy_bytes(arena->plain, (char *)device + at, stage, stage_bytes(at, bytes)));
  }
  return fm_context_sync(arena->plain);
}

static fm_status fetch(fmv_arena *arena, char *host, const char *device, int64_t bytes) {
  if (bytes < STAGE) return fmv_arena_copy(arena, host, device, bytes);
  char *stage = NULL;
  for (int64_t at = 0; at < bytes + STAGE; at += STAGE) {
    const char *arrived = stage;
    FM_TRY(fm_context_sync(arena->plain));
    FM_TRY(find_stage(arena, at, &stage));
    if (at < bytes) FM_TRY(fm_copy_bytes(arena->plain, stage, device + at, stage_bytes(at, bytes)));
    if (arrived) copy_on_host(host + at - STAGE, arrived, stage_bytes(at - STAGE, bytes));
  }
  return FM_OK;
}

fm_status fmv_image_download(fmv_arena *arena, const fmv_block *block, char *image) {
  if (block->space == FM_SPACE_DEVICE) return fetch(arena, image, block->data, block->bytes);
  FM_TRY(fm_context_sync(arena->plain));
  copy_on_host(image, block->data, block->bytes);
  return FM_OK;
}

fm_status fmv_image_upload(fmv_arena *arena, const fmv_block *block, const char *image) {
  if (block->space == FM_SPACE_DEVICE)
    return fmv_image_send(arena, block->data, image, block->bytes);
  FM_TRY(fm_context_sync(arena->plain));
  copy_on_host(block->data, image, block->bytes);
  return FM_OK;
}
