/* Sorting and compacting the elements of a field. */
#include "sort/sort.h"

#include "field/gather.h"

static fm_status check(const char *who, const fm_field *field, const char *name, fm_view *list) {
  FM_REQUIRE(field, "%s: field is NULL", who);
  FM_TRY(fmi_context_ready(who, field->ctx));
  FM_TRY(fmi_context_refuse_capture(who, field->ctx, "it moves the field to new memory"));
  FM_TRY(fmi_context_require_reach(who, "field", field->ctx, &field->buffer));
  FM_TRY(fmi_list_check(who, name, field->ctx, list));
  FM_REQUIRE(list->extent[0] == field->count,
             "%s: the counts differ: field has %" PRId64 ", %s has %" PRId64, who, field->count,
             name, list->extent[0]);
  return FM_OK;
}

/* Leaves the field with the elements that `index` lists. */
static fm_status keep(const char *who, fm_field *field, const fm_view *index,
                      fmi_index_order order) {
  fm_field spare;
  fm_status status = fmi_spare_create(who, field, field->capacity, index->extent[0], &spare);
  const fmi_field_move move = {.dst = &spare, .src = field, .index = *index, .order = order};
  if (status == FM_OK) status = fmi_field_move_indexed(who, field->ctx, &move);
  if (status == FM_OK) status = fmi_field_adopt(who, field, &spare);
  fmi_spare_clear(&spare);
  return status;
}

fm_status fm_field_sort(fm_field *field, fm_view keys, const fm_sort_options *options) {
  FM_TRY(check(__func__, field, "keys", &keys));
  fm_context *ctx = field->ctx;
  fm_view order;
  fm_status status = fmi_list_create(ctx, fmi_index_type(field->count), field->count, &order);
  if (status == FM_OK) status = fmi_sort(__func__, ctx, NULL, &order, keys, options);
  if (status == FM_OK) status = keep(__func__, field, &order, FMI_ORDER_UNKNOWN);
  fm_free(ctx, FM_SPACE_DEFAULT, order.data);
  return status;
}

static fm_status keep_flagged(const char *who, fm_field *field, fmi_flag_job *job, int64_t count) {
  fm_view kept;
  fm_status status = fmi_list_create(field->ctx, fmi_index_type(field->count), count, &kept);
  if (status == FM_OK) status = fmi_flags_list(field->ctx, job, &kept);
  if (status == FM_OK) status = keep(who, field, &kept, FMI_ORDER_NEAR);
  fm_free(field->ctx, FM_SPACE_DEFAULT, kept.data);
  return status;
}

fm_status fm_field_compact(fm_field *field, fm_view flags) {
  FM_TRY(check(__func__, field, "flags", &flags));
  fmi_flag_job job;
  int64_t count;
  fm_status status = fmi_flags_count(__func__, field->ctx, &flags, &job, &count);
  if (status == FM_OK && count < field->count) status = keep_flagged(__func__, field, &job, count);
  fm_free(field->ctx, FM_SPACE_DEFAULT, job.counts);
  return status == FM_OK ? fm_context_sync(field->ctx) : status;
}
