/* Puts a trial's inputs and poison into memory, byte for byte. */
#include "engine/trial.h"

#include "engine/host_memory.h"
#include "engine/image.h"
#include "engine/inputs.h"
#include "engine/remote.h"

#include <stdlib.h>

fm_status fmv_trial_expect(fmv_trial *trial) {
  return trial->problem.steps > 1 ? fmv_trial_expect_by_steps(trial) : fmv_trial_refer(trial);
}

/* What is to be done for one block. */
typedef struct writing {
  fmv_trial *trial;
  fmv_block *block;
  bool keeps_old;    /* its outputs, and all else that is not given */
  bool poisons_each; /* element of its outputs */
} writing;

static bool is_given(const fmv_trial *trial, const fmv_box *box) {
  return box->kind == FMV_ZERO_GHOSTS ||
         (fmv_box_has_values(box) && trial->values->input[box->array]);
}

static bool is_written(const writing *w, const fmv_box *box) {
  return box->block == w->block &&
         (is_given(w->trial, box) || (w->poisons_each && fmv_box_has_values(box)));
}

static fmv_job job_for(const fmv_trial *trial, const fmv_box *box, char *image) {
  const bool poisons = !is_given(trial, box);
  fmv_job job = fmv_trial_job(trial, box, image, poisons ? FM_ROLE_OUT : FM_ROLE_IN);
  job.poisons = poisons;
  job.spoiler = box->kind == FMV_FILLED_GHOSTS ? UINT64_MAX : 0;
  return job;
}

static fm_status write_on_device(const writing *w) {
  const fmv_trial *trial = w->trial;
  fmv_remote remote = {.trial = trial};
  fm_status status = w->keeps_old ? FM_OK : fmv_arena_poison(&trial->site->arena, w->block);
  for (int64_t b = 0; status == FM_OK && b < trial->boxes.count; b++) {
    const fmv_box *box = &trial->boxes.at[b];
    if (is_written(w, box))
      status = fmv_remote_write(&remote, job_for(trial, box, w->block->data),
                                trial->share[box->array].scalars);
  }
  fmv_remote_clear(&remote);
  return status;
}

static void write_image(const writing *w, char *image) {
  if (!w->keeps_old) {
    fmv_image_paint(image, w->block->bytes, w->block->poison);
    w->block->is_poisoned = true;
  }
  for (int64_t b = 0; b < w->trial->boxes.count; b++) {
    const fmv_box *box = &w->trial->boxes.at[b];
    if (!is_written(w, box)) continue;
    const fmv_job job = job_for(w->trial, box, image);
    fmv_job_write_on_host(&job);
  }
}

static fm_status write_on_host(const writing *w) {
  fmv_arena *arena = &w->trial->site->arena;
  FM_TRY(fm_context_sync(arena->plain));
  if (w->block->space != FM_SPACE_DEVICE) {
    write_image(w, w->block->data);
    return FM_OK;
  }
  void *image;
  FM_TRY(fmv_host_alloc(w->block->bytes, &image));
  fm_status status = w->keeps_old ? fmv_image_download(arena, w->block, image) : FM_OK;
  if (status == FM_OK) write_image(w, image);
  if (status == FM_OK) status = fmv_image_upload(arena, w->block, image);
  free(image);
  return status;
}

/* Once the expected values are known, each output gets a poison of its own, which cannot pass.
 * Until then it gets its block's. */
static fm_status write_block(fmv_trial *trial, fmv_block *block, fmv_outputs outputs) {
  bool has_boxes = false, has_given = false, has_output = false;
  for (int64_t b = 0; b < trial->boxes.count; b++) {
    const fmv_box *box = &trial->boxes.at[b];
    if (box->block != block) continue;
    has_boxes = true;
    has_given |= is_given(trial, box);
    has_output |= trial->problem.array[box->array].role == FM_ROLE_OUT;
  }
  const writing w = {trial, block, .keeps_old = has_output && outputs == FMV_OLD,
                     .poisons_each =
                         has_output && outputs == FMV_POISONED && trial->values->is_expected};
  if (!has_boxes || (w.keeps_old && !has_given)) return FM_OK;
  if (!has_given && !w.poisons_each) return fmv_arena_poison(&trial->site->arena, block);
  const fm_status status = fmv_remote_suits(trial, block) ? write_on_device(&w) : FM_ERROR_MEMORY;
  return status == FM_ERROR_MEMORY ? write_on_host(&w) : status;
}

fm_status fmv_trial_reset(fmv_trial *trial) {
  const fm_kernel *kernel = trial->run.c->kernel;
  trial->site->arena.armed = false;
  if (kernel->reset) FM_TRY(kernel->reset(&trial->run));
  return fm_context_sync(trial->run.ctx);
}

fm_status fmv_trial_write(fmv_trial *trial, fmv_outputs outputs) {
  FM_TRY(fmv_trial_locate(trial, false));
  for (fmv_block *block = trial->site->arena.blocks; block; block = block->next)
    FM_TRY(write_block(trial, block, outputs));
  return FM_OK;
}

static fm_status lay_out(fmv_trial *trial) {
  fmv_arena *arena = &trial->site->arena;
  FM_TRY(fmv_trial_reset(trial));
  FM_TRY(fmv_trial_write(trial, FMV_POISONED));
  FM_TRY(fmv_arena_arm(arena));
  return fm_context_sync(arena->plain);
}

fm_status fmv_trial_lay_out(fmv_trial *trial) {
  return fmv_team_agree(trial->team, lay_out(trial));
}

fm_status fmv_trial_prepare(fmv_trial *trial, uint64_t seed, fmv_draw draw) {
  fmv_inputs_draw(trial, seed, draw);
  FM_TRY(fmv_trial_expect(trial));
  return fmv_trial_lay_out(trial);
}
