/* Creating a field and looking into it. */
#include "field/field.h"

#include "core/context.h"
#include "core/list.h"
#include "view/view.h"

#include <fieldmark/memory.h>

#include <string.h>

static fm_status init(const char *who, fm_field *field, const fm_entry *entries, int entry_count,
                      const fm_field_options *options, void *data, int64_t count) {
  FM_TRY(fmi_layout_init(who, field->ctx, entries, entry_count, options, &field->layout));
  int64_t bytes;
  FM_REQUIRE(count >= 0 && fmi_layout_size(&field->layout, count, &field->capacity, &bytes),
             "%s: count is %" PRId64 "; it must be from 0 to what fits in 2^58 bytes", who, count);
  FM_REQUIRE(data || count == 0, "%s: data is NULL", who);
  FM_TRY(fm_view_wrap(field->ctx, field->layout.options.space, data, FM_U8, 1, &bytes, NULL,
                      &field->buffer));
  field->count = count;
  field->version = 1;
  field->views = fmi_calloc((size_t)entry_count, sizeof *field->views);
  if (!field->views) return FM_ERROR_MEMORY;
  fmi_layout_views(&field->layout, &field->buffer, field->capacity, field->capacity, field->views);
  for (int k = 0; k < entry_count; k++)
    FM_TRY(fmi_view_check_aligned(who, entries[k].name, &field->views[k]));
  return FM_OK;
}

static fm_status create(const char *who, fm_field start, const fm_entry *entries, int entry_count,
                        const fm_field_options *options, void *data, int64_t count,
                        fm_field **field) {
  FM_TRY(fmi_context_ready(who, start.ctx));
  FM_REQUIRE(field, "%s: field is NULL", who);
  fm_field *made = fmi_calloc(1, sizeof *made);
  if (!made) return FM_ERROR_MEMORY;
  *made = start;
  fm_status status = init(who, made, entries, entry_count, options, data, count);
  if (status == FM_OK)
    *field = made;
  else
    fm_field_destroy(made);
  return status;
}

fm_status fm_field_create(fm_context *ctx, const fm_entry *entries, int entry_count,
                          const fm_field_options *options, fm_field **field) {
  return create(__func__, (fm_field){.ctx = ctx}, entries, entry_count, options, NULL, 0, field);
}

fm_status fm_field_wrap(fm_context *ctx, const fm_entry *entries, int entry_count,
                        const fm_field_options *options, void *data, int64_t count,
                        fm_field **field) {
  return create(__func__, (fm_field){.ctx = ctx, .borrowed = true}, entries, entry_count, options,
                data, count, field);
}

void fm_field_destroy(fm_field *field) {
  if (!field) return;
  if (!field->borrowed) fm_free(field->ctx, field->buffer.space, field->buffer.data);
  fmi_layout_clear(&field->layout);
  free(field->views);
  free(field);
}

fm_context *fm_field_context(const fm_field *field) {
  return field->ctx;
}
int64_t fm_field_count(const fm_field *field) {
  return field->count;
}
int64_t fm_field_capacity(const fm_field *field) {
  return field->capacity;
}
void *fm_field_data(const fm_field *field) {
  return field->buffer.data;
}
int64_t fm_field_bytes(const fm_field *field) {
  return field->buffer.extent[0];
}
int fm_field_entry_count(const fm_field *field) {
  return field->layout.count;
}

const fm_entry *fm_field_entry_info(const fm_field *field, int index) {
  return index >= 0 && index < field->layout.count ? &field->layout.entry[index] : NULL;
}

fm_view fmi_field_range(const fm_field *field, int k, int64_t begin, int64_t end) {
  return fmi_view_slice(field->views[k], 0, begin, end);
}

fm_view fmi_field_tiles(const fm_field *field, int64_t begin, int64_t end) {
  fm_view tiles = field->buffer;
  tiles.ndim = 2;
  tiles.extent[1] = tiles.stride[0] =
      fmi_layout_lanes(&field->layout) > 1 ? field->views->tile.stride : field->views->stride[0];
  tiles.stride[1] = 1;
  return fmi_view_slice(tiles, 0, begin, end);
}

fm_status fm_field_entry_at(const fm_field *field, int index, fm_view *view) {
  FM_REQUIRE(field && view, "fm_field_entry_at: %s is NULL", field ? "view" : "field");
  FM_REQUIRE(fm_field_entry_info(field, index), "fm_field_entry_at: no entry %d in a field of %d",
             index, field->layout.count);
  *view = fmi_field_range(field, index, 0, field->count);
  return FM_OK;
}

fm_status fm_field_entry(const fm_field *field, const char *name, fm_view *view) {
  FM_REQUIRE(field && name && view, "fm_field_entry: %s is NULL",
             !field ? "field"
             : name ? "view"
                    : "name");
  int index;
  FM_TRY(fmi_layout_find(__func__, &field->layout, name, &index));
  return fm_field_entry_at(field, index, view);
}

fm_status fm_field_swap(fm_field *a, fm_field *b) {
  FM_REQUIRE(a && b, "fm_field_swap: %s is NULL", a ? "b" : "a");
  FM_REQUIRE(a->ctx == b->ctx, "fm_field_swap: the fields belong to different contexts");
  fm_field kept = *a;
  *a = *b;
  *b = kept;
  a->version = b->version = (a->version > b->version ? a->version : b->version) + 1;
  return FM_OK;
}
