/* Merges the buffer into the grid, one batch after another. */
#include "sparse/points.h"

void fmi_buffer_empty(fm_sparse *g) {
  fmi_insert_buffer *b = &g->buffer;
  for (int k = 0; k < b->batches.count; k++) {
    fm_field_destroy(b->batches.at[k].points);
    fm_field_destroy(b->batches.at[k].keys);
  }
  b->count = b->batches.count = 0;
}

static fm_status merge_points(const fm_sparse *g, const fm_field *points, const fm_op *ops) {
  const bool has_values = fmi_points_have_values(points);
  fmi_list_job job = {.view = g->store.view, .ids = fmi_points_ids(points), .count = points->count};
  for (int k = 0; k < fmi_sparse_entries(g); k++) {
    fm_view views[2] = {g->store.field->views[k]};
    if (has_values) views[1] = fmi_points_values(points, k);
    job.op = ops ? ops[k] : FM_OP_REPLACE;
    FM_TRY(fm_launch(g->ctx, &fmi_merge_point, job.count, views, 1 + has_values, &job, sizeof job));
  }
  return fm_launch(g->ctx, &fmi_activate_point, job.count, NULL, 0, &job, sizeof job);
}

/* The keys of all batches of points, one after another. */
static fm_status join_point_keys(const fm_sparse *g, fmi_uploads *work, fm_view *keys) {
  const fmi_batch *batches = g->buffer.batches.at, *end = batches + g->buffer.batches.count;
  int64_t count = 0;
  for (const fmi_batch *batch = batches; batch < end; batch++)
    if (batch->keys) count += batch->keys->count;
  if (count == 0) return FM_OK;
  FM_TRY(fmi_work_list(g->ctx, work, FM_I64, count, keys));
  int64_t *next = keys->data;
  for (const fmi_batch *batch = batches; batch < end; batch++) {
    if (!batch->keys) continue;
    const int64_t bytes = batch->keys->count * (int64_t)sizeof *next;
    FM_TRY(fm_copy_bytes(g->ctx, next, fmi_points_ids(batch->keys), bytes));
    next += batch->keys->count;
  }
  return FM_OK;
}

/* A batch of blocks at the front is merged while the cells move to a new store. */
static const fmi_batch *front_blocks(const fmi_insert_buffer *b) {
  return b->batches.at->points ? NULL : b->batches.at;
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
  fmi_uploads work = {0};
  fm_view keys = {0};
  fm_status status = join_point_keys(g, &work, &keys);
  if (status == FM_OK)
    status = fmi_store_with_blocks(g, b->keys, b->count, keys.data, keys.extent[0], front_blocks(b),
                                   ops, next);
  fmi_uploads_clear(g->ctx, &work);
  return status;
}

static fm_status commit(fm_sparse *g, const fm_op *ops, int32_t *numbers, fmi_store *next) {
  const fmi_insert_buffer *b = &g->buffer;
  const fmi_batch *batch = b->batches.at + (next->field && front_blocks(b));
  if (next->field) FM_TRY(fmi_store_adopt(g, next));
  g->version++;
  for (; batch < b->batches.at + b->batches.count; batch++)
    FM_TRY(batch->points ? merge_points(g, batch->points, ops)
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
