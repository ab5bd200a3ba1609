#include "engine/snapshot.h"

#include "engine/host_memory.h"
#include "engine/image.h"
#include "engine/room.h"

#include <stdlib.h>

static bool is_saved(const fmv_span *span) {
  return span->is_given && !span->is_part;
}

static bool has_room(const fmv_trial *trial, const fmv_footprint *footprint) {
  double on_host = 0, on_device = 0;
  for (int k = 0; k < footprint->count; k++) {
    const fmv_span *span = &footprint->at[k];
    if (!is_saved(span)) continue;
    double *total =
        fmv_arena_device_serves(&trial->site->arena, span->block) ? &on_device : &on_host;
    *total += (double)span->block->bytes;
  }
  return fmv_room_is_left(trial, on_host, on_device);
}

static fm_status save(fmv_arena *arena, const fmv_span *span, fmv_saved_span *saved) {
  const fmv_block *block = span->block;
  *saved = (fmv_saved_span){block->bytes,
                            span->layout,
                            block->space,
                            block->poison,
                            fmv_arena_device_serves(arena, block),
                            NULL};
  if (!is_saved(span)) return FM_OK;
  if (saved->is_copy_on_device) {
    FM_TRY(fm_alloc(arena->plain, FM_SPACE_DEVICE, block->bytes, &saved->copy));
    return fm_copy_bytes(arena->plain, saved->copy, block->data, block->bytes);
  }
  FM_TRY(fmv_host_alloc(block->bytes, &saved->copy));
  return fmv_image_download(arena, block, saved->copy);
}

fm_status fmv_snapshot_take(fmv_snapshot *snapshot, const fmv_trial *trial,
                            const fmv_footprint *footprint) {
  fmv_arena *arena = &trial->site->arena;
  fmv_snapshot_clear(snapshot, arena);
  if (!has_room(trial, footprint)) return FM_OK;
  snapshot->at = calloc((size_t)footprint->count + 1, sizeof *snapshot->at);
  if (!snapshot->at) return FM_OK;
  fm_status status = FM_OK;
  for (; status == FM_OK && snapshot->count < footprint->count; snapshot->count++)
    status = save(arena, &footprint->at[snapshot->count], &snapshot->at[snapshot->count]);
  if (status != FM_OK) fmv_snapshot_clear(snapshot, arena);
  return status == FM_ERROR_MEMORY ? FM_OK : status;
}

void fmv_snapshot_clear(fmv_snapshot *snapshot, const fmv_arena *arena) {
  for (int k = 0; k < snapshot->count; k++) {
    if (snapshot->at[k].is_copy_on_device)
      fm_free(arena->plain, FM_SPACE_DEVICE, snapshot->at[k].copy);
    else
      free(snapshot->at[k].copy);
  }
  free(snapshot->at);
  *snapshot = (fmv_snapshot){0};
}

bool fmv_snapshot_fits(const fmv_snapshot *snapshot, const fmv_footprint *footprint) {
  if (!snapshot->at || snapshot->count != footprint->count) return false;
  for (int k = 0; k < snapshot->count; k++) {
    const fmv_saved_span *saved = &snapshot->at[k];
    const fmv_span *span = &footprint->at[k];
    if (saved->bytes != span->block->bytes || saved->layout != span->layout ||
        saved->space != span->block->space)
      return false;
  }
  return true;
}

/* The copy brings its poison with it, so a block that is new takes that on. */
static fm_status restore(fmv_arena *arena, fmv_block *block, const fmv_saved_span *saved) {
  block->guarded &= block->poison == saved->poison;
  block->poison = saved->poison;
  block->is_poisoned = true;
  return saved->is_copy_on_device
             ? fm_copy_bytes(arena->plain, block->data, saved->copy, block->bytes)
             : fmv_image_upload(arena, block, saved->copy);
}

fm_status fmv_snapshot_restore(const fmv_snapshot *snapshot, fmv_arena *arena,
                               const fmv_footprint *footprint) {
  for (int k = 0; k < snapshot->count; k++) {
    const fmv_span *span = &footprint->at[k];
    if (is_saved(span)) FM_TRY(restore(arena, span->block, &snapshot->at[k]));
  }
  return FM_OK;
}
