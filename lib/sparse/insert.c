/* Inserts from lists of points. */
#include "sparse/delivery.h"
#include "view/view.h"

#include <fieldmark/sort.h>

/* Sorts the batch's points, and lists the keys of their blocks. */
static fm_status order_batch(const fm_sparse *g, fmi_batch *batch, fmi_uploads *work) {
  const int64_t count = batch->points->count;
  const fm_sort_options options = {.size = sizeof options,
                                   .key_bits = g->key_bits + g->store.view.bits};
  fm_view flags;
  FM_TRY(fm_field_sort(batch->points, fmi_points_id_list(batch->points), &options));
  FM_TRY(fmi_work_list(g->ctx, work, FM_U8, count, &flags));
  fmi_list_job job = {
      .view = g->store.view, .ids = fmi_points_ids(batch->points), .flags = flags.data};
  FM_TRY(fm_launch(g->ctx, &fmi_flag_first_in_block, count, NULL, 0, &job, sizeof job));
  FM_TRY(fmi_points_choose(g, flags, false, &batch->keys));
  job.numbers = fmi_points_ids(batch->keys);
  return fm_launch(g->ctx, &fmi_key_of_point, batch->keys->count, NULL, 0, &job, sizeof job);
}

fm_status fmi_points_buffer(fm_sparse *g, fm_status status, fm_field *points) {
  fmi_insert_buffer *b = &g->buffer;
  const int batches = b->batches.count;
  fmi_batch batch = {.points = points};
  fmi_uploads work = {0};
  const bool has_points = status == FM_OK && batch.points->count > 0;
  if (has_points) status = order_batch(g, &batch, &work);
  if (has_points && status == FM_OK) status = FMI_APPEND(&b->batches, &batch);
  fmi_uploads_clear(g->ctx, &work);
  status = fmi_comm_agree(g->comm, status);
  if (status == FM_OK && has_points) return FM_OK;
  b->batches.count = batches;
  fm_field_destroy(batch.points);
  fm_field_destroy(batch.keys);
  return status;
}

static fm_status read_values(const char *who, const fm_sparse *g, const fm_view *values,
                             fm_field *points) {
  for (int k = 0; k < fmi_sparse_entries(g); k++) {
    FM_TRY(fmi_view_check(who, "a view of values", &values[k]));
    const fm_view listed = fmi_view_squeeze(fmi_points_values(points, k), values[k].ndim);
    const fm_status status = fm_copy(g->ctx, listed, values[k]);
    if (status != FM_OK)
      return FM_FAIL(status, "%s: the values of entry %d: %s", who, k, fm_error_message());
  }
  return FM_OK;
}

/* The list has values even where none are given, since other ranks' may. */
fm_status fm_sparse_insert(fm_sparse *grid, fm_view points, const fm_view *values) {
  FM_REQUIRE(grid, "fm_sparse_insert: grid is NULL");
  fm_field *list = NULL;
  fm_status status = fmi_points_read(__func__, grid, &points, true, &list);
  if (status == FM_OK)
    status = values ? read_values(__func__, grid, values, list) : fmi_points_fill(grid, list);
  status = fmi_points_route(__func__, grid, status, &list);
  return fmi_points_buffer(grid, status, list);
}
