/* Merges the buffer into the grid, one batch after another. */
#include "sparse/sparse.h"

#include <string.h>

void fmi_buffer_empty(fm_sparse *g) {
  fmi_insert_buffer *b = &g->buffer;
  for (int k = 0; k < b->batches.count; k++)
    fm_free(g->ctx, FM_SPACE_DEFAULT, (void *)b->batches.at[k].points.ids);
  free(b->point_keys);
  b->point_keys = NULL;
  b->point_key_count = b->count = b->batches.count = 0;
}

static fm_status merge_points(const fm_sparse *g, const fmi_batch *batch, const fm_op *ops) {
  fmi_point_job job = {.view = g->store.view, .list = batch->points, .point_bytes = g->point_bytes};
  memcpy(job.entry_offset, g->entry_offset, sizeof job.entry_offset);
  for (int k = 0; k < fmi_sparse_entries(g); k++) job.op[k] = ops ? ops[k] : FM_OP_REPLACE;
  return fmi_sparse_run(g, &fmi_merge_point, batch->point_count, &job, sizeof job);
}

/* A batch of blocks at the front is merged while the cells move to a new store. */
static const fmi_batch *front_blocks(const fmi_insert_buffer *b) {
  return b->batches.at->points.ids ? NULL : b->batches.at;
}

/* Does all that can run out of memory, and changes nothing. */
static fm_status prepare(fm_sparse *g, const fm_op *ops, int32_t **numbers, fmi_store *next) {
  const fmi_insert_buffer *b = &g->buffer;
  FM_TRY(fmi_sparse_ready("fm_sparse_flush", g));
  for (int k = 0; ops && k < fmi_sparse_entries(g); k++) {
    const fm_entry *entry = &g->store.field->layout.entry[k];
    FM_REQUIRE(ops[k] >= FM_OP_SUM &&
                   ops[k] <= (fm_type_is_float(entry->type) ? FM_OP_KEEP : FM_OP_OR),
               "fm_sparse_flush: op %d does not suit '%s', which is %s", (int)ops[k], entry->name,
               fm_type_name(entry->type));
  }
  if (!b->batches.count) return FM_OK;
  FM_TRY(
      fm_alloc(g->ctx, FM_SPACE_DEFAULT, b->count * (int64_t)sizeof **numbers, (void **)numbers));
  return fmi_store_with_blocks(g, b->keys, b->count, b->point_keys, b->point_key_count,
                               front_blocks(b), ops, next);
}

static fm_status commit(fm_sparse *g, const fm_op *ops, int32_t *numbers, fmi_store *next) {
  const fmi_insert_buffer *b = &g->buffer;
  const fmi_batch *batch = b->batches.at + (next->field && front_blocks(b));
  if (next->field) FM_TRY(fmi_store_adopt(g, next));
  g->version++;
  for (; batch < b->batches.at + b->batches.count; batch++)
    FM_TRY(batch->points.ids ? merge_points(g, batch, ops)
                             : fmi_store_merge(g, batch, numbers, ops));
  fmi_buffer_empty(g);
  return FM_OK;
}

fm_status fm_sparse_flush(fm_sparse *grid, const fm_op *ops) {
  FM_REQUIRE(grid, "fm_sparse_flush: grid is NULL");
  int32_t *numbers = NULL;
  fmi_store next = {0};
  fm_status status = fmi_comm_agree(grid->comm, prepare(grid, ops, &numbers, &next));
  if (status == FM_OK && grid->buffer.batches.count) status = commit(grid, ops, numbers, &next);
  fmi_store_clear(grid, &next);
  fm_free(grid->ctx, FM_SPACE_DEFAULT, numbers);
  return status;
}
