#include "copy/schedule.h"

#include "copy/packs.h"
#include "copy/strategy.h"
#include "core/context.h"
#include "view/view.h"

#include <fieldmark/memory.h>

#include <string.h>

enum {
  MOST_LONE_COLUMNS = 24,
  SMALL_BYTES = 128 << 10 /* a device moves this unit by unit in less time than a launch takes */
};

/* Takes the step's table, also on failure. */
static fm_status add_step(fm_context *ctx, fmi_schedule *schedule, fmi_step step) {
  fm_status status = step.table ? FMI_APPEND(schedule, &step) : FM_ERROR_MEMORY;
  if (status != FM_OK) {
    free(step.table);
    return status;
  }
  int64_t most_inline = step.strategy == FMI_RECORDS ? FMI_INLINE_RECORDS : FMI_INLINE_TABLE;
  if (ctx->backend == FM_BACKEND_HOST || step.table_bytes <= most_inline) return FM_OK;
  return fmi_upload(ctx, step.table, step.table_bytes,
                    &schedule->at[schedule->count - 1].device_table);
}

static fm_status add_copy_of_step(fm_context *ctx, fmi_schedule *schedule, fmi_step step,
                                  const void *table) {
  size_t bytes = (size_t)step.table_bytes;
  step.table_bytes = fmi_round_up(step.table_bytes, FMI_VECTOR);
  step.table = fmi_calloc(1, (size_t)step.table_bytes);
  if (step.table) memcpy(step.table, table, bytes);
  return add_step(ctx, schedule, step);
}

/* Parts share a launch as long as its blocks can be numbered. */
static fm_status add_parts(fm_context *ctx, fmi_schedule *schedule, fmi_parts *parts) {
  for (int first = 0, last = 0; first < parts->count; first = last) {
    fmi_step step = {.strategy = FMI_DIRECT};
    for (; last < parts->count && step.blocks < 1U << 30; last++) {
      fmi_part *part = &parts->at[last];
      part->first_block = step.blocks;
      step.blocks += fmi_part_blocks(part);
      step.converts |= fmi_unit_converts(part->unit);
      step.bytes += (int64_t)part->items / part->loop.groups * part->loop.extent *
                    (part->run ? FMI_VECTOR : part->unit.dst_size);
    }
    step.parts = last - first;
    step.table_bytes = step.parts * (int64_t)sizeof(fmi_part);
    FM_TRY(add_copy_of_step(ctx, schedule, step, &parts->at[first]));
  }
  return FM_OK;
}

/* Whether a conversion is worth a launch of its own, in which it moves in packs. */
static bool goes_in_packs(const fm_context *ctx, const fmi_piece *piece) {
  const fmi_axis *row = &piece->axis[0];
  return ctx->tuning.warp_threads && fmi_piece_units(piece) * piece->unit.dst_size >= SMALL_BYTES &&
         fmi_rows_suit_packs(piece->unit, row->extent, row->dst, row->src);
}

/* A very large piece has several parts, and each gets its own launch. */
static fm_status add_packs(fm_context *ctx, fmi_schedule *schedule, const fmi_piece *piece) {
  fmi_parts parts = {0};
  fm_status status = fmi_parts_add(&parts, piece, false);
  for (int k = 0; status == FM_OK && k < parts.count; k++)
    status = add_parts(ctx, schedule, &(fmi_parts){.at = &parts.at[k], .count = 1});
  free(parts.at);
  return status;
}

fm_status fmi_schedule_pieces(fm_context *ctx, fmi_schedule *schedule, const fmi_pieces *pieces) {
  fmi_parts parts = {0};
  fm_status status = FM_OK;
  for (int k = 0; status == FM_OK && k < pieces->count; k++) {
    fmi_bricks bricks;
    fmi_step step;
    const fmi_piece *piece = &pieces->at[k];
    if (goes_in_packs(ctx, piece))
      status = add_packs(ctx, schedule, piece);
    else if (fmi_bricks_plan(&ctx->tuning, piece, &bricks, &step))
      status = add_copy_of_step(ctx, schedule, step, &bricks);
    else
      status = piece->src || !ctx->tuning.warp_threads ? fmi_parts_add(&parts, piece, true)
                                                       : fmi_parts_add_fill(&parts, piece);
  }
  if (status == FM_OK) status = add_parts(ctx, schedule, &parts);
  free(parts.at);
  return status;
}

fm_status fmi_schedule_together(fm_context *ctx, fmi_schedule *schedule, fmi_pieces *pieces) {
  fmi_parts parts = {0};
  fm_status status = FM_OK;
  if (ctx->tuning.has_shared_cache) fmi_pieces_interleave(pieces);
  for (int k = 0; status == FM_OK && k < pieces->count; k++)
    status = fmi_parts_add(&parts, &pieces->at[k], true);
  if (status == FM_OK) status = add_parts(ctx, schedule, &parts);
  free(parts.at);
  return status;
}

fm_status fmi_schedule_dma(fm_context *ctx, fmi_schedule *schedule, const fmi_piece *piece) {
  fmi_part part = {.dst = piece->dst, .src = piece->src, .run = fmi_piece_run(piece)};
  fmi_step step = {.strategy = FMI_DMA, .parts = 1, .bytes = part.run, .table_bytes = sizeof part};
  return add_copy_of_step(ctx, schedule, step, &part);
}

static fm_status add_range(fmi_pieces *pieces, const fm_copy_pair *pair, int64_t begin,
                           int64_t end) {
  fm_view dst = fmi_view_slice(pair->dst, 0, begin, end),
          src = fmi_view_slice(pair->src, 0, begin, end);
  return fmi_pieces_add(pieces, &dst, &src, 0);
}

/* A lone pair is records if its elements are small, and it does not already run in long rows. */
static fm_status may_be_records(const fm_context *ctx, const fm_copy_pair *pairs, int count,
                                bool *may) {
  *may = count > 1;
  if (count != 1 || pairs->dst.ndim == 0) return FM_OK;
  int64_t components = fm_view_count(&pairs->dst) / pairs->dst.extent[0];
  if (pairs->src.stride[0] != 0 &&
      (components > MOST_LONE_COLUMNS || fm_type_size(pairs->dst.type) < 4))
    return FM_OK;
  fmi_pieces pieces = {0};
  fm_status status = fmi_pieces_add(&pieces, &pairs->dst, &pairs->src, 0);
  for (int k = 0; k < pieces.count; k++)
    *may |= fmi_piece_run(&pieces.at[k]) < FMI_LONG_RUN && !goes_in_packs(ctx, &pieces.at[k]);
  free(pieces.at);
  return status;
}

static bool is_small(const fm_context *ctx, const fm_copy_pair *pairs, int count) {
  int64_t bytes = 0;
  for (int k = 0; k < count && bytes < SMALL_BYTES; k++) bytes += fmi_view_bytes(&pairs[k].dst);
  return ctx->tuning.has_costly_launches && bytes < SMALL_BYTES;
}

fm_status fmi_schedule_pairs(fm_context *ctx, fmi_schedule *schedule, const fm_copy_pair *pairs,
                             int count, const fm_copy_options *options) {
  fmi_step records = {0};
  int64_t begin = 0, end = 0;
  bool may;
  FM_TRY(may_be_records(ctx, pairs, count, &may));
  if (may) FM_TRY(fmi_records_plan(&ctx->tuning, pairs, count, options, &records, &begin, &end));
  const bool one_launch = is_small(ctx, pairs, count);
  if (one_launch && records.table && end - begin < *pairs->dst.extent) {
    free(records.table);
    records.table = NULL;
  }
  if (records.table) FM_TRY(add_step(ctx, schedule, records));

  fmi_pieces pieces = {0};
  fm_status status = FM_OK;
  for (const fm_copy_pair *pair = pairs; status == FM_OK && pair < pairs + count; pair++) {
    status = records.table ? add_range(&pieces, pair, 0, begin)
                           : fmi_pieces_add(&pieces, &pair->dst, &pair->src, 0);
    if (records.table && status == FM_OK)
      status = add_range(&pieces, pair, end, pair->dst.extent[0]);
  }
  if (status == FM_OK)
    status = one_launch && pieces.count > 1 ? fmi_schedule_together(ctx, schedule, &pieces)
                                            : fmi_schedule_pieces(ctx, schedule, &pieces);
  free(pieces.at);
  return status;
}

fm_status fmi_schedule_run(fm_context *ctx, const fmi_schedule *schedule) {
  for (int k = 0; k < schedule->count; k++) {
    const fmi_step *step = &schedule->at[k];
    const fmi_part *part = step->table;
    FM_TRY(step->strategy == FMI_DMA
               ? ctx->ops->copy_bytes(ctx, part->dst, part->src, (size_t)part->run)
               : ctx->ops->copy(ctx, step));
  }
  return FM_OK;
}

void fmi_schedule_clear(fm_context *ctx, fmi_schedule *schedule) {
  for (int k = 0; k < schedule->count; k++) {
    fm_free(ctx, FM_SPACE_DEVICE, schedule->at[k].device_table);
    free(schedule->at[k].table);
  }
  free(schedule->at);
  *schedule = (fmi_schedule){0};
}
