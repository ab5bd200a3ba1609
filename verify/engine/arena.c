#include "engine/arena.h"

#include "engine/image.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { GUARD_BYTES = 4096, FIRST_POISON = 0x71, POISONS = 13 };

fm_status fmv_arena_copy(const fmv_arena *arena, void *dst, const void *src, int64_t bytes) {
  FM_TRY(fm_copy_bytes(arena->plain, dst, src, bytes));
  return fm_context_sync(arena->plain);
}

bool fmv_arena_device_serves(const fmv_arena *arena, const fmv_block *block) {
  return block->space == FM_SPACE_DEVICE ||
         (block->space == FM_SPACE_PINNED && fm_context_backend(arena->plain) == FM_BACKEND_CUDA);
}

static fm_status fill(const fmv_arena *arena, const fmv_block *block, int64_t offset, int64_t bytes,
                      uint8_t byte) {
  fm_view view;
  FM_TRY(fm_view_wrap(arena->plain, block->space, block->data + offset, FM_U8, 1, &bytes, NULL,
                      &view));
  return fm_fill_bytes(arena->plain, view, byte);
}

fm_status fmv_arena_wipe(const fmv_arena *arena, fmv_block *block, uint8_t byte) {
  block->is_poisoned = byte == block->poison;
  return fill(arena, block, 0, block->bytes, byte);
}

fm_status fmv_arena_poison(const fmv_arena *arena, fmv_block *block) {
  return fmv_arena_wipe(arena, block, block->poison);
}

static fm_status poison_guards(const fmv_arena *arena, fmv_block *block) {
  block->guarded = true;
  FM_TRY(fill(arena, block, -arena->guard, arena->guard, block->poison));
  return fill(arena, block, block->bytes, arena->guard, block->poison);
}

static fm_status inspect(fmv_arena *arena, fmv_block *block) {
  uint8_t bands[2 * GUARD_BYTES];
  if (!block->guarded || !arena->guard) return FM_OK;
  FM_TRY(fm_copy_bytes(arena->plain, bands, block->data - GUARD_BYTES, GUARD_BYTES));
  FM_TRY(fmv_arena_copy(arena, bands + GUARD_BYTES, block->data + block->bytes, GUARD_BYTES));
  const int64_t stain = fmv_image_first_stain((const char *)bands, sizeof bands, block->poison);
  block->guarded = stain == sizeof bands;
  if (!block->guarded && !arena->damage[0])
    snprintf(arena->damage, sizeof arena->damage,
             "a guard band was written, at byte %" PRId64 " of a buffer of %" PRId64,
             stain - GUARD_BYTES + (stain < GUARD_BYTES ? 0 : block->bytes), block->bytes);
  return FM_OK;
}

static void *allocate(void *user, fm_space space, size_t bytes, void *stream) {
  (void)stream;
  fmv_arena *arena = user;
  fmv_block *block = malloc(sizeof *block);
  void *start;
  if (!block || fm_alloc(arena->plain, space, (int64_t)bytes + 2 * arena->guard, &start) != FM_OK) {
    free(block);
    return NULL;
  }
  *block = (fmv_block){.data = (char *)start + arena->guard,
                       .bytes = (int64_t)bytes,
                       .space = space,
                       .poison = (uint8_t)(FIRST_POISON + arena->serial++ % POISONS),
                       .next = arena->blocks};
  arena->blocks = block;
  /* A failure here is a device fault, which stays on the context and shows at the next wait. */
  if (arena->armed && fmv_arena_poison(arena, block) == FM_OK) poison_guards(arena, block);
  return block->data;
}

static void release(void *user, fm_space space, void *data, void *stream) {
  (void)stream;
  fmv_arena *arena = user;
  fmv_block **link = &arena->blocks;
  while (*link && (*link)->data != data) link = &(*link)->next;
  fmv_block *block = *link;
  if (!block) {
    snprintf(arena->damage, sizeof arena->damage, "memory was freed that was not allocated");
    return;
  }
  if (arena->armed) inspect(arena, block);
  fm_free(arena->plain, space, block->data - arena->guard);
  *link = block->next;
  free(block);
}

fm_status fmv_arena_open(fmv_arena *arena, fm_backend backend, int device, bool guards) {
  *arena = (fmv_arena){.guard = guards ? GUARD_BYTES : 0};
  fm_context_options options = FM_CONTEXT_OPTIONS;
  options.backend = backend;
  options.device = device;
  FM_TRY(fm_context_create(&options, &arena->plain));
  options.stream = fm_context_stream(arena->plain);
  options.allocator = &(fm_allocator){allocate, release, arena};
  return fm_context_create(&options, &arena->ctx);
}

void fmv_arena_close(fmv_arena *arena) {
  arena->armed = false;
  fm_context_destroy(arena->ctx);
  while (arena->blocks) release(arena, arena->blocks->space, arena->blocks->data, NULL);
  if (arena->stage) fm_free(arena->plain, FM_SPACE_PINNED, arena->stage);
  if (arena->sums) fm_free(arena->plain, FM_SPACE_DEVICE, arena->sums);
  fm_context_destroy(arena->plain);
  *arena = (fmv_arena){0};
}

fmv_block *fmv_arena_find(const fmv_arena *arena, const void *address) {
  fmv_block *block = arena->blocks;
  while (block && (uintptr_t)address - (uintptr_t)block->data >= (uintptr_t)block->bytes)
    block = block->next;
  return block;
}

fm_status fmv_arena_arm(fmv_arena *arena) {
  for (fmv_block *block = arena->blocks; block; block = block->next)
    if (!block->guarded) FM_TRY(poison_guards(arena, block));
  arena->armed = true;
  arena->damage[0] = '\0';
  return FM_OK;
}

fm_status fmv_arena_inspect(fmv_arena *arena) {
  arena->armed = false;
  for (fmv_block *block = arena->blocks; block; block = block->next) FM_TRY(inspect(arena, block));
  return FM_OK;
}
