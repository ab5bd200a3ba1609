#include "engine/remote.h"

#include "baseline/baseline.h"
#include "engine/image.h"
#include "engine/room.h"

#include <stdlib.h>

/* A launch takes about as long as the host's threads do for this many bytes. Small cases take the
 * same way as large ones, so that they test it. */
enum { BYTES_FOR_A_LAUNCH = 16 << 10, FREE_LAUNCHES = 1024 };

bool fmv_remote_suits(const fmv_trial *trial, const fmv_block *block) {
  return block->space == FM_SPACE_DEVICE &&
         trial->boxes.count <= FREE_LAUNCHES + block->bytes / BYTES_FOR_A_LAUNCH;
}

static fmv_arena *arena_of(const fmv_remote *remote) {
  return &remote->trial->site->arena;
}

/* Only for calls into CUDA, which a build for the host leaves out. */
__attribute__((unused)) static void *stream_of(const fmv_remote *remote) {
  return fm_context_stream(arena_of(remote)->plain);
}

static fm_status allocate(fmv_remote *remote, const void *host, int64_t bytes, void **device) {
  if (!fmv_room_is_left(remote->trial, 0, (double)bytes)) return FM_ERROR_MEMORY;
  FM_TRY(FMV_APPEND(&remote->mirrors, (&(fmv_mirror){host, NULL})));
  FM_TRY(fm_alloc(arena_of(remote)->plain, FM_SPACE_DEVICE, bytes, device));
  remote->mirrors.at[remote->mirrors.count - 1].device = *device;
  return FM_OK;
}

/* Points `*data` at a copy on the device. The boxes of an array share one. */
static fm_status mirror(fmv_remote *remote, const void **data, int64_t bytes) {
  const void *host = *data;
  if (!host) return FM_OK;
  for (int64_t k = 0; k < remote->mirrors.count; k++) {
    *data = remote->mirrors.at[k].device;
    if (remote->mirrors.at[k].host == host) return FM_OK;
  }
  void *device;
  FM_TRY(allocate(remote, host, bytes, &device));
  *data = device;
  return fmv_image_send(arena_of(remote), device, host, bytes);
}

static fm_status mirror_job(fmv_remote *remote, fmv_job *job, int64_t scalars) {
  fmv_locator *l = &job->locator;
  FM_TRY(mirror(remote, (const void **)&l->starts, (l->rows + 1) * (int64_t)sizeof *l->starts));
  FM_TRY(mirror(remote, (const void **)&l->segments,
                (l->segment_count + 1) * (int64_t)sizeof *l->segments));
  FM_TRY(mirror(remote, (const void **)&job->held.at,
                job->held.count * (int64_t)sizeof *job->held.at));
  FM_TRY(mirror(remote, &job->values, scalars * l->size));
  FM_TRY(mirror(remote, (const void **)&job->unrounded, scalars * (int64_t)sizeof(float)));
  return mirror(remote, (const void **)&job->magnitudes, scalars * (int64_t)sizeof(double));
}

fm_status fmv_remote_write(fmv_remote *remote, fmv_job job, int64_t scalars) {
  if (job.locator.count == 0) return FM_OK;
  FM_TRY(mirror_job(remote, &job, scalars));
  return FMK_ON_CUDA(fmv_job_write_on_device(&job, stream_of(remote)));
}

fm_status fmv_remote_begin_comparing(fmv_remote *remote, const fmv_block *block) {
  static const fmv_tally nothing;
  fm_context *plain = arena_of(remote)->plain;
  FM_TRY(allocate(remote, NULL, sizeof nothing, (void **)&remote->tally));
  FM_TRY(allocate(remote, NULL, block->bytes, (void **)&remote->image));
  FM_TRY(fm_copy_bytes(plain, remote->tally, &nothing, sizeof nothing));
  return fm_copy_bytes(plain, remote->image, block->data, block->bytes);
}

fm_status fmv_remote_compare(fmv_remote *remote, fmv_job job, int64_t scalars) {
  if (job.locator.count == 0) return FM_OK;
  FM_TRY(mirror_job(remote, &job, scalars));
  remote->queued += (uint64_t)job.locator.count;
  return FMK_ON_CUDA(fmv_job_compare_on_device(&job, remote->tally, stream_of(remote)));
}

fm_status fmv_remote_end_comparing(fmv_remote *remote, const fmv_block *block, fmv_tally *tally) {
  if (block->is_poisoned)
    FM_TRY(FMK_ON_CUDA(fmv_count_stains_on_device(remote->image, block->bytes,
                                                  block->poison * FMV_EVERY_BYTE, remote->tally,
                                                  stream_of(remote))));
  FM_TRY(fmv_arena_copy(arena_of(remote), tally, remote->tally, sizeof *tally));
  tally->wrong += tally->seen != remote->queued;
  return FM_OK;
}

void fmv_remote_clear(fmv_remote *remote) {
  for (int64_t k = 0; k < remote->mirrors.count; k++)
    fm_free(arena_of(remote)->plain, FM_SPACE_DEVICE, remote->mirrors.at[k].device);
  free(remote->mirrors.at);
}
