/* Puts a trial's inputs and poison into memory, byte for byte, through an image of each block. */
#include "engine/trial.h"

#include "engine/host_memory.h"
#include "engine/image.h"
#include "number.h"

#include <stdlib.h>

void fmv_trial_generate(fmv_trial *trial, uint64_t seed, fmv_draw draw) {
  const fm_case *c = trial->run.c;
  fmv_values *values = trial->values;
  values->is_exact = draw == FMV_SMALL_INTEGERS;
  values->is_expected = values->follows_steps = false;
  for (int k = 0; k < trial->problem.array_count; k++) {
    const fm_array *array = &trial->problem.array[k];
    if (!values->input[k] || trial->is_loaded[k]) continue;
    if (!(array->flags & FM_ARRAY_STRUCTURE))
      fmv_generate(array, trial->count[k], seed, draw, values->input[k]);
    if (c->kernel->refine) c->kernel->refine(c, k, fmv_seed_of(seed, draw), values->input[k]);
  }
}

fm_status fmv_trial_refer(fmv_trial *trial) {
  return fmv_team_agree(trial->team, fmv_values_refer(trial->values, &trial->problem, trial->run.c,
                                                      trial->reference));
}

fm_status fmv_trial_expect(fmv_trial *trial) {
  return trial->problem.steps > 1 ? fmv_trial_expect_by_steps(trial) : fmv_trial_refer(trial);
}

static bool is_given(const fmv_trial *trial, const fmv_box *box) {
  return box->kind == FMV_ZERO_GHOSTS ||
         (box->kind != FMV_WORK_SPACE && trial->values->input[box->array]);
}

static void write_box(const fmv_trial *trial, const fmv_box *box, char *image) {
  const fmv_locator *l = &box->locator;
  const void *input = trial->values->input[box->array];
  const uint64_t spoiler = box->kind == FMV_FILLED_GHOSTS ? UINT64_MAX : 0;
  char *base = image + (l->base - box->block->data);
#pragma omp parallel for if (l->count > FMV_PARALLEL)
  for (int64_t from = 0; from < l->count; from += FMV_BLOCK) {
    int64_t offset[FMV_BLOCK], global[FMV_BLOCK];
    int count = (int)(l->count - from < FMV_BLOCK ? l->count - from : FMV_BLOCK), size = l->size;
    fmv_locator_block(l, from, count, offset, global);
    for (int i = 0; i < count; i++) {
      uint64_t bits = 0;
      if (box->kind != FMV_ZERO_GHOSTS)
        bits = input ? fmv_bits(input, size, global[i]) ^ spoiler
                     : fmv_values_poison(trial->values, &trial->problem, box->array, global[i]);
      fmv_set_bits(base + offset[i], size, 0, bits);
    }
  }
}

/* Once the expected values are known, each output gets a poison of its own, which cannot pass.
 * Until then it gets its block's. */
static fm_status write_block(fmv_trial *trial, fmv_block *block, fmv_outputs outputs) {
  fmv_arena *arena = &trial->site->arena;
  const fmv_box *const end = trial->boxes + trial->box_count;
  bool has_boxes = false, has_given = false, has_output = false;
  for (const fmv_box *box = trial->boxes; box < end; box++) {
    if (box->block != block) continue;
    has_boxes = true;
    has_given |= is_given(trial, box);
    has_output |= trial->problem.array[box->array].role == FM_ROLE_OUT;
  }
  const bool keeps_old = has_output && outputs == FMV_OLD,
             poisons_each = has_output && outputs == FMV_POISONED && trial->values->is_expected;
  if (!has_boxes || (keeps_old && !has_given)) return FM_OK;
  if (!has_given && !poisons_each) return fmv_arena_poison(arena, block);

  void *image;
  FM_TRY(fmv_host_alloc(block->bytes, &image));
  fm_status status = keeps_old ? fmv_image_download(arena, block, image) : FM_OK;
  if (!keeps_old) {
    fmv_image_paint(image, block->bytes, block->poison);
    block->is_poisoned = true;
  }
  for (const fmv_box *box = trial->boxes; box < end; box++)
    if (box->block == block &&
        (is_given(trial, box) || (poisons_each && box->kind != FMV_WORK_SPACE)))
      write_box(trial, box, image);
  if (status == FM_OK) status = fmv_image_upload(arena, block, image);
  free(image);
  return status;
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
  fmv_trial_generate(trial, seed, draw);
  FM_TRY(fmv_trial_expect(trial));
  return fmv_trial_lay_out(trial);
}
