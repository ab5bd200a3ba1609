/* Puts a trial's inputs and poison into memory, byte for byte, through an image of each block. */
#include "engine/trial.h"

#include "engine/host_memory.h"
#include "engine/image.h"
#include "engine/inputs.h"
#include "number.h"

#include <stdlib.h>

uint64_t fmv_trial_poison(const fmv_trial *trial, int array, int64_t position) {
  const fm_array *a = &trial->problem.array[array];
  if (a->bound.ulps + a->bound.absolute + a->bound.relative > 0 && fm_type_is_float(a->type))
    return UINT64_MAX; /* a NaN */
  return ~fmv_bits(trial->expected[array], fm_type_size(a->type), position);
}

void fmv_trial_expect(fmv_trial *trial) {
  for (int k = 0; k < trial->problem.array_count; k++) {
    double *magnitude = trial->magnitude[k];
#pragma omp parallel for if (trial->count[k] > FMV_PARALLEL)
    for (int64_t i = 0; i < (magnitude ? trial->count[k] : 0); i++) magnitude[i] = -1;
  }
  trial->reference(&(fm_arrays){trial->run.c, &trial->problem, (const void *const *)trial->input,
                                trial->expected, trial->count, trial->magnitude});
}

static void write_box(const fmv_trial *trial, const fmv_box *box, char *image) {
  const fmv_locator *l = &box->locator;
  const void *input = trial->input[box->array];
  const uint64_t spoiler = box->kind == FMV_FILLED_GHOSTS ? UINT64_MAX : 0;
  char *base = image + (l->base - box->block->data);
#pragma omp parallel for if (l->count > FMV_PARALLEL)
  for (int64_t from = 0; from < l->count; from += FMV_BLOCK) {
    int64_t offset[FMV_BLOCK], global[FMV_BLOCK];
    int count = (int)(l->count - from < FMV_BLOCK ? l->count - from : FMV_BLOCK), size = l->size;
    fmv_locator_block(l, from, count, offset, global);
    for (int i = 0; i < count; i++)
      fmv_set_bits(base + offset[i], size, 0,
                   box->kind == FMV_ZERO_GHOSTS ? 0
                   : input                      ? fmv_bits(input, size, global[i]) ^ spoiler
                                                : fmv_trial_poison(trial, box->array, global[i]));
  }
}

static fm_status keep_snapshot(fmv_trial *trial, fmv_block *block) {
  FM_REQUIRE(trial->snapshot_count < FM_MAX_ARRAYS,
             "the in-place arrays lie in more than %d buffers", FM_MAX_ARRAYS);
  fm_context *plain = trial->site->arena.plain;
  void *copy;
  FM_TRY(fm_alloc(plain, FM_SPACE_DEFAULT, block->bytes, &copy));
  trial->snapshot[trial->snapshot_count++] = (fmv_snapshot){block, copy};
  return fm_copy_bytes(plain, copy, block->data, block->bytes);
}

static fm_status write_block(fmv_trial *trial, fmv_block *block, fmv_purpose purpose) {
  fmv_arena *arena = &trial->site->arena;
  unsigned roles = 0;
  bool evolves = false;
  for (const fmv_box *box = trial->boxes; box < trial->boxes + trial->box_count; box++) {
    const fm_array *array = &trial->problem.array[box->array];
    if (box->block != block) continue;
    roles |= array->role;
    evolves |= box->kind == FMV_ELEMENTS && array->role == FM_ROLE_IN_PLACE &&
               !(array->flags & FM_ARRAY_MOVES);
  }
  if (!roles) return FM_OK;
  if (purpose >= FMV_TO_SUM && roles == FM_ROLE_OUT) return fmv_arena_poison(arena, block);
  void *image;
  FM_TRY(fmv_host_alloc(block->bytes, &image));
  fmv_image_paint(image, block->bytes, block->poison);
  for (const fmv_box *box = trial->boxes; box < trial->boxes + trial->box_count; box++)
    if (box->block == block && box->kind != FMV_WORK_SPACE &&
        (purpose < FMV_TO_SUM || trial->input[box->array] || box->kind == FMV_ZERO_GHOSTS))
      write_box(trial, box, image);
  fm_status status = fmv_image_upload(arena, block, image);
  free(image);
  return status == FM_OK && evolves && purpose == FMV_TO_TIME ? keep_snapshot(trial, block)
                                                              : status;
}

static fm_status reset(fmv_trial *trial) {
  const fm_kernel *kernel = trial->run.c->kernel;
  return kernel->reset ? kernel->reset(&trial->run) : FM_OK;
}

static fm_status lay_out(fmv_trial *trial, fmv_purpose purpose) {
  fmv_arena *arena = &trial->site->arena;
  arena->armed = false;
  FM_TRY(reset(trial));
  FM_TRY(fm_context_sync(trial->run.ctx));
  while (trial->snapshot_count > 0)
    fm_free(arena->plain, FM_SPACE_DEFAULT, trial->snapshot[--trial->snapshot_count].copy);
  FM_TRY(fmv_trial_locate(trial, false));
  for (fmv_block *block = arena->blocks; block; block = block->next)
    FM_TRY(write_block(trial, block, purpose));
  FM_TRY(fmv_arena_arm(arena));
  arena->armed = purpose != FMV_TO_TIME;
  return fm_context_sync(arena->plain);
}

fm_status fmv_trial_lay_out(fmv_trial *trial, fmv_purpose purpose) {
  return fmv_team_agree(trial->team, lay_out(trial, purpose));
}

fm_status fmv_trial_prepare(fmv_trial *trial, uint64_t seed, fmv_purpose purpose) {
  const fm_case *c = trial->run.c;
  trial->is_exact = purpose == FMV_TO_CHECK_EXACTLY;
  trial->only_sums = purpose == FMV_TO_SUM;
  trial->follows_steps = false;
  for (int k = 0; k < trial->problem.array_count; k++) {
    if (!trial->input[k] || trial->is_loaded[k]) continue;
    if (!(trial->problem.array[k].flags & FM_ARRAY_STRUCTURE))
      fmv_generate(&trial->problem.array[k], trial->count[k], seed, trial->is_exact,
                   trial->input[k]);
    if (c->kernel->refine) c->kernel->refine(c, k, seed, trial->input[k]);
  }
  if (purpose < FMV_TO_SUM && trial->problem.steps > 1)
    FM_TRY(fmv_trial_expect_by_steps(trial));
  else if (purpose < FMV_TO_SUM)
    fmv_trial_expect(trial);
  return fmv_trial_lay_out(trial, purpose);
}

fm_status fmv_trial_restore(fmv_trial *trial) {
  for (const fmv_snapshot *s = trial->snapshot; s < trial->snapshot + trial->snapshot_count; s++)
    FM_TRY(fm_copy_bytes(trial->site->arena.plain, s->block->data, s->copy, s->block->bytes));
  return reset(trial);
}
