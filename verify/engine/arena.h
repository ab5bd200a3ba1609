/* A context whose every allocation is known, poisoned, and set between guard bands. */
#ifndef FMV_ARENA_H
#define FMV_ARENA_H

#include <fieldmark/fieldmark.h>

typedef struct fmv_block {
  char *data;
  int64_t bytes; /* without the guard bands */
  fm_space space;
  uint8_t poison;   /* as a float it is huge, so that reading it shows */
  bool is_poisoned; /* whether that is in every byte that a call must leave alone */
  bool guarded;     /* whether its guard bands have been poisoned */
  struct fmv_block *next;
} fmv_block;

typedef struct fmv_arena {
  fm_context *ctx;   /* for kernels */
  fm_context *plain; /* on the same stream, for the harness's own memory */
  int64_t guard;     /* bytes on either side */
  bool armed;        /* whether blocks are poisoned when allocated and checked when freed */
  fmv_block *blocks;
  void *stage; /* pinned, for large images */
  void *sums;  /* on the device, for digests */
  unsigned serial;
  char damage[160]; /* the first that was found in a guard band */
} fmv_arena;

/* The arena must stay where it is until it is closed. */
fm_status fmv_arena_open(fmv_arena *arena, fm_backend backend, int device, bool guards);
void fmv_arena_close(fmv_arena *arena);

/* The block that holds an address, or NULL. */
fmv_block *fmv_arena_find(const fmv_arena *arena, const void *address);

/* Poisons the guard bands that are not yet, so that damage by timed runs is still found, and arms
 * the arena. */
fm_status fmv_arena_arm(fmv_arena *arena);

/* Checks every guard band, and disarms the arena. Any damage is left in `damage`. */
fm_status fmv_arena_inspect(fmv_arena *arena);

/* fm_copy_bytes that waits until it is done. */
fm_status fmv_arena_copy(const fmv_arena *arena, void *dst, const void *src, int64_t bytes);

/* Fills a block with its poison, or with another byte. */
fm_status fmv_arena_poison(const fmv_arena *arena, fmv_block *block);
fm_status fmv_arena_wipe(const fmv_arena *arena, fmv_block *block, uint8_t byte);

/* Whether the GPU, and not the host, restores and digests a block between timed calls. It does so
 * for pinned memory too, since transfers are slower while the host's caches hold that. */
bool fmv_arena_device_serves(const fmv_arena *arena, const fmv_block *block);

#endif
