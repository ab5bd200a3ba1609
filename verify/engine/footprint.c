#include "engine/footprint.h"

#include "baseline/baseline.h"
#include "engine/digest.h"
#include "engine/hash.h"

#include <stdlib.h>

/* Like a block's poison, but no block's own. */
enum { WIPE = 0x70 };

enum { MOST_COLUMNS = 256 };

static bool joins(const fmv_span *a, const fmv_span *b) {
  return a->block == b->block && a->is_part == b->is_part && a->begin <= b->end &&
         b->begin <= a->end;
}

/* Parts that overlap become one, as the entries of a record in AoS do. */
static fm_status find_span(fmv_footprint *f, fmv_span wanted, fmv_span **span) {
  for (int k = 0; k < f->count; k++) {
    *span = &f->at[k];
    if (!joins(*span, &wanted)) continue;
    if (wanted.begin < (*span)->begin) (*span)->begin = wanted.begin;
    if (wanted.end > (*span)->end) (*span)->end = wanted.end;
    (*span)->is_digested |= wanted.is_digested;
    return FM_OK;
  }
  FM_TRY(FMV_APPEND(f, &wanted));
  *span = &f->at[f->count - 1];
  return FM_OK;
}

/* One placement of an array, and the footprint that it goes into. */
typedef struct placed {
  fmv_footprint *footprint;
  const fmv_arena *arena;
  int position;
  const fm_array *array;
  fm_placement p;
} placed;

static uint64_t hash_layout(uint64_t before, const placed *box, int64_t offset) {
  const fm_placement *p = &box->p;
  const int64_t facts[] = {box->position, offset,   p->capacity, p->entry,
                           p->twin_entry, p->patch, p->rows,     p->pitch};
  const int64_t *const lists[] = {p->origin, p->extent, p->parent, p->first, p->step};
  uint64_t hash = fmv_hash_bytes(facts, sizeof facts, before);
  for (size_t k = 0; k < sizeof lists / sizeof *lists; k++)
    hash = fmv_hash_bytes(lists[k], sizeof p->origin, hash);
  return hash;
}

/* `offset` tells the span from others of the same placement. */
static fm_status add_span(const placed *box, fmv_span wanted, int64_t offset) {
  const fm_array *array = box->array;
  const bool moves = array->flags & FM_ARRAY_MOVES;
  fmv_span *span;
  FM_TRY(find_span(box->footprint, wanted, &span));
  span->layout = hash_layout(span->layout, box, offset);
  span->is_sparse |= box->p.sparse != NULL;
  span->is_given |= array->role & FM_ROLE_IN || array->flags & FMV_GHOST_FLAGS || box->p.sparse;
  span->is_written |= array->role & FM_ROLE_OUT || moves || array->flags & FM_ARRAY_GHOSTS_USED;
  span->is_output |= array->role == FM_ROLE_OUT && !moves;
  span->stays |= !moves;
  return FM_OK;
}

/* Memory from elsewhere is the full check's to refuse. */
static fm_status add_block(const placed *box, const void *address, bool is_twin, bool is_digested) {
  fmv_block *block = fmv_arena_find(box->arena, address);
  if (!block) return FM_OK;
  const fmv_span whole = {.block = block, .end = block->bytes, .is_digested = is_digested};
  return add_span(box, whole, is_twin ? -1 : (const char *)address - block->data);
}

static fm_status add_part(const placed *box, const void *base, int64_t begin, int64_t end) {
  fmv_block *block = fmv_arena_find(box->arena, base);
  if (!block) return FM_OK;
  const int64_t offset = (const char *)base - block->data;
  const fmv_span part = {block, offset + begin, offset + end, .is_part = true, .is_digested = true};
  FM_REQUIRE(part.begin >= 0 && part.end <= block->bytes,
             "by the documented layout, %s does not fit in its buffer", box->array->name);
  return add_span(box, part, part.begin);
}

static fm_status add_sparse(const placed *box) {
  const fm_sparse_view *view = box->p.sparse;
  const int64_t slots = view->slots, table_bytes = slots * FM_TABLE_ROW * (int64_t)sizeof(int32_t),
                mask_bytes = slots * view->words * (int64_t)sizeof(uint32_t);
  FM_TRY(add_block(box, box->p.base, false, true));
  FM_TRY(add_part(box, view->table, 0, table_bytes));
  FM_TRY(add_part(box, view->own, 0, mask_bytes));
  return add_part(box, view->present, 0, mask_bytes);
}

/* The room that a new block has to spare holds whatever was there before. In a digest, that would
 * make every call's state a new one. In SoA, each column has such room. */
static fm_status add_moved(const placed *box) {
  fmv_locator l;
  FM_TRY(fmv_locate(box->array, &box->p, &(fmv_patch_cursor){0}, &l));
  const bool has_columns = box->p.record && box->p.layout == FM_LAYOUT_SOA;
  const int64_t columns = has_columns ? l.extent[1] * l.extent[2] : 0;
  FM_TRY(add_block(box, l.base, false, columns > MOST_COLUMNS));
  if (l.count == 0 || columns > MOST_COLUMNS) return FM_OK;
  int64_t begin, end;
  for (int64_t k = 0; k < columns; k++) {
    begin = l.start + k % l.extent[1] * l.pitch[1] + k / l.extent[1] * l.pitch[2];
    FM_TRY(add_part(box, l.base, begin, begin + l.extent[0] * l.size));
  }
  if (has_columns) return FM_OK;
  fmv_locator_bounds(&l, &begin, &end);
  return add_part(box, l.base, begin, end);
}

static fm_status add_box(fmv_footprint *f, const fmv_trial *trial, int position, int number,
                         bool after) {
  const fm_array *array = &trial->problem.array[position];
  const placed box = {f, &trial->site->arena, position, array,
                      fmv_trial_placement(trial, position, number)};
  if (box.p.sparse) return add_sparse(&box);
  if (after && array->flags & FM_ARRAY_MOVES && !box.p.grid) return add_moved(&box);
  FM_TRY(add_block(&box, box.p.base, false, true));
  const bool has_twin = box.p.grid && array->flags & FMV_GHOST_FLAGS;
  return has_twin ? add_block(&box, box.p.twin, true, true) : FM_OK;
}

fm_status fmv_footprint_find(fmv_footprint *footprint, const fmv_trial *trial, bool after) {
  footprint->count = 0;
  for (int k = 0; k < trial->problem.array_count; k++)
    for (int number = 0; number < fmv_trial_placements(trial, k, after); number++)
      FM_TRY(add_box(footprint, trial, k, number, after));
  return FM_OK;
}

void fmv_footprint_clear(fmv_footprint *footprint) {
  free(footprint->at);
  *footprint = (fmv_footprint){0};
}

bool fmv_footprint_only_reads(const fmv_footprint *footprint, const fmv_block *block) {
  for (int k = 0; k < footprint->count; k++)
    if (footprint->at[k].block == block && !footprint->at[k].is_part)
      return !footprint->at[k].is_written;
  return false;
}

static fmv_digest_job job_for(const fmv_span *span) {
  return fmv_digest_job_of(span->block->data + span->begin, span->end - span->begin, span->layout);
}

static fm_status add_on_device(const fmv_footprint *footprint, fmv_arena *arena, uint64_t sums[2]) {
  const int64_t bytes = 2 * sizeof *sums;
  if (!arena->sums) FM_TRY(fm_alloc(arena->plain, FM_SPACE_DEVICE, bytes, &arena->sums));
  FM_TRY(fm_copy_bytes(arena->plain, arena->sums, sums, bytes));
  for (const fmv_span *span = footprint->at; span < footprint->at + footprint->count; span++) {
    if (!span->is_digested || !fmv_arena_device_serves(arena, span->block)) continue;
    const fmv_digest_job job = job_for(span);
    uint64_t *sum = (uint64_t *)arena->sums + span->is_written;
    FM_TRY(FMK_ON_CUDA(fmv_digest_on_device(&job, sum, fm_context_stream(arena->plain))));
  }
  return fmv_arena_copy(arena, sums, arena->sums, bytes);
}

fm_status fmv_footprint_digest(const fmv_footprint *footprint, fmv_arena *arena,
                               fmv_digests *digests) {
  uint64_t sums[2] = {0, 0}; /* by `is_written` */
  bool uses_device = false;
  FM_TRY(fm_context_sync(arena->plain));
  for (int k = 0; k < footprint->count; k++) {
    const fmv_span *span = &footprint->at[k];
    const fmv_digest_job job = job_for(span);
    if (fmv_arena_device_serves(arena, span->block))
      uses_device = true;
    else if (span->is_digested)
      sums[span->is_written] += fmv_digest_on_host(&job);
  }
  if (uses_device) FM_TRY(add_on_device(footprint, arena, sums));
  *digests = (fmv_digests){.read = sums[0], .written = sums[1]};
  return FM_OK;
}

/* A sparse grid may rely on its absent cells being zero. */
fm_status fmv_footprint_wipe_moved(const fmv_footprint *footprint, fmv_arena *arena) {
  for (int k = 0; k < footprint->count; k++) {
    const fmv_span *span = &footprint->at[k];
    if (!span->stays && !span->is_part)
      FM_TRY(fmv_arena_wipe(arena, span->block, span->is_sparse ? 0 : WIPE));
  }
  return FM_OK;
}
